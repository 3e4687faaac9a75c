#include "probe/discover/topology.h"

#include <stdlib.h>

/* A subnet has at most 49,151 LIDs; only nodes that make up GUIDs could fill this. */
enum { MAX_TOPOLOGY_NODES = 100000 };

#define FIRST_BACKOFF (400 * MILLISECOND)
#define DOUBLINGS 3

void backoff_fail(struct backoff *backoff, micros now)
{
    backoff->due = now + (FIRST_BACKOFF << MIN(backoff->failures, DOUBLINGS));
    backoff->failures = MIN(backoff->failures + 1, UINT8_MAX);
}

struct topo_node *topology_add_node(struct topology *topology, const struct identity *identity)
{
    if (topology->nodes.count >= MAX_TOPOLOGY_NODES)
        return NULL;
    struct topo_node *node =
        allocate(1, sizeof *node + (identity->info.port_count + 1) * sizeof *node->ports);
    node->guid = identity->guid;
    node->info = identity->info;
    for (int number = 0; number <= node->info.port_count; number++)
        node->ports[number] = (struct topo_port){.node = node, .number = number};
    u64_map_put(&topology->by_guid, node->guid, node);
    VECTOR_ADD(&topology->nodes, node);
    return node;
}

struct endpoint *topo_endpoint(struct topology *topology, struct topo_node *node,
                               const struct identity *identity)
{
    struct topo_port *base_port = &node->ports[topo_is_switch(node) ? 0 : identity->arrival_port];
    if (base_port->endpoint)
        return base_port->endpoint;
    struct endpoint *endpoint = NEW(struct endpoint);
    endpoint->base_port = base_port;
    endpoint->address.guid = identity->port_guid;
    for (struct topo_port *port = base_port; port <= last_port(endpoint); port++) {
        port->endpoint = endpoint;
        port->info.guid = identity->port_guid;
    }
    VECTOR_ADD(&topology->endpoints, endpoint);
    return endpoint;
}

struct topo_port *topology_find(const struct topology *topology, struct port_key key)
{
    struct topo_node *node = u64_map_get(&topology->by_guid, key.guid);
    return node && key.port <= node->info.port_count && node->ports[key.port].endpoint
               ? &node->ports[key.port]
               : NULL;
}

void topology_release(struct topology *topology)
{
    FOR_EACH (endpoint, &topology->endpoints)
        free(*endpoint);
    u64_map_free_with_values(&topology->by_guid);
    free(topology->nodes.items);
    free(topology->endpoints.items);
}
