/* The fabric as it is, against the fabric as it should be. */
#include "core/model/reference.h"
#include "core/findings/rules/cabling.h"
#include "core/findings/rules/rules.h"

static const struct port *formerly_linked(const struct fabric *fabric, const struct port *port)
{
    const struct port *same = port_in_reference(fabric, port);
    return same && same->peer && port_is_up(same) ? same : NULL;
}

static bool is_lowered(const struct port *port, const struct port *reference_port,
                       enum link_property property)
{
    unsigned now = link_active(port, property);
    return now && now < link_active(reference_port, property);
}

/* The port that had this one's present peer, if it now has this one's former peer. */
static struct port_key swap_mate(const struct fabric *fabric, const struct port *port,
                                 const struct port *reference_port)
{
    const struct port *far = formerly_linked(fabric, port->peer),
                      *mate = far ? fabric_port(fabric, port_key(far->peer)) : NULL;
    return mate && link_is_up(mate) && port_in_reference(fabric, mate->peer) == reference_port->peer
               ? port_key(mate)
               : (struct port_key){0};
}

static void check_present_link(struct diagnosis *diagnosis, const struct port *port)
{
    const struct fabric *fabric = diagnosis->fabric;
    const struct port *reference_port = formerly_linked(fabric, port);
    if (!reference_port) {
        port = port->peer;
        reference_port = formerly_linked(fabric, port);
    }
    if (!reference_port) {
        diagnosis_add(diagnosis, FINDING_NEW_LINK, SEVERITY_INFO, port->peer);
        return;
    }
    bool moved = reference_port->peer != port_in_reference(fabric, port->peer);
    if (moved || is_lowered(port, reference_port, WIDTH) ||
        is_lowered(port, reference_port, SPEED)) {
        struct finding *finding =
            diagnosis_add(diagnosis, FINDING_CHANGED_LINK, SEVERITY_WARNING, port);
        finding->reference_port = reference_port;
        finding->evidence.changed.moved = moved;
        if (moved)
            finding->evidence.changed.swapped_with = swap_mate(fabric, port, reference_port);
        finding->evidence.changed.rate = link_rate(port);
    }
}

/* An end that is cabled elsewhere has moved, and an unresponsive peer has its own finding. */
static bool is_accounted_for(const struct port *port)
{
    return port && (port->unresponsive || (port->peer && port_has_link(port)));
}

static void check_reference_link(struct diagnosis *diagnosis, const struct port *reference_port)
{
    const struct port *near = fabric_port(diagnosis->fabric, port_key(reference_port));
    const struct port *far = fabric_port(diagnosis->fabric, port_key(reference_port->peer));
    if (is_accounted_for(near) || is_accounted_for(far))
        return;
    if (!shows_loss_of_link(diagnosis->fabric, near) && !shows_loss_of_link(diagnosis->fabric, far))
        return;
    struct finding *finding =
        diagnosis_add(diagnosis, FINDING_MISSING_LINK, SEVERITY_ERROR, near ? near : far);
    finding->reference_port = near || !far ? reference_port : reference_port->peer;
    if (finding->port)
        PUT_EVIDENCE(finding, port_physical_state(finding->port));
}

static bool may_differ_from_reference(const struct fabric *fabric, const struct port *port)
{
    return fabric->reference && port->is_primary_end && !port->is_as_in_reference;
}

static void find_reference_changes(struct diagnosis *diagnosis)
{
    const struct fabric *reference = diagnosis->fabric->reference;
    find_plan_changes(diagnosis);
    if (!reference)
        return;
    FOR_EACH_PORT_IN (port, diagnosis->ports)
        if (port->peer && port_is_up(port) && port->is_primary_end)
            check_present_link(diagnosis, port);
    if (diagnosis->fabric->index.links_as_in_reference == reference->index.cables)
        return;
    FOR_EACH_PORT_IN (reference_port, &reference->linked_ports)
        if (reference_port->peer && reference_port->is_primary_end)
            check_reference_link(diagnosis, reference_port);
}

const struct rule reference_rule = {.find = find_reference_changes,
                                    .trigger = {may_differ_from_reference, ASK_ON_NEW_LAYOUT}};

void explain_missing_link(const struct fabric *fabric, const struct finding *finding,
                          struct explanation *out)
{
    if (!finding->reference_port) {
        explain_against_plan(fabric, finding, out);
        return;
    }
    const char *physical = physical_state_name(EVIDENCE(finding, enum physical_state));
    if (finding->same_kind_count)
        out->brief = text_of("%u links missing", finding->same_kind_count + 1);
    text_add(&out->what, "%s is in the reference but not in the fabric",
             cable_label(finding->reference_port).s);
    if (physical)
        text_add(&out->what, "; the port is %s", physical);
    text_add(&out->what, "%s.", finding->port ? "" : "; neither end can be seen");
    text_add(&out->next, "Check %s, or save a new reference if this is intended.",
             is_ruled_out(finding, USUAL_CAUSE_POWER_LOSS)
                 ? "the cable"
                 : "the cable and the power at both ends");
}

void explain_new_link(const struct fabric *fabric, const struct finding *finding,
                      struct explanation *out)
{
    text_add(&out->what, "%s is not in the reference.", finding_link(finding).s);
    text_add(&out->next, "If it belongs there, save a new reference.");
}

void explain_changed_link(const struct fabric *fabric, const struct finding *finding,
                          struct explanation *out)
{
    const struct port *reference_port = finding->reference_port;
    if (!reference_port) {
        explain_against_plan(fabric, finding, out);
        return;
    }
    if (finding->evidence.changed.moved) {
        text_add(&out->what, "%s has moved: the reference cables %s to %s.",
                 finding_link(finding).s, port_label(reference_port).s,
                 port_label(reference_port->peer).s);
        if (!explain_swap(fabric, finding, out))
            text_add(&out->next,
                     "Put the cable back, or save a new reference if this is intended.");
        return;
    }
    text_add(&out->what, "%s runs at %s; in the reference it ran at %s.", finding_link(finding).s,
             rate_text(finding->evidence.changed.rate).s, rate_text(link_rate(reference_port)).s);
    explain_lost_ipoib(fabric, finding, out);
    advise_link_repair(finding, RETRAIN_STEP, out);
}
