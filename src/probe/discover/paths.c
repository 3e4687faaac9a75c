#include "probe/discover/paths.h"

#include "probe/discover/states.h"

#include <stdlib.h>

static const unsigned reach_moves[] = {
    [REACH_UNPROVEN] = TO(REACH_BY_PATH),
    [REACH_BY_PATH] = TO(REACH_BY_PATH) | TO(REACH_CUT_OFF),
    [REACH_CUT_OFF] = TO(REACH_BY_PATH),
};

static void emit_path(struct paths *paths, const struct endpoint *endpoint)
{
    struct reading reading = {READING_PATH, 0, topo_key(endpoint->base_port)};
    reading.path.reachable = is_reachable(endpoint);
    reading.path.path = endpoint->address.path;
    probe_emit(paths->probe, &reading);
}

void paths_adopt(struct paths *paths, struct endpoint *endpoint, struct topo_port *via)
{
    struct path path = {0};
    if (via) {
        path = via->endpoint->address.path;
        path_extend(&path, via->number);
    }
    endpoint->via = via;
    if (is_reachable(endpoint) && path_equal(&path, &endpoint->address.path))
        return;
    endpoint->path_epoch += paths->state == PATHS_BROKEN || !is_reachable(endpoint);
    MOVE(endpoint->reach, REACH_BY_PATH, reach_moves);
    endpoint->address.path = path;
    emit_path(paths, endpoint);
}

static void cut_off(struct paths *paths, struct endpoint *endpoint)
{
    MOVE(endpoint->reach, REACH_CUT_OFF, reach_moves);
    endpoint->via = NULL;
    emit_path(paths, endpoint);
    /* The peers behind this endpoint are no longer known to be unresponsive. */
    for (struct topo_port *port = first_port(endpoint); port <= last_port(endpoint); port++)
        unresponsive_clear(paths->unresponsive_peers, port);
}

void paths_note_stale(struct paths *paths)
{
    if (paths->state == PATHS_CURRENT)
        paths->state = PATHS_STALE;
}

void paths_note_break(struct paths *paths, const struct topo_port *port)
{
    assert(port->peer && port->peer->peer == port);
    const struct topo_port *ends[] = {port, port->peer};
    for (int i = 0; i < 2; i++) {
        struct endpoint *behind = ends[1 - i]->endpoint;
        if (behind->via != ends[i])
            continue;
        if (topo_is_switch(behind->base_port->node))
            paths->state = PATHS_BROKEN;
        else
            cut_off(paths, behind);
    }
}

void paths_recompute(struct paths *paths)
{
    struct topology *topology = &paths->probe->topology;
    uint32_t visit = ++paths->visit;
    VECTOR(struct endpoint *) queue = {0};
    topology->local->visit = visit;
    VECTOR_ADD(&queue, topology->local);

    for (size_t i = 0; i < queue.count; i++) {
        const struct endpoint *from = queue.items[i];
        for (struct topo_port *port = first_port(from);
             port <= last_port(from) && from->address.path.hops < MAX_HOPS; port++) {
            struct endpoint *to =
                port->peer && !faces_unresponsive(port) ? port->peer->endpoint : NULL;
            if (!to || to->visit == visit || to->reach == REACH_UNPROVEN)
                continue;
            bool returns = to->reach == REACH_CUT_OFF;
            to->visit = visit;
            paths_adopt(paths, to, port);
            if (returns)
                paths->listener.regained(paths->listener.context, to);
            if (topo_is_switch(to->base_port->node))
                VECTOR_ADD(&queue, to);
        }
    }
    FOR_EACH (endpoint, &topology->endpoints)
        if ((*endpoint)->visit != visit && is_reachable(*endpoint))
            cut_off(paths, *endpoint);
    paths->state = PATHS_CURRENT;
    free(queue.items);
}
