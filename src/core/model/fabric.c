#include "core/model/fabric.h"

#include "core/model/update.h"

#include <stdlib.h>
#include <string.h>

struct fabric *fabric_new(const struct policy *policy)
{
    struct fabric *fabric = NEW(struct fabric);
    fabric->policy = policy;
    fabric->events = NEW(struct event_log);
    return fabric;
}

void trace_free(struct trace *trace)
{
    if (trace)
        meter_release(&trace->meter);
    free(trace);
}

static void port_free(struct port *port)
{
    if (port->activity)
        meter_release(&port->activity->meter);
    trace_free(port->trace);
    free(port->activity);
    free(port->attributes.bytes);
    free(port->silence);
    free(port->access);
    free(port);
}

void fabric_clear(struct fabric *fabric)
{
    FOR_EACH (port, &fabric->ports)
        port_free(*port);
    FOR_EACH (node, &fabric->nodes) {
        free((*node)->ports);
        free((*node)->attributes.bytes);
        free(*node);
    }
    guid_map_free(&fabric->by_guid);
    free(fabric->nodes.items);
    free(fabric->ports.items);
    free(fabric->listed.items);
    free(fabric->unplaced.items);
    free(fabric->traced.items);
    free(fabric->findings.items);
    fabric->events->count = 0;
    *fabric = (struct fabric){.policy = fabric->policy,
                              .reference = fabric->reference,
                              .events = fabric->events,
                              .version = fabric->version + 1};
}

void fabric_free(struct fabric *fabric)
{
    if (!fabric)
        return;
    fabric_clear(fabric);
    free(fabric->events);
    free(fabric);
}

struct node *fabric_node(const struct fabric *fabric, uint64_t guid)
{
    return guid_map_get(&fabric->by_guid, guid);
}

struct port *fabric_port(const struct fabric *fabric, struct port_key key)
{
    const struct node *node = fabric_node(fabric, key.guid);
    return node ? node_port(node, key.port) : NULL;
}

struct node *fabric_ensure_node(struct fabric *fabric, uint64_t guid)
{
    struct node *node = fabric_node(fabric, guid);
    if (node || !guid || fabric->nodes.count >= MAX_NODES)
        return node;
    node = NEW(struct node);
    *node = (struct node){.guid = guid, .index = fabric->nodes.count};
    VECTOR_ADD(&fabric->nodes, node);
    guid_map_put(&fabric->by_guid, guid, node);
    node_rename(fabric, node);
    return node;
}

struct port *fabric_ensure_port(struct fabric *fabric, struct port_key key)
{
    struct node *node = fabric_ensure_node(fabric, key.guid);
    if (!node || node_port(node, key.port))
        return node ? node->ports[key.port] : NULL;
    if (key.port >= node->port_slots) {
        int slots = GREATER(key.port, node->info.port_count) + 1;
        node->ports = reallocate(node->ports, slots, sizeof *node->ports);
        while (node->port_slots < slots)
            node->ports[node->port_slots++] = NULL;
    }
    struct port *port = NEW(struct port);
    *port = (struct port){
        .node = node, .number = key.port, .index = fabric->ports.count, .leads_link = true};
    VECTOR_ADD(&fabric->ports, port);
    fabric->order_is_stale = true;
    return node->ports[key.port] = port;
}

micros fabric_wall(const struct fabric *fabric, micros time)
{
    return fabric->sweep.wall ? time + fabric->wall_offset : 0;
}

void fabric_log(struct fabric *fabric, enum event_kind kind, const struct port *port,
                const char *format, ...)
{
    struct event event = {.sweep = fabric->sweeps + 1, .time = fabric->now, .kind = kind};
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    text_clean(event.text, sizeof event.text, text.s);
    if (port)
        event.key = port_key(port);
    events_add(fabric->events, &event);
}

const struct port *port_home(const struct port *port)
{
    const struct port *zero = node_is_switch(port->node) ? node_port(port->node, 0) : NULL;
    return zero ? zero : port;
}

unsigned port_lid(const struct port *port)
{
    unsigned lid = port_home(port)->info.lid;
    return lid_is_valid(lid) ? lid : 0;
}

unsigned link_active(const struct port *port, enum aspect aspect)
{
    if (!port_is_up(port))
        return 0;
    unsigned own = port->info.lanes[aspect].active;
    unsigned other = port->peer ? port->peer->info.lanes[aspect].active : 0;
    if (!own || !other)
        return own | other;
    /* An end that cannot be asked about FDR10 reads QDR; otherwise doubt goes to the lower. */
    return aspect == SPEED && (own | other) == (SPEED_QDR | SPEED_FDR10) ? SPEED_FDR10
                                                                         : LESSER(own, other);
}

double link_capacity(const struct port *port)
{
    return link_bytes_per_second(link_active(port, WIDTH), link_active(port, SPEED));
}
