#include "core/key_frame/key_frame.h"

#include "core/base/sort_list.h"
#include "core/key_frame/saved_state.h"
#include "core/shares/shares.h"

#include <stdlib.h>
#include <string.h>

struct emission {
    const struct fabric *fabric;
    const struct sink *sink;
};

static void emit(const struct emission *emission, struct reading *reading)
{
    reading->time = reading->time ? reading->time : emission->fabric->now;
    sink_put(emission->sink, reading);
}

static void emit_node(const struct emission *emission, const struct node *node)
{
    struct reading description = {READING_DESCRIPTION, 0, {node->guid}, .description = ""};
    memcpy(description.description, node->description, sizeof node->description);
    emit(emission, &(struct reading){READING_NODE, 0, {node->guid}, .node = node->info});
    emit(emission, &description);
}

static void emit_unresponsive(const struct emission *emission, struct port_key key,
                              const struct unresponsive *unresponsive)
{
    emit(emission, &(struct reading){READING_UNRESPONSIVE, 0, key,
                                     .unresponsive = {unresponsive->reason, unresponsive->path,
                                                      unresponsive->claimed_guid}});
}

static void emit_links(const struct emission *emission, const struct port *port)
{
    const struct reachability *reachability = port->reachability;
    if (port->peer && port->index < port->peer->index)
        emit(emission,
             &(struct reading){READING_LINK, 0, port_key(port), .peer = port_key(port->peer)});
    if (reachability && reachability->has_path)
        emit(emission, &(struct reading){READING_PATH, 0, port_key(port),
                                         .path = {true, reachability->path}});
    if (port->unresponsive)
        emit_unresponsive(emission, port_key(port), port->unresponsive);
}

static void emit_attributes(const struct emission *emission, const struct port *port,
                            const struct attributes *attributes)
{
    struct reading reading = {READING_ATTRIBUTE, 0, port_key(port), .attribute = {0}};
    for (int id = 0; attributes->size && id < ATTRIBUTE_COUNT; id++)
        if (attributes_get(attributes, id, &reading.attribute))
            emit(emission, &reading);
}

static void emit_counters(const struct emission *emission, const struct port *port)
{
    const struct counter_state *counter_state = &port->activity->counter_state;
    struct reading reading = {READING_COUNTERS, counter_state->time, port_key(port),
                              .counters = counter_state_last_sample(counter_state)};
    sink_put(emission->sink, &reading);
}

/* In the order of the last sweep, which makes those that follow smaller and faster to read. */
static void emit_all_counters(const struct emission *emission)
{
    sort_list order = {0};
    FOR_EACH_PORT_IN (port, &emission->fabric->ports)
        if (port->activity)
            VECTOR_ADD(&order, (struct sort_item){port->sweep_order, port});
    sort_list_sort(&order);
    FOR_EACH (entry, &order)
        emit_counters(emission, entry->item);
    free(order.items);
}

static void emit_table(const struct emission *emission, const struct node *node)
{
    for (size_t first = 0; first < node->forwarding.count; first += LIDS_A_BLOCK) {
        struct reading reading = {READING_TABLE, 0, {node->guid}, .table = {first / LIDS_A_BLOCK}};
        memcpy(reading.table.exits, node->forwarding.items + first,
               MIN(node->forwarding.count - first, LIDS_A_BLOCK));
        /* An entry that was never read would come back as one that has no route. */
        if (!memchr(reading.table.exits, 0, LIDS_A_BLOCK))
            emit(emission, &reading);
    }
}

/* Nodes and ports go in the order in which they were found, and so keep their indexes. */
void key_frame_emit(const struct fabric *fabric, const struct sink *sink)
{
    const struct emission emission = {fabric, sink};
    emit(&emission, &(struct reading){READING_ORIGIN, .origin = fabric->origin});
    FOR_EACH (node, &fabric->nodes)
        emit_node(&emission, *node);
    FOR_EACH_PORT_IN (port, &fabric->ports)
        emit(&emission, &(struct reading){READING_PORT, 0, port_key(port), .port = port->info});
    FOR_EACH_PORT_IN (port, &fabric->ports)
        emit_links(&emission, port);
    FOR_EACH (unresponsive, &fabric->unplaced)
        emit_unresponsive(&emission, (struct port_key){0}, unresponsive);
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        emit_attributes(&emission, port, &port->attributes);
        if (port == node_port_after(port->node, -1))
            emit_attributes(&emission, port, &port->node->attributes);
    }
    emit_all_counters(&emission);
    FOR_EACH (node, &fabric->nodes)
        if (fabric->routing.checked || shares_use_tables(fabric))
            emit_table(&emission, *node);
    if (fabric->local)
        emit(&emission, &(struct reading){.kind = READING_LOCAL, .key = port_key(fabric->local)});
    if (fabric->master)
        emit(&emission,
             &(struct reading){READING_SM, 0, port_key(fabric->master), .sm = SM_MASTER});
    emit(&emission, &(struct reading){READING_GROUPS, .groups = fabric->groups});
    for (int place = 0; place < MAX_NAMED_ADAPTERS; place++)
        if (fabric->named_adapters[place].fault)
            emit(&emission, &(struct reading){READING_NAMED_ADAPTER,
                                              .named_adapter = fabric->named_adapters[place]});
    FOR_EACH (unjudged, &fabric->unjudged)
        emit(&emission, &(struct reading){READING_UNJUDGED, .unjudged = *unjudged});
    FOR_EACH (entry, &fabric->log)
        emit(&emission, &(struct reading){READING_LOGGED, .logged = *entry});
    saved_state_emit(fabric, sink);
}
