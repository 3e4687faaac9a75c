/* A prober on a libev loop: the source for a real fabric, for ibsim and for the demo. */
#pragma once

#include "probe/live/prober.h"

#include <ev.h>

/* Opens the transport; called again, now and then, after it has been lost. */
struct transport_opener {
    struct transport *(*open)(void *context, struct text *error);
    void *context;
    enum origin_kind kind;
};

/* NULL if the transport does not open the first time. */
struct source *live_open(struct ev_loop *loop, struct transport_opener opener,
                         const struct probe_config *config, struct sink sink, struct text *error);
