/* Reads one file into snapshots, whatever kinds and hosts it holds. */
#pragma once

#include "probe/import/import.h"

/* With a kind, the file is read as that one, whatever it holds. */
bool import_read_file(struct import *import, const char *path, const struct file_kind *kind,
                      struct text *error);
