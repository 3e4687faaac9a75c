/* Reports what only other tools' files say: ibdiagnet's messages, and disabled ports. */
#include "core/findings/rules/rules.h"

struct complaint {
    char text[ATTRIBUTE_TEXT_SIZE];
};

static void pass_on(struct diagnosis *diagnosis, const struct port *port, enum attribute id,
                    enum severity severity)
{
    struct text text = attributes_text(&port->attributes, id);
    if (!text.length)
        return;
    struct finding *finding = diagnosis_add(diagnosis, FINDING_IBDIAGNET, severity, port);
    finding->instance = severity == SEVERITY_INFO;
    struct complaint complaint = {0};
    text_copy(complaint.text, sizeof complaint.text, text.s);
    PUT_EVIDENCE(finding, complaint);
}

static void find_what_files_say(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    if (!source_traits(fabric)->is_imported)
        return;
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        pass_on(diagnosis, port, IBDIAGNET_ALARM, SEVERITY_WARNING);
        pass_on(diagnosis, port, IBDIAGNET_NOTE, SEVERITY_INFO);
        /* Switches have spare ports, which sites disable on purpose. */
        if (port->info.physical == PHYSICAL_DISABLED && !port->was_up && port->number &&
            !node_is_own(fabric, port->node))
            diagnosis_add(diagnosis, FINDING_PORT_DISABLED,
                          node_is_switch(port->node) ? SEVERITY_INFO : SEVERITY_WARNING, port);
    }
}

const struct rule imported_rule = {.find = find_what_files_say};

void explain_ibdiagnet(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out)
{
    out->where =
        finding->port->number ? port_label(finding->port) : node_label(finding->port->node);
    out->brief = text_of("%s", EVIDENCE(finding, struct complaint).text);
    text_add(&out->what, "%s: ibdiagnet reports: %s", out->where.s, out->brief.s);
    text_add(&out->next, "See ibdiagnet2.log for the whole message.");
}

void explain_port_disabled(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    if (finding_is_of_own_down_port(finding)) {
        explain_own_down_port(fabric, finding, out);
        return;
    }
    text_add(&out->what, "%s is disabled, so no link can come up there.",
             port_label(finding->port).s);
    text_add(&out->next, "If that is not intended, enable it with ibportstate.");
}
