/* The name of a file, passed by value. A `struct text` is too short to hold one. */
#pragma once

#include "core/base/base.h"

#include <limits.h>
#include <stdio.h>

/*
 * A name that does not fit is left one byte longer than the system accepts. Using it then fails
 * with ENAMETOOLONG, and never reaches another file.
 */
struct path_name {
    size_t length;
    char s[PATH_MAX + 1];
};

PRINTF_LIKE(1) struct path_name path_name_of(const char *format, ...);

/* A file is replaced by writing a draft and renaming it, so that no reader sees half of it. */
/* Creates an empty draft beside `path`, whose name has another ending. On NULL, errno says why. */
FILE *draft_open(const char *path, struct path_name *draft);
/*
 * Renames a complete draft to `path`. If it is not complete or cannot be renamed, this deletes it
 * and returns false, and errno keeps the first cause.
 */
bool draft_finish(const struct path_name *draft, const char *path, bool is_complete);
