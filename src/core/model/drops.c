#include "core/model/drops.h"

#include "core/model/downtime.h"
#include "core/model/update.h"

static void add_drops(struct drops *drops, micros time, uint32_t count)
{
    if (!count)
        return;
    if (!drops->count || time - drops->last >= FLAP_MEMORY)
        *drops = (struct drops){.first = time};
    drops->last = time;
    drops->count = MIN(drops->count + count, UINT16_MAX);
}

void count_latest_drop(struct outages *outages)
{
    if (outages->last && !outages->is_judged)
        add_drops(&outages->drops, outages->last, 1);
    outages->is_judged = true;
}

void begin_outages(struct outages *outages, micros time, uint32_t count)
{
    assert(count > 0);
    count_latest_drop(outages);
    add_drops(&outages->drops, time, count - 1);
    outages->is_judged = false;
    outages->excuse = EXCUSE_NONE;
}

static void excuse_latest_outage(struct port *port, enum excuse excuse)
{
    struct port *ends[] = {port, port->peer};
    for (size_t i = 0; i < COUNT_OF(ends) && ends[i]; i++) {
        port_ensure_outages(ends[i])->is_judged = true;
        port_ensure_outages(ends[i])->excuse = MAX(port_outages(ends[i])->excuse, excuse);
    }
}

/* The intent comes from the same reply, and just before the reason. */
void note_down_reason(struct port *port, uint64_t code)
{
    struct attribute_value intent = {DOWN_INTENT, .whole = INTENT_UNKNOWN};
    attributes_get(&port->attributes, DOWN_INTENT, &intent);
    if (down_was_meant(code, intent.whole))
        excuse_latest_outage(port, EXCUSE_MEANT);
}

uint64_t port_link_downs(const struct port *port)
{
    return port->activity ? counter_state_total(&port->activity->counter_state, LINK_DOWNED) : 0;
}

micros link_skew(const struct fabric *fabric)
{
    return 2 * fabric->sweep.delay + SECOND;
}

static bool went_down_with(const struct port *link, const struct port *port)
{
    return !port_is_up(link) ||
           (port_outages(link)->last &&
            port_outages(link)->last >= port_outages(port)->last - OUTAGE_TRAIL);
}

static bool has_rebooted(const struct fabric *fabric, const struct port *port)
{
    const struct outages *outages = port_outages(port);
    const struct node *node = port->node;
    if (node_is_switch(node))
        return downtime_covers(fabric, &node->downtime, outages->cleared) &&
               downtime_covers(fabric, &node->downtime, outages->last);
    FOR_EACH_PORT (link, node)
        if (!went_down_with(link, port))
            return false;
    return outages->last >= outages->cleared &&
           outages->last - outages->cleared <= link_skew(fabric);
}

void detect_reboot(const struct fabric *fabric, struct port *port)
{
    const struct counter_state *counter_state = &port->activity->counter_state;
    bool was_cleared = counter_state->reset & (TRAFFIC_COUNTERS | COUNTER_BIT(LINK_DOWNED));
    if (!was_cleared && !port_outages(port)->cleared)
        return;
    struct outages *outages = port_ensure_outages(port);
    if (was_cleared) {
        bool spans_outage =
            outages->last && outages->last >= counter_state->time - counter_state->interval.span;
        outages->cleared = spans_outage ? outages->last : fabric->now;
    }
    if (!outages->cleared)
        return;
    /* A host that shuts down in order takes its link down on purpose. */
    bool may_be_reboot = !outages->is_judged || outages->excuse == EXCUSE_MEANT;
    if (may_be_reboot && outages->last && has_rebooted(fabric, port)) {
        excuse_latest_outage(port, EXCUSE_REBOOT);
        outages->cleared = 0;
    } else if (fabric->now - outages->cleared > OUTAGE_TRAIL + link_skew(fabric)) {
        outages->cleared = 0;
    }
}

/* The whole node has gone, and its counters have not been read since. */
static bool may_be_rebooting(const struct fabric *fabric, const struct port *port)
{
    const struct node *node = port->node;
    if (!port->activity || port->activity->counter_state.time >= port_outages(port)->last)
        return false;
    if (node_is_switch(node))
        return downtime_covers(fabric, &node->downtime, fabric->now);
    if (!node->host)
        return true;
    FOR_EACH_HOST_LINK (link, node->host)
        if (!went_down_with(link, port))
            return false;
    return true;
}

/* A device is asked for its reason after the sweep that finds the outage in its counter. */
static bool may_yet_be_excused(const struct fabric *fabric, const struct port *port)
{
    if (!source_traits(fabric)->has_sweeps)
        return false;
    return fabric->now - port_outages(port)->last < fabric->sweep.delay * 3 / 2 ||
           may_be_rebooting(fabric, port) || (port->peer && may_be_rebooting(fabric, port->peer));
}

struct drops link_drops(const struct fabric *fabric, const struct port *port)
{
    struct outages outages = *port_outages(port);
    if (outages.last && !outages.is_judged && !may_yet_be_excused(fabric, port))
        count_latest_drop(&outages);
    return outages.drops;
}

bool link_is_flapping(const struct fabric *fabric, const struct port *port)
{
    struct drops drops = link_drops(fabric, port);
    return drops.count >= 2 && fabric->now - drops.last < FLAP_MEMORY;
}

void note_recabling(const struct fabric *fabric, struct port *port)
{
    struct outages *outages = port_ensure_outages(port);
    outages->drops = (struct drops){0};
    outages->is_judged = true;
    outages->recabled = MAX(fabric->now, 1);
    outages->former_peer = port_key(port->peer);
}

static const struct port *former_peer(const struct fabric *fabric, const struct port *port)
{
    const struct outages *outages = port_outages(port);
    if (!outages->recabled || outages->recabled < outages->last - link_skew(fabric))
        return NULL;
    return fabric_port(fabric, outages->former_peer);
}

const struct port *port_swapped_with(const struct fabric *fabric, const struct port *port)
{
    const struct port *other = port->peer ? former_peer(fabric, port->peer) : NULL;
    if (!other || other == port || !other->peer || other->peer != former_peer(fabric, port))
        return NULL;
    return other;
}
