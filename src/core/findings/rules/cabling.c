#include "core/findings/rules/cabling.h"

#include "core/model/host.h"
#include "core/model/names.h"
#include "core/model/planes.h"

static bool is_called(const struct node *node, const char *name)
{
    return !strcasecmp(node->name, name) || !strcasecmp(node->description, name) ||
           (node->chassis && !strcasecmp(chassis_label(node).s, name));
}

/* A port's number says nothing where a host's name stands for several adapters. */
static bool is_end(const struct port *port, const struct planned_end *end)
{
    if (!is_called(port->node, end->name))
        return node_is_host(port->node) && node_answers_to(port->node, end->name);
    return end->label[0] ? !strcmp(port_panel_label(port).s, end->label)
                         : !end->port || end->port == port->number ||
                               (port->plane && end->port == port->number - port->plane + 1 &&
                                !port->node->chassis);
}

/* A host's name leads to one of its adapters. */
static struct u64_map index_names(const struct fabric *fabric)
{
    struct u64_map names = {0};
    FOR_EACH (each, &fabric->nodes) {
        struct node *node = *each;
        struct text host = node_host_name(node);
        if (node->replaced)
            continue;
        u64_map_put(&names, name_digest(node->name), node);
        u64_map_put(&names, name_digest(node->description), node);
        if (node->chassis)
            u64_map_put(&names, name_digest(chassis_label(node).s), node->chassis);
        if (node->host) {
            u64_map_put(&names, name_digest(host.s), node);
            u64_map_put(&names, name_digest(text_of("%.*s", (int)strcspn(host.s, "."), host.s).s),
                        node);
        }
    }
    return names;
}

/* What the fabric has at one end of a planned cable. */
struct observed_end {
    bool is_known,
        is_right; /* its node is there; it leads to the other end, or to an unresponsive peer */
    const struct port *port; /* one that fits, with a link if any has; may be NULL */
};

static struct observed_end look_at(const struct u64_map *names, const struct planned_cable *cable,
                                   int end)
{
    const struct node *named = u64_map_get(names, name_digest(cable->ends[end].name));
    struct observed_end observed_end = {named};
    for (const struct node *node = named && named->host ? named->host->adapters : named; node;
         node = node->host ? node->next_of_host : node->next_chip) {
        FOR_EACH_PORT (port, node) {
            if (!is_end(port, &cable->ends[end]))
                continue;
            observed_end.is_right |= link_is_up(port) && is_end(port->peer, &cable->ends[!end]);
            observed_end.is_right |=
                port->unresponsive && (cable->ends[end].port || cable->ends[end].label[0]);
            observed_end.port = !observed_end.port || link_is_up(port) ? port : observed_end.port;
        }
    }
    /* Any port of a switch is no place to point at. */
    if (named && node_is_switch(named) && !cable->ends[end].port && !cable->ends[end].label[0])
        observed_end.port = NULL;
    return observed_end;
}

/* An adapter whose cable is missing is not seen, but the first word of its name is its host's. */
static uint64_t lower_node_of(const struct u64_map *names, const struct planned_cable *cable)
{
    const struct node *nodes[2];
    for (int end = 0; end < 2; end++) {
        const char *name = cable->ends[end].name;
        struct text host = text_of("%.*s", (int)strcspn(name, " "), name);
        nodes[end] = u64_map_get(names, name_digest(name));
        if (!nodes[end])
            nodes[end] = u64_map_get(names, name_digest(host.s));
    }
    return nodes[0] && nodes[1] ? node_host_key(lower_node(nodes[0], nodes[1])) : 0;
}

static void check_cable(struct diagnosis *diagnosis, const struct u64_map *names, size_t index)
{
    const struct planned_cable *cable = &diagnosis->fabric->policy->cabling.items[index];
    struct observed_end ends[] = {look_at(names, cable, 0), look_at(names, cable, 1)};
    bool is_linked[] = {ends[0].port && link_is_up(ends[0].port),
                        ends[1].port && link_is_up(ends[1].port)};
    if (ends[0].is_right || ends[1].is_right ||
        (cable->is_loose && !ends[1].is_known && is_linked[0]))
        return;
    /* A switch's port is the surer place. */
    int near = is_linked[0] != is_linked[1]
                   ? is_linked[1]
                   : ends[1].port && (!ends[0].port || node_is_switch(ends[1].port->node));
    struct finding *finding =
        diagnosis_add(diagnosis, is_linked[near] ? FINDING_CHANGED_LINK : FINDING_MISSING_LINK,
                      is_linked[near] ? SEVERITY_WARNING : SEVERITY_ERROR, ends[near].port);
    finding->instance = finding->port ? 0 : index + 1;
    finding->evidence.planned.cable = cable;
    finding->evidence.planned.far_end = !near;
    finding->evidence.planned.lower_node = lower_node_of(names, cable);
}

static const struct planned_end *wanted_by(const struct finding *finding)
{
    return &finding->evidence.planned.cable->ends[finding->evidence.planned.far_end];
}

static void pair_swaps(struct finding *first, struct finding *end)
{
    enum { MOST_COMPARED = 2000 }; /* with more, it is the wrong plan */
    for (struct finding *a = first; a < end && end - first < MOST_COMPARED; a++) {
        for (struct finding *b = first; a->kind == FINDING_CHANGED_LINK && b < a; b++) {
            if (b->kind != FINDING_CHANGED_LINK || a->port == b->port ||
                !is_end(a->peer, wanted_by(b)) || !is_end(b->peer, wanted_by(a)))
                continue;
            a->evidence.planned.swapped_with = port_key(b->port);
            b->evidence.planned.swapped_with = port_key(a->port);
        }
    }
}

void find_plan_changes(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    size_t before = diagnosis->found.count;
    if (!fabric->policy->cabling.count)
        return;
    struct u64_map names = index_names(fabric);
    for (size_t i = 0; i < fabric->policy->cabling.count; i++)
        check_cable(diagnosis, &names, i);
    if (diagnosis->found.count > before)
        pair_swaps(diagnosis->found.items + before,
                   diagnosis->found.items + diagnosis->found.count);
    u64_map_free(&names);
}

/* A whole host or switch stands only for those of its ports that lead to the other end. */
static void mark_planned_end(const struct u64_map *names, const struct planned_cable *cable,
                             int end, bool *marks)
{
    const struct planned_end *near = &cable->ends[end];
    const struct node *named = u64_map_get(names, name_digest(near->name));
    for (const struct node *node = named && named->host ? named->host->adapters : named; node;
         node = node->host ? node->next_of_host : node->next_chip) {
        bool is_one_port =
            near->port || near->label[0] || (node->host && is_called(node, near->name));
        FOR_EACH_PORT (port, node)
            marks[port->index] |=
                is_end(port, near) &&
                (is_one_port || (port->peer && is_end(port->peer, &cable->ends[!end])));
    }
}

bool *plan_marks_ports(const struct fabric *fabric)
{
    bool *marks = allocate(fabric->ports.count, sizeof *marks);
    if (!fabric->policy->cabling.count)
        return marks;
    struct u64_map names = index_names(fabric);
    FOR_EACH (cable, &fabric->policy->cabling) {
        mark_planned_end(&names, cable, 0, marks);
        mark_planned_end(&names, cable, 1, marks);
    }
    u64_map_free(&names);
    return marks;
}

const struct port *finding_swapped_with(const struct fabric *fabric, const struct finding *finding)
{
    if (finding->kind == FINDING_LINK_DOWN)
        return fabric_port(fabric, finding->evidence.outage.swapped_with);
    if (finding->kind == FINDING_WRONG_RAIL)
        return fabric_port(fabric, EVIDENCE(finding, struct port_key));
    if (finding->kind != FINDING_CHANGED_LINK)
        return NULL;
    return fabric_port(fabric, finding->reference_port ? finding->evidence.changed.swapped_with
                                                       : finding->evidence.planned.swapped_with);
}

bool explain_swap(const struct fabric *fabric, const struct finding *finding,
                  struct explanation *out)
{
    const struct port *other = finding_swapped_with(fabric, finding);
    if (!other)
        return false;
    out->brief = text_of("cables swapped");
    text_add(&out->next, "Two cables are swapped: exchange the plugs in %s and %s.",
             port_label(finding->port).s, port_label(other).s);
    return true;
}

void explain_against_plan(const struct fabric *fabric, const struct finding *finding,
                          struct explanation *out)
{
    const struct planned_cable *cable = finding->evidence.planned.cable;

    struct text wanted = planned_end_text(wanted_by(finding));
    if (finding->kind == FINDING_MISSING_LINK) {
        out->where = planned_end_text(&cable->ends[0]);
        text_add(&out->what, "%s <-> %s is in the plan but not in the fabric.", out->where.s,
                 planned_end_text(&cable->ends[1]).s);
        text_add(&out->next,
                 "Check the cable and the power at both ends, and the names in the plan.");
        return;
    }
    out->brief = text_of("not as planned");
    text_add(&out->what, "%s leads to %s, where the plan has %s.", port_label(finding->port).s,
             port_label(finding->peer).s, wanted.s);
    if (!explain_swap(fabric, finding, out))
        text_add(&out->next, "Cable it to %s, or correct the plan.", wanted.s);
}
