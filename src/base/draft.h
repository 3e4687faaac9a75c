/* A file is replaced by writing a draft and renaming it, so that no reader sees half of it. */
#pragma once

#include "base/path_name.h"

#include <stdio.h>

/* Creates an empty draft beside `path`, whose name has another ending. On NULL, errno says why. */
FILE *draft_open(const char *path, struct path_name *draft);
/*
 * Renames a complete draft to `path`. If it is not complete or cannot be renamed, this deletes it
 * and returns false, and errno keeps the first cause.
 */
bool draft_finish(const struct path_name *draft, const char *path, bool is_complete);
