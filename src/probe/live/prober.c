#include "probe/live/parts.h"

#include <stdlib.h>

struct prober *prober_new(struct transport *transport, const struct probe_config *config,
                          struct sink sink)
{
    struct prober *prober = NEW(struct prober);
    prober->transport = transport;
    prober->config = *config;
    prober->sink = sink;
    prober->engine = engine_new(transport, &config->engine);
    walk_start(prober);
    return prober;
}

void prober_free(struct prober *prober)
{
    prober->closing = true;
    engine_free(prober->engine);
    map_release(&prober->map);
    free(prober->walk.troubled.items);
    free(prober);
}

micros prober_now(const struct prober *prober)
{
    return prober->transport->now(prober->transport);
}

void prober_emit(struct prober *prober, struct reading *reading)
{
    if (!reading->time)
        reading->time = prober_now(prober);
    if (!prober->closing)
        sink_put(&prober->sink, reading);
}

void prober_emit_attribute(struct prober *prober, const struct map_port *port,
                           struct attribute_value value)
{
    prober_emit(prober, &(struct reading){READING_ATTRIBUTE, 0, map_key(port), .attribute = value});
}

void prober_ask(struct prober *prober, struct endpoint *endpoint, const struct query *query,
                answer_handler *done, void *subject)
{
    engine_ask(prober->engine, &endpoint->home->node->channel, &endpoint->address, query, done,
               prober, subject);
}

/* The first sweep waits for the whole picture, so that the first report is a full one. */
static void advance_stage(struct prober *prober, micros now)
{
    if (prober->stage == STAGE_WALKING && walk_is_settled(prober)) {
        paths_recompute(prober); /* the walk took the first way that it found, not the shortest */
        prober->stage = STAGE_MEETING_MANAGER;
    }
    if (prober->stage != STAGE_MEETING_MANAGER)
        return;
    manager_step(prober, now);
    if (manager_is_settled(prober) && !prober->sweeper.offers_pending) {
        prober->stage = STAGE_SWEEPING;
        prober->sweeper.due = now;
        sink_put_phase(&prober->sink, now, PHASE_RUNNING, "");
    }
}

static void do_chores(struct prober *prober, micros now)
{
    prober->chores_due = now + CHORE_PERIOD;
    if (prober->paths.stale)
        paths_recompute(prober);
    greeting_retry_due(prober, now);
    if (prober->stage == STAGE_SWEEPING) {
        patrol_step(prober, now);
        manager_step(prober, now);
    }
}

bool prober_run(struct prober *prober)
{
    if (!engine_run(prober->engine) || prober->failed)
        return false;
    micros now = prober_now(prober);
    if (now >= prober->chores_due)
        do_chores(prober, now);
    advance_stage(prober, now);
    if (prober->stage == STAGE_SWEEPING) {
        focus_step(prober, now);
        sweep_step(prober, now);
    }
    return true;
}

micros prober_next_deadline(const struct prober *prober)
{
    micros next = LESSER(engine_next_deadline(prober->engine), prober->chores_due);
    if (prober->stage != STAGE_SWEEPING)
        return next;
    if (prober->focus.count)
        next = LESSER(next, prober->focus.due);
    return LESSER(next, sweep_next_deadline(prober));
}

bool prober_expects_replies(const struct prober *prober)
{
    return engine_expects_replies(prober->engine);
}
