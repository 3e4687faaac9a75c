#include "probe/poll/sweep.h"

#include "core/metrics/counter_state.h"
#include "probe/discover/states.h"
#include "probe/poll/sampler.h"

#include <stdlib.h>

/*
 * A LID can pass to another node at any moment, whose counters would then be charged to the first.
 * This module picks the samples for which the LID's owner must be confirmed.
 */

static uint64_t widest(const struct counter_sample *sample, enum counter counter)
{
    return sample->wide.present & COUNTER_BIT(counter) ? sample->wide.value[counter]
                                                       : sample->narrow.value[counter];
}

static inline uint32_t digest(const struct counter_sample *sample, counter_set counters)
{
    uint32_t sum = 0;
#pragma GCC unroll 16
    for (int counter = 0; counter < ERROR_COUNTER_COUNT; counter++)
        if (counters & COUNTER_BIT(counter))
            sum = sum * 65599 +
                  (uint32_t)(sample->narrow.value[counter] + sample->wide.value[counter]);
    return sum;
}

/* The two counters that are left out here also grow on healthy fabrics. */
#define UNUSUAL_ERRORS \
    (ERROR_COUNTERS & ~COUNTER_BIT(RCV_RELAY_ERRORS) & ~COUNTER_BIT(VL15_DROPPED))

/* A sample is doubtful if it fell, outgrew its link or has new errors, unless it is the first. */
static bool sample_needs_confirming(const struct topo_port *port, const struct reading *reading)
{
    const struct polled_port *last = polled(port);
    const struct counter_sample *sample = &reading->counters;
    if (!last->sampled)
        return false;
    double capacity = link_bytes_per_second(port->info.lanes[WIDTH].active,
                                            port->info.lanes[SPEED].active | port->fdr10.active);
    double most = capacity * LOAD_TOLERANCE * to_seconds(reading->time - last->sampled);
    uint64_t sent = widest(sample, XMIT_DATA), received = widest(sample, RCV_DATA),
             waited = widest(sample, XMIT_WAIT);
    if (sent < last->sent || received < last->received || waited < last->waited)
        return true;
    /* A tick of PortXmitWait lasts at least as long as sending one byte. */
    return (double)MAX(sent - last->sent, received - last->received) * BYTES_A_WORD > most ||
           (double)(waited - last->waited) > most ||
           digest(sample, UNUSUAL_ERRORS) != last->error_digest;
}

/* Accepts the sample as the port's own, and returns whether the link may have retrained. */
static bool sample_remember(const struct topo_port *port, const struct reading *reading)
{
    const struct counter_sample *sample = &reading->counters;
    struct polled_port *last = polled(port);
    uint32_t hint = digest(sample, COUNTER_BIT(LINK_DOWNED) | COUNTER_BIT(LINK_RECOVERIES));
    uint16_t discards = (uint16_t)digest(sample, COUNTER_BIT(XMIT_DISCARDS));
    bool may_have_retrained = last->sampled && hint != last->link_hint;
    last->is_dropping = last->sampled && discards != last->discards;
    last->discards = discards;
    uint8_t downs = (uint8_t)digest(sample, COUNTER_BIT(LINK_DOWNED));
    last->health.has_dropped |= last->sampled && downs != last->health.downs;
    last->health.downs = downs;
    last->link_hint = hint;
    last->error_digest = digest(sample, UNUSUAL_ERRORS);
    last->sent = widest(sample, XMIT_DATA);
    last->received = widest(sample, RCV_DATA);
    last->waited = widest(sample, XMIT_WAIT);
    last->sampled = reading->time;
    return may_have_retrained;
}

/* A switch has this many reads open beyond its window, so that a lost MAD holds up no other. */
enum { SPARE_READS = 4 };
/* This many rounds fill the windows, and all their requests still fit in the CPU's cache. */
enum { ROUNDS_AT_ONCE = 256 };

static const unsigned round_moves[] = {
    [ROUND_IDLE] = TO(ROUND_READING),
    [ROUND_READING] = TO(ROUND_IDLE) | TO(ROUND_ABANDONED) | TO(ROUND_CONFIRMING),
    [ROUND_CONFIRMING] = TO(ROUND_IDLE),
    [ROUND_ABANDONED] = TO(ROUND_IDLE) | TO(ROUND_ABANDONED),
};

/* Returns true if the listener keeps the port's round open. */
static bool accept_sample(struct sweeper *sweeper, struct topo_port *port, struct reading *reading)
{
    probe_emit(sweeper->probe, reading);
    if (sample_remember(port, reading))
        ports_read_link(sweeper->ports, port);
    return sweeper->listener.sampled(sweeper->listener.context, port, &reading->counters);
}

static void on_sample(void *context, struct topo_port *port, struct sample_result *result)
{
    struct sweeper *sweeper = context;
    struct round *round = &agent_of(port->endpoint)->round;
    /* A lost MAD costs one sample, but a node that has answered nothing since is skipped. */
    if (result->outcome == SAMPLE_UNANSWERED &&
        (!round->read || port->node->channel.last_answer[GMP_QUEUE] < result->began))
        MOVE(round->state, ROUND_ABANDONED, round_moves);
    if (result->outcome == SAMPLE_READ) {
        round->read++;
        if (sample_needs_confirming(port, &result->reading))
            VECTOR_ADD(&round->held, result->reading);
        else if (accept_sample(sweeper, port, &result->reading))
            return;
    }
    sweep_finish_port(sweeper, port);
}

/* A retry may have been answered a moment ago; over so short a time, jitter bends the rate. */
static bool was_just_read(const struct sweeper *sweeper, const struct topo_port *port)
{
    const struct probe_context *probe = sweeper->probe;
    micros sampled = polled(port)->sampled;
    micros fresh_until = sampled + MIN(probe->config.delay / 5, SECOND / 5);
    return !sweeper->requested && sampled && sweeper->started < fresh_until &&
           probe_now(probe) < fresh_until;
}

static void read_more(struct sweeper *sweeper, struct endpoint *endpoint)
{
    struct round *round = &agent_of(endpoint)->round;
    while (round->state == ROUND_READING && round->next_port <= last_port(endpoint)->number &&
           round->reading < sweeper->probe->config.engine.node_window + SPARE_READS) {
        struct topo_port *port = &endpoint->base_port->node->ports[round->next_port++];
        if (probe_reads_counters_of(sweeper->probe, port) && !was_just_read(sweeper, port)) {
            round->reading++;
            sampler_read(sweeper->probe, port, READING_COUNTERS, on_sample, sweeper);
        }
    }
}

static void begin_round(struct sweeper *sweeper, struct endpoint *endpoint, micros now)
{
    struct round *round = &agent_of(endpoint)->round;
    agents_retry_if_due(sweeper->agents, endpoint, now);
    if (round->state != ROUND_IDLE || !agent_is_readable(sweeper->probe, endpoint))
        return;
    MOVE(round->state, ROUND_READING, round_moves);
    round->sweep = sweeper->number;
    round->next_port = first_port(endpoint)->number;
    round->read = 0;
    read_more(sweeper, endpoint);
    if (round->reading)
        sweeper->rounds_left++;
    else
        MOVE(round->state, ROUND_IDLE, round_moves);
}

static bool has_begun_all(const struct sweeper *sweeper)
{
    return sweeper->visits == 2 * sweeper->endpoints;
}

/* Switches begin first, since each needs many turns. The adapters then fill the gaps. */
static void begin_rounds(struct sweeper *sweeper, int count)
{
    micros now = probe_now(sweeper->probe);
    for (int wanted = sweeper->rounds_left + count;
         sweeper->rounds_left < wanted && !has_begun_all(sweeper); sweeper->visits++) {
        bool switches = sweeper->visits < sweeper->endpoints;
        size_t index = sweeper->visits;
        if (!switches)
            index -= sweeper->endpoints;
        struct endpoint *endpoint = sweeper->probe->topology.endpoints.items[index];
        if (topo_is_switch(endpoint->base_port->node) == switches)
            begin_round(sweeper, endpoint, now);
    }
}

/* Nodes that keep us waiting must not keep the others from their turn. */
static bool has_room_for_rounds(const struct sweeper *sweeper)
{
    return !has_begun_all(sweeper) && !engine_has_backlog(sweeper->probe->engine, GMP_QUEUE);
}

static void stop_waiting_for(struct sweeper *sweeper, struct round *round)
{
    if (round->sweep != sweeper->number || !sweeper->running)
        return;
    assert(sweeper->rounds_left > 0);
    round->sweep = 0;
    sweeper->rounds_left--;
    begin_rounds(sweeper, 1);
}

static void end_round(struct sweeper *sweeper, struct endpoint *endpoint)
{
    struct round *round = &agent_of(endpoint)->round;
    bool failed = round->state == ROUND_ABANDONED || !round->read;
    MOVE(round->state, ROUND_IDLE, round_moves);
    free(round->held.items);
    round->held = (__typeof__(round->held)){0};
    if (failed)
        agents_note_failure(sweeper->agents, endpoint);
    else
        agents_note_success(sweeper->agents, endpoint);
    stop_waiting_for(sweeper, round);
}

/* The planes of an adapter's port have one LID, and a MAD may arrive by any of them. */
static bool has_lid_at(const struct topo_port *port, const struct identity *arrival)
{
    if (arrival->arrival_port == port->number)
        return true;
    if (arrival->arrival_port > port->node->info.port_count)
        return false;
    return port->node->ports[arrival->arrival_port].info.lid == port->info.lid ||
           arrival->port_guid == port->info.guid;
}

static void on_identity(void *context, void *subject, const struct answer *answer)
{
    struct sweeper *sweeper = context;
    struct endpoint *endpoint = subject;
    struct round *round = &agent_of(endpoint)->round;
    struct topo_node *node = endpoint->base_port->node;
    struct identity identity;
    bool is_itself = answer->outcome == ANSWERED && node_info_decode(answer->data, &identity) &&
                     identity.guid == node->guid &&
                     (topo_is_switch(node) || has_lid_at(endpoint->base_port, &identity));
    FOR_EACH (reading, &round->held)
        round->reading +=
            is_itself && accept_sample(sweeper, &node->ports[reading->key.port], reading);
    if (!is_itself && !probe_is_closing(sweeper->probe))
        walk_recheck(sweeper->agents->walk, endpoint);
    sweep_finish_port(sweeper, endpoint->base_port);
}

/*
 * The LID is confirmed after the last sample, so that the answer holds for all of them. That needs
 * no direct path, and so works behind a switch that has hung and still forwards.
 */
static void confirm_lid(struct sweeper *sweeper, struct endpoint *endpoint)
{
    struct round *round = &agent_of(endpoint)->round;
    MOVE(round->state, ROUND_CONFIRMING, round_moves);
    round->reading = 1;
    probe_ask(sweeper->probe, endpoint,
              &(struct query){SMP_BY_LID, SMP_NODE_INFO, .priority = PRIORITY_URGENT}, on_identity,
              sweeper, endpoint);
}

void sweep_finish_port(struct sweeper *sweeper, struct topo_port *port)
{
    struct round *round = &agent_of(port->endpoint)->round;
    assert(round->reading > 0);
    round->reading--;
    if (probe_is_closing(sweeper->probe))
        return;
    read_more(sweeper, port->endpoint);
    if (round->reading)
        return;
    if (round->held.count && round->state == ROUND_READING)
        confirm_lid(sweeper, port->endpoint);
    else
        end_round(sweeper, port->endpoint);
}

void sweep_leave_behind(struct sweeper *sweeper, struct endpoint *endpoint)
{
    struct round *round = &agent_of(endpoint)->round;
    if (round->state != ROUND_IDLE)
        stop_waiting_for(sweeper, round);
}

void sweep_note_new_lid(struct endpoint *endpoint)
{
    struct round *round = &agent_of(endpoint)->round;
    round->held.count = 0;
    if (round->state == ROUND_READING)
        MOVE(round->state, ROUND_ABANDONED, round_moves);
}

static micros next_start(const struct sweeper *sweeper)
{
    if (sweeper->next_requested)
        return 0;
    return sweeper->is_held ? NEVER : sweeper->due;
}

/* Background requests may be sent only between sweeps. */
static void bound_background(const struct sweeper *sweeper)
{
    bool is_between = sweeper->number && !sweeper->running;
    engine_end_background_by(sweeper->probe->engine, is_between ? next_start(sweeper) : 0);
}

static void begin_sweep(struct sweeper *sweeper, micros now)
{
    struct probe_context *probe = sweeper->probe;
    /* A punctual sweep keeps the schedule. An overrun restarts it, so that none pile up. */
    bool on_beat =
        now >= sweeper->due && now - sweeper->due < MIN(PERIODIC_INTERVAL, probe->config.delay / 2);
    if (!on_beat)
        sweeper->due = now;
    sweeper->due += probe->config.delay;
    sweeper->number++;
    sweeper->running = true;
    sweeper->requested = sweeper->next_requested;
    sweeper->next_requested = false;
    sweeper->started = now;
    sweeper->rounds_left = 0;
    sweeper->before = engine_totals(probe->engine);
    bound_background(sweeper);
    sweeper->endpoints = probe->topology.endpoints.count;
    sweeper->visits = 0;
    begin_rounds(sweeper, ROUNDS_AT_ONCE);
}

static void end_sweep(struct sweeper *sweeper, micros now)
{
    struct probe_context *probe = sweeper->probe;
    struct engine_totals totals = engine_totals(probe->engine);
    struct sweep sweep = {
        .wall = probe->config.wall ? probe->config.wall() : 0,
        .duration = now - sweeper->started,
        .delay = probe->config.delay,
        .mads = totals.sent - sweeper->before.sent,
        .timeouts = totals.timeouts - sweeper->before.timeouts,
        .requested = sweeper->requested,
    };
    sweeper->running = false;
    probe->sweeps++;
    bound_background(sweeper);
    probe_emit(probe, &(struct reading){READING_SWEEP, now, .sweep = sweep});
    sweeper->listener.ended(sweeper->listener.context, &sweep);
}

/* When the next sweep is due, slow nodes are left behind, and their samples count in that sweep. */
static bool is_over(const struct sweeper *sweeper, micros now)
{
    if (!sweeper->rounds_left)
        return true;
    return now >= sweeper->due && !sweeper->requested && has_begun_all(sweeper) &&
           !engine_is_busy(sweeper->probe->engine, GMP_QUEUE);
}

void sweep_start(struct sweeper *sweeper, micros now)
{
    sweeper->due = now;
    bound_background(sweeper);
}

void sweep_step(struct sweeper *sweeper, micros now)
{
    if (sweeper->running && has_room_for_rounds(sweeper))
        begin_rounds(sweeper, ROUNDS_AT_ONCE / 4);
    if (sweeper->running && is_over(sweeper, now))
        end_sweep(sweeper, now);
    else if (!sweeper->running && now >= next_start(sweeper))
        begin_sweep(sweeper, now);
}

micros sweep_next_deadline(const struct sweeper *sweeper)
{
    if (!sweeper->running)
        return next_start(sweeper);
    if (has_room_for_rounds(sweeper))
        return 0;
    if (!is_over(sweeper, NEVER))
        return NEVER;
    return sweeper->rounds_left ? sweeper->due : 0;
}

void sweep_set_delay(struct sweeper *sweeper, micros delay)
{
    sweeper->due += delay - sweeper->probe->config.delay;
    sweeper->probe->config.delay = delay;
    bound_background(sweeper);
}

void sweep_hold(struct sweeper *sweeper, bool is_held)
{
    sweeper->is_held = is_held;
    bound_background(sweeper);
}

void sweep_request(struct sweeper *sweeper)
{
    sweeper->next_requested = true;
    bound_background(sweeper);
}
