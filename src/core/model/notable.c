/*
 * A pass over a large fabric's ports takes milliseconds, and most rules care for very few of them.
 * So one pass at the end of a sweep picks out all that are not plainly sound.
 */
#include "core/model/rates.h"
#include "core/model/reference.h"
#include "core/model/update.h"

#include <math.h>

static bool is_plainly_at_its_best(const struct policy *policy, const struct port *port)
{
    for (int property = 0; property < LINK_PROPERTY_COUNT; property++) {
        const struct lanes *lanes = &port->info.lanes[property];
        if (!lanes->active || lanes->active != lanes_best(lanes->supported) ||
            lanes->active < policy->expected[property] ||
            (port->is_primary_end && link_active(port, property) != lanes->active))
            return false;
    }
    return !policy->sm.known;
}

static bool is_notable(const struct fabric *fabric, const struct port *port)
{
    return port->has_errors || port->has_phy_errors || port->has_module_fault ||
           port->unresponsive || port->outages.last || port->looped || port->pending_link_up ||
           port->info.state != STATE_ACTIVE || !is_plainly_at_its_best(fabric->policy, port) ||
           (fabric->reference && port->is_primary_end && !port->is_as_in_reference);
}

static bool matches_reference(const struct fabric *fabric, const struct port *port)
{
    const struct port *reference_port = port_in_reference(fabric, port);
    return reference_port && reference_port->peer && port_is_up(reference_port) &&
           reference_port->peer == port_in_reference(fabric, port->peer) &&
           link_active(port, WIDTH) == link_active(reference_port, WIDTH) &&
           link_active(port, SPEED) == link_active(reference_port, SPEED) &&
           key_equal(port_key(port), port_key(reference_port));
}

void count_node(struct fabric_counts *counts, const struct node *node)
{
    counts->switches += node_is_switch(node);
    counts->adapters += node->info.type == NODE_CA;
    counts->aggregation_nodes += node->is_aggregation;
    counts->routers += node->info.type == NODE_ROUTER;
}

static bool is_doubtful(const struct port *port)
{
    return port->unresponsive ||
           (port->reachability && (port->reachability->pma_timeout_since || !port_lid(port) ||
                                   (port->number && port->info.state != STATE_ACTIVE)));
}

static void survey_layout(struct fabric *fabric)
{
    fabric->counts = (struct fabric_counts){0};
    FOR_EACH (node, &fabric->nodes)
        if (!(*node)->replaced)
            count_node(&fabric->counts, *node);
    fabric->doubtful.count = fabric->links_as_in_reference = fabric->cables = 0;
    FOR_EACH_PORT_IN (port, &fabric->ports)
        if (is_doubtful(port))
            VECTOR_ADD(&fabric->doubtful, port);
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        bool is_up = port->is_primary_end && link_is_up(port);
        fabric->counts.links += fabric->origin.kind == ORIGIN_LOCAL ? port_is_up(port) : is_up;
        fabric->cables += port->is_primary_end && port->peer;
        port->is_as_in_reference = fabric->reference && is_up &&
                                   (port->is_as_in_reference || matches_reference(fabric, port));
        fabric->links_as_in_reference += port->is_as_in_reference;
    }
    fabric->surveyed = fabric_layout(fabric);
}

void survey_fabric(struct fabric *fabric)
{
    if (fabric->surveyed != fabric_layout(fabric))
        survey_layout(fabric);
    fabric->notable.count = fabric->ports_swept = 0;
    fabric->is_congested = false;
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        port->is_plain = !is_notable(fabric, port);
        if (!port->is_plain)
            VECTOR_ADD(&fabric->notable, port);
        fabric->is_congested |= rates_congested(&port->latest, fabric->policy);
        for (int series = 0;
             port->activity && port->sampled < fabric->sweeps && series < SERIES_COUNT; series++)
            history_put(&port->activity->history, fabric->sweeps, series, NAN);
    }
}
