/* Decides, once a sweep, which ports are out of reach and which nodes are gone for good. */
#include "core/model/host.h"
#include "core/model/update.h"

#include <stdlib.h>
#include <string.h>

/* A new adapter may be found a little before the old one's outage is. */
#define HANDOVER (10 * SECOND)

static bool has_lost_its_path(const struct port *port)
{
    const struct reachability *reachability = port_base(port)->reachability;
    return reachability && reachability->has_path && !reachability->reachable;
}

/* Counters that still came in the last sweep outweigh a lost path, so the next must look again. */
static bool mark_out_of_reach(struct fabric *fabric)
{
    bool any = false;
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        bool lost = has_lost_its_path(port);
        port->out_of_reach = lost && port->sampled < fabric->sweeps;
        if (lost && !port->out_of_reach)
            index_mark_stale(fabric, STALE_STATUSES);
        any |= lost || port->recabled;
    }
    return any;
}

/* An absent node had links, and each is now out of reach or has been taken by another node. */
static bool is_absent(const struct node *node)
{
    bool had_links = false;
    FOR_EACH_PORT (port, node) {
        if (port->was_up && !port->recabled && !port->out_of_reach)
            return false;
        had_links |= port->was_up;
    }
    return had_links;
}

static bool has_successor(const struct fabric *fabric, const struct port *port)
{
    if (!port->node->host || !port_outages(port)->last)
        return false;
    FOR_EACH_ADAPTER (other, port->node->host)
        if (other->first_seen > MAX(fabric->started, port_outages(port)->last - HANDOVER) &&
            !strcmp(other->name, port->node->name) && !is_absent(other))
            return true;
    return false;
}

/* An adapter whose name has since turned up on a new one was replaced, whichever port that took. */
static void unplug_replaced(struct fabric *fabric)
{
    FOR_EACH_PORT_IN (port, &fabric->linked_ports)
        if (port->out_of_reach && port->peer && port_status(port) == PORT_DOWN &&
            has_successor(fabric, port))
            displace_port(fabric, port);
}

/* An absent node keeps its place for as long as a cable that was last seen leads to it. */
static bool *find_placed(const struct fabric *fabric)
{
    bool *placed = allocate(fabric->nodes.count, sizeof *placed);
    VECTOR(const struct node *) queue = {0};
    FOR_EACH (node, &fabric->nodes)
        if ((placed[(*node)->index] =
                 !is_absent(*node) || (fabric->local && fabric->local->node == *node)))
            VECTOR_ADD(&queue, *node);
    for (size_t i = 0; i < queue.count; i++) {
        FOR_EACH_PORT (port, queue.items[i]) {
            if (!port->peer || placed[port->peer->node->index])
                continue;
            placed[port->peer->node->index] = true;
            VECTOR_ADD(&queue, port->peer->node);
        }
    }
    free(queue.items);
    return placed;
}

static void set_replaced(struct fabric *fabric, struct node *node, bool replaced)
{
    if (node->replaced == replaced)
        return;
    node->replaced = replaced;
    for (int number = 0; number < node->port_slots; number++)
        if (node->ports[number])
            node->ports[number]->replaced = replaced;
    index_mark_stale(fabric, STALE_ORDER);
}

void update_port_statuses(struct fabric *fabric)
{
    if (!index_take_stale_statuses(fabric))
        return;
    bool *placed = NULL;
    if (mark_out_of_reach(fabric)) {
        unplug_replaced(fabric);
        placed = find_placed(fabric);
    }
    FOR_EACH (node, &fabric->nodes)
        set_replaced(fabric, *node, placed && !placed[(*node)->index]);
    free(placed);
}

void update_path(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    struct reachability *reachability = port_reachability(port);
    index_mark_stale(fabric, STALE_STATUSES);
    reachability->reachable = reading->path.reachable;
    if (!reachability->reachable)
        return;
    reachability->has_path = true;
    reachability->path = reading->path.path;
    /* The status changes at once, so that this sweep's counters are held to the link's rate. */
    set_replaced(fabric, port->node, false);
    port->out_of_reach = false;
    FOR_EACH_PORT (other, port->node)
        other->out_of_reach &= port_base(other) != port;
}
