/* This host's own InfiniBand ports as a source, from sysfs: no MAD, and no privilege. */
#pragma once

#include "core/source.h"

#include <ev.h>

struct local_request {
    const char *sysfs;    /* NULL for /sys */
    const char *adapters; /* their names, with commas or blanks between; NULL for all */
    micros delay;
    bool expects_links; /* A host without a port is then a finding, and no reason to refuse. */
};

struct source *local_open(struct ev_loop *loop, const struct local_request *request,
                          struct sink sink, struct text *error);
