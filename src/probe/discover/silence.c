#include "probe/discover/silence.h"

#include "probe/discover/states.h"

#include <stdlib.h>

static const unsigned peer_moves[] = {
    [PEER_SETTLED] = TO(PEER_SETTLED) | TO(PEER_RETRYING) | TO(PEER_FAILED) | TO(PEER_SILENT),
    [PEER_RETRYING] = TO(PEER_SETTLED) | TO(PEER_RETRYING) | TO(PEER_FAILED) | TO(PEER_SILENT),
    [PEER_FAILED] = TO(PEER_SETTLED) | TO(PEER_RETRYING) | TO(PEER_SILENT),
    [PEER_SILENT] = TO(PEER_SETTLED) | TO(PEER_SILENT),
};

static void move(struct map_port *facing, enum peer_state state, enum silence_reason reason)
{
    assert((state == PEER_FAILED || state == PEER_SILENT) == (reason != SILENCE_NONE));
    MOVE(facing->standing.state, state, peer_moves);
    facing->standing.reason = reason;
}

static bool is_retried(const struct map_port *facing)
{
    return facing->standing.backoff.failures > 0;
}

static void report(struct silences *silences, const struct map_port *facing,
                   enum silence_reason reason)
{
    struct reading reading = {READING_SILENCE, 0, map_key(facing)};
    reading.silence.reason = reason;
    reading.silence.path = facing->endpoint->address.path;
    reading.silence.claimed_guid = facing->standing.claimed_guid;
    path_extend(&reading.silence.path, facing->number);
    probe_emit(silences->probe, &reading);
}

void silence_retry_later(struct silences *silences, struct map_port *facing)
{
    if (!faces_silence(facing))
        move(facing, PEER_RETRYING, SILENCE_NONE);
    backoff_fail(&facing->standing.backoff, probe_now(silences->probe));
    if (!facing->standing.listed)
        VECTOR_ADD(&silences->retries, facing);
    facing->standing.listed = true;
}

void silence_suspect(struct map_port *facing, enum silence_reason reason)
{
    move(facing, PEER_FAILED, reason);
}

void silence_withdraw_suspicion(struct map_port *facing)
{
    if (facing->standing.state == PEER_FAILED)
        move(facing, is_retried(facing) ? PEER_RETRYING : PEER_SETTLED, SILENCE_NONE);
}

void silence_confirm(struct silences *silences, struct map_port *facing, enum silence_reason reason)
{
    if (!faces_silence(facing) || facing->standing.reason != reason ||
        facing->peer_query.path_epoch != facing->endpoint->path_epoch)
        report(silences, facing, reason);
    move(facing, PEER_SILENT, reason);
    silence_retry_later(silences, facing);
}

void silence_clear(struct silences *silences, struct map_port *facing)
{
    if (faces_silence(facing))
        report(silences, facing, SILENCE_NONE);
    move(facing, PEER_SETTLED, SILENCE_NONE);
    facing->standing.conflicts = 0;
    facing->standing.backoff = (struct backoff){0};
}

micros silence_retry_time(const struct map_port *facing)
{
    const struct peer_standing *standing = &facing->standing;
    if (standing->state == PEER_RETRYING || standing->state == PEER_SILENT)
        return standing->backoff.due;
    return NEVER;
}

void silences_prune(struct silences *silences)
{
    size_t kept = 0;
    FOR_EACH (port, &silences->retries) {
        (*port)->standing.listed = is_retried(*port);
        if (is_retried(*port))
            silences->retries.items[kept++] = *port;
    }
    silences->retries.count = kept;
}

bool silences_are_settled(const struct silences *silences)
{
    FOR_EACH (port, &silences->retries)
        if (is_retried(*port) && !faces_silence(*port))
            return false;
    return true;
}

void silences_release(struct silences *silences)
{
    free(silences->retries.items);
}
