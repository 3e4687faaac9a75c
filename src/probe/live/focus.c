/* Reads closely what the operator is looking at, while the rest keeps its pace. */
#include "probe/live/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ZOOM_PERIOD (100 * MILLISECOND)
#define PING_PERIOD SECOND
#define TRACE_PERIOD (2 * SECOND)

/* One second's questions to one port. */
struct checkup {
    struct map_port *port;
    int awaited;
    bool rs_fec;
};

static void ask(struct prober *prober, struct checkup *checkup, struct query query,
                answer_handler *done)
{
    query.tries = 1; /* the next checkup is the retry */
    query.priority = PRIORITY_URGENT;
    checkup->awaited++;
    prober_ask(prober, checkup->port->endpoint, &query, done, checkup);
}

static void leave(struct prober *prober, struct checkup *checkup)
{
    if (--checkup->awaited)
        return;
    prober->focus.checkups--;
    free(checkup);
}

static void on_ping(void *context, void *subject, const struct answer *answer)
{
    struct checkup *checkup = subject;
    struct attribute_value round_trip = {
        answer->query->mad_class == SMP_BY_PATH ? ROUND_TRIP_BY_PATH : ROUND_TRIP_BY_LID};
    round_trip.real = answer->outcome == ANSWERED ? to_seconds(answer->round_trip) : NAN;
    prober_emit_attribute(context, checkup->port, round_trip);
    leave(context, checkup);
}

static void on_details(void *context, void *subject, const struct answer *answer)
{
    struct checkup *checkup = subject;
    struct attribute_values details = {0};
    if (answer->outcome == ANSWERED)
        details_decode(answer->data, answer->query->attribute, checkup->rs_fec, &details);
    for (size_t i = 0; i < details.count; i++)
        prober_emit_attribute(context, checkup->port, details.value[i]);
    leave(context, checkup);
}

static void ask_details(struct prober *prober, struct checkup *checkup, unsigned attribute)
{
    ask(prober, checkup,
        (struct query){PERFORMANCE, attribute, .port_select = checkup->port->number}, on_details);
}

static void on_fec_mode(void *context, void *subject, const struct answer *answer)
{
    struct checkup *checkup = subject;
    if (answer->outcome == ANSWERED) {
        checkup->rs_fec = port_info_extended_uses_rs_fec(answer->data);
        ask_details(context, checkup, PMA_FEC_COUNTERS);
    }
    leave(context, checkup);
}

/* The FEC counters have two layouts, and only the mode in use tells which. */
static void ask_fec(struct prober *prober, struct checkup *checkup)
{
    const struct endpoint *endpoint = checkup->port->endpoint;
    if (checkup->port->info.lanes[SPEED].active < SPEED_FDR)
        return;
    if (endpoint->poll.offer.rs_fec && offers_port_info_extended(endpoint->capabilities))
        ask(prober, checkup,
            (struct query){SMP_BY_PATH, SMP_PORT_INFO_EXTENDED, checkup->port->number},
            on_fec_mode);
    else
        ask_details(prober, checkup, PMA_FEC_COUNTERS);
}

static void begin_checkup(struct prober *prober, struct map_port *port)
{
    struct endpoint *endpoint = port->endpoint;
    struct checkup *checkup = NEW(struct checkup);
    *checkup = (struct checkup){.port = port, .awaited = 1};
    prober->focus.checkups++;
    walk_inspect(prober, port);
    if (endpoint->reachable)
        ask(prober, checkup, (struct query){SMP_BY_PATH, SMP_NODE_INFO}, on_ping);
    else
        prober_emit_attribute(prober, port,
                              (struct attribute_value){ROUND_TRIP_BY_PATH, .real = NAN});
    if (endpoint->address.lid)
        ask(prober, checkup, (struct query){SMP_BY_LID, SMP_NODE_INFO}, on_ping);
    if (sweep_can_read(prober, endpoint) && sampler_may_ask_optional(prober, endpoint)) {
        ask_details(prober, checkup, PMA_ERROR_DETAILS);
        ask_details(prober, checkup, PMA_DISCARD_DETAILS);
        ask_fec(prober, checkup);
    }
    leave(prober, checkup);
}

static void on_zoom(struct prober *prober, struct map_port *port, enum sample_outcome outcome,
                    const struct reading *reading, micros began)
{
    port->zooming = false;
    if (outcome == SAMPLE_READ)
        sink_put(&prober->sink, reading);
}

static void look_at(struct prober *prober, struct watched *watched, micros now)
{
    struct map_port *port = map_find(&prober->map, watched->key);
    if (!port)
        return;
    if (!port->zooming && sweep_can_read(prober, port->endpoint)) {
        port->zooming = true;
        sampler_read(prober, port, READING_ZOOM, on_zoom);
    }
    if (now >= watched->checkup_due && prober->focus.checkups < MAX_WATCHED_PORTS) {
        watched->checkup_due = now + PING_PERIOD;
        begin_checkup(prober, port);
    }
}

void prober_watch(struct prober *prober, const struct port_key *ports, size_t count)
{
    struct focus *focus = &prober->focus;
    focus->count = LESSER(count, MAX_WATCHED_PORTS);
    for (size_t i = 0; i < focus->count; i++)
        if (!key_equal(focus->watched[i].key, ports[i]))
            focus->watched[i] = (struct watched){.key = ports[i]};
}

static void trace_from(struct prober *prober, struct map_port *arrival);

static void on_forwarding_block(void *context, void *subject, const struct answer *answer)
{
    struct prober *prober = context;
    struct map_node *node = subject;
    unsigned lid = prober->focus.traced_lid;
    prober->focus.tracing = false;
    if (answer->outcome != ANSWERED)
        return;
    unsigned exit = answer->data[lid % LIDS_A_BLOCK];
    prober_emit(prober,
                &(struct reading){READING_FORWARD, 0, {node->guid, exit}, .forwarded_lid = lid});
    if (exit && exit <= node->info.port_count)
        trace_from(prober, node->ports[exit].peer);
}

static void trace_from(struct prober *prober, struct map_port *arrival)
{
    struct focus *focus = &prober->focus;
    if (!arrival || !map_is_switch(arrival->node) || !arrival->endpoint->reachable ||
        focus->trace_hops++ > MAX_HOPS)
        return;
    focus->tracing = true;
    prober_ask(prober, arrival->endpoint,
               &(struct query){SMP_BY_PATH, SMP_FORWARDING_TABLE, focus->traced_lid / LIDS_A_BLOCK,
                               .priority = PRIORITY_URGENT},
               on_forwarding_block, arrival->node);
}

static void begin_trace(struct prober *prober, micros now)
{
    struct focus *focus = &prober->focus;
    struct map_port *from = map_find(&prober->map, focus->from),
                    *to = map_find(&prober->map, focus->to);
    focus->trace_due = now + TRACE_PERIOD;
    if (!from || !to || !to->endpoint->address.lid)
        return;
    focus->traced_lid = to->endpoint->address.lid;
    focus->trace_hops = 0;
    trace_from(prober, map_is_switch(from->node) ? from : from->peer);
}

void prober_trace(struct prober *prober, struct port_key from, struct port_key to)
{
    if (key_equal(from, prober->focus.from) && key_equal(to, prober->focus.to))
        return;
    prober->focus.from = from;
    prober->focus.to = to;
    prober->focus.trace_due = 0;
}

void focus_step(struct prober *prober, micros now)
{
    struct focus *focus = &prober->focus;
    if (focus->from.guid && !focus->tracing && now >= focus->trace_due)
        begin_trace(prober, now);
    if (!focus->count || now < focus->due)
        return;
    focus->due = (now - focus->due < ZOOM_PERIOD / 2 ? focus->due : now) + ZOOM_PERIOD;
    for (size_t i = 0; i < focus->count; i++)
        look_at(prober, &focus->watched[i], now);
}
