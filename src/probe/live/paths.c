/* Keeps a direct path to every endpoint that has one, round dead links and silent switches. */
#include "probe/live/parts.h"

#include <stdlib.h>

static void emit_path(struct prober *prober, const struct endpoint *endpoint)
{
    prober_emit(prober, &(struct reading){READING_PATH, 0, map_key(endpoint->home),
                                          .path = {endpoint->reachable, endpoint->address.path}});
}

void paths_adopt(struct prober *prober, struct endpoint *endpoint, struct map_port *via)
{
    struct path path = {0};
    if (via) {
        path = via->endpoint->address.path;
        path_extend(&path, via->number);
    }
    endpoint->via = via;
    if (endpoint->reachable && path_equal(&path, &endpoint->address.path))
        return;
    endpoint->path_epoch += prober->paths.broken || !endpoint->reachable;
    endpoint->reachable = true;
    endpoint->address.path = path;
    emit_path(prober, endpoint);
}

static void cut_off(struct prober *prober, struct endpoint *endpoint)
{
    endpoint->reachable = false;
    endpoint->via = NULL;
    emit_path(prober, endpoint);
    /* What lies behind it is no longer known to be silent. */
    for (struct map_port *port = first_port(endpoint); port <= last_port(endpoint); port++)
        greeting_forget(prober, port);
}

void paths_note_break(struct prober *prober, const struct map_port *port)
{
    const struct map_port *ends[] = {port, port->peer};
    for (int i = 0; i < 2; i++) {
        struct endpoint *behind = ends[1 - i]->endpoint;
        if (behind->via != ends[i])
            continue;
        if (map_is_switch(behind->home->node))
            prober->paths.stale = prober->paths.broken = true;
        else
            cut_off(prober, behind);
    }
}

/* Anything may have happened to it while it was out of reach. */
static void catch_up(struct prober *prober, struct endpoint *endpoint)
{
    greet(prober, endpoint->via);
    for (struct map_port *port = endpoint->home + 1; port <= last_port(endpoint); port++)
        walk_recheck(prober, port);
}

void paths_recompute(struct prober *prober)
{
    struct map *map = &prober->map;
    uint32_t visit = ++prober->paths.visit;
    VECTOR(struct endpoint *) queue = {0};
    map->local->visit = visit;
    VECTOR_ADD(&queue, map->local);

    for (size_t i = 0; i < queue.count; i++) {
        const struct endpoint *from = queue.items[i];
        for (struct map_port *port = first_port(from);
             port <= last_port(from) && from->address.path.hops < MAX_HOPS; port++) {
            struct endpoint *to = port->peer && !port->silence ? port->peer->endpoint : NULL;
            if (!to || to->visit == visit || !to->introduced)
                continue;
            bool returns = !to->reachable;
            to->visit = visit;
            paths_adopt(prober, to, port);
            if (returns)
                catch_up(prober, to);
            if (map_is_switch(to->home->node))
                VECTOR_ADD(&queue, to);
        }
    }
    FOR_EACH (endpoint, &map->endpoints)
        if ((*endpoint)->visit != visit && (*endpoint)->reachable)
            cut_off(prober, *endpoint);
    prober->paths.stale = prober->paths.broken = false;
    free(queue.items);
}
