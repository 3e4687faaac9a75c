/* Carries each port's totals over a gap in watching, so that they tell what happened in it. */
#include "core/history/collect/state.h"

#include <math.h>
#include <stdlib.h>

static struct awaited_totals *find(const struct collector *collector, struct port_key key)
{
    struct awaited_totals *awaited = u64_map_get(&collector->awaited_by_key, key_digest(key));
    return awaited && !awaited->is_used && key_equal(awaited->totals.key, key) ? awaited : NULL;
}

static void index_awaited(struct collector *collector)
{
    u64_map_free(&collector->awaited_by_key);
    FOR_EACH (awaited, &collector->awaited)
        if (!awaited->is_used)
            u64_map_put(&collector->awaited_by_key, key_digest(awaited->totals.key), awaited);
}

void totals_restore(struct collector *collector, const struct port_totals *totals)
{
    bool will_move = collector->awaited.count == collector->awaited.capacity;
    VECTOR_ADD(&collector->awaited, (struct awaited_totals){*totals});
    if (will_move)
        index_awaited(collector);
    u64_map_put(&collector->awaited_by_key, key_digest(totals->key),
                &collector->awaited.items[collector->awaited.count - 1]);
}

static bool has_totals(const struct port *port)
{
    return port->number && port->activity &&
           counter_state_present(&port->activity->counter_state) & PHYSICAL_COUNTERS;
}

static struct port_totals totals_of(const struct port *port)
{
    struct port_totals totals = {port_key(port), .uncounted_drops = port_outages(port)->uncounted};
    FOR_EACH_COUNTER (counter, REMEMBERED_COUNTERS)
        totals.value[counter] = counter_state_total(&port->activity->counter_state, counter);
    return totals;
}

void totals_remember(struct collector *collector)
{
    FOR_EACH_PORT_IN (port, &collector->fabric->ports) {
        if (!has_totals(port) || find(collector, port_key(port)))
            continue;
        struct port_totals totals = totals_of(port);
        totals_restore(collector, &totals);
    }
}

static void take_sample(struct counter_state *counters, const struct port_totals *totals)
{
    struct counter_sample sample = {.wide.present = REMEMBERED_COUNTERS};
    FOR_EACH_COUNTER (counter, REMEMBERED_COUNTERS)
        sample.wide.value[counter] = totals->value[counter];
    counter_state_sample(counters, 0, &sample, NAN);
}

bool totals_take_growth(struct collector *collector, const struct port *port,
                        struct gap_growth *growth)
{
    struct awaited_totals *awaited = find(collector, port_key(port));
    if (!awaited || !has_totals(port))
        return false;
    struct port_totals now = totals_of(port);
    awaited->is_used = true;
    *growth = (struct gap_growth){port};
    /* Most ports have counted nothing but traffic. */
    if (!memcmp(now.value, awaited->totals.value, ERROR_COUNTER_COUNT * sizeof *now.value) &&
        now.value[XMIT_DATA] >= awaited->totals.value[XMIT_DATA])
        return true;
    struct counter_state counters = {0};
    take_sample(&counters, &awaited->totals);
    take_sample(&counters, &now);
    struct counter_deltas interval = counter_state_interval(&counters);
    *growth = (struct gap_growth){port, deltas_physical_errors(&interval),
                                  interval.count[LINK_DOWNED], counters.reset};
    if (!(counters.reset & (COUNTER_BIT(LINK_DOWNED) | COUNTER_BIT(XMIT_DATA))))
        growth->drops -= MIN(growth->drops, awaited->totals.uncounted_drops);
    /* A port that is first read after the gap was cut off, and its peer may have told its drops. */
    const struct port *peer = port->peer;
    bool has_peer_told = peer && peer->activity && !find(collector, port_key(peer));
    if (!collector->is_in_gap && (has_peer_told || counters.reset))
        growth->drops = 0;
    counter_state_release(&counters);
    return true;
}

static void put_totals(const struct collector *collector, const struct port_totals *totals)
{
    struct entry entry = {ENTRY_TOTALS, .totals = *totals};
    entry.totals.time = collector_now(collector);
    if (!collector->is_of_past)
        collector_put(collector, &entry);
}

void totals_expect_drops(struct collector *collector, struct tracked_link *link, uint32_t drops)
{
    for (int end = 0; end < 2; end++) {
        const struct port *plane = fabric_port(collector->fabric, link->id.ends[end]);
        struct port_key key = link->id.ends[end];
        for (;; key = port_key(plane)) {
            struct awaited_totals *awaited = find(collector, key);
            if (awaited) {
                awaited->totals.uncounted_drops += drops;
                put_totals(collector, &awaited->totals);
            }
            if (!plane || !(plane = plane_after(plane)))
                break;
        }
    }
}

void totals_put(const struct collector *collector, struct tracked_link *link)
{
    const struct port *port = tracked_link_port(collector, link);
    if (!port)
        return;
    FOR_EACH_PLANE (plane, port) {
        const struct port *ends[] = {plane, plane->peer};
        for (size_t i = 0; i < COUNT_OF(ends) && ends[i]; i++) {
            if (!has_totals(ends[i]) || find(collector, port_key(ends[i])))
                continue;
            struct port_totals totals = totals_of(ends[i]);
            put_totals(collector, &totals);
        }
    }
}

void totals_await_again(struct collector *collector)
{
    FOR_EACH (awaited, &collector->awaited)
        awaited->is_used &= !collector->is_in_gap;
    collector->gap_growths.count = 0;
    totals_drop_used(collector);
}

void totals_drop_used(struct collector *collector)
{
    size_t kept = 0;
    FOR_EACH (awaited, &collector->awaited)
        if (!awaited->is_used)
            collector->awaited.items[kept++] = *awaited;
    void *all = collector->awaited.items;
    collector->awaited.count = kept;
    VECTOR_UNSHARE(&collector->awaited);
    free(all);
    index_awaited(collector);
}
