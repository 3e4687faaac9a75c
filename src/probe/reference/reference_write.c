/* Builds libibnetdisc's structures from what we know, keys aside, and lets it write them. */
#include "base/path_name.h"
#include "probe/mad/smp.h"
#include "probe/reference/reference.h"

#include <errno.h>
#include <fcntl.h>
#include <infiniband/ibnetdisc.h>
#include <string.h>

static uint64_t port_guid(const struct port *port)
{
    uint64_t guid = port_base(port)->info.guid;
    return guid ? guid : port->node->guid;
}

static void fill_port(ibnd_port_t *cached, const struct port *port,
                      const unsigned node_lanes[LINK_PROPERTY_COUNT])
{
    struct port_info info = port->info;
    if (info.state == STATE_UNKNOWN)
        info.state = port_is_up(port) || !port->number ? STATE_ACTIVE : STATE_DOWN;
    if (info.physical == PHYSICAL_UNKNOWN)
        info.physical = info.state == STATE_DOWN ? PHYSICAL_POLLING : PHYSICAL_LINK_UP;
    cached->guid = port_guid(port);
    cached->portnum = port->number;
    cached->base_lid = port_lid(port);
    cached->lmc = port_base(port)->info.lmc;
    port_info_encode(cached->info, port_role(port->node->info.type, port->number), &info,
                     node_lanes);
}

static void fill_node(ibnd_node_t *cached, const struct node *node, ibnd_port_t *ports)
{
    struct identity identity = {node->guid, node->guid, 0, node->info};
    unsigned lanes[LINK_PROPERTY_COUNT] = {0};
    FOR_EACH_PORT (port, node) {
        identity.info.port_count = MAX(identity.info.port_count, port->number);
        identity.port_guid = port_guid(port);
        for (int property = 0; property < LINK_PROPERTY_COUNT; property++)
            lanes[property] |=
                port->info.lanes[property].supported | port->info.lanes[property].active;
    }
    cached->guid = node->guid;
    cached->type = identity.info.type = node->info.type ? node->info.type : NODE_CA;
    cached->numports = identity.info.port_count;
    cached->smaenhsp0 = node->info.enhanced_port0;
    cached->ports = allocate(cached->numports + 1, sizeof *cached->ports);
    node_info_encode(cached->info, &identity);
    switch_info_encode(cached->switchinfo, node->info.enhanced_port0, 0);
    memcpy(cached->nodedesc, node->description, IB_SMP_DATA_SIZE);

    for (int number = 0; number <= cached->numports; number++) {
        const struct port *port = node_port(node, number);
        if (!port)
            continue;
        ibnd_port_t *own = cached->ports[number] = &ports[port->index];
        fill_port(own, port, lanes);
        own->node = cached;
        own->remoteport = link_is_up(port) ? &ports[port->peer->index] : NULL;
        cached->smalid = node_is_switch(node) ? own->base_lid : 0;
        cached->smalmc = node_is_switch(node) ? own->lmc : 0;
    }
}

/* The library unlinks its target before it writes, so it is given another. */
static bool replace_with_cache(const char *path, ibnd_fabric_t *cache)
{
    struct path_name draft = path_name_of("%s.%d.tmp", path, getpid());
    int descriptor = -1;
    errno = 0;
    if (ibnd_cache_fabric(cache, draft.s, 0) == 0)
        descriptor = open(draft.s, O_RDONLY | O_CLOEXEC);
    bool is_on_disk = descriptor >= 0 && fsync(descriptor) == 0;
    if (descriptor >= 0)
        close(descriptor);
    return draft_finish(&draft, path, is_on_disk);
}

bool write_reference(const char *path, const struct fabric *fabric, struct text *error)
{
    if (!fabric->counts.links)
        return fail_with(error, "no link is up, so there is nothing to save in %s", path);
    ibnd_node_t *nodes = allocate(fabric->nodes.count, sizeof *nodes);
    ibnd_port_t *ports = allocate(fabric->ports.count, sizeof *ports);
    ibnd_fabric_t cache = {.from_node = NULL};
    ibnd_node_t **next_node = &cache.nodes;
    ibnd_port_t **next_port = &cache.portstbl[0];
    FOR_EACH (node, &fabric->nodes) {
        if ((*node)->replaced)
            continue;
        fill_node(*next_node = &nodes[(*node)->index], *node, ports);
        next_node = &(*next_node)->next;
    }
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        if (port->replaced)
            continue;
        *next_port = &ports[port->index];
        next_port = &(*next_port)->htnext;
        cache.maxhops_discovered =
            MAX(cache.maxhops_discovered, port->reachability ? port->reachability->path.hops : 0U);
    }
    cache.from_node = fabric->local ? &nodes[fabric->local->node->index] : cache.nodes;

    bool ok = replace_with_cache(path, &cache) ||
              fail_with(error, "cannot save %s: %s", path, strerror(errno));
    for (size_t i = 0; i < fabric->nodes.count; i++)
        free(nodes[i].ports);
    free(nodes);
    free(ports);
    return ok;
}
