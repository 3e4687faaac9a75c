#include "probe/demo/flows.h"

#include <stdlib.h>

enum { LONGEST_ROUTE = 8 };
/* A port that is held up waits for this share of the time in which it does not send. */
#define HELD_UP 0.93

/* Bytes a second. */
struct link_load {
    double offered, limit, carried;
    bool is_held;
};

struct route {
    struct model_port *hops[LONGEST_ROUTE];
    int length; /* 0 if it does not arrive */
};

static struct route route_of(const struct flow *flow)
{
    struct route route = {0};
    for (struct model_port *port = flow->from; route.length < LONGEST_ROUTE && model_is_up(port);) {
        route.hops[route.length++] = port;
        if (port->peer == flow->to)
            return route;
        int exit = port->peer->node->identity.info.type == NODE_SWITCH
                       ? model_exit(port->peer->node, flow->to->lid)
                       : NO_ROUTE;
        if (exit == NO_ROUTE)
            break;
        port = &port->peer->node->ports[exit];
    }
    return (struct route){0};
}

static double capacity(const struct model_port *port)
{
    return link_bytes_per_second(port->lanes[WIDTH].active, port->lanes[SPEED].active);
}

static struct link_load *link_load_of(struct link_load **link_loads, const struct model_port *port)
{
    return &link_loads[port->node->index][port->number];
}

static void offer(struct link_load **link_loads, const struct flow *flow, const struct route *route)
{
    for (int hop = 0; hop < route->length; hop++) {
        struct link_load *link_load = link_load_of(link_loads, route->hops[hop]);
        link_load->offered += flow->demand * capacity(flow->from);
        if (hop + 1 == route->length && flow->drain > 0)
            link_load->limit = flow->drain * capacity(route->hops[hop]);
        else if (link_load->limit == 0)
            link_load->limit = 0.98 * capacity(route->hops[hop]);
    }
}

static void carry(struct link_load **link_loads, const struct flow *flow, const struct route *route)
{
    double share = 1;
    int narrowest = 0;
    for (int hop = 0; hop < route->length; hop++) {
        const struct link_load *link_load = link_load_of(link_loads, route->hops[hop]);
        if (link_load->limit / link_load->offered < share) {
            share = link_load->limit / link_load->offered;
            narrowest = hop + (hop + 1 == route->length && flow->drain > 0);
        }
    }
    for (int hop = 0; hop < route->length; hop++) {
        struct link_load *link_load = link_load_of(link_loads, route->hops[hop]);
        link_load->carried += share * flow->demand * capacity(flow->from);
        link_load->is_held |= hop < narrowest;
    }
}

void flows_send(struct model *model, const flow_list *flows)
{
    struct link_load **link_loads = allocate(model->nodes.count, sizeof *link_loads);
    struct route *routes = allocate(flows->count, sizeof *routes);
    FOR_EACH (node, &model->nodes)
        link_loads[(*node)->index] =
            allocate((*node)->identity.info.port_count + 1, sizeof **link_loads);
    for (size_t i = 0; i < flows->count; i++) {
        routes[i] = route_of(&flows->items[i]);
        offer(link_loads, &flows->items[i], &routes[i]);
    }
    for (size_t i = 0; i < flows->count; i++)
        carry(link_loads, &flows->items[i], &routes[i]);
    FOR_EACH (node, &model->nodes) {
        for (int number = 1; number <= (*node)->identity.info.port_count; number++) {
            struct model_port *port = &(*node)->ports[number];
            const struct link_load *link_load = link_load_of(link_loads, port);
            double load = link_load->carried > 0 ? link_load->carried / capacity(port) : 0;
            model_send(port, load,
                       link_load->is_held ? model_ratio(load, HELD_UP * (1 - load))
                                          : (0.3 + 4 * model_random(model)) * load);
        }
        free(link_loads[(*node)->index]);
    }
    free(link_loads);
    free(routes);
}
