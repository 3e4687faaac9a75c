#include "probe/discover/unresponsive.h"

#include "probe/discover/states.h"

#include <stdlib.h>

static const unsigned peer_moves[] = {
    [PEER_RESOLVED] =
        TO(PEER_RESOLVED) | TO(PEER_RETRYING) | TO(PEER_FAILED) | TO(PEER_UNRESPONSIVE),
    [PEER_RETRYING] =
        TO(PEER_RESOLVED) | TO(PEER_RETRYING) | TO(PEER_FAILED) | TO(PEER_UNRESPONSIVE),
    [PEER_FAILED] = TO(PEER_RESOLVED) | TO(PEER_RETRYING) | TO(PEER_UNRESPONSIVE),
    [PEER_UNRESPONSIVE] = TO(PEER_RESOLVED) | TO(PEER_UNRESPONSIVE),
};

static void move(struct topo_port *facing, enum peer_state state, enum unresponsive_reason reason)
{
    assert((state == PEER_FAILED || state == PEER_UNRESPONSIVE) == (reason != UNRESPONSIVE_NONE));
    MOVE(facing->status.state, state, peer_moves);
    facing->status.reason = reason;
}

static bool is_retried(const struct topo_port *facing)
{
    return facing->status.backoff.failures > 0;
}

static void report(struct unresponsive_peers *unresponsive_peers, const struct topo_port *facing,
                   enum unresponsive_reason reason)
{
    struct reading reading = {READING_UNRESPONSIVE, 0, topo_key(facing)};
    reading.unresponsive.reason = reason;
    reading.unresponsive.path = facing->endpoint->address.path;
    reading.unresponsive.claimed_guid = facing->status.claimed_guid;
    path_extend(&reading.unresponsive.path, facing->number);
    probe_emit(unresponsive_peers->probe, &reading);
}

void unresponsive_retry_later(struct unresponsive_peers *unresponsive_peers,
                              struct topo_port *facing)
{
    if (!faces_unresponsive(facing))
        move(facing, PEER_RETRYING, UNRESPONSIVE_NONE);
    backoff_fail(&facing->status.backoff, probe_now(unresponsive_peers->probe));
    if (!facing->status.listed)
        VECTOR_ADD(&unresponsive_peers->retries, facing);
    facing->status.listed = true;
}

void unresponsive_suspect(struct topo_port *facing, enum unresponsive_reason reason)
{
    move(facing, PEER_FAILED, reason);
}

void unresponsive_withdraw_suspicion(struct topo_port *facing)
{
    if (facing->status.state != PEER_FAILED)
        return;
    if (is_retried(facing))
        move(facing, PEER_RETRYING, UNRESPONSIVE_NONE);
    else
        move(facing, PEER_RESOLVED, UNRESPONSIVE_NONE);
}

void unresponsive_confirm(struct unresponsive_peers *unresponsive_peers, struct topo_port *facing,
                          enum unresponsive_reason reason)
{
    if (!faces_unresponsive(facing) || facing->status.reason != reason ||
        facing->peer_query.path_epoch != facing->endpoint->path_epoch)
        report(unresponsive_peers, facing, reason);
    move(facing, PEER_UNRESPONSIVE, reason);
    unresponsive_retry_later(unresponsive_peers, facing);
}

void unresponsive_clear(struct unresponsive_peers *unresponsive_peers, struct topo_port *facing)
{
    if (faces_unresponsive(facing))
        report(unresponsive_peers, facing, UNRESPONSIVE_NONE);
    move(facing, PEER_RESOLVED, UNRESPONSIVE_NONE);
    facing->status.conflicts = 0;
    facing->status.backoff = (struct backoff){0};
}

micros unresponsive_retry_time(const struct topo_port *facing)
{
    const struct peer_status *status = &facing->status;
    if (status->state == PEER_RETRYING || status->state == PEER_UNRESPONSIVE)
        return status->backoff.due;
    return NEVER;
}

void unresponsive_peers_prune(struct unresponsive_peers *unresponsive_peers)
{
    size_t kept = 0;
    FOR_EACH (port, &unresponsive_peers->retries) {
        (*port)->status.listed = is_retried(*port);
        if (is_retried(*port))
            unresponsive_peers->retries.items[kept++] = *port;
    }
    unresponsive_peers->retries.count = kept;
}

bool unresponsive_peers_are_confirmed(const struct unresponsive_peers *unresponsive_peers)
{
    FOR_EACH (port, &unresponsive_peers->retries)
        if (is_retried(*port) && !faces_unresponsive(*port))
            return false;
    return true;
}

void unresponsive_peers_release(struct unresponsive_peers *unresponsive_peers)
{
    free(unresponsive_peers->retries.items);
}
