/*
 * The one writer of every derived flag and list. A pass over a large fabric's ports takes
 * milliseconds, so results are kept until the rest of the core says that their grounds have
 * changed.
 */
#include "core/model/health.h"
#include "core/model/names.h"
#include "core/model/planes.h"
#include "core/model/reference.h"
#include "core/model/update.h"

#include <math.h>
#include <stdlib.h>

void index_mark_stale(struct fabric *fabric, unsigned staleness)
{
    fabric->index.stale |= staleness;
}

static bool take_stale(struct fabric_index *index, enum staleness staleness)
{
    if (!(index->stale & staleness) && !index->is_off)
        return false;
    index->stale &= ~staleness;
    index->layout++;
    return true;
}

bool index_take_stale_statuses(struct fabric *fabric)
{
    return take_stale(&fabric->index, STALE_STATUSES);
}

static void count_node(struct fabric_counts *counts, const struct node *node)
{
    counts->switches += node_is_switch(node);
    counts->chassis += node_is_switch(node) && node_chassis(node) == node;
    counts->adapters += node->info.type == NODE_CA;
    counts->aggregation_nodes += node->is_aggregation;
    counts->routers += node->info.type == NODE_ROUTER;
}

void index_port_added(struct fabric *fabric, struct port *port)
{
    port->is_primary_end = true;
    index_mark_stale(fabric, STALE_ORDER);
}

/* The counts grow at once, so that the screen can show how far a discovery has come. */
void index_node_identified(struct fabric *fabric, const struct node *node)
{
    count_node(&fabric->counts, node);
    index_mark_stale(fabric, STALE_ORDER);
}

void index_link_added(struct fabric *fabric)
{
    fabric->counts.links++;
    fabric->counts.cables++;
    index_mark_stale(fabric, STALE_ORDER);
}

void index_link_changed(struct port *port)
{
    port->is_as_in_reference = false;
    if (port->peer)
        port->peer->is_as_in_reference = false;
}

void index_counters_changed(struct port *port)
{
    const struct counter_state *counter_state = &port->activity->counter_state;
    port->has_errors |= (counter_state->nonzero & ERROR_COUNTERS) || counter_state->saturated;
}

void index_phy_changed(struct port *port)
{
    port->has_phy_errors |= port->phy->is_stated || phy_has_grown(port->phy);
}

void index_health_dropped(struct port *port)
{
    port->has_phy_errors = port->has_module_fault = false;
}

void index_abandon_sweep(struct fabric *fabric)
{
    fabric->index.ports_swept = 0;
}

void index_attribute_changed(struct port *port, const struct attribute_value *value)
{
    port->has_errors |= value->id == MAX_RETRANSMISSION && value->whole;
    if (value->id == (enum attribute)LAST_OF_A_MODULE)
        port->has_module_fault = port_module_fault(port).attribute;
}

static const struct port *port_at_sweep_order(const struct fabric *fabric, size_t sweep_order)
{
    return sweep_order < fabric->index.in_sweep_order.count
               ? fabric->index.in_sweep_order.items[sweep_order]
               : NULL;
}

/* Sweeps read the ports in much the same order, so the last one tells which come next. */
static void prefetch_next_ports(const struct fabric *fabric, const struct port *port)
{
    const struct port *soon = port_at_sweep_order(fabric, port->sweep_order + 2);
    prefetch(port_at_sweep_order(fabric, port->sweep_order + 4), sizeof *port);
    if (!soon)
        return;
    prefetch(soon->activity, offsetof(struct activity, history));
    prefetch(soon->activity->history.point[(fabric->sweeps + 1) % HISTORY_LENGTH], 1);
    prefetch(&soon->activity->history.errors_known, 1);
    prefetch(soon->peer ? &soon->peer->info : NULL, sizeof soon->info);
    prefetch(soon->node, offsetof(struct node, host));
    prefetch(soon->attributes.bytes, 1);
    const struct port *next = port_at_sweep_order(fabric, port->sweep_order + 1);
    prefetch(next->node->ports + next->number, 1);
}

void index_port_sampled(struct fabric *fabric, struct port *port)
{
    struct fabric_index *index = &fabric->index;
    prefetch_next_ports(fabric, port);
    if (port->sampled > fabric->sweeps)
        return; /* The port already has a place in this sweep. */
    port->sweep_order = index->ports_swept++;
    if (port->sweep_order == index->in_sweep_order.count)
        VECTOR_ADD(&index->in_sweep_order, port);
    index->in_sweep_order.items[port->sweep_order] = port;
}

static bool is_primary_end(const struct port *port)
{
    const struct port *peer = port->peer;
    if (peer && node_is_switch(port->node) != node_is_switch(peer->node))
        return node_is_switch(port->node);
    /* The planes of a cable must agree, whatever the names of their chips. */
    if (peer && port->plane && cable_first(port) != cable_first(peer))
        return cable_first(port)->rank < cable_first(peer)->rank;
    return !peer || port->rank < peer->rank;
}

static void list_ports(struct fabric *fabric, struct node *const *nodes)
{
    uint32_t rank = 0;
    fabric->linked_ports.count = 0;
    for (size_t i = 0; i < fabric->nodes.count; i++) {
        for (int number = 0; number < nodes[i]->port_slots; number++) {
            struct port *port = nodes[i]->ports[number];
            if (port)
                port->rank = rank++;
            if (port && number && port->was_up && !port->replaced)
                VECTOR_ADD(&fabric->linked_ports, port);
        }
    }
}

void index_update_order(struct fabric *fabric)
{
    if (!fabric->nodes.count || !take_stale(&fabric->index, STALE_ORDER))
        return;
    struct node **nodes = nodes_by_name(fabric);
    list_ports(fabric, nodes);
    gather_hosts(fabric, nodes);
    disambiguate_names(nodes, fabric->nodes.count);
    free(nodes);
    join_planes(fabric);
    measure_tiers(fabric);

    fabric->longest_label = 0;
    fabric->host_ports.count = 0;
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        port->is_primary_end = is_primary_end(port);
        port->of_host = node_is_host(port->node);
        if (port->of_host)
            VECTOR_ADD(&fabric->host_ports, port);
        if (!port->node->is_aggregation)
            fabric->longest_label = MAX(fabric->longest_label, port_label_length(port));
    }
}

static bool matches_reference(const struct fabric *fabric, const struct port *port)
{
    const struct port *reference_port = port_in_reference(fabric, port);
    return reference_port && reference_port->peer && port_is_up(reference_port) &&
           reference_port->peer == port_in_reference(fabric, port->peer) &&
           link_active(port, WIDTH) == link_active(reference_port, WIDTH) &&
           link_active(port, SPEED) == link_active(reference_port, SPEED) &&
           key_equal(port_key(port), port_key(reference_port));
}

static void count_layout(struct fabric *fabric)
{
    struct fabric_index *index = &fabric->index;
    bool compares = fabric->reference && !index->is_off;
    fabric->counts = (struct fabric_counts){0};
    FOR_EACH (node, &fabric->nodes)
        if (!(*node)->replaced)
            count_node(&fabric->counts, *node);
    index->links_as_in_reference = index->cables = 0;
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        bool is_up = port->is_primary_end && link_is_up(port);
        bool is_counted = port_is_own(fabric, port) ? port_is_up(port) : is_up;
        fabric->counts.links += is_counted;
        fabric->counts.cables +=
            is_counted && !port->is_internal && (!port->plane || cable_first_up(port) == port);
        index->cables += port->is_primary_end && port->peer;
        port->is_as_in_reference =
            compares && is_up && (port->is_as_in_reference || matches_reference(fabric, port));
        index->links_as_in_reference += port->is_as_in_reference;
    }
}

/* One pass over the ports fills several lists, so that each port is fetched from memory once. */
struct pass {
    struct test {
        bool (*holds)(const struct fabric *fabric, const struct port *port);
        port_list *selected;
    } tests[MAX_TRIGGERS];
    size_t count;
};

static bool always(const struct fabric *fabric, const struct port *port)
{
    return true;
}

static void join_pass(struct pass *pass, struct fabric_index *index,
                      const struct port_trigger *triggers, size_t i)
{
    index->selected[i].count = 0;
    pass->tests[pass->count++] =
        (struct test){index->is_off ? always : triggers[i].holds, &index->selected[i]};
}

static inline void select_port(const struct pass *pass, const struct fabric *fabric,
                               struct port *port)
{
    for (const struct test *test = pass->tests; test < pass->tests + pass->count; test++)
        if (test->holds(fabric, port))
            VECTOR_ADD(test->selected, port);
}

void index_end_sweep(struct fabric *fabric, const struct port_trigger *triggers, size_t count)
{
    struct fabric_index *index = &fabric->index;
    assert(count <= MAX_TRIGGERS);
    assert(!(index->stale & STALE_ORDER) || !fabric->nodes.count);
    bool is_new_layout = index->is_off || index->counted_layout != fabric_layout(fabric);
    if (is_new_layout)
        count_layout(fabric);
    index->counted_layout = fabric_layout(fabric);

    struct pass of_linked = {0}, of_all = {0};
    for (size_t i = 0; i < count; i++)
        if (triggers[i].holds && (is_new_layout || triggers[i].when == ASK_AT_EVERY_SWEEP))
            join_pass(triggers[i].when == ASK_ALL_ON_NEW_LAYOUT ? &of_all : &of_linked, index,
                      triggers, i);
    if (of_all.count)
        FOR_EACH_PORT_IN (port, &fabric->ports)
            select_port(&of_all, fabric, port);

    index->ports_swept = 0;
    index->has_pending_link_ups = index->is_off;
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        select_port(&of_linked, fabric, port);
        index->has_pending_link_ups |= port->pending_link_up != LINK_UP_NOT_PENDING;
        /* A port that was not read gets a gap in its history here, which saves another pass. */
        if (port->activity && port->sampled < fabric->sweeps)
            for (int series = 0; series < SERIES_COUNT; series++)
                history_put(&port->activity->history, fabric->sweeps, series, NAN);
    }
}

bool index_has_layout_findings(const struct fabric *fabric)
{
    return !fabric->index.is_off && fabric->index.checked_layout == fabric_layout(fabric);
}

void index_keep_layout_findings(struct fabric *fabric, finding_list findings)
{
    free(fabric->index.layout_findings.items);
    fabric->index.layout_findings = findings;
    fabric->index.checked_layout = fabric_layout(fabric);
}

void index_clear_alarms(struct fabric *fabric)
{
    const port_list *ports = fabric->index.is_off ? &fabric->ports : &fabric->index.alarmed_ports;
    FOR_EACH_PORT_IN (port, ports) {
        port->alarms = port->max_severity = 0;
        port->congestion = CONGESTION_NONE;
    }
    fabric->index.alarmed_ports.count = 0;
}

static struct port *add_alarmed_port(struct fabric *fabric, const struct port *port)
{
    assert(port->index < fabric->ports.count && fabric->ports.items[port->index] == port);
    return VECTOR_ADD(&fabric->index.alarmed_ports, fabric->ports.items[port->index]);
}

void index_add_alarm(struct fabric *fabric, const struct port *port, uint64_t kind_bit,
                     uint8_t severity)
{
    struct port *alarmed = add_alarmed_port(fabric, port);
    alarmed->alarms |= kind_bit;
    alarmed->max_severity = MAX(alarmed->max_severity, severity);
}

void index_add_congestion(struct fabric *fabric, const struct port *port, enum congestion_role role)
{
    struct port *alarmed = add_alarmed_port(fabric, port);
    alarmed->congestion = MAX(alarmed->congestion, role);
}

/* The lists that only the rules read are left empty, and the copy's next sweep would fill them. */
void index_unshare(struct fabric *copy)
{
    struct fabric_index *index = &copy->index;
    *index = (struct fabric_index){index->is_off, index->stale, index->layout,
                                   .cables = index->cables, .alarmed_ports = index->alarmed_ports};
    unshare_port_list(copy, &index->alarmed_ports);
    unshare_port_list(copy, &copy->linked_ports);
    unshare_port_list(copy, &copy->host_ports);
    VECTOR_UNSHARE(&copy->hosts);
    FOR_EACH (host, &copy->hosts)
        host->adapters = copy->nodes.items[host->adapters->index];
    FOR_EACH (each, &copy->nodes) {
        struct node *node = *each;
        if (node->host)
            node->host = &copy->hosts.items[node->host->index];
        if (node->next_of_host)
            node->next_of_host = copy->nodes.items[node->next_of_host->index];
        if (node->chassis)
            node->chassis = copy->nodes.items[node->chassis->index];
        if (node->next_chip)
            node->next_chip = copy->nodes.items[node->next_chip->index];
    }
}

void index_clear(struct fabric *fabric)
{
    struct fabric_index *index = &fabric->index;
    for (size_t i = 0; i < MAX_TRIGGERS; i++)
        free(index->selected[i].items);
    free(index->layout_findings.items);
    free(index->alarmed_ports.items);
    free(index->in_sweep_order.items);
    free(fabric->linked_ports.items);
    free(fabric->host_ports.items);
    free(fabric->hosts.items);
    *index = (struct fabric_index){.is_off = index->is_off, .layout = index->layout + 1};
}
