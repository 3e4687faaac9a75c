/* Where a MAD or a packet ends up in the model: fewest hops, and equal ways shared out by LID. */
#include "probe/demo/model.h"

#include <stdlib.h>

static struct model_port *local_port(const struct model *model)
{
    return &model->nodes.items[0]->ports[1];
}

static struct model_node *next_switch(const struct model_port *port)
{
    return model_is_up(port) && port->peer->node->identity.info.type == NODE_SWITCH
               ? port->peer->node
               : NULL;
}

static const uint8_t *hops_to(struct model_node *target)
{
    if (target->hops)
        return target->hops;
    VECTOR(struct model_node *) queue = {0};
    uint8_t *hops = target->hops = allocate(target->model->nodes.count, 1);
    target->model->has_routes = true;
    hops[target->index] = 1;
    VECTOR_ADD(&queue, target);
    for (size_t i = 0; i < queue.count; i++) {
        struct model_node *node = queue.items[i];
        for (int number = 1; number <= node->identity.info.port_count; number++) {
            struct model_node *next = next_switch(&node->ports[number]);
            if (next && !hops[next->index]) {
                hops[next->index] = MIN(hops[node->index] + 1, UINT8_MAX);
                VECTOR_ADD(&queue, next);
            }
        }
    }
    free(queue.items);
    return hops;
}

static struct model_node *last_switch(const struct model_port *port)
{
    return port->number ? next_switch(port) : port->node;
}

/* A LID that several planes have is reached by the one wanted, or else by the first that is up. */
static struct model_port *port_with_lid(const struct model *model, unsigned lid, int wanted)
{
    struct model_port *port = lid_is_valid(lid) ? model->by_lid[lid] : NULL;
    if (!port || !port->node->has_planes)
        return port;
    struct model_node *node = port->node;
    if (wanted && model_is_up(&node->ports[wanted]))
        return &node->ports[wanted];
    for (int plane = 1; plane <= node->identity.info.port_count; plane++)
        if (model_is_up(&node->ports[plane]))
            return &node->ports[plane];
    return port;
}

struct model_port *model_at_lid(struct model *model, unsigned lid)
{
    struct model_port *local = local_port(model),
                      *port = model->configured ? port_with_lid(model, lid, 0) : NULL;
    if (!port || port == local || (port == local->peer && model_is_up(local)))
        return port;
    struct model_node *first = next_switch(local), *last = last_switch(port);
    bool routed = lid % 4 || model->now >= model->rerouted_at;
    return first && last && routed && hops_to(first)[last->index] ? port : NULL;
}

struct model_port *model_at_path(const struct model *model, const struct path *path)
{
    struct model_port *at = local_port(model);
    for (int hop = 0; hop < path->hops; hop++) {
        struct model_node *node = at->node;
        int exit = path->exit[hop];
        bool forwards =
            hop ? node->identity.info.type == NODE_SWITCH && !(node->faults & IGNORES_SMPS)
                : exit == at->number;
        if (!forwards || !exit || exit > node->identity.info.port_count ||
            !model_is_up(&node->ports[exit]))
            return NULL;
        at = node->ports[exit].peer;
    }
    return at;
}

int model_exit(struct model_node *node, unsigned lid)
{
    const struct model_port *target = port_with_lid(node->model, lid, node->plane);
    struct model_node *last = target ? last_switch(target) : NULL;
    if (!last)
        return NO_ROUTE;
    if (last == node)
        return target->number ? target->peer->number : 0;

    const uint8_t *hops = hops_to(last);
    uint8_t ways[MAX_PORT_NUMBER];
    unsigned count = 0;
    for (int number = 1; number <= node->identity.info.port_count; number++) {
        const struct model_node *next = next_switch(&node->ports[number]);
        if (next && hops[next->index] + 1 == hops[node->index])
            ways[count++] = number;
    }
    return count ? ways[lid % count] : NO_ROUTE;
}
