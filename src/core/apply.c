/* The one way in: hands each reading to the part of the fabric that it changes. */
#include "core/findings/diagnose.h"
#include "core/model/names.h"
#include "core/model/update.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void apply_phase(struct fabric *fabric, const struct reading *reading)
{
    enum phase phase = LESSER(reading->phase.phase, PHASE_ENDED);
    if (phase == PHASE_LOST && fabric->phase != PHASE_LOST)
        fabric_log(fabric, EVENT_NOTE, NULL, "%s", reading->phase.text);
    if (phase == PHASE_DISCOVERING && fabric->phase == PHASE_LOST) {
        fabric_log(fabric, EVENT_NOTE, NULL, "The adapter is back.");
        /* The new walk knows nothing of these, so it would never take them back. */
        FOR_EACH_PORT_IN (port, &fabric->ports) {
            free(port->silence);
            port->silence = NULL;
            if (port->access)
                *port->access = (struct access){0};
        }
        fabric->findings.count = 0;
    }
    fabric->phase = phase;
    text_clean(fabric->phase_text, sizeof fabric->phase_text, reading->phase.text);
    fabric->version++;
}

static void count_node(struct census *census, const struct node *node)
{
    census->switches += node_is_switch(node);
    census->adapters += node->info.type == NODE_CA;
    census->aggregation_nodes += node->is_aggregation;
    census->routers += node->info.type == NODE_ROUTER;
}

static void take_census(struct fabric *fabric)
{
    fabric->census = (struct census){0};
    FOR_EACH (node, &fabric->nodes)
        count_node(&fabric->census, *node);
    FOR_EACH_PORT_IN (port, &fabric->listed)
        fabric->census.links += port->peer && port_is_up(port) && port->leads_link;
}

static void apply_sweep(struct fabric *fabric, const struct reading *reading)
{
    if (fabric->sweeps++ == 0)
        fabric->started = fabric->marked = fabric->now;
    fabric->sweep = reading->sweep;
    fabric->wall_offset = reading->sweep.wall - reading->time;
    fabric_rank_ports(fabric);
    take_census(fabric);
    close_interval(fabric);
    watch_for_rerouting(fabric);
    fabric_diagnose(fabric, SCOPE_INTERVAL);
    events_end_sweep(fabric->events, fabric->sweeps, fabric->now);
}

static void apply_sm(struct fabric *fabric, const struct reading *reading)
{
    const struct port *master =
        reading->sm == SM_MASTER ? fabric_ensure_port(fabric, reading->key) : NULL;
    if (fabric->sm != SM_UNKNOWN && master && (fabric->sm != SM_MASTER || master != fabric->master))
        fabric_log(fabric, EVENT_SM_CHANGED, master, "The master subnet manager is now on %s.",
                   port_label(master).s);
    else if (fabric->sm == SM_MASTER && !master)
        fabric_log(fabric, EVENT_SM_CHANGED, fabric->master,
                   "The subnet manager on %s stopped answering.", port_label(fabric->master).s);
    fabric->sm = master ? SM_MASTER : SM_ABSENT;
    if (master)
        fabric->master = master;
}

static void apply_to_node(struct fabric *fabric, struct node *node, const struct reading *reading)
{
    char description[DESCRIPTION_SIZE];
    switch (reading->kind) {
    case READING_NODE: {
        bool is_new = node->info.type == NODE_UNKNOWN;
        node->info = reading->node;
        fabric->order_is_stale |= is_new;
        if (is_new)
            count_node(&fabric->census, node);
        break;
    }
    case READING_DESCRIPTION:
        text_clean(description, sizeof description, reading->description);
        if (strcmp(description, node->description) != 0) {
            memcpy(node->description, description, sizeof description);
            node_rename(fabric, node);
        }
        break;
    case READING_TICK:
        attributes_put(&node->attributes,
                       &(struct attribute_value){SAMPLE_TICK, .whole = reading->tick});
        break;
    default:
        node->forwarded_lid = reading->forwarded_lid;
        node->forwarded_to = reading->key.port;
    }
}

static struct access *port_access(struct port *port)
{
    if (!port->access)
        port->access = NEW(struct access);
    return port->access;
}

static void apply_path(struct port *port, const struct reading *reading)
{
    struct access *access = port_access(port);
    access->reachable = reading->path.reachable;
    if (access->reachable) {
        access->has_path = true;
        access->path = reading->path.path;
    }
}

static void apply_cleared(struct port *port, const struct reading *reading)
{
    if (port->activity)
        meter_cleared(&port->activity->meter, reading->cleared.narrow, reading->cleared.wide,
                      reading->cleared.carry);
}

static void apply_attribute(struct port *port, const struct attribute_value *value)
{
    port->has_trouble |= value->id == MAX_RETRANSMISSION && value->whole;
    attributes_put(attribute_specs[value->id].owner == OF_NODE ? &port->node->attributes
                                                               : &port->attributes,
                   value);
}

static void apply_details(struct port *port, const struct details *details)
{
    for (int detail = 0; detail < DETAIL_COUNT; detail++)
        if (details->present & 1U << detail)
            apply_attribute(port, &(struct attribute_value){attribute_named(detail_names[detail]),
                                                            .whole = details->value[detail]});
}

static void apply_round_trip(struct port *port, enum attribute id, micros round_trip)
{
    if (round_trip != NOT_ASKED)
        apply_attribute(port, &(struct attribute_value){id, .real = round_trip == NO_ANSWER
                                                                        ? NAN
                                                                        : to_seconds(round_trip)});
}

static void apply_pcie(struct node *node, const struct pcie_link *pcie)
{
    attributes_put(&node->attributes,
                   &(struct attribute_value){PCIE_SPEED, .real = pcie->speed / 10.0});
    attributes_put(&node->attributes,
                   &(struct attribute_value){PCIE_MAX_SPEED, .real = pcie->max_speed / 10.0});
    attributes_put(&node->attributes, &(struct attribute_value){PCIE_WIDTH, .whole = pcie->width});
    attributes_put(&node->attributes,
                   &(struct attribute_value){PCIE_MAX_WIDTH, .whole = pcie->max_width});
}

static void apply_to_port(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    struct port *peer;
    switch (reading->kind) {
    case READING_LOCAL:
        fabric->local = port;
        break;
    case READING_PORT:
        update_port_info(fabric, port, &reading->port);
        break;
    case READING_LINK:
        peer = fabric_ensure_port(fabric, reading->peer);
        if (peer)
            update_link(fabric, port, peer);
        break;
    case READING_PATH:
        apply_path(port, reading);
        break;
    case READING_AGENT:
        port_access(port)->mute_since = reading->answers ? 0 : GREATER(fabric->now, 1);
        break;
    case READING_COUNTERS:
    case READING_GROWTH:
        update_counters(fabric, port, reading);
        break;
    case READING_ZOOM:
        update_trace(fabric, port, reading);
        break;
    case READING_CLEARED:
        apply_cleared(port, reading);
        break;
    case READING_DETAILS:
        apply_details(port, &reading->details);
        break;
    case READING_PING:
        apply_round_trip(port, ROUND_TRIP_BY_PATH, reading->ping.by_path);
        apply_round_trip(port, ROUND_TRIP_BY_LID, reading->ping.by_lid);
        break;
    case READING_ATTRIBUTE:
        apply_attribute(port, &reading->attribute);
        break;
    default:
        break;
    }
}

void fabric_apply(struct fabric *fabric, const struct reading *reading)
{
    struct node *node;
    struct port *port;
    fabric->now = GREATER(fabric->now, reading->time);

    switch (reading->kind) {
    case READING_ORIGIN:
        fabric_clear(fabric);
        fabric->origin.kind = reading->origin.kind;
        text_clean(fabric->origin.label, sizeof fabric->origin.label, reading->origin.label);
        break;
    case READING_PHASE:
        apply_phase(fabric, reading);
        break;
    case READING_SWEEP:
        apply_sweep(fabric, reading);
        break;
    case READING_MARK:
        fabric_mark(fabric);
        break;
    case READING_RUN_END:
        fabric_diagnose(fabric, SCOPE_MARK);
        break;
    case READING_SM:
        apply_sm(fabric, reading);
        break;
    case READING_GROUPS:
        fabric->groups = reading->groups;
        break;
    case READING_PCIE:
        if (fabric->local)
            apply_pcie(fabric->local->node, &reading->pcie);
        break;
    case READING_SILENCE:
        update_silence(fabric, fabric_ensure_port(fabric, reading->key), reading);
        break;
    case READING_NOTE:
        port = fabric_port(fabric, reading->key);
        fabric_log(fabric, reading->note.important ? EVENT_NOTICE : EVENT_NOTE, port, "%s%s%s",
                   port ? port_label(port).s : "", port ? ": " : "", reading->note.text);
        break;
    case READING_NODE:
    case READING_DESCRIPTION:
    case READING_TICK:
    case READING_FORWARD:
        node = fabric_ensure_node(fabric, reading->key.guid);
        if (node)
            apply_to_node(fabric, node, reading);
        break;
    default:
        port = fabric_ensure_port(fabric, reading->key);
        if (port)
            apply_to_port(fabric, port, reading);
    }
}

static void accept_reading(void *fabric, const struct reading *reading)
{
    fabric_apply(fabric, reading);
}

struct sink fabric_sink(struct fabric *fabric)
{
    return (struct sink){accept_reading, fabric};
}
