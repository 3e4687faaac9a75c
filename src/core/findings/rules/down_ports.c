/* Lists the switches' ports that a file shows as Down. */
#include "core/findings/rules/rules.h"

static bool is_down_on_switch(const struct port *port)
{
    return port->number && node_is_switch(port->node) && port->info.state == STATE_DOWN;
}

/* Every fabric has spare ports, so they are listed only if that is what the file is about. */
static bool is_about_down_ports(const struct fabric *fabric)
{
    size_t down = 0, up = 0;
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        down += is_down_on_switch(port);
        up += port->info.state > STATE_DOWN;
    }
    return fabric->origin.is_excerpt && down >= up;
}

static void find_down_ports(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    if (!source_traits(fabric)->is_imported)
        return;
    bool lists_all = is_about_down_ports(fabric);
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        if (!is_down_on_switch(port) || port_outages(port)->last)
            continue;
        if (!port->peer && lists_all && port->info.physical != PHYSICAL_DISABLED)
            diagnosis_add(diagnosis, FINDING_SWITCH_PORT_DOWN, SEVERITY_INFO, port);
        else if (port->peer && (port->is_primary_end || !is_down_on_switch(port->peer)))
            diagnosis_add(diagnosis, FINDING_SWITCH_PORT_DOWN, SEVERITY_WARNING, port);
    }
}

const struct rule down_port_rule = {.find = find_down_ports};

void explain_switch_port_down(const struct fabric *fabric, const struct finding *finding,
                              struct explanation *out)
{
    const char *physical = physical_state_name(finding->port->info.physical);
    text_add(&out->what, "%s is down", port_label(finding->port).s);
    if (physical)
        text_add(&out->what, " (%s)", physical);
    if (finding->peer) {
        text_add(&out->what, ", though another part of the input shows it linked to %s.",
                 port_label(finding->peer).s);
        out->brief = text_of("link down");
        out->impact = finding_far_end(finding);
        text_add(&out->next, "Check the cable and the power at both ends.");
    } else {
        text_add(&out->what, ".");
        out->brief = text_of("port down");
        text_add(&out->next, "If it should have a link, check the cable and the far end.");
    }
}
