#include "core/model/rails.h"

#include "core/model/planes.h"

uint64_t host_switch_set(const struct host *host)
{
    uint64_t set = 0;
    FOR_EACH_HOST_CABLE (link, host)
        set += DIGEST(node_chassis(link->peer->node)->guid);
    return set;
}

uint64_t switch_uplink_set(const struct node *node)
{
    uint64_t set = 0;
    FOR_EACH_PORT (port, node)
        if (port_is_trunk(port) && port->peer->node->tier > node->tier)
            set += DIGEST(node_chassis(port->peer->node)->guid);
    return set;
}

static bool is_on(const struct host *host, const struct node *node)
{
    FOR_EACH_HOST_CABLE (link, host)
        if (node_chassis(link->peer->node) == node_chassis(node))
            return true;
    return false;
}

/* The port that it has on every one of its switches; 0 if that differs. */
static unsigned usual_port(const struct host *host)
{
    unsigned number = 0;
    FOR_EACH_HOST_CABLE (link, host) {
        if (number && link->peer->number != number)
            return 0;
        number = link->peer->number;
    }
    return number;
}

const struct host *node_fullest_host(const struct node *node)
{
    const struct host *fullest = NULL;
    size_t most = 1;
    FOR_EACH_PORT (port, node) {
        const struct host *host = port->peer ? port->peer->node->host : NULL;
        size_t links = host ? host_link_count(host) : 0;
        if (links > most) {
            fullest = host;
            most = links;
        }
    }
    return fullest;
}

uint64_t port_rail_position(const struct port *port)
{
    const struct host *model = node_fullest_host(port->node);
    return model && usual_port(model) ? DIGEST(host_switch_set(model), port->number) : 0;
}

const struct host *port_likely_host(const struct port *port)
{
    const struct host *model = node_fullest_host(port->node), *found = NULL;
    if (!model)
        return NULL;
    bool by_number = usual_port(model);
    FOR_EACH_HOST_CABLE (rail, model) {
        FOR_EACH_PORT (fellow, rail->peer->node) {
            const struct host *host = fellow->peer ? fellow->peer->node->host : NULL;
            if (!host || host == found || (by_number && fellow->number != port->number) ||
                node_is_anonymous(host->adapters) || is_on(host, port->node))
                continue;
            if (found)
                return NULL;
            found = host;
        }
    }
    return found;
}

const struct port *host_likely_gap(const struct host *host)
{
    const struct port *first = host_link_after(host, NULL);
    const struct host *model = first ? node_fullest_host(first->peer->node) : NULL;
    if (!model || !usual_port(model) || !usual_port(host))
        return NULL;
    FOR_EACH_HOST_CABLE (rail, model)
        if (!is_on(host, rail->peer->node))
            return node_port(rail->peer->node, first->peer->number);
    return NULL;
}
