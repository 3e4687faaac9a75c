#include "core/shares/routes.h"

#include <stdlib.h>

/* The trunks or the bundles that a flow takes. */
struct way {
    uint32_t links[MAX_HOPS];
    size_t length;
};

enum way_end { WAY_ARRIVES, WAY_UNREAD, WAY_BROKEN };

static struct fit fit_of_ends(const struct ends *ends)
{
    struct fit fit = {0};
    FOR_EACH (sender, &ends->senders)
        VECTOR_ADD(&fit.totals, sender->rate);
    FOR_EACH (receiver, &ends->receivers)
        VECTOR_ADD(&fit.totals, receiver->rate);
    return fit;
}

struct flow_routes flow_routes_new(const struct ends *ends, const struct switch_groups *groups)
{
    struct flow_routes routes = {fit_of_ends(ends), fit_of_ends(ends),
                                 ends->senders.count + ends->receivers.count,
                                 allocate(groups->groups.count, sizeof *routes.needed)};
    FOR_EACH (trunk, &groups->trunks)
        VECTOR_ADD(&routes.fixed.totals, trunk->rate);
    FOR_EACH (bundle, &groups->bundles)
        VECTOR_ADD(&routes.spread.totals, bundle->rate);
    return routes;
}

/* Any switch of the groups on the way may be on the route, so all their tables are needed. */
static bool follow_groups(struct flow_routes *routes, struct switch_groups *groups, uint32_t at,
                          uint32_t to, const struct traffic_flow *flow, struct way *way)
{
    for (way->length = 0; at != to; at = groups->bundles.items[way->links[way->length++]].to) {
        uint32_t choice =
            (flow->receiver * 2654435761U + flow->sender * 40503U) >> way->length % 16;
        uint32_t bundle = bundle_towards(groups, at, to, choice >> 8);
        if (bundle == NO_INDEX)
            return false;
        assert(way->length < MAX_HOPS);
        way->links[way->length] = bundle;
        if (flow->lid)
            block_set_add(&routes->needed[at], flow->lid / LIDS_A_BLOCK);
    }
    return true;
}

static enum way_end follow_tables(struct flow_routes *routes, const struct switch_groups *groups,
                                  const struct node *at, const struct node *to, unsigned lid,
                                  struct way *way)
{
    for (way->length = 0; at != to; way->length++) {
        uint32_t group = group_of_node(groups, at);
        if (group == NO_INDEX || way->length == MAX_HOPS)
            return WAY_BROKEN;
        if (!lid)
            return WAY_UNREAD;
        /* A route need not be a shortest one. */
        block_set_add(&routes->needed[group], lid / LIDS_A_BLOCK);
        if (!node_exit(at, lid))
            return WAY_UNREAD;
        const struct port *exit = node_port(at, (int)node_exit(at, lid));
        if (!exit || !exit->peer || trunk_of_port(groups, exit) == NO_INDEX)
            return WAY_BROKEN;
        way->links[way->length] = trunk_of_port(groups, exit);
        at = exit->peer->node;
    }
    return WAY_ARRIVES;
}

static void add_terms(struct fit *fit, const struct ends *ends, const struct traffic_flow *flow,
                      uint32_t index, const struct way *way)
{
    uint32_t first_link = ends->senders.count + ends->receivers.count;
    VECTOR_ADD(&fit->terms, (struct fit_term){flow->sender, index});
    VECTOR_ADD(&fit->terms, (struct fit_term){ends->senders.count + flow->receiver, index});
    for (size_t hop = 0; hop < way->length; hop++)
        VECTOR_ADD(&fit->terms, (struct fit_term){first_link + way->links[hop], index});
}

void flow_routes_add(struct flow_routes *routes, const struct fabric *fabric,
                     const struct ends *ends, struct switch_groups *groups,
                     const struct traffic_flow *flow, uint32_t index)
{
    const struct node *from = fabric->nodes.items[ends->senders.items[flow->sender].leaf];
    const struct node *to = fabric->nodes.items[ends->receivers.items[flow->receiver].leaf];
    struct way way;
    if (!follow_groups(routes, groups, group_of_node(groups, from), group_of_node(groups, to), flow,
                       &way))
        return;
    add_terms(&routes->spread, ends, flow, index, &way);
    enum way_end end = follow_tables(routes, groups, from, to, flow->lid, &way);
    if (end == WAY_ARRIVES)
        add_terms(&routes->fixed, ends, flow, index, &way);
    routes->guessed += from != to ? flow->guess : 0;
    routes->unrouted += end == WAY_UNREAD ? flow->guess : 0;
}

void flow_routes_release(struct flow_routes *routes)
{
    fit_release(&routes->fixed);
    fit_release(&routes->spread);
    free(routes->needed);
}
