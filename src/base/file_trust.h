/* Whether only this user and root can have chosen what a file says. */
#pragma once

#include "core/base/text.h"

#include <sys/stat.h>

/* `opened` is the status of the descriptor that was read. If not, `why` says who else can. */
bool file_is_trusted(const char *path, const struct stat *opened, struct text *why);
