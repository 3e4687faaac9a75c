/* The name of a file, passed by value. A `struct text` is too short to hold one. */
#pragma once

#include "core/base/base.h"

#include <limits.h>

/*
 * A name that does not fit is left one byte longer than the system accepts. Using it then fails
 * with ENAMETOOLONG, and never reaches another file.
 */
struct path_name {
    size_t length;
    char s[PATH_MAX + 1];
};

PRINTF_LIKE(1) struct path_name path_name_of(const char *format, ...);
