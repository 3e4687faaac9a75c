/* Follows the route between two ports through the switches' forwarding tables, again and again. */
#pragma once

#include "probe/discover/probe.h"

struct tracer {
    struct probe *probe;
    struct port_key from, to;
    unsigned lid; /* of `to`, when this pass began */
    int hops;
    bool is_asking;
    micros due;
};

/* GUID 0 stops it. */
void tracer_set_route(struct tracer *tracer, struct port_key from, struct port_key to);
void tracer_step(struct tracer *tracer, micros now);
