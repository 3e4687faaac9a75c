#include "core/query/coverage.h"

#include "core/findings/incidents.h"
#include "core/model/planes.h"

#include <math.h>
#include <string.h>

bool coverage_applies(const struct fabric *fabric)
{
    return source_traits(fabric)->has_sweeps && source_traits(fabric)->sees_peers;
}

/* An aggregation node lies inside its switch, so its link has no cable. */
static bool has_cable(const struct port *port)
{
    return !port->node->is_aggregation && !(port->peer && port->peer->node->is_aggregation);
}

bool coverage_counts_cable(const struct selection *selection, const struct port *port)
{
    if (!port->is_primary_end || !port_stands_for_cable(port) || !has_cable(port) ||
        !selection_has_link(selection, port))
        return false;
    FOR_EACH_PLANE (plane, port)
        if (port_has_link(plane))
            return true;
    return false;
}

bool coverage_counts_node(const struct selection *selection, const struct node *node)
{
    if (node->replaced || node != node_chassis(node) ||
        !(node_is_switch(node) || node_is_host(node)))
        return false;
    FOR_EACH_CHIP (chip, node)
        FOR_EACH_PORT (port, chip)
            if (port_has_link(port) && selection_has_link(selection, port) &&
                (!selection->hosts.count || selection_has_host(selection, port)))
                return true;
    return false;
}

/*
 * One reading is enough if it shows no errors. Errors on record may be old, and need two. mlxlink
 * states its ratios itself.
 */
static bool has_bit_errors_read(const struct port *port)
{
    if (!port || !port_is_up(port))
        return false;
    if (!isnan(port_attribute(port, STATED_SYMBOL_BER)) ||
        !isnan(port_attribute(port, STATED_EFFECTIVE_BER)))
        return true;
    if (isnan(port_attribute(port, PHY_SYMBOL_ERRORS)))
        return false;
    bool has_errors = port_attribute(port, PHY_SYMBOL_ERRORS) > 0 ||
                      port_attribute(port, PHY_EFFECTIVE_ERRORS) > 0;
    return !has_errors || phy_rates(port->phy).seconds > 0;
}

/* Light can be judged only against the module's own limits. */
static bool has_module_read(const struct port *port)
{
    if (!port || !port_is_up(port))
        return false;
    if (!strcmp(attributes_text(&port->attributes, CABLE_TYPE).s, "copper"))
        return true;
    for (int lane = 0; lane < port_module_lanes(port); lane++)
        if (isnan(port_attribute(port, RX_POWER_0 + lane)))
            return false;
    return port_attribute(port, RX_POWER_LOW) < port_attribute(port, RX_POWER_HIGH);
}

static enum ends_read ends_read(const struct port *port, bool (*is_read)(const struct port *end))
{
    size_t ends = 0, read = 0;
    FOR_EACH_PLANE (plane, port) {
        if (!port_has_link(plane))
            continue;
        ends += 2;
        read += is_read(plane) + is_read(plane->peer);
    }
    if (read == ends)
        return BOTH_ENDS_READ;
    return read ? ONE_END_READ : NO_END_READ;
}

enum ends_read cable_bit_errors_read(const struct port *port)
{
    return ends_read(port, has_bit_errors_read);
}

enum ends_read cable_modules_read(const struct port *port)
{
    return ends_read(port, has_module_read);
}

struct coverage coverage_of(const struct fabric *fabric, const struct selection *selection)
{
    struct coverage coverage = {0};
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        if (!coverage_counts_cable(selection, port))
            continue;
        coverage.links++;
        coverage.bit_errors_read += cable_bit_errors_read(port) == BOTH_ENDS_READ;
    }
    return coverage;
}

/* A module that was read before its port's lanes were known has not given its limits of light. */
static bool needs_no_wait(const struct port *port)
{
    struct attribute_value limit;
    return !port || !port_is_up(port) || attributes_get(&port->attributes, RX_POWER_LOW, &limit) ||
           strcmp(attributes_text(&port->node->attributes, HEALTH).s, "ok") != 0;
}

bool coverage_awaits_modules(const struct fabric *fabric, const struct selection *selection)
{
    FOR_EACH_PORT_IN (port, &fabric->linked_ports)
        if (coverage_counts_cable(selection, port) &&
            ends_read(port, needs_no_wait) != BOTH_ENDS_READ)
            return true;
    return false;
}

size_t coverage_unread_firmware(const struct fabric *fabric, const struct selection *selection)
{
    size_t unread = 0;
    if (!fabric->policy->expected_firmware.count)
        return 0;
    FOR_EACH (node, &fabric->nodes)
        unread += coverage_counts_node(selection, *node) && !chassis_has_firmware(*node) &&
                  !port_is_ignored(fabric, node_finding_port(*node), FINDING_FIRMWARE_MISMATCH);
    return unread;
}
