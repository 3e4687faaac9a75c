#include "core/findings/rules/plan_check.h"

#include "core/model/host.h"

#include <stdlib.h>
#include <string.h>

static void find_ends(struct plan_check *check)
{
    FOR_EACH (planned, &check->fabric->policy->cabling) {
        struct checked_cable cable = {planned,
                                      {plan_end_find(&check->index, &planned->ends[0]),
                                       plan_end_find(&check->index, &planned->ends[1])}};
        const struct node *far = cable.ends[1].owner;
        if (planned->is_block || (planned->is_loose && far && !node_is_switch(far)))
            cable.ends[1] = (struct found_end){0};
        VECTOR_ADD(&check->cables, cable);
    }
}

/* This estimates how many ports must be looked at closely to find the end's. */
static size_t search_cost(const struct found_end *end)
{
    if (!end->nodes)
        return 0;
    return (size_t)end->nodes->count * (end->port ? 1 : end->owner->port_slots);
}

static void confirm(struct plan_check *check, struct checked_cable *cable)
{
    int near = search_cost(&cable->ends[1]) < search_cost(&cable->ends[0]);
    const struct found_end *own = &cable->ends[near], *far = &cable->ends[!near];
    FOR_EACH_ALIAS (alias, own) {
        FOR_EACH_PORT (port, alias->node) {
            if (!plan_end_has_port(&check->index, own, port) || !link_is_up(port) ||
                !plan_end_has_port(&check->index, far, port->peer))
                continue;
            check->is_confirmed[port->index] = check->is_confirmed[port->peer->index] = true;
            cable->port = port;
            cable->near = near;
            if (cable->outcome != CABLE_WRONG && cable->outcome != CABLE_VAGUE)
                continue;
            bool is_sure =
                plan_end_surely_means(own, port) && plan_end_surely_means(far, port->peer);
            cable->outcome = is_sure ? CABLE_RIGHT : CABLE_VAGUE;
        }
    }
}

static bool is_one_port(const struct found_end *end)
{
    return plan_end_has_place(end) && (end->nodes->count == 1 || end->owner->chassis);
}

/* Gives a port that the end may mean, with a link if any has. A whole switch gives none. */
static const struct port *observe(const struct plan_check *check, const struct found_end *end)
{
    const struct port *best = NULL;
    if (!end->nodes || (node_is_switch(end->owner) && !plan_end_has_place(end)))
        return NULL;
    FOR_EACH_ALIAS (alias, end) {
        FOR_EACH_PORT (port, alias->node) {
            if (!plan_end_has_port(&check->index, end, port) ||
                (check->is_confirmed[port->index] && !is_one_port(end)))
                continue;
            if (port->unresponsive)
                return port;
            if (!best || (link_is_up(port) && !link_is_up(best)))
                best = port;
        }
    }
    return best;
}

/* A host that has not set its description yet has its maker's, or calls itself localhost. */
static bool is_nameless(const struct node *node)
{
    return node_is_host(node) && (node_is_anonymous(node) || !strncmp(node->name, "localhost", 9));
}

static enum cable_outcome outcome_of_other_peer(const struct checked_cable *cable,
                                                const bool *is_in_plan)
{
    const struct found_end *wanted = &cable->ends[!cable->near];
    const struct node *peer = cable->port->peer->node;
    if (wanted->is_guid)
        return CABLE_WRONG;
    bool may_be_host = !wanted->owner || node_is_host(wanted->owner);
    if (is_nameless(peer) && may_be_host && (!wanted->nodes || wanted->is_vague))
        return CABLE_NAMELESS;
    return wanted->owner || is_in_plan[peer->index] ? CABLE_WRONG : CABLE_RENAMED;
}

static void examine(const struct plan_check *check, struct checked_cable *cable,
                    const bool *is_in_plan)
{
    const struct port *ports[2];
    bool is_linked[2];
    for (int end = 0; end < 2; end++) {
        ports[end] = observe(check, &cable->ends[end]);
        is_linked[end] = ports[end] && link_is_up(ports[end]);
        if (ports[end] && ports[end]->unresponsive && plan_end_has_place(&cable->ends[end])) {
            cable->outcome = CABLE_RIGHT;
            return;
        }
    }
    /* A switch's port is the surer place. */
    if (is_linked[0] != is_linked[1])
        cable->near = is_linked[1];
    else
        cable->near = ports[1] && (!ports[0] || node_is_switch(ports[1]->node));
    cable->port = ports[cable->near];
    if (is_linked[cable->near])
        cable->outcome = outcome_of_other_peer(cable, is_in_plan);
    else if (cable->port || is_one_port(&cable->ends[0]) || is_one_port(&cable->ends[1]))
        cable->outcome = CABLE_ABSENT;
}

/* Says, by node index, whether the plan names that node. The caller frees the result. */
static bool *mark_planned_nodes(const struct plan_check *check)
{
    bool *marks = allocate(check->fabric->nodes.count, sizeof *marks),
         *is_done = allocate(check->index.count, sizeof *is_done);
    FOR_EACH (cable, &check->cables) {
        for (const struct found_end *end = cable->ends; end < cable->ends + 2; end++) {
            if (!end->nodes || is_done[end->nodes - check->index.aliases])
                continue;
            is_done[end->nodes - check->index.aliases] = true;
            FOR_EACH_ALIAS (alias, end)
                marks[alias->node->index] = true;
        }
    }
    free(is_done);
    return marks;
}

/* The hosts of topology.conf that the fabric does not know, and the adapters that may be theirs. */
struct vacancy {
    uint32_t unknown_hosts, spare_adapters, nameless_adapters;
    bool is_told;
};

static void count_spare_adapters(const struct plan_check *check, const struct node *node,
                                 struct vacancy *vacancy)
{
    FOR_EACH_PORT (port, node) {
        if (!link_is_up(port) || check->is_confirmed[port->index] || port->peer->is_later_plane ||
            !node_is_host(port->peer->node))
            continue;
        vacancy->spare_adapters++;
        vacancy->nameless_adapters += is_nameless(port->peer->node);
    }
}

/* The hosts of a switch that is not known may be anywhere. */
static struct vacancy *vacancy_at(const struct plan_check *check, struct u64_map *vacancies,
                                  const struct found_end *end)
{
    uint64_t key = end->nodes ? end->nodes->key : 1;
    struct vacancy *vacancy = u64_map_get(vacancies, key);
    if (vacancy)
        return vacancy;
    u64_map_put(vacancies, key, vacancy = NEW(struct vacancy));
    FOR_EACH_ALIAS (alias, end)
        count_spare_adapters(check, alias->node, vacancy);
    for (size_t i = 0; !end->nodes && i < check->fabric->nodes.count; i++)
        count_spare_adapters(check, check->fabric->nodes.items[i], vacancy);
    return vacancy;
}

static bool has_unknown_host(const struct checked_cable *cable)
{
    return cable->planned->is_loose && !cable->ends[0].nodes && !cable->ends[0].is_guid;
}

/* Hosts that cannot be told by name can still be counted. */
static void count_unknown_hosts(struct plan_check *check)
{
    struct u64_map vacancies = {0};
    FOR_EACH (cable, &check->cables)
        if (has_unknown_host(cable))
            vacancy_at(check, &vacancies, &cable->ends[1])->unknown_hosts++;
    FOR_EACH (cable, &check->cables) {
        if (!has_unknown_host(cable))
            continue;
        struct vacancy *vacancy = vacancy_at(check, &vacancies, &cable->ends[1]);
        if (!vacancy->spare_adapters && cable->ends[1].nodes)
            cable->outcome = CABLE_ABSENT;
        /* Where most of them are missing, it helps more to name them all. */
        if (vacancy->unknown_hosts > 2 * vacancy->nameless_adapters)
            continue;
        cable->outcome = CABLE_NAMELESS;
        if (vacancy->unknown_hosts > vacancy->nameless_adapters && !vacancy->is_told) {
            cable->unknown_hosts = vacancy->unknown_hosts;
            cable->nameless_adapters = vacancy->nameless_adapters;
            vacancy->is_told = true;
        }
    }
    u64_map_free_with_values(&vacancies);
}

struct plan_check plan_check_of(const struct fabric *fabric)
{
    struct plan_check check = {fabric, alias_index_of(fabric),
                               .is_confirmed = allocate(fabric->ports.count, sizeof(bool))};
    find_ends(&check);
    plan_infer_switches(&check);
    FOR_EACH (cable, &check.cables)
        confirm(&check, cable);
    bool *is_in_plan = mark_planned_nodes(&check);
    FOR_EACH (cable, &check.cables)
        if (cable->outcome == CABLE_WRONG)
            examine(&check, cable, is_in_plan);
    free(is_in_plan);
    count_unknown_hosts(&check);
    return check;
}

void plan_check_release(struct plan_check *check)
{
    alias_index_release(&check->index);
    free(check->cables.items);
    free(check->is_confirmed);
}
