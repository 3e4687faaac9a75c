/* Reads every linked port once an interval, and works out which nodes have no counters to give. */
#include "probe/live/parts.h"

/* Ports read at once on one switch: more than its window, so a lost MAD holds up no other. */
enum { SPARE_READS = 4 };

/* LID-routed queries need a route, and so Active ports at both ends. */
static bool is_routed(const struct endpoint *endpoint)
{
    return endpoint->address.lid && endpoint->home->info.state == STATE_ACTIVE;
}

static bool is_worth_asking(const struct prober *prober, const struct endpoint *endpoint)
{
    return is_routed(endpoint) && is_routed(prober->map.local) &&
           (endpoint->reachable || !endpoint->poll.backoff.failures);
}

bool sweep_can_read(const struct prober *prober, const struct endpoint *endpoint)
{
    return endpoint->poll.offer_known && is_worth_asking(prober, endpoint);
}

static void set_mute(struct prober *prober, struct endpoint *endpoint, bool mute)
{
    if (endpoint->poll.mute != mute)
        prober_emit(prober,
                    &(struct reading){READING_AGENT, 0, map_key(endpoint->home), .answers = !mute});
    endpoint->poll.mute = mute;
}

/* It is called mute only if it fails, then answers SMPs at the same LID, then fails again. */
static void fail(struct prober *prober, struct endpoint *endpoint)
{
    struct poll *poll = &endpoint->poll;
    poll->offer_known = false;
    if (poll->vouched || (endpoint == prober->map.local && poll->backoff.failures))
        set_mute(prober, endpoint, true);
    if (!poll->backoff.failures || !poll->mute)
        walk_doubt(prober, endpoint);
    backoff_fail(&poll->backoff, prober_now(prober));
}

static void on_offer(void *context, void *subject, const struct answer *answer)
{
    struct prober *prober = context;
    struct endpoint *endpoint = subject;
    struct poll *poll = &endpoint->poll;
    poll->asking_offer = false;
    prober->sweeper.offers_pending--;
    if (answer->outcome == TIMED_OUT ||
        (answer->outcome == ANSWERED && !offer_is_plausible(answer->data))) {
        fail(prober, endpoint);
    } else if (answer->outcome != CANCELLED) {
        poll->offer = answer->outcome == ANSWERED ? offer_decode(answer->data) : BASIC_OFFER;
        poll->offer_known = true;
    }
}

static void ask_offer(struct prober *prober, struct endpoint *endpoint)
{
    struct poll *poll = &endpoint->poll;
    if (poll->offer_known || poll->asking_offer || poll->reading ||
        !is_worth_asking(prober, endpoint))
        return;
    poll->asking_offer = true;
    prober->sweeper.offers_pending++;
    prober_ask(prober, endpoint,
               &(struct query){PERFORMANCE, PMA_CLASS_PORT_INFO, .tries = poll->mute ? 1 : 0},
               on_offer, endpoint);
}

void sweep_endpoint_greeted(struct prober *prober, struct endpoint *endpoint, bool new_lid)
{
    struct poll *poll = &endpoint->poll;
    if (new_lid) {
        poll->backoff = (struct backoff){0};
        poll->offer_known = false;
    }
    /* A node that has only just been given its LID may not have been routed yet. */
    if (!poll->asking_offer)
        poll->vouched = poll->backoff.failures || prober->stage != STAGE_SWEEPING;
    if (!poll->mute || new_lid)
        ask_offer(prober, endpoint);
}

static void on_tick(void *context, void *subject, const struct answer *answer)
{
    struct attribute_value tick = {SAMPLE_TICK};
    if (answer->outcome != ANSWERED ||
        !counters_are_plausible(answer->data, answer->query->port_select))
        return;
    tick.whole = tick_decode(answer->data);
    prober_emit_attribute(context, subject, tick);
}

static uint64_t either(const struct counter_sample *sample, enum counter counter)
{
    return sample->narrow.value[counter] + sample->wide.value[counter];
}

static void follow_hints(struct prober *prober, struct map_port *port,
                         const struct counter_sample *sample)
{
    struct poll *poll = &port->endpoint->poll;
    uint32_t hint =
        (uint32_t)(either(sample, LINK_DOWNED) * 65537 + either(sample, LINK_RECOVERIES));
    if (port->sampled && hint != port->link_hint)
        walk_recheck(prober, port);
    port->link_hint = hint;

    if (!poll->tick_asked && map_is_switch(port->node) && either(sample, XMIT_WAIT)) {
        poll->tick_asked = true;
        if (sampler_may_ask_optional(prober, port->endpoint))
            prober_ask(
                prober, port->endpoint,
                &(struct query){PERFORMANCE, PMA_SAMPLES_CONTROL, .port_select = port->number},
                on_tick, port);
    }
}

static void on_sample(struct prober *prober, struct map_port *port, enum sample_outcome outcome,
                      const struct reading *reading, micros began);

/* A retry may have been answered a moment ago; over so short a time, jitter bends the rate. */
static bool was_just_read(const struct prober *prober, const struct map_port *port)
{
    return !prober->sweeper.requested && port->sampled &&
           prober_now(prober) - port->sampled < LESSER(prober->config.delay / 5, SECOND / 5);
}

static void read_more(struct prober *prober, struct endpoint *endpoint)
{
    struct poll *poll = &endpoint->poll;
    while (!poll->failed && poll->next_port <= last_port(endpoint)->number &&
           poll->reading < prober->config.engine.node_window + SPARE_READS) {
        struct map_port *port = &endpoint->home->node->ports[poll->next_port++];
        if (port->was_up && !was_just_read(prober, port)) {
            poll->reading++;
            sampler_read(prober, port, READING_COUNTERS, on_sample);
        }
    }
}

static void end_round(struct prober *prober, struct endpoint *endpoint)
{
    struct poll *poll = &endpoint->poll;
    if (poll->sweep == prober->sweeper.number && prober->sweeper.running)
        prober->sweeper.endpoints_left--;
    if (poll->failed || !poll->read) {
        fail(prober, endpoint);
        return;
    }
    poll->backoff = (struct backoff){0};
    poll->vouched = false;
    set_mute(prober, endpoint, false);
}

void sweep_port_done(struct prober *prober, struct map_port *port)
{
    struct endpoint *endpoint = port->endpoint;
    endpoint->poll.reading--;
    if (prober->closing)
        return;
    read_more(prober, endpoint);
    if (!endpoint->poll.reading)
        end_round(prober, endpoint);
}

static void on_sample(struct prober *prober, struct map_port *port, enum sample_outcome outcome,
                      const struct reading *reading, micros began)
{
    struct poll *poll = &port->endpoint->poll;
    /* One port's bad luck costs one sample; a node that has said nothing since is asked no more. */
    if (outcome == SAMPLE_UNANSWERED)
        poll->failed |= !poll->read || port->node->channel.last_answer[GMP_LANE] < began;
    if (outcome == SAMPLE_READ) {
        poll->read++;
        sink_put(&prober->sink, reading);
        follow_hints(prober, port, &reading->counters);
        port->sampled = reading->time;
        if (writes_relieve(prober, port, &reading->counters))
            return;
    }
    sweep_port_done(prober, port);
}

static void begin_round(struct prober *prober, struct endpoint *endpoint, micros now)
{
    struct poll *poll = &endpoint->poll;
    if (!poll->offer_known && now >= poll->backoff.due)
        ask_offer(prober, endpoint);
    if (poll->reading || !sweep_can_read(prober, endpoint))
        return;
    poll->sweep = prober->sweeper.number;
    poll->next_port = first_port(endpoint)->number;
    poll->read = 0;
    poll->failed = false;
    read_more(prober, endpoint);
    prober->sweeper.endpoints_left += poll->reading > 0;
}

static void begin_sweep(struct prober *prober, micros now)
{
    struct sweeper *sweeper = &prober->sweeper;
    /* Keep the beat if on time; after an overrun start a new one, so that nothing piles up. */
    bool on_beat =
        now >= sweeper->due && now - sweeper->due < LESSER(CHORE_PERIOD, prober->config.delay / 2);
    sweeper->due = (on_beat ? sweeper->due : now) + prober->config.delay;
    sweeper->number++;
    sweeper->running = true;
    sweeper->requested = sweeper->wanted_now;
    sweeper->wanted_now = false;
    sweeper->started = now;
    sweeper->endpoints_left = 0;
    sweeper->before = engine_totals(prober->engine);
    /* Switches first: each takes many turns, which the adapters' single ones then fill out. */
    for (int switches = 1; switches >= 0; switches--)
        FOR_EACH (endpoint, &prober->map.endpoints)
            if (map_is_switch((*endpoint)->home->node) == switches)
                begin_round(prober, *endpoint, now);
}

static void end_sweep(struct prober *prober, micros now)
{
    struct sweeper *sweeper = &prober->sweeper;
    struct engine_totals totals = engine_totals(prober->engine);
    struct sweep sweep = {
        .wall = prober->config.wall ? prober->config.wall() : 0,
        .duration = now - sweeper->started,
        .delay = prober->config.delay,
        .mads = totals.sent - sweeper->before.sent,
        .timeouts = totals.timeouts - sweeper->before.timeouts,
        .requested = sweeper->requested,
    };
    sweeper->running = false;
    prober_emit(prober, &(struct reading){READING_SWEEP, now, .sweep = sweep});
}

/* Nodes that keep us waiting are left behind when the next sweep is due, and count in that. */
static bool is_over(const struct prober *prober, micros now)
{
    const struct sweeper *sweeper = &prober->sweeper;
    return !sweeper->endpoints_left || (now >= sweeper->due && !sweeper->requested &&
                                        !engine_is_busy(prober->engine, GMP_LANE));
}

void sweep_step(struct prober *prober, micros now)
{
    struct sweeper *sweeper = &prober->sweeper;
    if (sweeper->running && is_over(prober, now))
        end_sweep(prober, now);
    else if (!sweeper->running && (now >= sweeper->due || sweeper->wanted_now))
        begin_sweep(prober, now);
}

micros sweep_next_deadline(const struct prober *prober)
{
    const struct sweeper *sweeper = &prober->sweeper;
    if (!sweeper->running)
        return sweeper->wanted_now ? 0 : sweeper->due;
    return is_over(prober, NEVER) ? (sweeper->endpoints_left ? sweeper->due : 0) : NEVER;
}

void prober_set_delay(struct prober *prober, micros delay)
{
    prober->sweeper.due += delay - prober->config.delay;
    prober->config.delay = delay;
}

void prober_sweep_now(struct prober *prober)
{
    prober->sweeper.wanted_now = true;
}
