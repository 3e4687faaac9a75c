/* The links that are up and lead nowhere. They are reported, and listed for retries. */
#pragma once

#include "probe/discover/probe.h"

struct silences {
    struct probe *probe;
    VECTOR(struct map_port *) retries; /* ports that face a peer which is to be asked again */
};

/* Each of these takes the port that faces the peer. */
void silence_retry_later(struct silences *silences, struct map_port *facing);
/* A query of the peer has failed, for a reason that is yet to be confirmed. */
void silence_suspect(struct map_port *facing, enum silence_reason reason);
/* The peer is asked afresh, so a failure that was not confirmed no longer counts. */
void silence_withdraw_suspicion(struct map_port *facing);
void silence_confirm(struct silences *silences, struct map_port *facing,
                     enum silence_reason reason);
/* The peer has answered, or is no longer there to ask. */
void silence_clear(struct silences *silences, struct map_port *facing);

/* When the peer is to be asked again; NEVER if it is not. */
micros silence_retry_time(const struct map_port *facing);
/* Drops the ports that need no more retries from the list. */
void silences_prune(struct silences *silences);
/* Every peer that is being retried is known to be silent. */
bool silences_are_settled(const struct silences *silences);
void silences_release(struct silences *silences);
