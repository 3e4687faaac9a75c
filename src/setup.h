/* From options to a source of readings. */
#pragma once

#include "options.h"

/* Reads the files that the options name, and infiniband-diags' own where they name none. */
bool setup_read_files(struct options *options, struct text *problem);
/* The options must outlive the source. An `eager` replay does not wait between sweeps. */
struct source *setup_open_source(struct options *options, struct ev_loop *loop, bool eager,
                                 struct sink sink, struct text *problem);
