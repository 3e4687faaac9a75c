#include "core/query/route.h"

#include "core/model/names.h"
#include "core/model/planes.h"

static bool passes(const struct route *route, const struct node *node)
{
    for (size_t i = 0; i < route->length; i++)
        if (route->hops[i]->node == node)
            return true;
    return false;
}

static enum route_end follow(struct route *route, const struct port *at, const struct port *to)
{
    unsigned lid = port_lid(to);
    if (!lid)
        return ROUTE_NO_LID;
    /* Nothing is sent by a plane that is down, and every plane leads to the same LID. */
    if (at->plane && cable_first_up(at))
        at = port_is_up(at) ? at : cable_first_up(at);
    while (!share_a_cable_end(port_base(at), port_base(to))) {
        const struct node *node = at->node;
        const struct port *exit = at;
        if (route->length == COUNT_OF(route->hops) || passes(route, node))
            return ROUTE_LOOPS;
        if (node_is_switch(node)) {
            if (!node_exit(node, lid))
                return ROUTE_UNREAD;
            exit =
                node_exit(node, lid) != NO_EXIT ? node_port(node, (int)node_exit(node, lid)) : NULL;
        } else if (route->length) {
            return ROUTE_ASTRAY;
        }
        if (!exit)
            return ROUTE_NO_ENTRY;
        route->hops[route->length++] = exit;
        if (!exit->peer || !port_is_up(exit))
            return ROUTE_LINK_DOWN;
        at = exit->peer;
        route->last = at->node;
    }
    return ROUTE_ARRIVES;
}

struct route route_find(const struct port *from, const struct port *to)
{
    struct route route = {from, to, .last = from->node};
    route.end = follow(&route, from, to);
    return route;
}

struct text route_verdict(const struct route *route)
{
    struct text label = node_label(route->last);
    const char *name = label.s;
    switch (route->end) {
    case ROUTE_ARRIVES:
        return text_of("%s by the forwarding tables; adaptive routing may take others.",
                       text_count(route->length, "hop").s);
    case ROUTE_UNREAD:
        return text_of("The forwarding table of %s has not been read.", name);
    case ROUTE_NO_LID:
        return text_of("The destination has no LID, so nothing is routed to it.");
    case ROUTE_NO_ENTRY:
        return text_of("%s has no route to the destination.", name);
    case ROUTE_LINK_DOWN:
        return text_of("The route leaves %s by a link that is down.", name);
    case ROUTE_ASTRAY:
        return text_of("The route ends at %s, the wrong node.", name);
    default:
        return text_of("The route runs in a loop through %s.", name);
    }
}
