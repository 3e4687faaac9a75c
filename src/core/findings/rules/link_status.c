/* Passes on the firmware's own verdict on a link, where a file gives it. */
#include "core/findings/rules/rules.h"
#include "core/model/host.h"

#include <math.h>

enum { STATUS_UNPLUGGED = 1024 };

struct status_evidence {
    char text[ATTRIBUTE_TEXT_SIZE];
    uint16_t code; /* 0 if the file gave only the text */
    bool is_down;
};

static bool has_complaint(const struct port *port)
{
    double code = port_attribute(port, STATUS_OPCODE);
    if (code == STATUS_NOT_KNOWN)
        return port->info.state == STATE_DOWN;
    return !isnan(code) && code != STATUS_SOUND;
}

/* Whether an empty cage beside a host's links should have a cable is for own_down_ports.c. */
static enum severity severity_of(const struct fabric *fabric, const struct port *port)
{
    bool may_be_unused = port_attribute(port, STATUS_OPCODE) == STATUS_UNPLUGGED &&
                         port_is_own(fabric, port) && port->node->host &&
                         host_cables_up(fabric, port->node->host);
    return may_be_unused ? SEVERITY_INFO : SEVERITY_WARNING;
}

static void find_complaints(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    if (!source_traits(fabric)->is_imported)
        return;
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        if (!has_complaint(port))
            continue;
        double code = port_attribute(port, STATUS_OPCODE);
        struct status_evidence status = {.code = code < STATUS_NOT_SHOWN ? (uint16_t)code : 0,
                                         .is_down = port->info.state == STATE_DOWN};
        text_copy(status.text, sizeof status.text,
                  attributes_text(&port->attributes, LINK_STATUS).s);
        PUT_EVIDENCE(diagnosis_add(diagnosis, FINDING_LINK_STATUS, severity_of(fabric, port), port),
                     status);
    }
}

const struct rule link_status_rule = {.find = find_complaints};

static const char *advice_for(unsigned code)
{
    static const struct {
        unsigned first, last;
        const char *advice;
    } causes[] = {
        {1, 1,
         "The port was closed by a command. If that is not intended, bring it up with mlxlink -a "
         "UP."},
        {2, 4,
         "Check that the far end is on and enabled, and that both ends are in InfiniBand "
         "mode and share a speed."},
        {9, 13, "Check that both ends have the same speed and FEC settings, and then the cable."},
        {14, 14, "The far end reports the fault, so run mlxlink there."},
        {57, 57,
         "Check that the far end is on and enabled, and that the cable is in at both ends."},
        {STATUS_UNPLUGGED, STATUS_UNPLUGGED, "If the port should have a link, plug its cable in."},
        {1030, 1030, "Check the airflow; if the modules beside it are cool, replace the module."},
        {1025, 1032, "Reseat the module; if that does not help, replace it with a supported one."},
    };
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (code >= causes[i].first && code <= causes[i].last)
            return causes[i].advice;
    return "Check the far end, then clean and reseat the cable; if that does not help, replace it.";
}

void explain_link_status(const struct fabric *fabric, const struct finding *finding,
                         struct explanation *out)
{
    struct status_evidence status = EVIDENCE(finding, struct status_evidence);
    struct text said = text_of("%s", status.text);
    if (status.code && status.code != STATUS_NOT_KNOWN)
        said = said.length ? text_of("%s (status %u)", status.text, status.code)
                           : text_of("status %u", status.code);
    if (!status.is_down)
        text_add(&out->what, "%s: the firmware reports: %s.", port_label(finding->port).s, said.s);
    else if (said.length)
        text_add(&out->what, "%s is down, and its firmware reports: %s.",
                 port_label(finding->port).s, said.s);
    else
        text_add(&out->what, "%s is down.", port_label(finding->port).s);
    out->brief = said.length ? said : text_of("down");
    out->impact = finding_far_end(finding);
    text_add(&out->next, "%s", advice_for(status.code));
}
