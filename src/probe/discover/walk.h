/*
 * The directed-route walk has two steps: reading a port's PortInfo, and identifying its peer. Each
 * leads to the other only when something has changed, so the same two steps discover the fabric and
 * follow it ever after. This joins them.
 */
#pragma once

#include "probe/discover/peers.h"

struct walk_listener {
    /* It has given the PortInfo of its home port. */
    void (*endpoint_answered)(void *context, struct endpoint *endpoint, bool new_lid);
    void *context;
};

struct walk {
    struct walk_listener listener;
    struct unresponsive_peers unresponsive_peers;
    struct paths paths;
    struct ports ports;
    struct peers peers;
};

/* The walk must stay put from now on. */
void walk_start(struct walk *walk, struct probe_context *probe, struct walk_listener listener);
void walk_release(struct walk *walk);
/* Mends the paths, and asks again those peers whose time has come. */
void walk_step(struct walk *walk, micros now);
micros walk_next_deadline(const struct walk *walk);
/* Something went unanswered: finds out whether the endpoint, or the way to it, is at fault. */
void walk_recheck(struct walk *walk, struct endpoint *endpoint);
/* Everything has answered, or is known to be silent. */
bool walk_is_done(const struct walk *walk);
