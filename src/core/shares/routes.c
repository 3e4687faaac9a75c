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

struct flow_routes flow_routes_new(const struct ends *ends, struct switch_groups *groups)
{
    struct flow_routes routes = {ends, groups, .fit = fit_of_ends(ends),
                                 .needed = allocate(groups->groups.count, sizeof *routes.needed)};
    routes.first_link = routes.fit.totals.count;
    FOR_EACH (trunk, &groups->trunks)
        VECTOR_ADD(&routes.fit.totals, trunk->rate);
    return routes;
}

void flow_routes_spread(struct flow_routes *routes)
{
    fit_release(&routes->fit);
    routes->fit = fit_of_ends(routes->ends);
    routes->is_spread = true;
    routes->routed = 0;
    FOR_EACH (bundle, &routes->groups->bundles)
        VECTOR_ADD(&routes->fit.totals, bundle->rate);
}

/* Where several ways are as short, as in a torus, each flow takes one by chance. */
static uint32_t choose_way(const struct traffic_flow *flow, size_t hop)
{
    return ((uint64_t)flow->receiver << 32 | flow->sender << 8 | hop) * 0x9E3779B97F4A7C15U >> 40;
}

/* Any switch of the groups on the way may be on the route, so all their tables are needed. */
static bool follow_groups(struct flow_routes *routes, const struct node *from,
                          const struct node *to, const struct traffic_flow *flow, struct way *way)
{
    struct switch_groups *groups = routes->groups;
    uint32_t at = group_of_node(groups, from), last = group_of_node(groups, to);
    for (way->length = 0; at != last; way->length++) {
        uint32_t bundle = bundle_towards(groups, at, last, choose_way(flow, way->length));
        if (bundle == NO_INDEX)
            return false;
        assert(way->length < MAX_HOPS);
        way->links[way->length] = bundle;
        if (flow->lid)
            block_set_add(&routes->needed[at], flow->lid / LIDS_A_BLOCK);
        at = groups->bundles.items[bundle].to;
    }
    return true;
}

static enum way_end follow_tables(struct flow_routes *routes, const struct node *at,
                                  const struct node *to, unsigned lid, struct way *way)
{
    const struct switch_groups *groups = routes->groups;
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

static void add_terms(struct flow_routes *routes, const struct traffic_flow *flow, uint32_t index,
                      const struct way *way)
{
    struct fit *fit = &routes->fit;
    VECTOR_ADD(&fit->terms, (struct fit_term){flow->sender, index});
    VECTOR_ADD(&fit->terms, (struct fit_term){routes->ends->senders.count + flow->receiver, index});
    for (size_t hop = 0; hop < way->length; hop++)
        VECTOR_ADD(&fit->terms, (struct fit_term){routes->first_link + way->links[hop], index});
}

void flow_routes_add(struct flow_routes *routes, const struct fabric *fabric,
                     const struct traffic_flow *flow)
{
    const struct ends *ends = routes->ends;
    const struct node *from = fabric->nodes.items[ends->senders.items[flow->sender].leaf];
    const struct node *to = fabric->nodes.items[ends->receivers.items[flow->receiver].leaf];
    uint32_t index = routes->routed++;
    struct way way;
    if (!follow_groups(routes, from, to, flow, &way))
        return;
    enum way_end end = WAY_ARRIVES;
    if (!routes->is_spread && from != to) {
        end = follow_tables(routes, from, to, flow->lid, &way);
        routes->guessed += flow->guess;
        routes->unrouted += end == WAY_UNREAD ? flow->guess : 0;
    }
    if (end == WAY_ARRIVES)
        add_terms(routes, flow, index, &way);
}

void flow_routes_release(struct flow_routes *routes)
{
    fit_release(&routes->fit);
    free(routes->needed);
}
