/*
 * A pass over a large fabric's ports takes milliseconds, and most rules care for very few of them.
 * So one pass at the end of a sweep picks out all that are not plainly sound.
 */
#include "core/model/figures.h"
#include "core/model/reference.h"
#include "core/model/update.h"

#include <math.h>

static bool is_plainly_at_its_best(const struct policy *policy, const struct port *port)
{
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        const struct lanes *lanes = &port->info.lanes[aspect];
        if (!lanes->active || lanes->active != lanes_best(lanes->supported) ||
            lanes->active < policy->expected[aspect] ||
            (port->leads_link && link_active(port, aspect) != lanes->active))
            return false;
    }
    return !policy->sm.known;
}

static bool is_notable(const struct fabric *fabric, const struct port *port)
{
    return port->has_trouble || port->has_phy_trouble || port->has_module_fault || port->silence ||
           port->outages.last || port->looped || port->arrival ||
           port->info.state != STATE_ACTIVE || !is_plainly_at_its_best(fabric->policy, port) ||
           (fabric->reference && port->leads_link && !port->is_as_in_reference);
}

static bool matches_reference(const struct fabric *fabric, const struct port *port)
{
    const struct port *former = port_in_reference(fabric, port);
    return former && former->peer && port_is_up(former) &&
           former->peer == port_in_reference(fabric, port->peer) &&
           link_active(port, WIDTH) == link_active(former, WIDTH) &&
           link_active(port, SPEED) == link_active(former, SPEED) &&
           key_equal(port_key(port), port_key(former));
}

void count_node(struct census *census, const struct node *node)
{
    census->switches += node_is_switch(node);
    census->adapters += node->info.type == NODE_CA;
    census->aggregation_nodes += node->is_aggregation;
    census->routers += node->info.type == NODE_ROUTER;
}

static bool is_doubtful(const struct port *port)
{
    return port->silence || (port->access && (port->access->mute_since || !port_lid(port) ||
                                              (port->number && port->info.state != STATE_ACTIVE)));
}

static void survey_layout(struct fabric *fabric)
{
    fabric->census = (struct census){0};
    FOR_EACH (node, &fabric->nodes)
        if (!(*node)->retired)
            count_node(&fabric->census, *node);
    fabric->doubtful.count = fabric->links_as_in_reference = fabric->cables = 0;
    FOR_EACH_PORT_IN (port, &fabric->ports)
        if (is_doubtful(port))
            VECTOR_ADD(&fabric->doubtful, port);
    FOR_EACH_PORT_IN (port, &fabric->listed) {
        bool is_up = port->leads_link && link_is_up(port);
        fabric->census.links += fabric->origin.kind == ORIGIN_LOCAL ? port_is_up(port) : is_up;
        fabric->cables += port->leads_link && port->peer;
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
    fabric->notable.count = fabric->turns_taken = 0;
    fabric->is_congested = false;
    FOR_EACH_PORT_IN (port, &fabric->listed) {
        port->is_plain = !is_notable(fabric, port);
        if (!port->is_plain)
            VECTOR_ADD(&fabric->notable, port);
        fabric->is_congested |= figures_congested(&port->latest, fabric->policy);
        for (int series = 0;
             port->activity && port->sampled < fabric->sweeps && series < SERIES_COUNT; series++)
            history_put(&port->activity->history, fabric->sweeps, series, NAN);
    }
}
