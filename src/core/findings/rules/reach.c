/* Nodes that do not answer: at all, or about their counters. */
#include "core/findings/diagnose.h"
#include "core/findings/rules/rules.h"
#include "core/model/reference.h"
#include "core/model/update.h"

/* This many nodes falling mute this close together are one event, given time to pass. */
enum { BULK = 4 };
#define TOGETHER (10 * SECOND)
#define REROUTE_PATIENCE (30 * SECOND)
/* A subnet manager has noticed a new link by then. */
#define ACTIVATION_PATIENCE (20 * SECOND)

static bool is_mute(const struct port *port)
{
    return port->access && port->access->reachable && port->access->mute_since;
}

static bool was_ever_read(const struct port *home)
{
    FOR_EACH_PORT (port, home->node)
        if (port->activity)
            return true;
    return false;
}

static bool awaits_rerouting(const struct fabric *fabric, const struct port *port)
{
    return fabric->reroute_began && fabric->now - fabric->reroute_began < REROUTE_PATIENCE &&
           port->access->mute_since >= fabric->reroute_began - TOGETHER && was_ever_read(port);
}

void watch_for_rerouting(struct fabric *fabric)
{
    size_t newly_mute = 0;
    bool trunk_died = false;
    if (fabric->reroute_began && fabric->now - fabric->reroute_began < REROUTE_PATIENCE)
        return;
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        newly_mute += is_mute(port) && fabric->now - port->access->mute_since < TOGETHER &&
                      was_ever_read(port);
        trunk_died |= port->outages.last && fabric->now - port->outages.last < TOGETHER &&
                      port->peer && node_is_switch(port->node) && node_is_switch(port->peer->node);
    }
    fabric->reroute_began = newly_mute >= BULK || (newly_mute && trunk_died) ? fabric->now : 0;
    if (fabric->reroute_began)
        fabric_log(fabric, EVENT_COUNTERS_LOST, NULL,
                   "Counter queries to %s began to fail together; the subnet manager has probably "
                   "not rerouted yet.",
                   text_count(newly_mute, "node").s);
}

static void add_silence(struct diagnosis *diagnosis, const struct port *port,
                        const struct silence *silence)
{
    enum finding_kind kind =
        silence->reason == SILENCE_DUPLICATE_GUID ? FINDING_DUPLICATE_GUID : FINDING_UNRESPONSIVE;
    struct finding *finding = diagnosis_add(diagnosis, kind, SEVERITY_ERROR, port);
    finding->since = silence->since;
    finding->evidence.silence = *silence;
    if (port)
        finding->peer = port_expected_peer(diagnosis->fabric, port);
    else
        finding->instance = (uint32_t)digest_of(silence->path.exit, silence->path.hops);
}

static void add_no_counters(struct diagnosis *diagnosis, const struct port *port, bool is_active)
{
    union evidence *evidence =
        &diagnosis_add(diagnosis, FINDING_NO_COUNTERS, SEVERITY_WARNING, port)->evidence;
    evidence->no_counters.is_active = is_active;
    evidence->no_counters.lid = port_lid(port);
}

static bool is_left_inactive(const struct fabric *fabric, const struct port *port)
{
    if (fabric->sm != SM_MASTER || !port->access || !port->access->reachable || !port_is_up(port))
        return false;
    bool inactive = !port_lid(port) || (port->number && port->info.state != STATE_ACTIVE);
    return inactive &&
           (!port->state_since || fabric->now - port->state_since > ACTIVATION_PATIENCE);
}

void find_unreachable(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    size_t rerouted = 0;
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        if (port->silence)
            add_silence(diagnosis, port, port->silence);
        if (is_left_inactive(fabric, port))
            add_no_counters(diagnosis, port, false);
        else if (is_mute(port) && awaits_rerouting(fabric, port))
            rerouted++;
        else if (is_mute(port))
            add_no_counters(diagnosis, port, true);
    }
    FOR_EACH (silence, &fabric->unplaced)
        add_silence(diagnosis, NULL, silence);
    if (rerouted)
        diagnosis_add(diagnosis, FINDING_REROUTING, SEVERITY_WARNING, NULL)
            ->evidence.rerouted_nodes = rerouted;
}

void explain_unresponsive(const struct fabric *fabric, const struct finding *finding,
                          struct explanation *out)
{
    const struct silence *silence = &finding->evidence.silence;
    text_add(&out->what, "%s", finding->peer ? finding->peer->node->name : "The node");
    if (finding->port)
        text_add(&out->what, " behind %s", port_label(finding->port).s);
    text_add(&out->what, " (direct path %s) ", path_text(&silence->path).s);
    if (silence->reason == SILENCE_TOO_DEEP) {
        text_add(&out->what,
                 "cannot be asked: it lies past the %d hops that a direct path can take.",
                 MAX_HOPS);
        text_add(&out->next, "Run ibfabtop from a host nearer to it.");
        return;
    }
    text_add(&out->what, "%s",
             silence->reason == SILENCE_GARBLED        ? "answers with nonsense"
             : silence->reason == SILENCE_NO_PORT_INFO ? "answers NodeInfo but not PortInfo"
                                                       : "does not answer");
    text_add(&out->what, ", though its link is up.");
    text_add(&out->next, "Keep it out of jobs, then check its driver, firmware and console, or "
                         "power-cycle it. A wrong M_Key (-y) looks the same.");
}

void explain_duplicate_guid(const struct fabric *fabric, const struct finding *finding,
                            struct explanation *out)
{
    const struct silence *silence = &finding->evidence.silence;
    const struct node *owner = fabric_node(fabric, silence->claimed_guid);
    text_add(&out->what, "The node behind %s has the GUID of another node",
             finding->port ? port_label(finding->port).s : "a port");
    if (owner)
        text_add(&out->what, ", %s (%s)", owner->name, text_guid(owner->guid).s);
    text_add(&out->what, ", so it and whatever lies behind it are not shown.");
    text_add(&out->next,
             "Burn a GUID of its own into one of the two; a subnet manager cannot route to both.");
}

void explain_no_counters(const struct fabric *fabric, const struct finding *finding,
                         struct explanation *out)
{
    const struct port *port = finding->port;
    unsigned lid = finding->evidence.no_counters.lid;
    if (!finding->evidence.no_counters.is_active) {
        text_add(&out->what,
                 "%s has a link, but the subnet manager has not made it Active, so it carries "
                 "nothing and has no counters to read.",
                 port_label(port).s);
        text_add(&out->next, "Look for its GUID in the subnet manager's log.");
        return;
    }
    text_add(&out->what,
             "%s answers by direct path but not counter queries to LID %u, so its traffic and "
             "errors are unknown.",
             port_label(port).s, lid);
    text_add(&out->next,
             "Try perfquery %u; check its route, and that this host is a full member of the "
             "default partition.",
             lid);
}

void explain_rerouting(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out)
{
    text_add(&out->what,
             "Counter queries to %s began to fail together, as they do until the subnet manager "
             "has routed round a dead link.",
             text_count(finding->evidence.rerouted_nodes, "node").s);
    text_add(&out->next, "Wait; nodes that still fail after %s are listed one by one.",
             text_duration(REROUTE_PATIENCE).s);
}
