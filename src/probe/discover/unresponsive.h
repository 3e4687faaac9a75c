/* Tracks links that are up but whose peer does not answer, reports them, and lists them to
 * retry. */
#pragma once

#include "probe/discover/probe_context.h"

struct unresponsive_peers {
    struct probe_context *probe;
    VECTOR(struct topo_port *) retries; /* ports that face a peer which is to be asked again */
};

/* Each of these takes the port that faces the peer. */
void unresponsive_retry_later(struct unresponsive_peers *unresponsive_peers,
                              struct topo_port *facing);
/* A query of the peer has failed, for a reason that is yet to be confirmed. */
void unresponsive_suspect(struct topo_port *facing, enum unresponsive_reason reason);
/* The peer is asked afresh, so a failure that was not confirmed no longer counts. */
void unresponsive_withdraw_suspicion(struct topo_port *facing);
void unresponsive_confirm(struct unresponsive_peers *unresponsive_peers, struct topo_port *facing,
                          enum unresponsive_reason reason);
/* The peer has answered, or is no longer there to ask. */
void unresponsive_clear(struct unresponsive_peers *unresponsive_peers, struct topo_port *facing);

/* Returns when the peer is to be asked again, or NEVER. */
micros unresponsive_retry_time(const struct topo_port *facing);
/* Drops the ports that need no more retries from the list. */
void unresponsive_peers_prune(struct unresponsive_peers *unresponsive_peers);
/* Returns whether every peer that is being retried is known to be unresponsive. */
bool unresponsive_peers_are_confirmed(const struct unresponsive_peers *unresponsive_peers);
void unresponsive_peers_release(struct unresponsive_peers *unresponsive_peers);
