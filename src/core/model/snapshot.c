/* A deep copy of the fabric, for a frozen screen to browse while sampling goes on. */
#include "core/model/fabric.h"

#define UNSHARE(pointer) ((pointer) = duplicate(pointer, sizeof *(pointer)))
#define UNSHARE_VECTOR(vector)             \
    ((vector)->capacity = (vector)->count, \
     (vector)->items = duplicate((vector)->items, (vector)->count * sizeof *(vector)->items))

static struct port *twin(const struct fabric *copy, const struct port *port)
{
    return port ? copy->ports.items[port->index] : NULL;
}

static void unshare_port(const struct fabric *copy, struct port *port)
{
    port->node = copy->nodes.items[port->node->index];
    port->peer = twin(copy, port->peer);
    UNSHARE(port->silence);
    UNSHARE(port->access);
    port->attributes.bytes = duplicate(port->attributes.bytes, port->attributes.size);
    if (UNSHARE(port->activity))
        meter_unshare(&port->activity->meter);
    if (UNSHARE(port->trace))
        meter_unshare(&port->trace->meter);
}

static void unshare_node(struct fabric *copy, struct node *node)
{
    node->attributes.bytes = duplicate(node->attributes.bytes, node->attributes.size);
    node->ports = duplicate(node->ports, node->port_slots * sizeof *node->ports);
    for (int number = 0; number < node->port_slots; number++)
        node->ports[number] = twin(copy, node->ports[number]);
    guid_map_put(&copy->by_guid, node->guid, node);
}

struct fabric *fabric_snapshot(const struct fabric *fabric)
{
    struct fabric *copy = duplicate(fabric, sizeof *fabric);
    copy->by_guid = (struct guid_map){0};
    UNSHARE(copy->events);
    UNSHARE_VECTOR(&copy->nodes);
    UNSHARE_VECTOR(&copy->ports);
    UNSHARE_VECTOR(&copy->listed);
    UNSHARE_VECTOR(&copy->unplaced);
    UNSHARE_VECTOR(&copy->traced);
    UNSHARE_VECTOR(&copy->findings);

    FOR_EACH (port, &copy->ports)
        UNSHARE(*port);
    FOR_EACH (node, &copy->nodes)
        unshare_node(copy, UNSHARE(*node));
    FOR_EACH (port, &copy->ports)
        unshare_port(copy, *port);
    FOR_EACH (port, &copy->listed)
        *port = twin(copy, *port);
    FOR_EACH (port, &copy->traced)
        *port = twin(copy, *port);
    FOR_EACH (finding, &copy->findings) {
        finding->port = twin(copy, finding->port);
        finding->cause = twin(copy, finding->cause);
        finding->next = twin(copy, finding->next);
    }
    copy->local = twin(copy, copy->local);
    copy->master = twin(copy, copy->master);
    return copy;
}
