/*
 * The directed-route walk has two steps: reading a port's PortInfo, and identifying its peer. Each
 * leads to the other only when something has changed, so the same two steps discover the fabric and
 * follow it ever after. This joins them.
 */
#pragma once

#include "probe/discover/peers.h"

struct walk_listener {
    /* The endpoint has returned the PortInfo of its base port. */
    void (*endpoint_answered)(void *context, struct endpoint *endpoint, bool new_lid);
    /* The link of an adapter or a router has gone down. */
    void (*endpoint_unplugged)(void *context, struct endpoint *endpoint);
    void *context;
};

struct walk {
    struct walk_listener listener;
    struct unresponsive_peers unresponsive_peers;
    struct paths paths;
    struct ports ports;
    struct peers peers;
};

/* The walk must not move in memory after this call. */
void walk_start(struct walk *walk, struct probe_context *probe, struct walk_listener listener);
void walk_release(struct walk *walk);
/* Repairs the paths, and queries the peers whose retry is due. */
void walk_step(struct walk *walk, micros now);
micros walk_next_deadline(const struct walk *walk);
/* After a timeout, this finds out whether the endpoint or the path to it is at fault. */
void walk_recheck(struct walk *walk, struct endpoint *endpoint);
/* The walk is done when every node has answered or is known to be unresponsive. */
bool walk_is_done(const struct walk *walk);
