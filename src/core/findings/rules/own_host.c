/* What only the host itself can tell. */
#include "core/findings/rules/rules.h"
#include "core/model/host.h"

#include <string.h>

static void check_surroundings(struct diagnosis *diagnosis, const struct port *port)
{
    struct attribute_value governor, corrected = {0}, uncorrected = {0};
    attributes_get(&port->attributes, MEMORY_CORRECTED, &corrected);
    attributes_get(&port->attributes, MEMORY_UNCORRECTED, &uncorrected);
    if (corrected.whole || uncorrected.whole) {
        union evidence *evidence =
            &diagnosis_add(diagnosis, FINDING_MEMORY_ERRORS,
                           uncorrected.whole ? SEVERITY_WARNING : SEVERITY_INFO, port)
                 ->evidence;
        evidence->memory.corrected = corrected.whole;
        evidence->memory.uncorrected = uncorrected.whole;
    }
    if (attributes_get(&port->attributes, CPU_GOVERNOR, &governor) &&
        strcmp(governor.text, "performance") != 0) {
        union evidence *evidence =
            &diagnosis_add(diagnosis, FINDING_CPU_GOVERNOR, SEVERITY_INFO, port)->evidence;
        text_copy(evidence->governor, sizeof evidence->governor, governor.text);
    }
}

void find_host_faults(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    if (fabric->origin.kind != ORIGIN_LOCAL || !fabric->linked_ports.count)
        return;
    check_surroundings(diagnosis, fabric->linked_ports.items[0]);
    FOR_EACH_PORT_IN (port, &fabric->linked_ports)
        if (port_is_up(port) && port->info.state != STATE_ACTIVE)
            diagnosis_add(diagnosis, FINDING_NOT_ACTIVE, SEVERITY_ERROR, port)->evidence.state =
                port->info.state;
}

void explain_not_active(const struct fabric *fabric, const struct finding *finding,
                        struct explanation *out)
{
    out->brief = text_of("stays in %s", port_state_name(finding->evidence.state));
    text_add(&out->what, "%s has a link but %s, so it carries no traffic.",
             port_label(finding->port).s, out->brief.s);
    text_add(&out->next, "No subnet manager has set it up. Run sminfo on a host of that subnet.");
}

void explain_memory_errors(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    out->where = node_host_name(finding->port->node);
    text_add(&out->what, "%s has had %s and %s since it started.", out->where.s,
             text_count(finding->evidence.memory.corrected, "corrected memory error").s,
             text_count(finding->evidence.memory.uncorrected, "uncorrected one").s);
    text_add(&out->next,
             "Many can make it a slow receiver. ras-mc-ctl --error-count names the module.");
}

void explain_cpu_governor(const struct fabric *fabric, const struct finding *finding,
                          struct explanation *out)
{
    out->where = node_host_name(finding->port->node);
    text_add(&out->what, "%s's CPU governor is %s, which can make it a slow receiver.",
             out->where.s, finding->evidence.governor);
    text_add(&out->next, "If it is slow, run: cpupower frequency-set -g performance");
}
