#include "probe/live/live.h"

#include "base/clock.h"
#include "probe/discover/key_budget.h"

#include <stdlib.h>
#include <string.h>

#define REOPEN_SECONDS 2.0
/* If our own port does not answer for longer, the SM may have given it a key. */
#define LONGEST_HANG MINUTE
/* Without a descriptor, nothing else would bring an overdue reply to our notice. */
#define POLL_PERIOD (50 * MILLISECOND)
/* A pause of our own send queue is worth an event from this length on. */
#define NOTABLE_PAUSE SECOND

struct live {
    struct source base;
    struct ev_loop *loop;
    struct transport_opener opener;
    struct probe_config config;
    struct sink sink;
    struct transport *transport; /* NULL while the adapter is gone */
    struct prober *prober;       /* NULL then too, and while its send queue is stalled */
    micros paused;               /* since when the prober has waited for that queue; else 0 */
    ev_io readable[MAX_DESCRIPTORS];
    ev_timer deadline;
    ev_idle again;

    /* Our own port counts violations too. */
    struct key_budget own_budget;
    uint64_t own_guid, refused_key;
    micros hung_until; /* it wanted no key before, so until then it has only hung */

    /* What the screen has asked for, kept for the next prober. */
    struct port_key watched[MAX_WATCHED_PORTS];
    struct route_ends traced;
    size_t watched_count;
};

static struct live *self(struct source *base)
{
    return CONTAINER_OF(base, struct live, base);
}

static void wake_in(struct live *live, double seconds)
{
    ev_idle_stop(live->loop, &live->again);
    ev_now_update(live->loop);
    live->deadline.repeat = seconds;
    ev_timer_again(live->loop, &live->deadline);
}

static void wake_at_once(struct live *live)
{
    ev_idle_start(live->loop, &live->again);
}

static void detach(struct live *live)
{
    if (!live->transport)
        return;
    for (int i = 0; i < live->transport->descriptor_count; i++)
        ev_io_stop(live->loop, &live->readable[i]);
    if (live->prober)
        prober_free(live->prober);
    live->transport->close(live->transport);
    live->transport = NULL;
    live->prober = NULL;
    live->paused = 0;
}

/* The device stays open, since only what was sent through it can show that the stall has ended. */
static void report_stall(struct live *live, micros now)
{
    prober_free(live->prober);
    live->prober = NULL;
    sink_put_phase(&live->sink, now, PHASE_LOST,
                   text_of("the send queue of this host's adapter %s is stalled, so no query "
                           "leaves it. Check its link and its kernel log",
                           live->transport->local.label)
                       .s);
}

/* The prober rests while our own MADs do not leave, or it would find every node unresponsive. */
static bool waits_for_send_queue(struct live *live)
{
    struct transport *transport = live->transport;
    enum send_state state = transport->check_sends ? transport->check_sends(transport) : SENDS_FLOW;
    if (state == SENDS_FLOW && !live->paused)
        return false;
    micros now = transport->now(transport);
    if (state != SENDS_FLOW) {
        if (!live->paused)
            live->paused = now;
        wake_in(live, to_seconds(POLL_PERIOD));
        if (state == SENDS_STALLED && live->prober)
            report_stall(live, now);
        return true;
    }
    if (!live->prober) {
        detach(live);
        wake_in(live, REOPEN_SECONDS);
        return true;
    }
    if (now - live->paused >= NOTABLE_PAUSE)
        sink_put_note(&live->sink, now, (struct port_key){0}, true,
                      text_of("The send queue of this host's adapter %s was stalled for over %s.",
                              transport->local.label, text_duration(now - live->paused).s)
                          .s);
    live->paused = 0;
    return false;
}

static void note_loss(struct live *live, micros now)
{
    const struct transport *transport = live->transport;
    const struct engine_config *engine = &live->config.engine;
    if (prober_has_started(live->prober)) {
        live->own_budget = (struct key_budget){0};
        live->hung_until = transport->may_want_key ? 0 : now + LONGEST_HANG;
    }
    if (!transport->may_want_key || now < live->hung_until)
        return;
    key_budget_spend(&live->own_budget, key_budget_tries(&live->own_budget, engine->tries), now);
    live->own_guid = transport->local.guid;
    live->refused_key = engine_m_key(engine, live->own_guid);
}

/* A port that may be refusing our key is seldom asked again, until there is another key. */
static bool may_reopen(struct live *live)
{
    micros now = clock_steady();
    probe_refresh_keys(&live->config, &live->sink, now);
    if (engine_m_key(&live->config.engine, live->own_guid) != live->refused_key)
        live->own_budget = (struct key_budget){0};
    live->config.first_tries = live->own_budget.misses ? 1 : 0;
    return now >= key_budget_due(&live->own_budget);
}

static void run(struct live *live)
{
    if (waits_for_send_queue(live))
        return;
    struct transport *transport = live->transport;
    bool must_poll = !transport->descriptor_count;
    if (must_poll && prober_expects_replies(live->prober) &&
        prober_next_deadline(live->prober) > transport->now(transport))
        transport->wait(transport);

    if (!prober_run(live->prober)) {
        struct text error = transport->error;
        micros now = transport->now(transport);
        note_loss(live, now);
        detach(live);
        wake_in(live, REOPEN_SECONDS);
        sink_put_phase(&live->sink, now, PHASE_LOST, error.s);
        return;
    }
    micros left = prober_next_deadline(live->prober) - transport->now(transport);
    if (must_poll)
        left = MIN(left, POLL_PERIOD);
    if (left <= 0 || (must_poll && prober_expects_replies(live->prober)))
        wake_at_once(live);
    else
        wake_in(live, to_seconds(left));
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    run(watcher->data);
}

static bool attach(struct live *live, struct text *error)
{
    live->transport = live->opener.open(live->opener.context, error);
    if (!live->transport)
        return false;
    live->prober = prober_new(live->transport, &live->config, live->sink);
    prober_watch(live->prober, live->watched, live->watched_count);
    prober_trace(live->prober, &live->traced);
    for (int i = 0; i < live->transport->descriptor_count; i++) {
        ev_io_init(&live->readable[i], on_readable, live->transport->descriptors[i], EV_READ);
        live->readable[i].data = live;
        ev_io_start(live->loop, &live->readable[i]);
    }
    wake_at_once(live);
    return true;
}

static void on_deadline(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct live *live = watcher->data;
    struct text error;
    if (live->transport)
        run(live);
    else if (may_reopen(live))
        attach(live, &error);
}

static void on_again(struct ev_loop *loop, ev_idle *watcher, int events)
{
    run(watcher->data);
}

static void close_live(struct source *base)
{
    struct live *live = self(base);
    detach(live);
    ev_timer_stop(live->loop, &live->deadline);
    ev_idle_stop(live->loop, &live->again);
    free(live);
}

/* Wakes the prober to act on the command that follows. It returns NULL while there is no prober. */
static struct prober *wake_prober(struct live *live)
{
    if (live->prober)
        wake_at_once(live);
    return live->prober;
}

static void set_delay(struct source *base, micros delay)
{
    struct live *live = self(base);
    live->config.delay = delay;
    if (wake_prober(live))
        prober_set_delay(live->prober, delay);
}

static void sweep_now(struct source *base)
{
    if (wake_prober(self(base)))
        prober_sweep_now(self(base)->prober);
}

static void watch(struct source *base, const struct port_key *ports, size_t count)
{
    struct live *live = self(base);
    live->watched_count = MIN(count, MAX_WATCHED_PORTS);
    memcpy(live->watched, ports, live->watched_count * sizeof *ports);
    if (wake_prober(live))
        prober_watch(live->prober, ports, count);
}

static void trace(struct source *base, const struct route_ends *ends)
{
    struct live *live = self(base);
    live->traced = *ends;
    if (wake_prober(live))
        prober_trace(live->prober, ends);
}

static void suspect(struct source *base, struct port_key port)
{
    if (self(base)->prober)
        prober_suspect(self(base)->prober, port);
}

static void check_routes(struct source *base)
{
    if (wake_prober(self(base)))
        prober_check_routes(self(base)->prober);
}

static void read_blocks(struct source *base, const struct table_block *blocks, size_t count)
{
    struct live *live = self(base);
    if (live->prober)
        prober_read_blocks(count ? wake_prober(live) : live->prober, blocks, count);
}

static bool may_act(struct source *base, const struct action *action, struct text *refusal)
{
    return wake_prober(self(base)) ? prober_may_act(self(base)->prober, action, refusal)
                                   : fail_with(refusal, "The adapter is gone.");
}

static bool act(struct source *base, const struct action *action, struct text *refusal)
{
    return may_act(base, action, refusal) && prober_act(self(base)->prober, action, refusal);
}

struct source *live_open(struct ev_loop *loop, struct transport_opener opener,
                         const struct probe_config *config, struct sink sink, struct text *error)
{
    struct live *live = NEW(struct live);
    *live = (struct live){
        .base = {.close = close_live,
                 .set_delay = set_delay,
                 .sweep_now = sweep_now,
                 .watch = watch,
                 .trace = trace,
                 .check_routes = check_routes,
                 .read_blocks = read_blocks,
                 .suspect = suspect},
        .loop = loop,
        .opener = opener,
        .config = *config,
        .sink = sink,
    };
    live->config.wall = clock_wall;
    live->base.may_act = config->allow_writes ? may_act : NULL;
    live->base.act = config->allow_writes ? act : NULL;
    ev_init(&live->deadline, on_deadline);
    ev_idle_init(&live->again, on_again);
    live->deadline.data = live->again.data = live;
    if (!attach(live, error)) {
        free(live);
        return NULL;
    }

    struct reading origin = {
        READING_ORIGIN,
        .origin = {.kind = opener.kind, .has_planes = live->transport->local.has_planes}};
    origin.origin.has_m_keys = config->engine.m_key || port_keys_has_any(config->engine.port_keys);
    text_copy(origin.origin.label, sizeof origin.origin.label, live->transport->local.label);
    sink_put(&sink, &origin);
    return &live->base;
}
