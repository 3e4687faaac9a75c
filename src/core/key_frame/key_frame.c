#include "core/key_frame/key_frame.h"

#include "core/base/order.h"
#include "core/key_frame/memories.h"

#include <stdlib.h>
#include <string.h>

struct telling {
    const struct fabric *fabric;
    const struct sink *sink;
};

static void tell(const struct telling *telling, struct reading *reading)
{
    reading->time = reading->time ? reading->time : telling->fabric->now;
    sink_put(telling->sink, reading);
}

static void tell_node(const struct telling *telling, const struct node *node)
{
    struct reading description = {READING_DESCRIPTION, 0, {node->guid}, .description = ""};
    memcpy(description.description, node->description, sizeof node->description);
    tell(telling, &(struct reading){READING_NODE, 0, {node->guid}, .node = node->info});
    tell(telling, &description);
}

static void tell_silence(const struct telling *telling, struct port_key key,
                         const struct silence *silence)
{
    tell(telling,
         &(struct reading){READING_SILENCE, 0, key,
                           .silence = {silence->reason, silence->path, silence->claimed_guid}});
}

static void tell_links(const struct telling *telling, const struct port *port)
{
    const struct access *access = port->access;
    if (port->peer && port->index < port->peer->index)
        tell(telling,
             &(struct reading){READING_LINK, 0, port_key(port), .peer = port_key(port->peer)});
    if (access && access->has_path)
        tell(telling,
             &(struct reading){READING_PATH, 0, port_key(port), .path = {true, access->path}});
    if (port->silence)
        tell_silence(telling, port_key(port), port->silence);
}

static void tell_attributes(const struct telling *telling, const struct port *port,
                            const struct attributes *attributes)
{
    struct reading reading = {READING_ATTRIBUTE, 0, port_key(port), .attribute = {0}};
    for (int id = 0; attributes->size && id < ATTRIBUTE_COUNT; id++)
        if (attributes_get(attributes, id, &reading.attribute))
            tell(telling, &reading);
}

static void tell_counters(const struct telling *telling, const struct port *port)
{
    const struct meter *meter = &port->activity->meter;
    struct reading reading = {READING_COUNTERS, meter->time, port_key(port),
                              .counters = {{meter->narrow_present}, {meter->wide_present}}};
    FOR_EACH_COUNTER (counter, meter->narrow_present)
        reading.counters.narrow.value[counter] = meter->narrow[counter];
    FOR_EACH_COUNTER (counter, meter->wide_present)
        reading.counters.wide.value[counter] = meter->wide[counter];
    sink_put(telling->sink, &reading);
}

/* In the order of the last sweep, which makes those that follow smaller and faster to read. */
static void tell_all_counters(const struct telling *telling)
{
    ranking order = {0};
    FOR_EACH_PORT_IN (port, &telling->fabric->ports)
        if (port->activity)
            VECTOR_ADD(&order, (struct ranked){port->turn, port});
    order_sort(&order);
    FOR_EACH (entry, &order)
        tell_counters(telling, entry->item);
    free(order.items);
}

static void tell_table(const struct telling *telling, const struct node *node)
{
    for (size_t first = 0; first < node->forwarding.count; first += LIDS_A_BLOCK) {
        struct reading reading = {READING_TABLE, 0, {node->guid}, .table = {first / LIDS_A_BLOCK}};
        memcpy(reading.table.exits, node->forwarding.items + first,
               LESSER(node->forwarding.count - first, LIDS_A_BLOCK));
        tell(telling, &reading);
    }
}

/* Nodes and ports go in the order in which they were found, and so keep their indexes. */
void key_frame_tell(const struct fabric *fabric, const struct sink *sink)
{
    const struct telling telling = {fabric, sink};
    tell(&telling, &(struct reading){READING_ORIGIN, .origin = fabric->origin});
    FOR_EACH (node, &fabric->nodes)
        tell_node(&telling, *node);
    FOR_EACH_PORT_IN (port, &fabric->ports)
        tell(&telling, &(struct reading){READING_PORT, 0, port_key(port), .port = port->info});
    FOR_EACH_PORT_IN (port, &fabric->ports)
        tell_links(&telling, port);
    FOR_EACH (silence, &fabric->unplaced)
        tell_silence(&telling, (struct port_key){0}, silence);
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        tell_attributes(&telling, port, &port->attributes);
        if (port == node_port_after(port->node, -1))
            tell_attributes(&telling, port, &port->node->attributes);
    }
    tell_all_counters(&telling);
    FOR_EACH (node, &fabric->nodes)
        if (fabric->routing.checked)
            tell_table(&telling, *node);
    if (fabric->local)
        tell(&telling, &(struct reading){.kind = READING_LOCAL, .key = port_key(fabric->local)});
    if (fabric->master)
        tell(&telling, &(struct reading){READING_SM, 0, port_key(fabric->master), .sm = SM_MASTER});
    tell(&telling, &(struct reading){READING_GROUPS, .groups = fabric->groups});
    memories_tell(fabric, sink);
}
