/* Completes the options from the files of settings. */
#pragma once

#include "app/options.h"

/* Reads the files that the options name, and infiniband-diags' own where they name none. */
bool setup_read_files(struct options *options, struct text *error);
