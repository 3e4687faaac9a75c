/*
 * Sorts switches into tiers by their cables. A few hosts on a spine, as login and storage nodes
 * often are, must not make a leaf of it.
 */
#include "core/model/update.h"

#include <stdlib.h>

typedef VECTOR(struct node *) node_list;

static bool is_trunk_cable(const struct port *port)
{
    return port_is_trunk(port) && !port->is_internal;
}

static unsigned count_hosts(const struct node *node)
{
    unsigned hosts = 0;
    FOR_EACH_PORT (port, node)
        hosts += port->peer && node_is_host(port->peer->node);
    return hosts;
}

/* Those with at least half as many hosts as the switch that the middle host is on. */
static node_list find_full_leaves(const node_list *switches)
{
    size_t hosts_on[MAX_PORT_NUMBER + 2] = {0}, all = 0, usual = 0;
    node_list leaves = {0};
    FOR_EACH (node, switches) {
        unsigned hosts = (*node)->downlinks = count_hosts(*node);
        hosts_on[hosts] += hosts;
        all += hosts;
    }
    for (size_t below = 0; 2 * below < all;)
        below += hosts_on[++usual];
    FOR_EACH (node, switches)
        if (usual && 2 * (*node)->downlinks >= usual)
            VECTOR_ADD(&leaves, *node);
    return leaves;
}

static bool are_cabled(const struct node *node, const struct node *other)
{
    FOR_EACH_PORT (port, node)
        if (port->peer && port->peer->node == other)
            return true;
    return false;
}

static const struct node *neighbouring_leaf(const struct node *node)
{
    FOR_EACH_PORT (port, node)
        if (is_trunk_cable(port) && port->peer->node->tier == 1)
            return port->peer->node;
    return NULL;
}

/* It has few hosts, but hangs from the same switches as a full leaf does. */
static bool is_sparse_leaf(const struct node *node)
{
    const struct node *model = NULL;
    unsigned trunks = 0, shared = 0;
    if (node->tier || !node->downlinks || neighbouring_leaf(node))
        return false;
    FOR_EACH_PORT (port, node) {
        if (!is_trunk_cable(port))
            continue;
        model = model ? model : neighbouring_leaf(port->peer->node);
        trunks++;
        shared += model && are_cabled(model, port->peer->node);
    }
    return 4 * shared > 3 * trunks;
}

static void count_links(struct node *node)
{
    node->uplinks = node->downlinks = 0;
    FOR_EACH_PORT (port, node) {
        if (is_trunk_cable(port) && port->peer->node->tier > node->tier)
            node->uplinks++;
        else if (port->peer && !port->is_internal && !port->peer->node->is_aggregation)
            node->downlinks++;
    }
}

void measure_tiers(struct fabric *fabric)
{
    node_list switches = {0};
    FOR_EACH (node, &fabric->nodes) {
        (*node)->tier = 0;
        if (node_is_switch(*node))
            VECTOR_ADD(&switches, *node);
    }
    node_list queue = find_full_leaves(&switches);
    FOR_EACH (leaf, &queue)
        (*leaf)->tier = 1;
    FOR_EACH (node, &switches)
        if (is_sparse_leaf(*node))
            VECTOR_ADD(&queue, *node)->tier = 1;
    for (size_t i = 0; i < queue.count; i++) {
        const struct node *below = queue.items[i];
        FOR_EACH_PORT (port, below)
            if (is_trunk_cable(port) && !port->peer->node->tier)
                VECTOR_ADD(&queue, port->peer->node)->tier = MIN(below->tier + 1, UINT8_MAX);
    }
    FOR_EACH (node, &switches)
        count_links(*node);
    free(queue.items);
    free(switches.items);
}
