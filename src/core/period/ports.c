/* Adds up each port's growth, sample by sample. */
#include "core/period/records.h"

#include <math.h>
#include <stdlib.h>

struct period_port *period_port_of(struct period *period, const struct port *port)
{
    while (period->ports_by_index.count <= port->index)
        VECTOR_ADD(&period->ports_by_index, NULL);
    struct period_port **record = &period->ports_by_index.items[port->index];
    if (*record)
        return *record;
    uint64_t digest = DIGEST(port->node->guid, port->number);
    *record = u64_map_get(&period->ports_by_key, digest);
    if (*record)
        return *record;
    *record = NEW(struct period_port);
    **record = (struct period_port){port_key(port), .peaks = {NAN, NAN, NAN}};
    u64_map_put(&period->ports_by_key, digest, *record);
    VECTOR_ADD(&period->ports, *record);
    return *record;
}

void period_add_link_errors(struct period *period, const struct port *port,
                            const struct counter_deltas *growth, micros time)
{
    uint64_t errors = deltas_physical_errors(growth), discards = growth->count[XMIT_DISCARDS];
    if ((!errors && !discards) || !port->number || port_outages(port)->planned)
        return;
    struct period_link *link = period_link_fault(period, link_id_of(port, port->peer), time);
    link->errors += errors;
    link->discards += discards;
}

static void add_suppressed(struct period_port *record, uint64_t suppressed)
{
    if (suppressed < record->suppressed_seen)
        record->suppressed_seen = 0;
    record->suppressed_discards += suppressed - record->suppressed_seen;
    record->suppressed_seen = suppressed;
}

void period_add_sample(struct period *period, const struct reading *reading)
{
    const struct port *port = fabric_port(period->fabric, reading->key);
    /* A recorder's first sweep has the growth since its last run, which is before the period. */
    bool is_too_early = !period->has_begun && source_traits(period->fabric)->has_sweeps;
    if (!port || !port->activity || is_too_early)
        return;
    struct period_port *record = period_port_of(period, port);
    const struct counter_state *counter_state = &port->activity->counter_state;
    const struct peaks *peaks = &port->activity->peaks;
    if (record->former && record->former->has_counters && !record->first_sample) {
        record->first_sample = duplicate(reading, sizeof *reading);
        VECTOR_ADD(&period->resumed_ports, record);
    }
    counter_state_add_interval(counter_state, &record->totals);
    record->peaks =
        (struct peaks){fmaxf(record->peaks.tx, peaks->tx), fmaxf(record->peaks.rx, peaks->rx),
                       fmaxf(record->peaks.ratio, peaks->ratio)};
    if (!counter_state->errors)
        return;
    add_suppressed(record, counter_state->errors[XMIT_DISCARDS].suppressed);
    struct counter_deltas interval = counter_state_interval(counter_state);
    period_add_link_errors(period, port, &interval, period->fabric->now + period->offset);
}

void period_free_ports(struct period *period)
{
    FOR_EACH (record, &period->ports) {
        if ((*record)->former)
            counter_state_release(&(*record)->former->counters);
        free((*record)->former);
        free((*record)->first_sample);
    }
    u64_map_free_with_values(&period->ports_by_key);
    free(period->ports.items);
    free(period->ports_by_index.items);
    free(period->resumed_ports.items);
}
