#include "probe/demo/flows.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_ROUTE = 8 };
/* A port that is held up waits for this share of the time in which it does not send. */
#define HELD_UP 0.93

/* Bytes a second. */
struct burden {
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

static struct burden *burden_of(struct burden **burdens, const struct model_port *port)
{
    return &burdens[port->node->index][port->number];
}

static void offer(struct burden **burdens, const struct flow *flow, const struct route *route)
{
    for (int hop = 0; hop < route->length; hop++) {
        struct burden *burden = burden_of(burdens, route->hops[hop]);
        burden->offered += flow->demand * capacity(flow->from);
        if (hop + 1 == route->length && flow->drain > 0)
            burden->limit = flow->drain * capacity(route->hops[hop]);
        else if (burden->limit == 0)
            burden->limit = 0.98 * capacity(route->hops[hop]);
    }
}

static void carry(struct burden **burdens, const struct flow *flow, const struct route *route)
{
    double share = 1;
    int narrowest = 0;
    for (int hop = 0; hop < route->length; hop++) {
        const struct burden *burden = burden_of(burdens, route->hops[hop]);
        if (burden->limit / burden->offered < share) {
            share = burden->limit / burden->offered;
            narrowest = hop + (hop + 1 == route->length && flow->drain > 0);
        }
    }
    for (int hop = 0; hop < route->length; hop++) {
        struct burden *burden = burden_of(burdens, route->hops[hop]);
        burden->carried += share * flow->demand * capacity(flow->from);
        burden->is_held |= hop < narrowest;
    }
}

void flows_send(struct model *model, const flow_list *flows)
{
    struct burden **burdens = allocate(model->nodes.count, sizeof *burdens);
    struct route *routes = allocate(flows->count, sizeof *routes);
    FOR_EACH (node, &model->nodes)
        burdens[(*node)->index] = allocate((*node)->identity.info.port_count + 1, sizeof **burdens);
    for (size_t i = 0; i < flows->count; i++) {
        routes[i] = route_of(&flows->items[i]);
        offer(burdens, &flows->items[i], &routes[i]);
    }
    for (size_t i = 0; i < flows->count; i++)
        carry(burdens, &flows->items[i], &routes[i]);
    FOR_EACH (node, &model->nodes) {
        for (int number = 1; number <= (*node)->identity.info.port_count; number++) {
            struct model_port *port = &(*node)->ports[number];
            const struct burden *burden = burden_of(burdens, port);
            double load = burden->carried > 0 ? burden->carried / capacity(port) : 0;
            model_send(port, load,
                       burden->is_held ? model_ratio(load, HELD_UP * (1 - load))
                                       : (0.3 + 4 * model_random(model)) * load);
        }
        free(burdens[(*node)->index]);
    }
    free(burdens);
    free(routes);
}
