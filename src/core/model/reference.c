#include "core/model/reference.h"

const struct port *port_in_reference(const struct fabric *fabric, const struct port *port)
{
    const struct fabric *reference = fabric->reference;
    const struct port *reference_port = reference ? fabric_port(reference, port_key(port)) : NULL;
    /* ibnetdiscover -p knows an adapter only by its port's GUID. */
    return reference_port || !reference
               ? reference_port
               : fabric_port(reference, (struct port_key){port->info.guid, port->number});
}

const struct port *port_expected_peer(const struct fabric *fabric, const struct port *port)
{
    const struct port *reference_port = port_in_reference(fabric, port);
    const struct port *expected = reference_port ? reference_port->peer : NULL;
    /* A node that gave its GUID and then stopped answering has no name of its own. */
    if (port->peer && (port->peer->node->description[0] || !expected ||
                       expected->node->guid != port->peer->node->guid))
        return port->peer;
    return expected;
}
