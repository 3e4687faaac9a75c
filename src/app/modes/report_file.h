/* Where a mode writes its one report: the -o file, or else standard output. */
#pragma once

#include "core/base/text.h"

#include <stdio.h>

/* NULL and "-" mean standard output. On NULL, `error` says why. */
FILE *report_file_open(const char *path, struct text *error);
/* Fails if any write has failed, unless that was because the reader had left. */
bool report_file_close(FILE *out, const char *path, struct text *error);
