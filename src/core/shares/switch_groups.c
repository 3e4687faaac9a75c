#include "core/shares/switch_groups.h"

#include "core/model/rates.h"

#include <stdlib.h>
#include <string.h>

/* Idle trunks and full ones are loaded evenly under any routing, so only those between can tell. */
#define LEAST_LOAD 0.05
#define MOST_LOAD 0.8
#define EVEN_LOAD 0.03F
enum { TRUNKS_TO_TELL = 16 };

float port_sending_rate(const struct fabric *fabric, const struct port *port)
{
    double rate = port_rates(fabric, port, SCOPE_INTERVAL).tx;
    return (float)(isnan(rate) ? port_rates(fabric, port->peer, SCOPE_INTERVAL).rx : rate);
}

static uint32_t *new_indexes(size_t count)
{
    return memset(allocate(count, sizeof(uint32_t)), 0xFF, count * sizeof(uint32_t));
}

/* The trunks that carry traffic. A link within a chassis would join planes that stay apart. */
static port_list list_trunks(const struct fabric *fabric, uint64_t *wiring)
{
    port_list trunks = {0};
    *wiring = DIGEST(fabric->linked_ports.count, fabric->master ? fabric->master->index : 0);
    FOR_EACH_LINK_END_IN (port, &fabric->linked_ports) {
        if (!port_is_trunk(port) || port->is_internal || !link_is_up(port))
            continue;
        VECTOR_ADD(&trunks, port);
        *wiring = *wiring * 31 + port->peer->index + (uint64_t)port_outages(port)->last;
    }
    return trunks;
}

static uint32_t root_of(uint32_t *parents, uint32_t node)
{
    while (parents[node] != node)
        node = parents[node] = parents[parents[node]];
    return node;
}

/* Joins the switches of a tier that have a group below in common, and tells if there were any. */
static bool join_tier(const port_list *trunks, unsigned tier, uint32_t *parents, size_t nodes)
{
    uint32_t *first_above = new_indexes(nodes);
    bool has_switches = false;
    FOR_EACH_LINK_END_IN (port, trunks) {
        if (port->node->tier != tier || port->peer->node->tier != tier - 1)
            continue;
        uint32_t *first = &first_above[root_of(parents, port->peer->node->index)];
        if (*first == NO_INDEX)
            *first = port->node->index;
        uint32_t root = root_of(parents, *first);
        parents[root_of(parents, port->node->index)] = root;
        has_switches = true;
    }
    free(first_above);
    return has_switches;
}

static void form_groups(struct switch_groups *groups, const struct fabric *fabric,
                        const port_list *trunks)
{
    uint32_t *parents = new_indexes(groups->node_count);
    for (uint32_t node = 0; node < groups->node_count; node++)
        parents[node] = node;
    for (unsigned tier = 2; join_tier(trunks, tier, parents, groups->node_count);)
        tier++;
    FOR_EACH (node, &fabric->nodes) {
        if (!node_is_switch(*node))
            continue;
        uint32_t *group = &groups->group_of_node[root_of(parents, (*node)->index)];
        if (*group == NO_INDEX) {
            *group = groups->groups.count;
            VECTOR_ADD(&groups->groups, (struct switch_group){0});
        }
        groups->group_of_node[(*node)->index] = *group;
    }
    free(parents);
}

static uint32_t ensure_bundle(struct switch_groups *groups, uint32_t from, uint32_t to)
{
    struct switch_group *group = &groups->groups.items[from];
    FOR_EACH (bundle, &group->bundles)
        if (groups->bundles.items[*bundle].to == to)
            return *bundle;
    VECTOR_ADD(&groups->bundles, (struct bundle){to});
    return VECTOR_ADD(&group->bundles, groups->bundles.count - 1);
}

struct switch_groups switch_groups_of(const struct fabric *fabric)
{
    struct switch_groups groups = {.group_of_node = new_indexes(fabric->nodes.count),
                                   .trunk_of_port = new_indexes(fabric->ports.count),
                                   .node_count = fabric->nodes.count,
                                   .port_count = fabric->ports.count};
    port_list trunks = list_trunks(fabric, &groups.wiring);
    form_groups(&groups, fabric, &trunks);
    FOR_EACH_LINK_END_IN (port, &trunks) {
        struct trunk trunk = {ensure_bundle(&groups, group_of_node(&groups, port->node),
                                            group_of_node(&groups, port->peer->node)),
                              port_sending_rate(fabric, port),
                              port->latest.load >= LEAST_LOAD && port->latest.load <= MOST_LOAD};
        groups.trunk_of_port[port->index] = groups.trunks.count;
        VECTOR_ADD(&groups.trunks, trunk);
        groups.bundles.items[trunk.bundle].trunks++;
        groups.bundles.items[trunk.bundle].rate += trunk.rate;
    }
    free(trunks.items);
    return groups;
}

void switch_groups_release(struct switch_groups *groups)
{
    FOR_EACH (group, &groups->groups) {
        free(group->bundles.items);
        free(group->hops);
    }
    free(groups->groups.items);
    free(groups->bundles.items);
    free(groups->trunks.items);
    free(groups->group_of_node);
    free(groups->trunk_of_port);
}

/* Trunks run both ways, so the search can begin at the destination. */
static uint8_t *count_hops(const struct switch_groups *groups, uint32_t to)
{
    uint8_t *hops = allocate(groups->groups.count, 1);
    uint32_t *queue = allocate(groups->groups.count, sizeof *queue), *end = queue;
    hops[to] = 1;
    *end++ = to;
    for (const uint32_t *at = queue; at < end && hops[*at] <= MAX_HOPS; at++) {
        FOR_EACH (bundle, &groups->groups.items[*at].bundles) {
            uint32_t next = groups->bundles.items[*bundle].to;
            if (hops[next])
                continue;
            hops[next] = hops[*at] + 1;
            *end++ = next;
        }
    }
    free(queue);
    return hops;
}

uint32_t bundle_towards(struct switch_groups *groups, uint32_t from, uint32_t to, uint32_t choice)
{
    struct switch_group *target = &groups->groups.items[to];
    if (!target->hops)
        target->hops = count_hops(groups, to);
    uint32_t ways[MAX_PORT_NUMBER], count = 0;
    FOR_EACH (bundle, &groups->groups.items[from].bundles) {
        uint32_t next = groups->bundles.items[*bundle].to;
        if (next == to)
            return *bundle;
        if (target->hops[next] + 1 == target->hops[from] && count < COUNT_OF(ways))
            ways[count++] = *bundle;
    }
    return count ? ways[choice % count] : NO_INDEX;
}

float bundles_unevenness(const struct switch_groups *groups)
{
    double moved = 0, all = 0;
    FOR_EACH (trunk, &groups->trunks) {
        const struct bundle *bundle = &groups->bundles.items[trunk->bundle];
        if (isnan(bundle->rate))
            continue;
        moved += fmaxf(trunk->rate - bundle->rate / (float)bundle->trunks, 0);
        all += trunk->rate;
    }
    return all > 0 ? (float)(moved / all) : 0;
}

bool bundles_look_adaptive(const struct switch_groups *groups)
{
    size_t telling = 0;
    FOR_EACH (trunk, &groups->trunks)
        telling += trunk->has_room && groups->bundles.items[trunk->bundle].trunks > 1;
    return telling >= TRUNKS_TO_TELL && bundles_unevenness(groups) < EVEN_LOAD;
}
