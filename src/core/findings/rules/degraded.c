/* Links that run below their best: in the fabric, and between this host and its adapter. */
#include "core/findings/rules/rules.h"
#include "core/model/negotiation.h"

static bool will_be_overwritten(const struct policy *policy, const struct port *port,
                                enum aspect aspect)
{
    const struct lanes *lanes = port ? &port->info.lanes[aspect] : NULL;
    unsigned enabled = lanes ? lanes->enabled & lanes->supported : 0;
    return policy->sm.known && enabled &&
           sm_enabled_value(&policy->sm, port, aspect, enabled) != enabled;
}

static void judge_link(struct diagnosis *diagnosis, const struct port *port, enum aspect aspect)
{
    const struct policy *policy = diagnosis->fabric->policy;
    enum shortfall shortfall = link_shortfall(policy, port, aspect);
    if (shortfall != SHORTFALL_NONE) {
        enum finding_kind kind = aspect == WIDTH ? FINDING_DEGRADED_WIDTH : FINDING_DEGRADED_SPEED;
        struct finding *finding = diagnosis_add(
            diagnosis, kind, shortfall == SHORTFALL_HELD ? SEVERITY_INFO : SEVERITY_ERROR, port);
        finding->variant = shortfall;
        finding->count = link_active(port, aspect);
    }
    const struct port *end = will_be_overwritten(policy, port, aspect) ? port : port->peer;
    if (will_be_overwritten(policy, end, aspect))
        diagnosis_add(diagnosis, FINDING_SM_OVERWRITES, SEVERITY_INFO, end)->variant = aspect;
}

/* Nearly every link is, and this spares looking at its other end. */
static bool is_plainly_at_its_best(const struct policy *policy, const struct port *port)
{
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        const struct lanes *lanes = &port->info.lanes[aspect];
        if (!lanes->active || lanes->active != lanes_best(lanes->supported) ||
            lanes->active < policy->expected[aspect])
            return false;
    }
    return !policy->sm.known;
}

void find_degraded_links(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    FOR_EACH_PORT_IN (port, &fabric->listed) {
        if (!port_is_up(port) || !port->leads_link || is_plainly_at_its_best(fabric->policy, port))
            continue;
        judge_link(diagnosis, port, WIDTH);
        judge_link(diagnosis, port, SPEED);
    }
    const struct port *local = fabric->local;
    if (local && (port_attribute(local, PCIE_SPEED) < port_attribute(local, PCIE_MAX_SPEED) ||
                  port_attribute(local, PCIE_WIDTH) < port_attribute(local, PCIE_MAX_WIDTH)))
        diagnosis_add(diagnosis, FINDING_PCIE_DEGRADED, SEVERITY_WARNING, fabric->local);
}

void explain_degraded(const struct fabric *fabric, const struct finding *finding,
                      struct explanation *out)
{
    const struct policy *policy = fabric->policy;
    enum aspect aspect = finding->kind == FINDING_DEGRADED_WIDTH ? WIDTH : SPEED;
    struct text limit = link_limit_text(policy, finding->port, aspect);

    text_add(&out->what, "%s runs at %s", link_label(finding->port).s,
             lanes_name(aspect, finding->count));
    if (finding->variant == SHORTFALL_EXPECTED)
        text_add(&out->what, ", not the expected %s", lanes_name(aspect, policy->expected[aspect]));
    if (limit.length)
        text_add(&out->what, "%s%s", finding->variant == SHORTFALL_TRAINED ? " although " : ": ",
                 limit.s);
    text_add(&out->what, ".");

    if (finding->variant == SHORTFALL_TRAINED)
        text_add(&out->next, "Suspect the cable, or a change that awaits retraining. ");
    else
        text_add(&out->next, "If that is not meant, enable more and retrain the link. ");
    text_add(&out->next, "%s", sm_overwrite_text(&policy->sm, aspect).s);
}

void explain_sm_overwrites(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    const struct sm_options *sm = &fabric->policy->sm;
    enum aspect aspect = finding->variant;
    unsigned enabled = finding->port->info.lanes[aspect].enabled;
    struct text forced = lanes_list(aspect, sm_enabled_value(sm, finding->port, aspect, enabled));
    text_add(&out->what, "%s enables %s, which OpenSM will overwrite with %s (",
             port_label(finding->port).s, lanes_list(aspect, enabled).s,
             forced.length ? forced.s : "nothing usable");
    if (aspect == WIDTH)
        text_add(&out->what, "force_link_width %u).", sm->force_width);
    else
        text_add(&out->what, "force_link_speed %u, force_link_speed_ext %u).", sm->force_speed,
                 sm->force_speed_ext);
    text_add(&out->next, "To keep your value, set %s to 0 in opensm.conf.",
             aspect == WIDTH ? "that" : "both");
}

void explain_pcie_degraded(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    const struct port *port = finding->port;
    text_add(
        &out->what,
        "The PCIe link of this host's adapter, %s, runs at %g GT/s x%g of a possible %g GT/s x%g.",
        finding->port->node->name, port_attribute(port, PCIE_SPEED),
        port_attribute(port, PCIE_WIDTH), port_attribute(port, PCIE_MAX_SPEED),
        port_attribute(port, PCIE_MAX_WIDTH));
    text_add(&out->next, "Check that the slot offers as much (lspci -vv), and reseat the card; "
                         "this can make the host a slow receiver.");
}
