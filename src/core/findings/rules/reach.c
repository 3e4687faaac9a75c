/* Finds nodes that answer no SMPs, or no counter queries. */
#include "core/findings/diagnose.h"
#include "core/findings/rules/access.h"
#include "core/findings/rules/rules.h"
#include "core/model/rails.h"
#include "core/model/reference.h"
#include "core/model/update.h"

/* This many nodes whose PMAs time out this close together are one event, given time to pass. */
enum { BULK = 4 };
#define TOGETHER (10 * SECOND)
#define REROUTE_TIMEOUT (30 * SECOND)
/* A subnet manager routes to a link within this time of its coming up. */
#define ROUTING_TIMEOUT (20 * SECOND)

struct no_counters_evidence {
    bool is_active;
    unsigned lid;
};

static bool was_ever_read(const struct port *base_port)
{
    FOR_EACH_PORT (port, base_port->node)
        if (port->activity)
            return true;
    return false;
}

static bool awaits_rerouting(const struct fabric *fabric, const struct port *port)
{
    return fabric->reroute_began && fabric->now - fabric->reroute_began < REROUTE_TIMEOUT &&
           port->reachability->pma_timeout_since >= fabric->reroute_began - TOGETHER &&
           was_ever_read(port);
}

/* The link has just come up, and the failures did not begin long before it went down. */
static bool is_explained_by_link(const struct fabric *fabric, const struct port *link, micros since)
{
    micros changed = MAX(link->state_since, port_outages(link)->last);
    return changed && fabric->now - changed < ROUTING_TIMEOUT + fabric->sweep.delay &&
           since >= port_outages(link)->last - TOGETHER;
}

/* A query needs a route to the node, and its answer needs one back to our own port. */
static bool awaits_route(const struct fabric *fabric, const struct port *port)
{
    micros since = port->reachability->pma_timeout_since;
    if (fabric->local && is_explained_by_link(fabric, fabric->local, since))
        return true;
    if (!node_is_switch(port->node))
        return is_explained_by_link(fabric, port, since);
    /* A switch has a route as long as any one link toward us has stayed up. */
    size_t links = 0, new_links = 0;
    FOR_EACH_PORT (link, port->node) {
        if (!port_is_up(link) || !port_is_trunk(link))
            continue;
        links++;
        new_links += is_explained_by_link(fabric, link, since);
    }
    bool faces_us = fabric->local && fabric->local->peer && fabric->local->peer->node == port->node;
    return !faces_us && links && new_links == links;
}

static bool lacks_counters(const struct fabric *fabric, const struct port *port)
{
    return port_has_pma_timeout(port) && !awaits_route(fabric, port);
}

/* A link between switches that went down shortly before that time, or NULL. */
static const struct port *trunk_that_died(const struct fabric *fabric, micros time)
{
    FOR_EACH_PORT_IN (port, &fabric->linked_ports)
        if (port_outages(port)->last && time - port_outages(port)->last < TOGETHER &&
            port_is_trunk(port))
            return port;
    return NULL;
}

void detect_rerouting(struct fabric *fabric)
{
    const port_list *ports = rule_ports(fabric, &unreachable_rule);
    size_t new_pma_timeouts = 0;
    if (fabric->reroute_began && fabric->now - fabric->reroute_began < REROUTE_TIMEOUT)
        return;
    FOR_EACH_PORT_IN (port, ports)
        new_pma_timeouts += lacks_counters(fabric, port) &&
                            fabric->now - port->reachability->pma_timeout_since < TOGETHER &&
                            was_ever_read(port);
    fabric->reroute_began =
        new_pma_timeouts >= BULK || (new_pma_timeouts && trunk_that_died(fabric, fabric->now))
            ? fabric->now
            : 0;
    if (fabric->reroute_began) {
        struct event event = event_about(fabric, EVENT_COUNTERS_LOST, NULL, "");
        event.count = new_pma_timeouts;
        fabric_emit(fabric, &event, NULL);
    }
}

static void add_unresponsive(struct diagnosis *diagnosis, const struct port *port,
                             const struct unresponsive *unresponsive)
{
    enum finding_kind kind = unresponsive->reason == UNRESPONSIVE_DUPLICATE_GUID
                                 ? FINDING_DUPLICATE_GUID
                                 : FINDING_UNRESPONSIVE;
    struct finding *finding = diagnosis_add(diagnosis, kind, SEVERITY_ERROR, port);
    finding->since = unresponsive->since;
    finding->evidence.unresponsive = *unresponsive;
    if (!port) {
        finding->instance = (uint32_t)digest_of(unresponsive->path.exit, unresponsive->path.hops);
        return;
    }
    finding->peer = port_expected_peer(diagnosis->fabric, port);
    const struct host *host =
        !finding->peer || node_is_anonymous(finding->peer->node) ? port_likely_host(port) : NULL;
    finding->related_port = host ? host_link_after(host, NULL) : NULL;
}

static void add_no_counters(struct diagnosis *diagnosis, const struct port *port, bool is_active)
{
    PUT_EVIDENCE(diagnosis_add(diagnosis, FINDING_NO_COUNTERS, SEVERITY_WARNING, port),
                 (struct no_counters_evidence){is_active, port_lid(port)});
}

static bool is_inactive(const struct port *port)
{
    return !port_lid(port) || (port->number && port->info.state != STATE_ACTIVE);
}

static bool is_left_inactive(const struct fabric *fabric, const struct port *port)
{
    if (fabric->sm != SM_MASTER || !port->reachability || !port->reachability->reachable ||
        !port_is_up(port))
        return false;
    return is_inactive(port) && port->left_inactive;
}

static bool may_be_unreachable(const struct fabric *fabric, const struct port *port)
{
    return port->unresponsive ||
           (port->reachability && (port->reachability->pma_timeout_since || is_inactive(port)));
}

/* One finding stands for all that a missing key or our own membership hides. */
struct hidden {
    const struct port *first;
    size_t count;
};

static void hide_link(struct hidden *hidden, const struct port *port)
{
    if (!hidden->count++)
        hidden->first = port;
}

static void hide_node(struct hidden *hidden, struct u64_map *nodes, const struct port *port)
{
    if (!u64_map_get(nodes, port->node->guid))
        hide_link(hidden, port);
    u64_map_put(nodes, port->node->guid, port->node);
}

/* A dead link between switches is the likelier cause, while the SM may be routing round it. */
static bool is_hidden_by_partition(const struct fabric *fabric, const struct port *port,
                                   bool has_dead_trunk)
{
    return port != fabric->local && lacks_counters(fabric, port) &&
           !(has_dead_trunk && awaits_rerouting(fabric, port));
}

static void find_unreachable(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    size_t rerouted = 0;
    struct hidden keyed = {0}, partitioned = {0};
    struct u64_map partitioned_nodes = {0};
    bool is_limited = lacks_full_membership(fabric);
    bool has_dead_trunk =
        is_limited && fabric->reroute_began && trunk_that_died(fabric, fabric->reroute_began);
    FOR_EACH_PORT_IN (port, diagnosis->ports) {
        if (port_needs_key(port) && fabric->local)
            hide_link(&keyed, port);
        else if (port->unresponsive)
            add_unresponsive(diagnosis, port, port->unresponsive);
        if (is_left_inactive(fabric, port))
            add_no_counters(diagnosis, port, false);
        else if (is_limited && is_hidden_by_partition(fabric, port, has_dead_trunk))
            hide_node(&partitioned, &partitioned_nodes, port);
        else if (lacks_counters(fabric, port) && awaits_rerouting(fabric, port))
            rerouted++;
        else if (lacks_counters(fabric, port))
            add_no_counters(diagnosis, port, true);
    }
    u64_map_free(&partitioned_nodes);
    if (keyed.count)
        add_keys_needed(diagnosis, keyed.first, keyed.count);
    if (partitioned.count)
        add_limited_member(diagnosis, partitioned.first, partitioned.count);
    FOR_EACH (unresponsive, &fabric->unplaced)
        add_unresponsive(diagnosis, NULL, unresponsive);
    if (rerouted) {
        struct finding *finding =
            diagnosis_add(diagnosis, FINDING_REROUTING, SEVERITY_WARNING, NULL);
        PUT_EVIDENCE(finding, rerouted);
        finding->related_port = trunk_that_died(fabric, fabric->reroute_began);
    }
    if (fabric->origin.has_counter_columns && !fabric->has_counters)
        diagnosis_add(diagnosis, FINDING_NO_COUNTERS, SEVERITY_WARNING, NULL);
}

const struct rule unreachable_rule = {.find = find_unreachable,
                                      .trigger = {may_be_unreachable, ASK_ALL_ON_NEW_LAYOUT}};

static void name_unresponsive(const struct finding *finding, struct explanation *out)
{
    const struct port *known = unresponsive_port(finding);
    bool is_switch = known && node_is_switch(known->node);
    if (is_switch)
        out->where = node_label(known->node);
    else if (known && (finding->same_kind_count || finding->related_port))
        out->where = node_host_name(known->node);
    else if (known)
        out->where = port_label(known);
    else if (finding->port)
        out->where = text_of("behind %s", port_label(finding->port).s);
    else
        out->where = text_of("behind %s", path_text(&finding->evidence.unresponsive.path).s);

    if (is_switch)
        out->brief = text_of("switch does not answer");
    else if (finding->same_kind_count)
        out->brief = text_of("%s%u adapters unresponsive",
                             is_ruled_out(finding, USUAL_CAUSE_HUNG_HOST) ? "" : "hung: ",
                             finding->same_kind_count + 1);
    else
        out->brief = text_of("does not answer");
    if (known && finding->port && !finding->same_kind_count)
        out->impact = text_of("behind %s", port_label(finding->port).s);
}

static struct text unresponsive_subject(const struct fabric *fabric, const struct finding *finding)
{
    const struct path *path = &finding->evidence.unresponsive.path;
    if (!finding->port)
        return text_of("The node at direct path %s", path_text(path).s);
    struct text port = port_label(finding->port), subject;
    if (finding->related_port)
        subject = text_of("%s: an adapter that is probably this host's, behind %s",
                          node_host_name(finding->related_port->node).s, port.s);
    else if (finding->peer)
        subject = text_of("%s behind %s", node_label(finding->peer->node).s, port.s);
    else
        subject = text_of("%s: the node behind it", port.s);
    if (path->hops || !source_traits(fabric)->is_imported)
        text_add(&subject, " (direct path %s)", path_text(path).s);
    if (finding->related_port)
        text_add(&subject, ",");
    return subject;
}

static void advise_unresponsive(const struct finding *finding, struct explanation *out)
{
    const struct port *known = unresponsive_port(finding);
    if (known && node_is_switch(known->node))
        text_add(&out->next, "It may still forward, so look at its console before you restart it.");
    else if (is_ruled_out(finding, USUAL_CAUSE_HUNG_HOST))
        advise_drain(finding, known, "look in its kernel log, and reset that adapter or reboot.",
                     out);
    else
        advise_drain(finding, known, "check its console, driver and firmware, or power-cycle it.",
                     out);
    bool took_our_key = finding->peer && !finding->evidence.unresponsive.from_start;
    if (!took_our_key)
        text_add(&out->next, " A wrong M_Key (-y) looks the same.");
}

void explain_unresponsive(const struct fabric *fabric, const struct finding *finding,
                          struct explanation *out)
{
    const struct unresponsive *unresponsive = &finding->evidence.unresponsive;
    const struct port *peer = finding->related_port ? NULL : finding->peer;
    name_unresponsive(finding, out);
    text_add(&out->what, "%s ", unresponsive_subject(fabric, finding).s);
    if (unresponsive->reason == UNRESPONSIVE_TOO_DEEP) {
        text_add(&out->what,
                 "cannot be queried: it lies beyond the %d hops that a direct path can take.",
                 MAX_HOPS);
        text_add(&out->next, "Run ibfabtop from a host nearer to it.");
        return;
    }
    if (unresponsive->reason == UNRESPONSIVE_GARBLED)
        text_add(&out->what, "sends malformed replies");
    else if (unresponsive->reason == UNRESPONSIVE_NO_PORT_INFO)
        text_add(&out->what, "answers NodeInfo but not PortInfo");
    else
        text_add(&out->what, "does not answer");
    text_add(&out->what, ", though its link is up.");
    if (finding->same_kind_count && peer && node_is_switch(peer->node))
        text_add(&out->what, " It does not answer over %s either.",
                 text_count(finding->same_kind_count, "other link").s);
    else if (finding->same_kind_count)
        text_add(&out->what, " %s %s %s not answer either.",
                 is_ruled_out(finding, USUAL_CAUSE_HUNG_HOST) ? "On the same host,"
                                                              : "The host has probably hung:",
                 text_count(finding->same_kind_count, "more adapter").s,
                 finding->same_kind_count == 1 ? "does" : "do");
    /* An SM that has set our port up gets through that node. */
    if (finding->port && finding->port == fabric->local && !peer && !finding->related_port &&
        unresponsive->reason == UNRESPONSIVE_NO_NODE_INFO && unresponsive->from_start &&
        port_lid(finding->port)) {
        out->brief = text_of("no answer: M_Key likely needed");
        text_add(&out->what,
                 " This port has a LID, so the fabric is probably up and protected by an M_Key.");
        text_add(&out->next,
                 "Give its M_Key with -y or in ibdiag.conf, or the subnet manager's keys with "
                 "--sm-cache. If it has none, that node has hung.");
        return;
    }
    advise_unresponsive(finding, out);
}

void explain_duplicate_guid(const struct fabric *fabric, const struct finding *finding,
                            struct explanation *out)
{
    const struct unresponsive *unresponsive = &finding->evidence.unresponsive;
    const struct node *owner = fabric_node(fabric, unresponsive->claimed_guid);
    text_add(&out->what, "%s leads to a node with the GUID of another node",
             finding->port ? port_label(finding->port).s : "A port");
    if (owner)
        text_add(&out->what, ", %s (%s)", owner->name, text_guid(owner->guid).s);
    text_add(&out->what, ", so it and whatever lies behind it are not shown.");
    text_add(
        &out->next,
        "Give one of the two a unique GUID (flint sg): a subnet manager cannot route to both.");
}

void explain_no_counters(const struct fabric *fabric, const struct finding *finding,
                         struct explanation *out)
{
    const struct port *port = finding->port;
    unsigned lid = EVIDENCE(finding, struct no_counters_evidence).lid;
    if (!port) {
        text_add(&out->what, "The files have columns for counters and no value in them that can be "
                             "read, so errors and traffic are unknown.");
        text_add(&out->next,
                 "Export them again, and do not let a spreadsheet reformat the numbers.");
        return;
    }
    if (!EVIDENCE(finding, struct no_counters_evidence).is_active) {
        text_add(&out->what,
                 "%s has a link, but the subnet manager has not made it Active, so it carries "
                 "nothing and has no counters to read.",
                 port_label(port).s);
        out->brief = text_of("not made Active");
        text_add(&out->next, "Look for its GUID in the subnet manager's log.");
        return;
    }
    text_add(&out->what,
             "%s answers directed-route SMPs but not counter queries to LID %u, so its traffic and "
             "errors are unknown.",
             port_label(port).s, lid);
    text_add(&out->next, "Try perfquery %u, and check the route to it with ibtracert.", lid);
    if (!is_ruled_out(finding, USUAL_CAUSE_PARTITION))
        text_add(&out->next, " Check that this host is a full member of the default partition.");
}

void explain_rerouting(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out)
{
    text_add(&out->what,
             "%s stopped answering counter queries at once, as happens until the subnet manager "
             "has routed around a dead link.",
             text_count(EVIDENCE(finding, size_t), "node").s);
    text_add(&out->next, "Wait; nodes that still fail after %s are listed one by one.",
             text_duration(REROUTE_TIMEOUT).s);
}
