#include "core/findings/diagnose.h"

#include "core/base/order.h"
#include "core/findings/rules/rules.h"

#include <stdlib.h>

/* Long enough to read a finding about a burst that lasted one interval. */
#define LINGER (10 * SECOND)

static void (*const rules[])(struct diagnosis *) = {
    find_manager_trouble, find_unreachable, find_counter_trouble, find_degraded_links,
    find_outages,         find_congestion,  find_ipoib_trouble,   find_reference_changes,
};

struct finding *diagnosis_add(struct diagnosis *diagnosis, enum finding_kind kind,
                              enum severity severity, const struct port *port)
{
    finding_list *found = &diagnosis->found;
    VECTOR_ADD(found, (struct finding){.kind = kind, .severity = severity, .port = port});
    return &found->items[found->count - 1];
}

static void flag_ports(struct fabric *fabric, const finding_list *found)
{
    FOR_EACH_PORT_IN (port, &fabric->ports)
        port->alarms = 0;
    FOR_EACH (finding, found) {
        if (!finding->port || finding->severity == SEVERITY_INFO)
            continue;
        fabric->ports.items[finding->port->index]->alarms |= FINDING_BIT(finding->kind);
        if (finding_types[finding->kind].on_link && finding->port->peer)
            finding->port->peer->alarms |= FINDING_BIT(finding->kind);
    }
}

static void keep_lingering(const struct fabric *fabric, finding_list *found)
{
    FOR_EACH (old, &fabric->findings) {
        bool is_cause = finding_is_cause(old);
        if ((!is_cause && old->kind != FINDING_CONGESTED) ||
            old->port->alarms & FINDING_BIT(old->kind))
            continue;
        struct finding finding = *old;
        finding.ended = old->ended ? old->ended : fabric->now;
        bool remembered = is_cause && fabric->policy->remember_causes;
        if (finding.ended && (remembered || fabric->now - finding.ended < LINGER))
            VECTOR_ADD(found, finding);
    }
}

static uint64_t reading_order(const struct finding *finding)
{
    uint64_t urgency = (uint64_t)(SEVERITY_ERROR - finding->severity) << 8 | finding->kind;
    return urgency << 33 | (uint64_t)(finding->ended != 0) << 32 |
           (finding->port ? finding->port->rank : 0);
}

static void store_in_order(struct fabric *fabric, const finding_list *found)
{
    ranking order = {0};
    FOR_EACH (finding, found)
        VECTOR_ADD(&order, (struct ranked){reading_order(finding), finding});
    order_sort(&order);
    fabric->findings.count = 0;
    FOR_EACH (entry, &order)
        VECTOR_ADD(&fabric->findings, *(const struct finding *)entry->item);
    free(order.items);
}

void fabric_diagnose(struct fabric *fabric, enum scope scope)
{
    struct diagnosis diagnosis = {.fabric = fabric, .scope = scope};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        rules[i](&diagnosis);
    flag_ports(fabric, &diagnosis.found);
    keep_lingering(fabric, &diagnosis.found);
    store_in_order(fabric, &diagnosis.found);
    free(diagnosis.found.items);
    fabric->version++;
}
