#include "core/model/fabric.h"

struct node *fabric_node(const struct fabric *fabric, uint64_t guid)
{
    return u64_map_get(&fabric->by_guid, guid);
}

struct port *fabric_port(const struct fabric *fabric, struct port_key key)
{
    const struct node *node = fabric_node(fabric, key.guid);
    return node ? node_port(node, key.port) : NULL;
}

uint64_t fabric_layout(const struct fabric *fabric)
{
    const struct policy *policy = fabric->policy;
    uint64_t layout = DIGEST(fabric->index.layout, fabric->reference != NULL,
                             policy->expected_links, policy->expected[WIDTH],
                             policy->expected[SPEED], policy->expected_gbps, policy->sm.known);
    FOR_EACH_FABRIC (subnet, policy)
        layout = DIGEST(layout, subnet->index.layout, subnet->sweeps > 0);
    return layout;
}

micros fabric_wall(const struct fabric *fabric, micros time)
{
    return fabric->sweep.wall ? time + fabric->wall_offset : 0;
}

const struct port *port_base(const struct port *port)
{
    const struct port *zero = node_is_switch(port->node) ? node_port(port->node, 0) : NULL;
    return zero ? zero : port;
}

unsigned port_lid(const struct port *port)
{
    unsigned lid = port_base(port)->info.lid;
    return lid_is_valid(lid) ? lid : 0;
}

static inline unsigned agreed_by_ends(const struct port *port, enum link_property property)
{
    unsigned own = port->info.lanes[property].active;
    unsigned other = port->peer ? port->peer->info.lanes[property].active : 0;
    if (!own || !other)
        return own | other;
    /* An end that cannot be asked about FDR10 reads QDR; otherwise doubt goes to the lower. */
    return property == SPEED && (own | other) == (SPEED_QDR | SPEED_FDR10) ? SPEED_FDR10
                                                                           : MIN(own, other);
}

unsigned link_active(const struct port *port, enum link_property property)
{
    return port_is_up(port) ? agreed_by_ends(port, property) : 0;
}

struct rate link_rate(const struct port *port)
{
    if (!port_is_up(port))
        return (struct rate){0};
    return (struct rate){agreed_by_ends(port, WIDTH), agreed_by_ends(port, SPEED)};
}

double link_capacity(const struct port *port)
{
    struct rate rate = link_rate(port);
    return link_bytes_per_second(rate.width, rate.speed);
}

const struct port *node_first_link(const struct node *node)
{
    FOR_EACH_PORT (port, node)
        if (port->was_up)
            return port;
    return NULL;
}

static bool comes_first(const struct port *port, const struct port *peer)
{
    if (!peer)
        return true;
    if (port->node->guid != peer->node->guid)
        return port->node->guid < peer->node->guid;
    return port->number <= peer->number;
}

struct link_id link_id_of(const struct port *port, const struct port *peer)
{
    if (!comes_first(port, peer))
        return (struct link_id){{port_key(peer), port_key(port)}};
    struct link_id link = {{port_key(port)}};
    if (peer)
        link.ends[1] = port_key(peer);
    return link;
}

/* Two transceivers on one fibre have a serial each, and the first end's then names the cable. */
struct cable_id cable_id_of(const struct port *port, const struct port *peer)
{
    const struct port *first = comes_first(port, peer) ? port : peer;
    const struct port *second = first == port ? peer : port;
    struct text serial = attributes_text(&first->attributes, CABLE_SERIAL);
    if (!serial.length && second)
        serial = attributes_text(&second->attributes, CABLE_SERIAL);
    struct cable_id cable = {0};
    text_copy(cable.serial, sizeof cable.serial, serial.s);
    return cable;
}
