/*
 * Judges the forwarding tables, by following them from every switch that has hosts to every host's
 * LID. That is done once for each reading of the tables, and its findings then stand until the
 * next.
 */
#include "core/findings/diagnose.h"
#include "core/findings/rules/dependencies.h"
#include "core/findings/rules/rules.h"
#include "core/model/planes.h"

#include <stdlib.h>

/* This is of no_route, routing_loop and credit_loop. */
struct route_evidence {
    uint32_t destinations; /* the host ports that are cut off */
    bool is_astray;        /* The port is up, and leads to another node. */
    uint32_t hop_count;
    uint32_t hops[14]; /* the first ports of a loop, by index */
};

struct spread_evidence {
    uint32_t routes, usual;
};

struct summary_evidence {
    uint32_t switches, unread_switches, destinations;
};

/* An uplink is uneven with this many times the routes of its switch's others, and a few or more. */
enum { UNEVEN_FACTOR = 2, LEAST_EXCESS = 4 };

struct stop {
    uint32_t lid;  /* the last that was followed through this switch */
    uint32_t walk; /* and the walk that did */
    const struct port *exit;
    bool was_unread;
};

struct route_check {
    struct diagnosis diagnosis;
    struct stop *stops; /* by node index */
    uint32_t *routes;   /* by port index */
    struct dependencies dependencies;
    struct u64_map raised; /* to a finding's index plus 1 */
    uint32_t walks;
};

/* Each kind and place gets one finding, which counts the destinations. */
static struct finding *note_fault(struct route_check *check, enum finding_kind kind,
                                  const struct port *place, const struct port *to)
{
    uint64_t key = DIGEST(kind, place->index);
    const size_t *index = u64_map_get(&check->raised, key);
    if (index) {
        struct finding *raised = &check->diagnosis.found.items[*index];
        struct route_evidence routes = EVIDENCE(raised, struct route_evidence);
        routes.destinations++;
        PUT_EVIDENCE(raised, routes);
        return NULL;
    }
    u64_map_put(&check->raised, key, duplicate(&check->diagnosis.found.count, sizeof(size_t)));
    struct finding *finding = diagnosis_add(&check->diagnosis, kind, SEVERITY_ERROR, place);
    finding->related_port = to;
    PUT_EVIDENCE(finding, (struct route_evidence){.destinations = 1});
    return finding;
}

static void add_hop(struct finding *finding, const struct port *port)
{
    assert(port);
    struct route_evidence routes = EVIDENCE(finding, struct route_evidence);
    if (routes.hop_count < COUNT_OF(routes.hops))
        routes.hops[routes.hop_count] = port->index;
    routes.hop_count++;
    PUT_EVIDENCE(finding, routes);
}

static void note_loop(struct route_check *check, const struct node *first, const struct port *to)
{
    struct finding *finding =
        note_fault(check, FINDING_ROUTING_LOOP, port_base(check->stops[first->index].exit), to);
    for (const struct node *node = first;
         finding && (node != first || !EVIDENCE(finding, struct route_evidence).hop_count);
         node = check->stops[node->index].exit->peer->node)
        add_hop(finding, check->stops[node->index].exit);
}

/* The port by which the switch passes the LID on to another switch; NULL if the way ends here. */
static const struct port *step(struct route_check *check, const struct node *node,
                               const struct port *to, unsigned lid)
{
    unsigned number = node_exit(node, lid);
    const struct port *exit = number && number != NO_EXIT ? node_port(node, (int)number) : NULL;
    check->stops[node->index].was_unread |= !number;
    if (!number || !node_port(node, 0))
        return NULL;
    if (!exit || !port_has_link(exit)) {
        note_fault(check, FINDING_NO_ROUTE, exit ? exit : node_port(node, 0), to);
        return NULL;
    }
    check->routes[exit->index]++;
    if (exit->peer && !share_a_cable_end(exit->peer, to) && !port_is_trunk(exit)) {
        struct finding *finding = note_fault(check, FINDING_NO_ROUTE, exit, to);
        if (finding)
            PUT_EVIDENCE(finding, (struct route_evidence){.destinations = 1, .is_astray = true});
    }
    return port_is_trunk(exit) ? exit : NULL;
}

/* It stops where an earlier walk to the same LID has been. */
static void walk(struct route_check *check, const struct node *node, const struct port *to,
                 unsigned lid)
{
    const struct port *came_by = NULL;
    for (check->walks++; node; node = came_by ? came_by->peer->node : NULL) {
        struct stop *stop = &check->stops[node->index];
        bool is_new = stop->lid != lid;
        if (!is_new && stop->walk == check->walks) {
            note_loop(check, node, to);
            return;
        }
        if (is_new) {
            stop->exit = step(check, node, to, lid);
            stop->lid = lid;
            stop->walk = check->walks;
        }
        if (came_by && stop->exit)
            dependencies_add(&check->dependencies, came_by, stop->exit);
        came_by = is_new ? stop->exit : NULL;
    }
}

static bool is_destination(const struct port *port)
{
    return port->of_host && link_is_up(port) && port_state(port) == STATE_ACTIVE &&
           port_lid(port) && node_is_switch(port->peer->node);
}

static void check_spread(struct route_check *check, const struct node *node)
{
    const struct port *fullest = NULL;
    uint32_t all = 0, uplinks = 0;
    FOR_EACH_PORT (port, node) {
        if (!port_is_trunk(port) || !port_is_up(port) || port->peer->node->tier <= node->tier)
            continue;
        all += check->routes[port->index];
        uplinks++;
        if (!fullest || check->routes[port->index] > check->routes[fullest->index])
            fullest = port;
    }
    if (uplinks < 2)
        return;
    uint32_t most = check->routes[fullest->index],
             usual = (all - most + uplinks - 2) / (uplinks - 1);
    if (most >= UNEVEN_FACTOR * usual && most >= usual + LEAST_EXCESS)
        PUT_EVIDENCE(
            diagnosis_add(&check->diagnosis, FINDING_UNEVEN_ROUTES, SEVERITY_INFO, fullest),
            (struct spread_evidence){most, usual});
}

/* The forwarding tables do not say on which virtual lane a route runs. */
static const struct {
    enum severity severity;
    const char *consequence, *impact, *advice;
} credit_loops[] = {
    [LANES_UNUSED] = {SEVERITY_ERROR, "so the fabric can deadlock", "can deadlock",
                      "Use a routing engine that avoids this, such as updn or ftree, and look in "
                      "the subnet manager's log for a fallback to minhop."},
    [LANES_UNKNOWN] = {SEVERITY_WARNING,
                       "so the fabric can deadlock unless virtual lanes keep them apart",
                       "may deadlock",
                       "Find the routing engine in use; --opensm-conf reads it. dfsssp, lash, nue "
                       "and torus-2QoS are safe. Otherwise use one such as updn or ftree."},
    [LANES_BREAK_CYCLES] =
        {SEVERITY_INFO, "but the routing engine keeps them apart on virtual lanes", "",
         "No action is needed, as long as QoS is on and the subnet manager's log "
         "shows no fallback to another engine."},
};

static void check_dependencies(struct route_check *check)
{
    port_sequence cycle = dependencies_find_cycle(&check->dependencies);
    if (!cycle.count)
        return;
    enum severity severity = credit_loops[check->diagnosis.fabric->policy->sm.lane_use].severity;
    struct finding *finding =
        diagnosis_add(&check->diagnosis, FINDING_CREDIT_LOOP, severity, cycle.items[0]);
    FOR_EACH (port, &cycle)
        add_hop(finding, *port);
    free(cycle.items);
}

static uint32_t follow_all(struct route_check *check)
{
    const struct fabric *fabric = check->diagnosis.fabric;
    VECTOR(const struct node *) sources = {0};
    struct u64_map seen = {0};
    uint32_t destinations = 0;
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        if (is_destination(port) && !u64_map_get(&seen, port->peer->node->guid))
            VECTOR_ADD(&sources, port->peer->node);
        if (is_destination(port))
            u64_map_put(&seen, port->peer->node->guid, &seen);
    }
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        /* The planes of a cable have one LID, and so are one destination. */
        if (port->plane && port != cable_first_up(port))
            continue;
        destinations += is_destination(port);
        for (unsigned offset = 0; is_destination(port) && offset < 1U << (port->info.lmc & 7);
             offset++)
            FOR_EACH (source, &sources)
                walk(check, *source, port, port_lid(port) + offset);
    }
    u64_map_free(&seen);
    free(sources.items);
    return destinations;
}

void fabric_check_routes(struct fabric *fabric)
{
    struct routing *routing = &fabric->routing;
    struct route_check check = {{fabric},
                                allocate(fabric->nodes.count, sizeof *check.stops),
                                allocate(fabric->ports.count, sizeof *check.routes),
                                dependencies_of(fabric)};
    struct summary_evidence summary = {.destinations = follow_all(&check)};
    FOR_EACH (node, &fabric->nodes) {
        (*node)->has_unread_routes = check.stops[(*node)->index].was_unread;
        summary.unread_switches += (*node)->has_unread_routes;
        summary.switches += (*node)->forwarding.count > 0;
        if (node_is_switch(*node))
            check_spread(&check, *node);
    }
    check_dependencies(&check);
    PUT_EVIDENCE(diagnosis_add(&check.diagnosis, FINDING_ROUTES_CHECKED,
                               summary.unread_switches ? SEVERITY_WARNING : SEVERITY_INFO, NULL),
                 summary);

    free(routing->findings.items);
    free(routing->routes.items);
    *routing = (struct routing){.checked = MAX(fabric->now, 1),
                                .findings = check.diagnosis.found,
                                .routes = {check.routes, fabric->ports.count, fabric->ports.count}};
    dependencies_release(&check.dependencies);
    u64_map_free_with_values(&check.raised);
    free(check.stops);
}

static void find_routing_faults(struct diagnosis *diagnosis)
{
    FOR_EACH (finding, &diagnosis->fabric->routing.findings)
        VECTOR_ADD(&diagnosis->found, *finding);
}

const struct rule routing_rule = {.find = find_routing_faults};

static struct text hops_text(const struct fabric *fabric, const struct route_evidence *routes)
{
    struct text hops = {0};
    for (size_t i = 0; i < MIN(routes->hop_count, COUNT_OF(routes->hops)); i++)
        text_join(&hops, " -> ", port_label(fabric->ports.items[routes->hops[i]]).s);
    if (routes->hop_count > COUNT_OF(routes->hops))
        text_add(&hops, " -> %zu more", routes->hop_count - COUNT_OF(routes->hops));
    return hops;
}

static struct text destinations_text(const struct finding *finding)
{
    uint32_t others = EVIDENCE(finding, struct route_evidence).destinations - 1;
    return others ? text_of("%s and %s", port_label(finding->related_port).s,
                            text_count(others, "more host port").s)
                  : port_label(finding->related_port);
}

static void advise_rerouting(const struct finding *finding, struct explanation *out)
{
    text_add(&out->next, "%s (for OpenSM, send it SIGHUP).",
             is_ruled_out(finding, USUAL_CAUSE_NO_SM)
                 ? "Make the subnet manager sweep"
                 : "Check that the subnet manager runs, and make it sweep");
}

void explain_no_route(const struct fabric *fabric, const struct finding *finding,
                      struct explanation *out)
{
    const struct port *port = finding->port;
    if (!port->number)
        text_add(&out->what, "%s has no route to %s.", port_label(port).s,
                 destinations_text(finding).s);
    else
        text_add(&out->what, "%s %s, but the routes to %s leave by it.", port_label(port).s,
                 EVIDENCE(finding, struct route_evidence).is_astray ? "leads to another node"
                                                                    : "is down",
                 destinations_text(finding).s);
    out->impact =
        text_of("%s cut off",
                text_count(EVIDENCE(finding, struct route_evidence).destinations, "host port").s);
    advise_rerouting(finding, out);
}

void explain_routing_loop(const struct fabric *fabric, const struct finding *finding,
                          struct explanation *out)
{
    text_add(&out->what, "%s routes packets for %s in a loop: %s.", port_label(finding->port).s,
             destinations_text(finding).s,
             hops_text(fabric, &EVIDENCE(finding, struct route_evidence)).s);
    out->impact =
        text_of("%s cut off",
                text_count(EVIDENCE(finding, struct route_evidence).destinations, "host port").s);
    advise_rerouting(finding, out);
}

void explain_credit_loop(const struct fabric *fabric, const struct finding *finding,
                         struct explanation *out)
{
    enum lane_use lane_use = fabric->policy->sm.lane_use;
    text_add(&out->what, "%s is on a credit loop, where each port can wait for the next, %s: %s.",
             port_label(finding->port).s, credit_loops[lane_use].consequence,
             hops_text(fabric, &EVIDENCE(finding, struct route_evidence)).s);
    out->impact = text_of("%s", credit_loops[lane_use].impact);
    text_add(&out->next, "%s", credit_loops[lane_use].advice);
}

void explain_uneven_routes(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    struct spread_evidence spread = EVIDENCE(finding, struct spread_evidence);
    text_add(
        &out->what,
        "%s carries the routes to %u host ports, and the switch's other uplinks about %u each.",
        port_label(finding->port).s, spread.routes, spread.usual);
    text_add(&out->next, "It will fill first, unless adaptive routing is on. Make the subnet "
                         "manager recompute the routes.");
}

void explain_routes_checked(const struct fabric *fabric, const struct finding *finding,
                            struct explanation *out)
{
    struct summary_evidence summary = EVIDENCE(finding, struct summary_evidence);
    text_add(&out->what, "The forwarding tables of %s were followed to %s.",
             text_count(summary.switches, "switch").s,
             text_count(summary.destinations, "host port").s);
    if (summary.unread_switches) {
        text_add(
            &out->what,
            " Those of %s could not be read in full, so the routes through them are not judged.",
            text_count(summary.unread_switches, "switch").s);
        out->brief = text_of("%s not read", text_count(summary.unread_switches, "table").s);
    }
    text_add(&out->next, "The tables show one path to each host. They do not show adaptive "
                         "routing, or virtual lanes that break a cycle.");
}
