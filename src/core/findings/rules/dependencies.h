/*
 * Channel dependencies: one port depends on another if some route leaves the next switch by that
 * one. A cycle among them is a credit loop.
 */
#pragma once

#include "core/model/fabric.h"

typedef VECTOR(const struct port *) port_sequence;

struct dependencies {
    const struct fabric *fabric;
    uint64_t (*exits)[4]; /* by port index: a bit for each port number of its peer's switch */
};

static inline void dependencies_add(struct dependencies *dependencies, const struct port *port,
                                    const struct port *exit)
{
    dependencies->exits[port->index][exit->number / 64] |= (uint64_t)1 << exit->number % 64;
}

struct dependencies dependencies_of(const struct fabric *fabric);
void dependencies_release(struct dependencies *dependencies);
/* Gives a short cycle in order, or nothing. The caller frees it. */
port_sequence dependencies_find_cycle(const struct dependencies *dependencies);
