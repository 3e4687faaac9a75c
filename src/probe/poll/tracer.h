/* Follows routes through the switches' forwarding tables, again and again. */
#pragma once

#include "core/source.h"
#include "probe/discover/probe_context.h"

struct tracer {
    struct probe_context *probe;
    struct route_ends ends;
    size_t next;  /* of them */
    unsigned lid; /* of `to`, when this pass began */
    int hops;
    bool is_asking;
    micros due;
};

void tracer_set_routes(struct tracer *tracer, const struct route_ends *ends);
void tracer_step(struct tracer *tracer, micros now);
micros tracer_next_deadline(const struct tracer *tracer);
