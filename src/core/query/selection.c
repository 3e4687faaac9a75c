#include "core/query/selection.h"

#include "core/model/host.h"
#include "core/model/planes.h"
#include "core/query/between.h"

#include <stdlib.h>
#include <string.h>

enum { NAMES_TO_SHOW = 8 };

/* A port's marks. */
enum { MATCHES_FILTER = 1, LINKS_LISTED_HOST = 2, OF_LISTED_HOST = 4, IS_WANTED_CAUSE = 8 };

static bool selects_everything(const struct selection *selection)
{
    return !selection->filter[0] && !selection->hosts.count && !selection->link.guid;
}

static void mark_link(struct selection *selection, const struct port *port, uint8_t mark)
{
    if (!port)
        return;
    FOR_EACH_PLANE (plane, port) {
        selection->marks.items[plane->index] |= mark;
        if (plane->peer)
            selection->marks.items[plane->peer->index] |= mark & ~OF_LISTED_HOST;
    }
}

static void mark_node(struct selection *selection, const struct node *node, uint8_t mark)
{
    for (int number = 0; number < node->port_slots; number++)
        prefetch(node->ports[number], offsetof(struct port, rank));
    FOR_EACH_PORT (port, node)
        mark_link(selection, port, mark);
}

static void mark_match(void *context, const struct node *node)
{
    struct selection *selection = context;
    if (selection->matcher.port)
        mark_link(selection, node_port(node, selection->matcher.port), MATCHES_FILTER);
    else
        mark_node(selection, node, MATCHES_FILTER);
}

static void match_hosts(const struct selection *selection, const struct fabric *fabric,
                        bool *matched)
{
    FOR_EACH (host, &fabric->hosts) {
        long listed = hostlist_find_node(&selection->hosts, host->adapters);
        if (listed >= 0)
            matched[listed] = true;
    }
}

static void mark_listed(struct selection *selection, const struct fabric *fabric)
{
    bool *matched = allocate(selection->hosts.count, sizeof *matched);
    FOR_EACH (node, &fabric->nodes) {
        long host = hostlist_find_node(&selection->hosts, *node);
        if (host < 0)
            continue;
        matched[host] = true;
        mark_node(selection, *node, LINKS_LISTED_HOST | OF_LISTED_HOST);
    }
    bool has_looked = fabric->sweeps;
    FOR_EACH_FABRIC (subnet, fabric->policy) {
        has_looked &= subnet->sweeps > 0;
        if (subnet != fabric)
            match_hosts(selection, subnet, matched);
    }
    for (size_t i = 0; has_looked && i < selection->hosts.count; i++)
        if (!matched[i])
            VECTOR_ADD(&selection->unmatched, selection->hosts.items[i]);
    free(matched);
}

/* The search walks all trunks, so its result is kept while the layout and the leaves stay. */
static void mark_between(struct selection *selection, const struct fabric *fabric)
{
    switch_list leaves = {0};
    struct u64_map seen = {0};
    uint64_t digest = DIGEST(fabric_layout(fabric), fabric->ports.count, fabric->counts.links);
    FOR_EACH_PORT_IN (port, &fabric->host_ports) {
        struct node *leaf = port->peer ? port->peer->node : NULL;
        if (!(selection->marks.items[port->index] & OF_LISTED_HOST) || !leaf ||
            !node_is_switch(leaf) || u64_map_get(&seen, leaf->guid))
            continue;
        u64_map_put(&seen, leaf->guid, leaf);
        VECTOR_ADD(&leaves, leaf);
        digest = DIGEST(digest, leaf->guid);
    }
    if (digest != selection->between_digest) {
        free(selection->is_between);
        selection->is_between = allocate(fabric->ports.count, sizeof *selection->is_between);
        selection->between_count = fabric->ports.count;
        selection->between_digest = digest;
        trunks_mark_between(fabric, &leaves, selection->is_between);
    }
    u64_map_free(&seen);
    free(leaves.items);
}

void selection_refresh(struct selection *selection, const struct fabric *fabric)
{
    selection->unmatched.count = 0;
    if (selects_everything(selection))
        return;
    selection->marks.count = fabric->ports.count;
    memset(VECTOR_RESERVE(&selection->marks, fabric->ports.count), 0, fabric->ports.count);
    filter_release(&selection->matcher);
    if (selection->filter[0])
        filter_apply(&selection->matcher, selection->filter, fabric, mark_match, selection);
    if (selection->hosts.count)
        mark_listed(selection, fabric);
    if (selection->of_job)
        mark_between(selection, fabric);
    FOR_EACH (finding, &fabric->findings)
        if (finding->cause && selection_has_link(selection, finding->port))
            selection->marks.items[finding->cause->index] |= IS_WANTED_CAUSE;
    selection->ports.count = 0;
    FOR_EACH (port, &fabric->linked_ports) {
        if (port + PORTS_AHEAD < fabric->linked_ports.items + fabric->linked_ports.count)
            prefetch(&port[PORTS_AHEAD]->index, 1);
        if (selection_has_link(selection, *port))
            VECTOR_ADD(&selection->ports, *port);
    }
}

const port_list *selection_ports(const struct selection *selection, const struct fabric *fabric)
{
    return selects_everything(selection) ? &fabric->linked_ports : &selection->ports;
}

void selection_release(struct selection *selection)
{
    hostlist_release(&selection->hosts);
    filter_release(&selection->matcher);
    free(selection->marks.items);
    free(selection->is_between);
    free(selection->ports.items);
    free(selection->unmatched.items);
}

static unsigned marks_of(const struct selection *selection, const struct port *port)
{
    return port->index < selection->marks.count ? selection->marks.items[port->index] : 0;
}

static bool cable_has_port(const struct port *port, struct port_key key)
{
    FOR_EACH_PLANE (plane, port)
        if (key_equal(key, port_key(plane)) ||
            (plane->peer && key_equal(key, port_key(plane->peer))))
            return true;
    return false;
}

bool selection_is_between(const struct selection *selection, const struct port *port)
{
    return port->index < selection->between_count && selection->is_between[port->index];
}

bool selection_has_link(const struct selection *selection, const struct port *port)
{
    if (selection->link.guid && !cable_has_port(port, selection->link))
        return false;
    return (!selection->filter[0] ||
            selection->matcher.is_negated == !(marks_of(selection, port) & MATCHES_FILTER)) &&
           (!selection->hosts.count || marks_of(selection, port) & LINKS_LISTED_HOST ||
            (!selection->own_faults_only && selection_is_between(selection, port)));
}

bool selection_has_host(const struct selection *selection, const struct port *port)
{
    return selection->hosts.count ? marks_of(selection, port) & OF_LISTED_HOST : port->of_host;
}

bool selection_has_host_link(const struct selection *selection, const struct port *port)
{
    return selection_has_link(selection, port) && selection_has_host(selection, port) &&
           port->node->host;
}

/* A link that only the reference knows has no marks. */
static bool has_former(const struct selection *selection, const struct port *reference_port)
{
    const struct node *near = reference_port->node,
                      *far = reference_port->peer ? reference_port->peer->node : near;
    return !selection->link.guid &&
           (filter_matches(&selection->matcher, near) ||
            filter_matches(&selection->matcher, far)) != selection->matcher.is_negated &&
           (!selection->hosts.count || hostlist_find_node(&selection->hosts, near) >= 0 ||
            hostlist_find_node(&selection->hosts, far) >= 0);
}

/* Waiting is not a fault of the port that waits, nor is a switch's trouble its hosts'. */
static bool may_be_own(const struct finding *finding)
{
    const struct port *place = finding_place(finding);
    if (finding->kind == FINDING_CONGESTED)
        return false;
    return kind_is(finding->kind, CUTS_OFF) ||
           (place ? place->number != 0 : finding->kind == FINDING_NO_COUNTERS);
}

bool selection_has_finding(const struct selection *selection, const struct finding *finding)
{
    const struct port *port = finding->port;
    if (selects_everything(selection))
        return true;
    if (selection->own_faults_only && !may_be_own(finding))
        return false;
    if (!finding_place(finding) ||
        (finding->related_port && selection_has_link(selection, finding->related_port)))
        return true;
    if (finding->reference_port && has_former(selection, finding->reference_port))
        return true;
    if (!port)
        return false;
    if (finding->peer && hostlist_find_node(&selection->hosts, finding->peer->node) >= 0 &&
        !selection->filter[0] && !selection->link.guid)
        return true; /* the reference names a peer that was never seen */
    if (port->number == 0) {
        FOR_EACH_PORT (external, port->node)
            if (selection_has_link(selection, external))
                return true;
    }
    return selection_has_link(selection, port) ||
           (finding_is_cause(finding) && !selection->own_faults_only &&
            marks_of(selection, port) & IS_WANTED_CAUSE);
}

struct text selection_unmatched_text(const struct selection *selection)
{
    struct text names = {0};
    size_t count = selection->unmatched.count;
    for (size_t i = 0; i < MIN(count, NAMES_TO_SHOW); i++)
        text_join(&names, ", ", selection->unmatched.items[i]);
    if (count > NAMES_TO_SHOW)
        text_add(&names, " and %zu more", count - NAMES_TO_SHOW);
    return names;
}
