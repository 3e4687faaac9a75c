#include "core/model/update.h"

struct node *fabric_ensure_node(struct fabric *fabric, uint64_t guid)
{
    struct node *node = fabric_node(fabric, guid);
    if (node || !guid || fabric->nodes.count >= MAX_NODES)
        return node;
    node = NEW(struct node);
    *node = (struct node){.guid = guid, .index = fabric->nodes.count, .first_seen = fabric->now};
    VECTOR_ADD(&fabric->nodes, node);
    u64_map_put(&fabric->by_guid, guid, node);
    node_rename(fabric, node);
    index_mark_stale(fabric, STALE_ORDER | STALE_STATUSES);
    return node;
}

struct port *fabric_ensure_port(struct fabric *fabric, struct port_key key)
{
    struct node *node = fabric_ensure_node(fabric, key.guid);
    if (!node || node_port(node, key.port))
        return node ? node->ports[key.port] : NULL;
    if (key.port >= node->port_slots) {
        int slots = MAX(key.port, node->info.port_count) + 1;
        node->ports = reallocate(node->ports, slots, sizeof *node->ports);
        while (node->port_slots < slots)
            node->ports[node->port_slots++] = NULL;
    }
    struct port *port = NEW(struct port);
    *port = (struct port){
        .node = node, .number = key.port, .index = fabric->ports.count, .replaced = node->replaced};
    VECTOR_ADD(&fabric->ports, port);
    index_port_added(fabric, port);
    return node->ports[key.port] = port;
}

struct reachability *port_reachability(struct port *port)
{
    if (!port->reachability)
        port->reachability = NEW(struct reachability);
    return port->reachability;
}

struct outages *port_ensure_outages(struct port *port)
{
    if (!port->outages)
        port->outages = NEW(struct outages);
    return port->outages;
}

struct event event_about(const struct fabric *fabric, enum event_kind kind, const struct port *port,
                         const char *subject)
{
    struct event event = {kind, SEVERITY_INFO, fabric->now, fabric_wall(fabric, fabric->now)};
    if (event_types[kind].bad)
        event.severity = SEVERITY_WARNING;
    text_clean(event.text, sizeof event.text, subject);
    if (port) {
        event.key = port_key(port);
        event.link = link_id_of(port, port->peer);
        event.cable = cable_id_of(port, port->peer);
    }
    return event;
}

void fabric_emit(struct fabric *fabric, const struct event *event, const struct finding *finding)
{
    event_log_add(fabric->events, event);
    if (fabric->event_sink.accept)
        fabric->event_sink.accept(fabric->event_sink.context, event, finding);
}

void fabric_note(struct fabric *fabric, enum event_kind kind, const struct port *port,
                 const char *format, ...)
{
    assert(kind == EVENT_NOTE || kind == EVENT_NOTICE);
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    struct event event = event_about(fabric, kind, port, text.s);
    fabric_emit(fabric, &event, NULL);
}
