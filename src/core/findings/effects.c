/*
 * Some findings are the effects of another at the same place. Each becomes a part of its cause,
 * whichever of the two is the more severe, so that the incident names what there is to repair.
 */
#include "core/findings/incidents.h"
#include "core/findings/rules/rules.h"
#include "core/model/host.h"

static uint64_t link_of(const struct finding *finding)
{
    const struct port *port = finding->port;
    if (!port)
        return 0;
    if (port->peer && port->peer->index < port->index)
        return port->peer->index + 1;
    return port->index + 1;
}

static uint64_t port_of(const struct finding *finding)
{
    return finding->port ? finding->port->index + 1 : 0;
}

/* A port whose MTU is too small stays out of the group, however fast its link is made. */
static uint64_t link_too_slow(const struct finding *finding)
{
    if (finding->kind == FINDING_CANNOT_JOIN && !cannot_join_only_for_rate(finding))
        return 0;
    if (finding->kind == FINDING_CHANGED_LINK &&
        (!finding->reference_port || finding->evidence.changed.moved))
        return 0;
    return link_of(finding);
}

/* Similar nodes are compared by the links that they ever had, so one that went down is no cause. */
static uint64_t node_below_expectation(const struct finding *finding)
{
    if (finding->kind == FINDING_UNEVEN_LINKS)
        return finding->evidence.uneven.similar ? 0 : finding_host_key(finding);
    if (finding->evidence.outage.is_up || !finding->peer)
        return 0;
    return node_host_key(lower_node(finding->port->node, finding->peer->node));
}

static uint64_t node_without_cable(const struct finding *finding)
{
    const struct port *reference_port = finding->reference_port;
    if (finding->kind == FINDING_UNEVEN_LINKS)
        return finding_host_key(finding);
    if (!reference_port)
        return finding->evidence.planned.lower_node;
    return node_host_key(lower_node(reference_port->node, reference_port->peer->node));
}

static uint64_t host_with_down_port(const struct finding *finding)
{
    bool is_concerned =
        finding->kind == FINDING_UNEVEN_LINKS || finding_is_of_own_down_port(finding);
    return is_concerned ? finding_host_key(finding) : 0;
}

static const struct relation {
    finding_set causes, effects;
    uint64_t (*place)(const struct finding *finding); /* the same for both; 0 for none */
} relations[] = {
    {KIND(UNRESPONSIVE), KIND(SLOW_RECEIVER) | KIND(DISCARDS) | KIND(CONGESTED), port_of},
    {KIND(LINK_FLAP), KIND(MISSING_LINK), link_of},
    {KIND(DEGRADED_WIDTH) | KIND(DEGRADED_SPEED), KIND(CANNOT_JOIN), link_too_slow},
    {KIND(CHANGED_LINK), KIND(CANNOT_JOIN), link_too_slow},
    {KIND(MISSING_LINK), KIND(UNEVEN_LINKS), node_without_cable},
    {KIND(LINK_DOWN) | KIND(LINK_FLAP), KIND(UNEVEN_LINKS), node_below_expectation},
    {KIND(LINK_DOWN) | KIND(PORT_DISABLED), KIND(UNEVEN_LINKS), host_with_down_port},
};

/* A silenced cause does not hide an effect that is not, so the two have different keys. */
static uint64_t key_in(const struct relation *relation, finding_set kinds,
                       const struct finding *finding)
{
    if (!(FINDING_BIT(finding->kind) & kinds) || finding->ended ||
        finding->severity == SEVERITY_INFO)
        return 0;
    uint64_t place = relation->place(finding);
    return place ? DIGEST(place, finding->silenced) : 0;
}

static void apply_relation(const struct relation *relation, finding_list *found)
{
    struct u64_map causes = {0};
    FOR_EACH (finding, found) {
        uint64_t key = key_in(relation, relation->causes, finding);
        if (key && !u64_map_get(&causes, key))
            u64_map_put(&causes, key, finding);
    }
    FOR_EACH (finding, found) {
        uint64_t key = finding->part_of ? 0 : key_in(relation, relation->effects, finding);
        const struct finding *cause = key ? u64_map_get(&causes, key) : NULL;
        if (cause)
            finding->part_of = cause->key;
    }
    u64_map_free(&causes);
}

void join_effects(finding_list *found)
{
    for (size_t i = 0; i < COUNT_OF(relations); i++)
        apply_relation(&relations[i], found);
}
