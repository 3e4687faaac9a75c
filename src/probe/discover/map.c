#include "probe/discover/map.h"

#include <stdlib.h>

/* A subnet has at most 49,151 LIDs; only nodes that make up GUIDs could fill this. */
enum { MAX_MAP_NODES = 100000 };

#define FIRST_BACKOFF (400 * MILLISECOND)
#define DOUBLINGS 3

void backoff_fail(struct backoff *backoff, micros now)
{
    backoff->due = now + (FIRST_BACKOFF << LESSER(backoff->failures, DOUBLINGS));
    backoff->failures = LESSER(backoff->failures + 1, UINT8_MAX);
}

struct map_node *map_add_node(struct map *map, const struct identity *identity)
{
    if (map->nodes.count >= MAX_MAP_NODES)
        return NULL;
    struct map_node *node =
        allocate(1, sizeof *node + (identity->info.port_count + 1) * sizeof *node->ports);
    node->guid = identity->guid;
    node->info = identity->info;
    for (int number = 0; number <= node->info.port_count; number++)
        node->ports[number] = (struct map_port){.node = node, .number = number};
    guid_map_put(&map->by_guid, node->guid, node);
    VECTOR_ADD(&map->nodes, node);
    return node;
}

struct endpoint *map_endpoint(struct map *map, struct map_node *node,
                              const struct identity *identity)
{
    struct map_port *home = &node->ports[map_is_switch(node) ? 0 : identity->arrival_port];
    if (home->endpoint)
        return home->endpoint;
    struct endpoint *endpoint = NEW(struct endpoint);
    endpoint->home = home;
    for (struct map_port *port = home; port <= last_port(endpoint); port++) {
        port->endpoint = endpoint;
        port->info.guid = identity->port_guid;
    }
    VECTOR_ADD(&map->endpoints, endpoint);
    return endpoint;
}

struct map_port *map_find(const struct map *map, struct port_key key)
{
    struct map_node *node = guid_map_get(&map->by_guid, key.guid);
    return node && key.port <= node->info.port_count && node->ports[key.port].endpoint
               ? &node->ports[key.port]
               : NULL;
}

void map_release(struct map *map)
{
    FOR_EACH (endpoint, &map->endpoints)
        free(*endpoint);
    guid_map_free_with_values(&map->by_guid);
    free(map->nodes.items);
    free(map->endpoints.items);
}
