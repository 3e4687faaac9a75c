#include "core/model/link.h"

#include "core/model/fabric.h"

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
