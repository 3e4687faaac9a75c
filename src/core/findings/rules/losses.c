/* Finds switches that have been cut off, and the loss of our own adapter. */
#include "core/findings/rules/rules.h"
#include "core/model/downtime.h"
#include "core/model/planes.h"

#include <stdlib.h>

typedef VECTOR(const struct node *) node_list;

/* `node` is the reference's. No cable that led to it has a link now, to it or to anything else. */
static bool is_missing(const struct fabric *fabric, const struct node *node)
{
    if (fabric_node(fabric, node->guid))
        return false;
    FOR_EACH_PORT (port, node) {
        const struct port *facing = port->peer ? fabric_port(fabric, port_key(port->peer)) : NULL;
        if (facing && port_has_link(facing))
            return false;
    }
    return true;
}

static bool is_lost(const struct fabric *fabric, const struct fabric *owner,
                    const struct node *node)
{
    if (!node_is_switch(node) || !node_port(node, 0) || node->replaced)
        return false;
    return owner == fabric ? downtime_is_recent(fabric, &node->downtime) : is_missing(fabric, node);
}

static void add_if_lost(const struct fabric *fabric, const struct fabric *owner, node_list *group,
                        const struct node *node, bool *taken)
{
    if (taken[node->index] || !is_lost(fabric, owner, node) ||
        downtime_lasts(&node->downtime) != downtime_lasts(&group->items[0]->downtime))
        return;
    taken[node->index] = true;
    VECTOR_ADD(group, node);
}

/* The chips of a chassis count as one switch. */
static bool is_first_lost_chip(const struct node *node, const bool *taken)
{
    FOR_EACH_CHIP (chip, node)
        if (taken[chip->index])
            return chip == node;
    return false;
}

/* The lost switches that are cabled to this one, directly or through each other. */
static node_list gather_group(const struct fabric *fabric, const struct fabric *owner,
                              const struct node *first, bool *taken)
{
    node_list group = {0};
    VECTOR_ADD(&group, first);
    taken[first->index] = true;
    for (size_t i = 0; i < group.count; i++) {
        const struct node *member = group.items[i];
        FOR_EACH_CHIP (chip, member)
            add_if_lost(fabric, owner, &group, chip, taken);
        FOR_EACH_PORT (port, member)
            if (port->peer)
                add_if_lost(fabric, owner, &group, port->peer->node, taken);
    }
    return group;
}

static bool hangs_only_on(const struct host *host, const bool *taken)
{
    FOR_EACH_HOST_LINK (link, host)
        if (!taken[link->peer->node->index])
            return false;
    return true;
}

static struct loss_evidence count_loss(const node_list *group, const bool *taken)
{
    struct loss_evidence loss = {.group = group->items[0]->guid};
    struct u64_map counted = {0};
    hostlist names = {0};
    FOR_EACH (node, group) {
        loss.switches += is_first_lost_chip(*node, taken);
        FOR_EACH_PORT (port, *node) {
            struct host *host = port->peer ? port->peer->node->host : NULL;
            if (!host || u64_map_get(&counted, host->index))
                continue;
            u64_map_put(&counted, host->index, host);
            hostlist_add(&names, host_name(host).s);
            loss.hosts++;
            loss.hosts_cut_off += hangs_only_on(host, taken);
        }
    }
    hostlist_sort_unique(&names);
    text_copy(loss.names, sizeof loss.names, hostlist_text(&names, sizeof loss.names - 1).s);
    hostlist_release(&names);
    u64_map_free(&counted);
    return loss;
}

/* The fault is likeliest where the fabric that still answers ends. */
static unsigned links_to_the_rest(const struct node *node, const bool *taken)
{
    unsigned links = 0;
    FOR_EACH_PORT (port, node)
        links += port_is_trunk(port) && !taken[port->peer->node->index];
    return links;
}

static void report_group(struct diagnosis *diagnosis, const struct fabric *owner,
                         const node_list *group, const bool *taken)
{
    struct loss_evidence loss = count_loss(group, taken);
    FOR_EACH (node, group) {
        const struct port *base_port = node_port(*node, 0);
        bool was_seen = owner == diagnosis->fabric;
        loss.downtime = was_seen ? (*node)->downtime : (struct downtime){1};
        struct finding *finding = diagnosis_add(
            diagnosis, FINDING_SWITCH_LOST, loss.downtime.until ? SEVERITY_WARNING : SEVERITY_ERROR,
            was_seen ? base_port : NULL);
        finding->reference_port = was_seen ? NULL : base_port;
        finding->since = (*node)->downtime.since;
        finding->impact += (float)(links_to_the_rest(*node, taken) + loss.hosts);
        finding->evidence.loss = loss;
    }
}

static void find_among(struct diagnosis *diagnosis, const struct fabric *owner)
{
    bool *taken = allocate(owner->nodes.count, sizeof *taken);
    FOR_EACH (node, &owner->nodes) {
        if (taken[(*node)->index] || !is_lost(diagnosis->fabric, owner, *node))
            continue;
        node_list group = gather_group(diagnosis->fabric, owner, *node, taken);
        report_group(diagnosis, owner, &group, taken);
        free(group.items);
    }
    free(taken);
}

static void find_lost_switches(struct diagnosis *diagnosis)
{
    find_among(diagnosis, diagnosis->fabric);
    if (diagnosis->fabric->reference)
        find_among(diagnosis, diagnosis->fabric->reference);
}

static struct measure measure_loss(const struct finding *finding)
{
    return (struct measure){(float)finding->evidence.loss.hosts, "hosts affected"};
}

const struct rule lost_switch_rule = {.find = find_lost_switches, .measure = measure_loss};

void explain_switch_lost(const struct fabric *fabric, const struct finding *finding,
                         struct explanation *out)
{
    const struct loss_evidence *loss = &finding->evidence.loss;
    bool is_back = loss->downtime.until;
    text_add(&out->what, "%s ", chassis_label(finding_place(finding)->node).s);
    if (is_back)
        text_add(&out->what, "is back: the switch was gone for %s",
                 loss->downtime.until > loss->downtime.since
                     ? text_duration(loss->downtime.until - loss->downtime.since).s
                     : "a moment");
    else
        text_add(&out->what, "%s",
                 finding->port ? "is gone: no link leads to this switch any more"
                               : "is gone: the reference has this switch, but no link leads to it");
    out->brief = text_of("%s", is_back ? "switch was gone, and is back" : "switch gone");
    if (loss->switches > 1) {
        text_add(&out->what, "; %s cabled to it went too",
                 text_count(loss->switches - 1, "switch").s);
        text_add(&out->brief, ", with %u more", loss->switches - 1);
    }
    if (loss->hosts) {
        out->impact = loss->hosts_cut_off == loss->hosts
                          ? text_of("%s cut off", text_count(loss->hosts, "host").s)
                          : text_of("%s lost a link", text_count(loss->hosts, "host").s);
        text_add(&out->what, ". %s: %s", out->impact.s, loss->names);
    }
    text_add(&out->what, ".");
    text_add(
        &out->next, "%s",
        is_back
            ? "Look in the switch's log for the cause, and check the jobs that ran on its hosts."
            : "Check its power, its fans and its console; if it runs, check its uplinks.");
}

static void find_adapter_outage(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    const struct downtime *adapter_outage = &fabric->adapter_outage;
    if (!downtime_is_recent(fabric, adapter_outage))
        return;
    struct finding *finding =
        diagnosis_add(diagnosis, FINDING_ADAPTER_LOST, SEVERITY_WARNING, NULL);
    finding->since = adapter_outage->since;
    finding->evidence.loss.downtime = *adapter_outage;
}

const struct rule adapter_outage_rule = {.find = find_adapter_outage};

void explain_adapter_lost(const struct fabric *fabric, const struct finding *finding,
                          struct explanation *out)
{
    const struct downtime *adapter_outage = &finding->evidence.loss.downtime;
    text_add(&out->what, "This host's adapter, %s, ", fabric->origin.label);
    if (adapter_outage->until)
        text_add(&out->what,
                 "was gone or could not send for %s, so the fabric was not monitored then.",
                 text_duration(adapter_outage->until - adapter_outage->since).s);
    else
        text_add(&out->what, "has gone or cannot send, so the figures are no longer updated.");
    text_add(&out->next, "Look in this host's kernel log for a driver restart or a PCIe error.");
    out->where = text_of("this host");
    out->impact = text_of("the fabric was not watched");
}
