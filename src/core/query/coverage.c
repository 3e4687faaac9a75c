#include "core/query/coverage.h"

#include <math.h>

bool coverage_applies(const struct fabric *fabric)
{
    return source_traits(fabric)->has_sweeps && source_traits(fabric)->sees_peers;
}

/* One reading is enough if it shows no errors. Errors on record may be old, and need two. */
static bool has_bit_errors_read(const struct port *port)
{
    if (!port || isnan(port_attribute(port, PHY_SYMBOL_ERRORS)))
        return false;
    bool has_errors = port_attribute(port, PHY_SYMBOL_ERRORS) > 0 ||
                      port_attribute(port, PHY_EFFECTIVE_ERRORS) > 0;
    return !has_errors || phy_rates(port->phy).seconds > 0;
}

/* An aggregation node lies inside its switch, so its link has no cable. */
static bool has_cable(const struct port *port)
{
    return !port->node->is_aggregation && !(port->peer && port->peer->node->is_aggregation);
}

struct coverage coverage_of(const struct fabric *fabric, const struct selection *selection)
{
    struct coverage coverage = {0};
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        if (!port->is_primary_end || !port_has_link(port) || !has_cable(port) ||
            !selection_has_link(selection, port))
            continue;
        coverage.links++;
        coverage.bit_errors_read += has_bit_errors_read(port) && has_bit_errors_read(port->peer);
    }
    return coverage;
}
