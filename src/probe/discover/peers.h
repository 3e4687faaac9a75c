/*
 * Finds out who is at the other end of a link, by asking for NodeInfo and then for PortInfo. A
 * failure marks the peer unresponsive only when the facing port then answers, by the same path,
 * that its link is up: until then the fault may lie anywhere on the way.
 */
#pragma once

#include "probe/discover/peer_keys.h"
#include "probe/discover/ports.h"

struct peers {
    struct probe_context *probe;
    struct unresponsive_peers *unresponsive_peers;
    struct paths *paths;
    struct ports *ports;
    struct channel discovery_channel; /* for NodeInfo, which cannot know whom it will reach */
    int awaited;                      /* queries */
    struct peer_keys keys;
};

/* Does nothing if a query is under way, or no path leads out of that port. */
void peers_identify(struct peers *peers, struct topo_port *facing);
/* The facing port has just said that its link is up. */
void peers_follow(struct peers *peers, struct topo_port *facing, enum port_change change);
void peers_retry_due(struct peers *peers, micros now);
micros peers_next_retry(const struct peers *peers);
