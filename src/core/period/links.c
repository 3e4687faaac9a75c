/* Keeps the figures of each link that has had a fault. */
#include "core/period/period.h"
#include "core/period/records.h"

static uint64_t link_digest(struct link_id id)
{
    return DIGEST(id.ends[0].guid, id.ends[0].port, id.ends[1].guid, id.ends[1].port);
}

static struct period_link *ensure_link(struct period *period, struct link_id id, micros time)
{
    struct period_link *link = u64_map_get(&period->links_by_id, link_digest(id));
    if (link)
        return link;
    link = NEW(struct period_link);
    *link = (struct period_link){.id = id, .first = time, .last = time};
    u64_map_put(&period->links_by_id, link_digest(id), link);
    VECTOR_ADD(&period->links, link);
    return link;
}

struct period_link *period_link_fault(struct period *period, struct link_id id, micros time)
{
    struct period_link *link = ensure_link(period, id, time);
    link->last = MAX(link->last, time);
    return link;
}

static bool is_fault_of_link(const struct finding *finding)
{
    const struct port *place = finding_place(finding);
    return place && place->number && kind_is(finding->kind, OF_CABLE) && !finding_is_cause(finding);
}

static const struct port *far_end(const struct finding *finding)
{
    if (finding->peer)
        return finding->peer;
    if (finding->reference_port)
        return finding->reference_port->peer;
    return finding->port->peer;
}

/* These alarms stay after their faults, whose own times come from counters and events. */
static bool only_lingers(const struct finding *finding)
{
    if (FINDING_BIT(finding->kind) & OUTAGE_FINDINGS)
        return finding->evidence.outage.is_up;
    return FINDING_BIT(finding->kind) & (KIND(PHYSICAL_ERRORS) | KIND(DISCARDS));
}

struct period_link *period_link_alarm(struct period *period, const struct finding *finding,
                                      micros since)
{
    if (!is_fault_of_link(finding) || finding->silenced)
        return NULL;
    const struct port *near = finding_place(finding), *far = far_end(finding);
    struct period_link *link = ensure_link(period, link_id_of(near, far), since);
    if (!only_lingers(finding))
        link->last = MAX(link->last, period->now);
    if (!period_continues(period, link->alarmed_sweep))
        link->episodes++;
    link->alarmed_sweep = period->sweeps;
    link->kinds |= FINDING_BIT(finding->kind);
    if (!link->cable.serial[0])
        link->cable = cable_id_of(near, far);
    return link;
}

const struct period_link *period_link_at(const struct period *period, const struct finding *finding)
{
    if (!is_fault_of_link(finding))
        return NULL;
    struct link_id id = link_id_of(finding_place(finding), far_end(finding));
    return u64_map_get(&period->links_by_id, link_digest(id));
}
