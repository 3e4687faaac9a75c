/* Follows links as they come, go and change, and logs it. */
#include "core/model/names.h"
#include "core/model/reference.h"
#include "core/model/update.h"

#include <stdlib.h>

/* A counter and a state that tell of an outage within this time tell of the same one. */
#define SAME_OUTAGE (5 * SECOND)
/* A subnet manager has noticed a new link by then. */
#define ACTIVATION_PATIENCE (20 * SECOND)
/* A peer that has not answered by then is not waited for. */
#define ARRIVAL_PATIENCE (2 * SECOND)

/* A link that we have retrained is to be Active again by then. */
#define RETRAINING_PATIENCE MINUTE

/* What the first discovery finds is how things are, not a change. */
static bool is_watching(const struct fabric *fabric)
{
    return fabric->sweeps > 0;
}

static void record_outages(struct port *port, micros time, uint32_t count, bool only_counted)
{
    struct port *ends[] = {port, port->peer};
    for (size_t i = 0; i < COUNT_OF(ends) && ends[i]; i++) {
        struct outages *outages = &ends[i]->outages;
        if (!outages->planned) {
            outages->before = count > 1 ? time : outages->last;
            outages->last = time;
            outages->since_mark += count;
        }
        outages->only_counted = only_counted;
        if (!only_counted || ends[i] != port)
            outages->uncounted += count;
    }
}

void count_outages(struct fabric *fabric, struct port *port)
{
    struct outages *outages = &port->outages;
    uint32_t counted = LESSER(port->activity->meter.interval.count[LINK_DOWNED], UINT16_MAX);
    uint32_t known = LESSER(counted, outages->uncounted);
    outages->uncounted -= known;
    if (counted > known) {
        record_outages(port, GREATER(fabric->now, 1), counted - known, true);
        fabric_log(fabric, EVENT_LINK_DOWN, port, "%s went down %s, says LinkDownedCounter.",
                   link_label(port).s,
                   counted - known == 1 ? "once" : text_count(counted - known, "time").s);
    } else if (port_has_link(port) && fabric->now - outages->last > SAME_OUTAGE) {
        outages->uncounted = 0; /* this end restarted, or does not count */
    }
}

static void went_down(struct fabric *fabric, struct port *port)
{
    struct port *peer = port->peer;
    if (!port->outages.only_counted || fabric->now - port->outages.last > SAME_OUTAGE) {
        record_outages(port, GREATER(fabric->now, 1), 1, false);
        fabric_log(fabric, EVENT_LINK_DOWN, port, "%s went down.", link_label(port).s);
    }
    port->outages.only_counted = false;
    /* The far end may be out of reach now, and could never say so itself. */
    if (peer) {
        peer->outages.only_counted = false;
        peer->info.state = STATE_DOWN;
        peer->info.physical = PHYSICAL_UNKNOWN;
        peer->state_since = fabric->now;
        fabric->lives_are_stale = true;
    }
}

static struct text own_rate(const struct port_info *info)
{
    return rate_text((struct rate){info->lanes[WIDTH].active, info->lanes[SPEED].active});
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
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        changed |= differ(before->lanes[aspect].active, now->lanes[aspect].active);
        peer_knows = peer_knows && peer->lanes[aspect].active == now->lanes[aspect].active;
    }
    if (peer_knows)
        return;
    if (!was_up)
        port->arrival = ARRIVAL_AWAITS_PEER;
    if (changed)
        fabric_log(fabric, EVENT_RETRAINED, port, "%s retrained from %s to %s.",
                   (was_up ? link_label : port_label)(port).s, own_rate(before).s, own_rate(now).s);
}

static void log_settings(struct fabric *fabric, const struct port *port,
                         const struct port_info *before)
{
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        unsigned was = before->lanes[aspect].enabled, is = port->info.lanes[aspect].enabled;
        if (differ(was, is) && port->number)
            fabric_log(fabric, EVENT_ENABLED_CHANGED, port, "%s: Enabled %s went from %s to %s.",
                       port_label(port).s, aspect_name(aspect), lanes_list(aspect, was).s,
                       lanes_list(aspect, is).s);
    }
    if (differ(before->lid, port->info.lid))
        fabric_log(fabric, EVENT_LID_CHANGED, port, "%s: LID went from %u to %u.",
                   port_label(port).s, before->lid, port->info.lid);
}

static void doubt_reference(struct port *port)
{
    port->is_as_in_reference = false;
    if (port->peer)
        port->peer->is_as_in_reference = false;
}

static void list_port(struct fabric *fabric, struct port *port)
{
    fabric->order_is_stale |= !port->was_up;
    port->was_up = true;
}

/* Until we saw the change, its health data may have come from the node that has the LID now. */
static void doubt_health(struct port *home)
{
    FOR_EACH_PORT (port, home->node)
        if (port == home || node_is_switch(home->node))
            phy_doubt(port->phy);
}

void update_port_info(struct fabric *fabric, struct port *port, const struct port_info *info)
{
    struct port_info before = port->info;
    bool was_up = port_has_link(port);
    doubt_reference(port);

    if (info->state == STATE_DOWN && port->number) {
        /* A port that is down vouches for its states alone. */
        if (before.state == STATE_UNKNOWN && !before.lanes[WIDTH].supported)
            port->info = *info;
        port->info.state = STATE_DOWN;
        port->info.physical = info->physical;
    } else {
        port->info = *info;
    }
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        struct lanes *lanes = &port->info.lanes[aspect];
        lanes->supported &= lanes_all(aspect);
        lanes->enabled &= lanes_all(aspect);
        lanes->active = info->state == STATE_DOWN ? before.lanes[aspect].active
                                                  : lanes_best(lanes->active & lanes_all(aspect));
    }
    if (info->state > STATE_DOWN || (!info->state && info->physical == PHYSICAL_LINK_UP))
        list_port(fabric, port);
    if (is_watching(fabric) && before.state != info->state)
        port->state_since = fabric->now;
    port->looped &= port_has_link(port);
    micros managed_since = GREATER(port->state_since, fabric->sm_since);
    port->left_inactive = !managed_since || fabric->now - managed_since > ACTIVATION_PATIENCE;
    if (before.lid && before.lid != port->info.lid)
        doubt_health(port);
    if (!is_watching(fabric))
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
    doubt_reference(port);
    port->peer->peer = NULL;
    port->peer = NULL;
    port->displaced = fabric->lives_are_stale = fabric->order_is_stale = true;
    if (!node_is_switch(port->node))
        port->info.state = STATE_DOWN;
}

void update_link(struct fabric *fabric, struct port *a, struct port *b)
{
    if (!a->number || !b->number)
        return;
    bool recabled = (a->peer && a->peer != b) || (b->peer && b->peer != a);
    bool is_news = a->arrival || b->arrival || (recabled && is_watching(fabric));
    b->arrival = ARRIVAL_NONE;
    a->arrival = is_news ? ARRIVAL_HAS_PEER : ARRIVAL_NONE;
    a->looped = b->looped = a == b;
    if (a->peer && a->peer != b)
        displace_port(fabric, a->peer);
    if (a == b)
        return;
    if (b->peer && b->peer != a)
        displace_port(fabric, b->peer);
    fabric->lives_are_stale |= a->displaced || b->displaced;
    a->displaced = b->displaced = false;
    fabric->census.links += !a->peer;
    fabric->order_is_stale |= !a->peer;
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

void update_silence(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    struct silence silence = {reading->silence.reason, fabric->now, !is_watching(fabric),
                              reading->silence.path, reading->silence.claimed_guid};
    if (!port) {
        VECTOR_ADD(&fabric->unplaced, silence);
    } else if (silence.reason == SILENCE_NONE) {
        const struct access *access = port_home(port)->access;
        if (port->silence && port_has_link(port) && access && access->reachable)
            fabric_log(fabric, EVENT_BACK, port, "%s answers again, after %s.",
                       far_side(fabric, port).s,
                       text_duration(fabric->now - port->silence->since).s);
        free(port->silence);
        port->silence = NULL;
    } else if (port->silence) {
        silence.since = port->silence->since;
        silence.from_start = port->silence->from_start;
        *port->silence = silence;
    } else {
        port->silence = duplicate(&silence, sizeof silence);
        list_port(fabric, port);
        if (is_watching(fabric))
            fabric_log(fabric, EVENT_SILENT, port, "%s stopped answering.",
                       far_side(fabric, port).s);
    }
}

void log_arrivals(struct fabric *fabric)
{
    FOR_EACH_PORT_IN (port, &fabric->notable) {
        if (!port->arrival)
            continue;
        bool has_peer = port->arrival == ARRIVAL_HAS_PEER;
        bool is_named = has_peer && (!port->peer || port->peer->node->description[0]);
        if (!is_named && fabric->origin.kind != ORIGIN_FILES &&
            fabric->now - port->state_since < ARRIVAL_PATIENCE)
            continue;
        fabric_log(fabric, EVENT_LINK_UP, port, "%s came up at %s.",
                   (has_peer ? link_label : port_label)(port).s, own_rate(&port->info).s);
        port->arrival = ARRIVAL_NONE;
    }
}

void plan_retraining(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    port->outages.planned = GREATER(fabric->now, 1);
    if (port->peer)
        port->peer->outages.planned = port->outages.planned;
    fabric->is_retraining = true;
}

/* Until it has been back for long enough to have counted the outage, or is overdue. */
void watch_retraining(struct fabric *fabric)
{
    if (!fabric->is_retraining)
        return;
    fabric->is_retraining = false;
    micros settling = SAME_OUTAGE + 2 * fabric->sweep.delay;
    FOR_EACH_PORT_IN (port, &fabric->listed) {
        micros planned = port->outages.planned;
        bool is_back = port->info.state == STATE_ACTIVE &&
                       fabric->now - GREATER(planned, port->state_since) > settling;
        if (planned && !is_back && fabric->now - planned < RETRAINING_PATIENCE + settling) {
            fabric->is_retraining = true;
        } else if (planned) {
            port->outages.planned = 0;
            port->outages.last = port_has_link(port) ? port->outages.last : planned;
        }
    }
}
