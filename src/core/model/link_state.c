/* Follows links as they come, go and change, and emits an event for each change. */
#include "core/model/names.h"
#include "core/model/reference.h"
#include "core/model/update.h"

#include <stdlib.h>

/* A LinkDownedCounter step and a Down state that are this close together are one outage. */
#define SAME_OUTAGE (5 * SECOND)
/* A subnet manager activates a new link within this time. */
#define ACTIVATION_TIMEOUT (20 * SECOND)
/* The event for a new link waits this long for the peer to give its name. */
#define LINK_UP_TIMEOUT (2 * SECOND)

/* A link that we have retrained should be Active again within this time. */
#define RETRAINING_TIMEOUT MINUTE

/* What the first discovery finds is how things are, not a change. */
static bool is_past_discovery(const struct fabric *fabric)
{
    return fabric->sweeps > 0 || fabric->restarted;
}

static void record_outages(struct port *port, micros time, uint32_t count, bool only_counted)
{
    struct port *ends[] = {port, port->peer};
    for (size_t i = 0; i < COUNT_OF(ends) && ends[i]; i++) {
        struct outages *outages = port_ensure_outages(ends[i]);
        if (!outages->planned) {
            begin_outages(outages, time, count);
            outages->before = count > 1 ? time : outages->last;
            outages->last = time;
            outages->unwatched_minutes = 0;
            outages->since_mark += count;
        }
        outages->only_counted = only_counted;
        if (!only_counted || ends[i] != port)
            outages->uncounted += count;
    }
}

static void emit_link_down(struct fabric *fabric, const struct port *port, uint32_t count,
                           enum event_cause cause)
{
    struct event event = event_about(fabric, EVENT_LINK_DOWN, port, link_label(port).s);
    event.count = count;
    event.cause = cause;
    event.is_planned = port_outages(port)->planned != 0;
    fabric_emit(fabric, &event, NULL);
}

void count_outages(struct fabric *fabric, struct port *port)
{
    uint32_t counted =
        MIN(counter_state_growth(&port->activity->counter_state, LINK_DOWNED), UINT16_MAX);
    if (!counted && !port_outages(port)->uncounted)
        return;
    struct outages *outages = port_ensure_outages(port);
    uint32_t known = MIN(counted, outages->uncounted);
    outages->uncounted -= known;
    if (counted > known) {
        record_outages(port, MAX(fabric->now, 1), counted - known, true);
        emit_link_down(fabric, port, counted - known, EVENT_CAUSE_COUNTER);
    } else if (port_has_link(port) && fabric->now - outages->last > SAME_OUTAGE) {
        outages->uncounted = 0; /* this end restarted, or does not count */
    }
}

static void went_down(struct fabric *fabric, struct port *port)
{
    struct port *peer = port->peer;
    if (!port_outages(port)->only_counted || fabric->now - port_outages(port)->last > SAME_OUTAGE) {
        record_outages(port, MAX(fabric->now, 1), 1, false);
        emit_link_down(fabric, port, 1, EVENT_CAUSE_NONE);
    }
    port_ensure_outages(port)->only_counted = false;
    /* The far end may be out of reach now, and could never say so itself. */
    if (peer) {
        port_ensure_outages(peer)->only_counted = false;
        peer->info.state = STATE_DOWN;
        peer->info.physical = PHYSICAL_UNKNOWN;
        peer->state_since = fabric->now;
        index_mark_stale(fabric, STALE_STATUSES);
    }
}

static struct rate own_rate(const struct port_info *info)
{
    return (struct rate){info->lanes[WIDTH].active, info->lanes[SPEED].active};
}

static bool differ(unsigned before, unsigned now)
{
    return before && now && before != now;
}

/* Both ends report the same change; it is logged for the one that does so first. */
static void log_training(struct fabric *fabric, struct port *port, const struct port_info *before,
                         bool was_up)
{
    const struct port_info *now = &port->info, *peer = port->peer ? &port->peer->info : NULL;
    bool changed = false, peer_knows = peer && peer->state > STATE_DOWN;
    for (int property = 0; property < LINK_PROPERTY_COUNT; property++) {
        changed |= differ(before->lanes[property].active, now->lanes[property].active);
        peer_knows = peer_knows && peer->lanes[property].active == now->lanes[property].active;
    }
    if (peer_knows)
        return;
    if (!was_up)
        port->pending_link_up = LINK_UP_AWAITS_PEER;
    if (!changed)
        return;
    struct text label = was_up ? link_label(port) : plane_label(port);
    struct event event = event_about(fabric, EVENT_RETRAINED, port, label.s);
    event.old_rate = own_rate(before);
    event.new_rate = own_rate(now);
    fabric_emit(fabric, &event, NULL);
}

static void log_settings(struct fabric *fabric, const struct port *port,
                         const struct port_info *before)
{
    for (int property = 0; property < LINK_PROPERTY_COUNT; property++) {
        unsigned was = before->lanes[property].enabled, is = port->info.lanes[property].enabled;
        if (!differ(was, is) || !port->number)
            continue;
        struct event event = event_about(fabric, EVENT_ENABLED_CHANGED, port, plane_label(port).s);
        event.property = property;
        event.old_value = was;
        event.new_value = is;
        fabric_emit(fabric, &event, NULL);
    }
    if (differ(before->lid, port->info.lid)) {
        struct event event = event_about(fabric, EVENT_LID_CHANGED, port, plane_label(port).s);
        event.old_value = before->lid;
        event.new_value = port->info.lid;
        fabric_emit(fabric, &event, NULL);
    }
}

static void list_port(struct fabric *fabric, struct port *port)
{
    if (!port->was_up)
        index_mark_stale(fabric, STALE_ORDER);
    port->was_up = true;
}

/* After a LID change, the port's last health data may have come from the LID's new owner. */
static void invalidate_health(struct port *base_port)
{
    FOR_EACH_PORT (port, base_port->node)
        if (port == base_port || node_is_switch(base_port->node))
            phy_invalidate(port->phy);
}

void update_port_info(struct fabric *fabric, struct port *port, const struct port_info *info)
{
    struct port_info before = port->info;
    bool was_up = port_has_link(port);
    index_link_changed(port);

    if (info->state == STATE_DOWN && port->number) {
        /* Only the state fields of a Down port's PortInfo are valid. */
        if (before.state == STATE_UNKNOWN && !before.lanes[WIDTH].supported)
            port->info = *info;
        port->info.state = STATE_DOWN;
        port->info.physical = info->physical;
    } else {
        port->info = *info;
    }
    for (int property = 0; property < LINK_PROPERTY_COUNT; property++) {
        struct lanes *lanes = &port->info.lanes[property];
        lanes->supported &= lanes_all(property);
        lanes->enabled &= lanes_all(property);
        lanes->active = info->state == STATE_DOWN ? before.lanes[property].active
                                                  : lanes_best(lanes->active & lanes_all(property));
    }
    if (info->state > STATE_DOWN || (!info->state && info->physical == PHYSICAL_LINK_UP))
        list_port(fabric, port);
    /* Planes are told by their width of 1X and by their common LID. */
    unsigned width = port->info.lanes[WIDTH].active;
    bool may_be_a_plane = width == WIDTH_1X || port->plane;
    if (may_be_a_plane && (before.lid != port->info.lid || before.lanes[WIDTH].active != width))
        index_mark_stale(fabric, STALE_ORDER);
    if (is_past_discovery(fabric) && before.state != info->state)
        port->state_since = fabric->now;
    port->looped &= port_has_link(port);
    micros managed_since = MAX(port->state_since, fabric->sm_since);
    port->left_inactive = !managed_since || fabric->now - managed_since > ACTIVATION_TIMEOUT;
    if (before.lid && before.lid != port->info.lid)
        invalidate_health(port);
    if (!is_past_discovery(fabric))
        return;
    log_settings(fabric, port, &before);
    if (port->number && port_has_link(port))
        log_training(fabric, port, &before, was_up);
    else if (port->number && was_up)
        went_down(fabric, port);
}

void displace_port(struct fabric *fabric, struct port *port)
{
    assert(port->peer && port->peer->peer == port);
    index_link_changed(port);
    note_recabling(fabric, port);
    note_recabling(fabric, port->peer);
    port->peer->peer = NULL;
    port->peer = NULL;
    port->recabled = true;
    index_mark_stale(fabric, STALE_ORDER | STALE_STATUSES);
    if (!node_is_switch(port->node))
        port->info.state = STATE_DOWN;
}

void update_link(struct fabric *fabric, struct port *a, struct port *b)
{
    if (!a->number || !b->number)
        return;
    bool recabled = (a->peer && a->peer != b) || (b->peer && b->peer != a);
    bool is_news =
        a->pending_link_up || b->pending_link_up || (recabled && is_past_discovery(fabric));
    b->pending_link_up = LINK_UP_NOT_PENDING;
    a->pending_link_up = is_news ? LINK_UP_HAS_PEER : LINK_UP_NOT_PENDING;
    a->looped = b->looped = a == b;
    if (a->peer && a->peer != b)
        displace_port(fabric, a->peer);
    if (a == b)
        return;
    if (b->peer && b->peer != a)
        displace_port(fabric, b->peer);
    if (a->recabled || b->recabled)
        index_mark_stale(fabric, STALE_STATUSES);
    a->recabled = b->recabled = false;
    if (!a->peer)
        index_link_added(fabric);
    a->peer = b;
    b->peer = a;
    list_port(fabric, a);
    list_port(fabric, b);
}

static struct text far_side(const struct fabric *fabric, const struct port *port)
{
    const struct port *peer = port_expected_peer(fabric, port);
    return text_of("%s behind %s", peer ? node_label(peer->node).s : "The node",
                   port_label(port).s);
}

void update_unresponsive(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    struct unresponsive unresponsive = {reading->unresponsive.reason, fabric->now,
                                        !is_past_discovery(fabric), reading->unresponsive.path,
                                        reading->unresponsive.claimed_guid};
    if (!port) {
        VECTOR_ADD(&fabric->unplaced, unresponsive);
    } else if (unresponsive.reason == UNRESPONSIVE_NONE) {
        const struct reachability *reachability = port_base(port)->reachability;
        if (port->unresponsive && port_has_link(port) && reachability && reachability->reachable) {
            struct event event = event_about(fabric, EVENT_BACK, port, far_side(fabric, port).s);
            event.duration = fabric->now - port->unresponsive->since;
            fabric_emit(fabric, &event, NULL);
        }
        if (port->unresponsive)
            port->answers_since = fabric->now;
        free(port->unresponsive);
        port->unresponsive = NULL;
    } else if (port->unresponsive) {
        unresponsive.since = port->unresponsive->since;
        unresponsive.from_start = port->unresponsive->from_start;
        *port->unresponsive = unresponsive;
    } else {
        port->unresponsive = duplicate(&unresponsive, sizeof unresponsive);
        list_port(fabric, port);
        if (is_past_discovery(fabric)) {
            struct event event =
                event_about(fabric, EVENT_UNRESPONSIVE, port, far_side(fabric, port).s);
            fabric_emit(fabric, &event, NULL);
        }
    }
}

void log_pending_link_ups(struct fabric *fabric)
{
    if (!fabric->index.has_pending_link_ups)
        return;
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        if (!port->pending_link_up)
            continue;
        bool has_peer = port->pending_link_up == LINK_UP_HAS_PEER;
        bool is_named = has_peer && (!port->peer || port->peer->node->description[0]);
        if (!is_named && source_traits(fabric)->has_clock &&
            fabric->now - port->state_since < LINK_UP_TIMEOUT)
            continue;
        struct text label = has_peer ? link_label(port) : plane_label(port);
        struct event event = event_about(fabric, EVENT_LINK_UP, port, label.s);
        event.new_rate = own_rate(&port->info);
        if (port_outages(port)->last)
            event.duration = MAX(port->state_since - port_outages(port)->last, 0);
        fabric_emit(fabric, &event, NULL);
        port->pending_link_up = LINK_UP_NOT_PENDING;
    }
}

void plan_retraining(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    struct port *ends[] = {port, port->peer};
    for (size_t i = 0; i < COUNT_OF(ends) && ends[i]; i++) {
        count_latest_drop(port_ensure_outages(ends[i]));
        port_ensure_outages(ends[i])->planned = MAX(fabric->now, 1);
    }
    fabric->is_retraining = true;
}

/* A retraining ends when the link has been back long enough to count the outage, or is overdue. */
void end_retrainings(struct fabric *fabric)
{
    if (!fabric->is_retraining)
        return;
    fabric->is_retraining = false;
    micros grace_period = SAME_OUTAGE + 2 * fabric->sweep.delay;
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        micros planned = port_outages(port)->planned;
        bool is_back = port->info.state == STATE_ACTIVE &&
                       fabric->now - MAX(planned, port->state_since) > grace_period;
        if (planned && !is_back && fabric->now - planned < RETRAINING_TIMEOUT + grace_period) {
            fabric->is_retraining = true;
        } else if (planned) {
            port_ensure_outages(port)->planned = 0;
            port_ensure_outages(port)->last =
                port_has_link(port) ? port_outages(port)->last : planned;
        }
    }
}
