#include "core/findings/diagnose.h"

#include "core/base/order.h"
#include "core/findings/rules/rules.h"

#include <stdlib.h>

/* Long enough to read a finding about a burst that lasted one interval. */
#define LINGER (10 * SECOND)

static void run_finders(struct diagnosis *diagnosis)
{
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        int first = 0;
        while (finding_types[first].find != finding_types[kind].find)
            first++;
        if (first == kind)
            finding_types[kind].find(diagnosis);
    }
}

/* Gives each finding its key, and drops any that a faulty source has made a rule raise twice. */
static struct guid_map index_by_key(finding_list *found)
{
    struct guid_map by_key = {0};
    size_t kept = 0;
    FOR_EACH (finding, found) {
        finding->key = finding_key(finding);
        if (guid_map_get(&by_key, finding->key))
            continue;
        found->items[kept] = *finding;
        guid_map_put(&by_key, finding->key, &found->items[kept++]);
    }
    found->count = kept;
    return by_key;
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

static bool lingers(const struct fabric *fabric, const struct finding *finding)
{
    if (finding_is_cause(finding) && fabric->policy->remember_causes)
        return true;
    return (finding_is_cause(finding) || finding->kind == FINDING_CONGESTED) &&
           fabric->now - finding->ended < LINGER;
}

/* What still holds keeps its age, and what has ended may stay a while. */
static void carry_over(const struct fabric *fabric, finding_list *found)
{
    VECTOR_RESERVE(found, found->count + fabric->findings.count); /* so that nothing moves */
    struct guid_map by_key = index_by_key(found);
    FOR_EACH (old, &fabric->findings) {
        struct finding *current = guid_map_get(&by_key, old->key), past = *old;
        past.ended = old->ended ? old->ended : fabric->now;
        if (current && !current->since)
            current->since = old->since;
        else if (!current && past.ended && lingers(fabric, &past))
            VECTOR_ADD(found, past);
    }
    FOR_EACH (finding, found)
        finding->since = finding->since ? finding->since : fabric->now;
    guid_map_free(&by_key);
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
    run_finders(&diagnosis);
    flag_ports(fabric, &diagnosis.found);
    carry_over(fabric, &diagnosis.found);
    store_in_order(fabric, &diagnosis.found);
    free(diagnosis.found.items);
    fabric->version++;
}
