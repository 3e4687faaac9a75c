/* A folder for small files that outlast a run. It is safe for root, wherever the folder is. */
#pragma once

#include "base/path_name.h"
#include "core/base/text.h"
#include "store/recording/streams.h"

enum { LARGEST_STATE_FILE = 256 << 10 };

/* Gives the user's usual place for our state. It is empty if the user has no home. */
struct path_name state_folder_default(void);

/*
 * Opens the folder, which is made if need be, and returns a descriptor or -1. A symbolic link on
 * the way is followed only if it is the user's own or root's.
 */
int state_folder_open(const char *path, struct text *error);
/* A file that does not exist gives false, and leaves `error` alone. */
bool state_folder_read(int folder, const char *name, byte_list *bytes, struct text *error);
/* Replaces the file in one step, so that a reader gets all of the old one or all of the new. */
bool state_folder_write(int folder, const char *name, const byte_list *bytes, struct text *error);
