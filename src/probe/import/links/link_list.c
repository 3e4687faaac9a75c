#include "probe/import/links/link_list.h"

#include "probe/import/links/link_ends.h"

#include <stdlib.h>

/* What all the rows together say of one node. */
struct listed_node {
    const struct link_end *end; /* a named one, if any is */
    enum node_type type;
    unsigned peers, switch_peers, unresponsive_ports;
    bool is_added;
};

struct list {
    struct import *import;
    struct snapshot *snapshot, *lid_names;
    struct u64_map nodes;     /* by GUID */
    struct u64_map own_ports; /* a set of those that have a row */
};

struct link_row *link_list_take(struct import *import, link_row_list *rows, char *line)
{
    struct link_row row;
    if (!link_row_scan(line, &row)) {
        import_skip_line(import);
        return NULL;
    }
    if (row.lacks_value)
        import_lose_value(import);
    row.line = import->file.line;
    VECTOR_ADD(rows, row);
    return &rows->items[rows->count - 1];
}

static struct port_key key_of(const struct link_end *end)
{
    return (struct port_key){end->guid, end->port};
}

static struct listed_node *node_of(struct list *list, const struct link_end *end)
{
    struct listed_node *node = u64_map_get(&list->nodes, end->guid);
    if (!node) {
        u64_map_put(&list->nodes, end->guid, node = NEW(struct listed_node));
        node->end = end;
    }
    return node;
}

/* Only a heading states a type, so the others are told by their ports and names. */
static void learn_node(struct list *list, const struct link_end *end, bool is_down)
{
    struct listed_node *node = node_of(list, end);
    if (!node->end->is_named)
        node->end = end;
    if (end->type)
        node->type = end->type;
    else if (!node->type && (is_down || end->port > MOST_ADAPTER_PORTS))
        node->type = NODE_SWITCH;
    else if (!node->type)
        node->type = node_type_by_name(end->name);
}

static bool leads_nowhere(const struct link_row *row)
{
    return row->info.state > STATE_DOWN && !row->far.port;
}

static void survey(struct list *list, const link_row_list *rows)
{
    FOR_EACH (row, rows) {
        learn_node(list, &row->own, row->info.state == STATE_DOWN);
        learn_node(list, &row->far, false);
        u64_map_put(&list->own_ports, key_digest(key_of(&row->own)), row);
    }
    FOR_EACH (row, rows) {
        struct listed_node *node = node_of(list, &row->own);
        node->unresponsive_ports += leads_nowhere(row);
        node->peers += row->far.port != 0;
        node->switch_peers += row->far.port && node_of(list, &row->far)->type == NODE_SWITCH;
    }
}

/* iblinkinfo -n stops at some switch, and prints what lies beyond as if it had not answered. */
static bool may_end_the_search(const struct listed_node *node)
{
    enum { LEAST_UNRESPONSIVE = 4 };
    return node->peers && node->peers == node->switch_peers &&
           node->unresponsive_ports >= MAX(node->peers, LEAST_UNRESPONSIVE);
}

static bool has_row(const struct list *list, uint64_t guid, uint8_t port)
{
    return u64_map_get(&list->own_ports, key_digest((struct port_key){guid, port}));
}

/* --switches-only leaves out the adapters' rows, but none of a switch's. */
static bool shows_a_gap(struct list *list, const struct link_row *row)
{
    if (!row->far.guid || has_row(list, row->far.guid, row->far.port))
        return false;
    return node_of(list, &row->far)->type == NODE_SWITCH ||
           (row->own.port > 1 && !has_row(list, row->own.guid, row->own.port - 1));
}

/* A whole list has a sound link, and no gap. */
static bool is_excerpt(struct list *list, const link_row_list *rows)
{
    bool has_sound_link = false;
    FOR_EACH (row, rows) {
        if (may_end_the_search(node_of(list, &row->own)) || shows_a_gap(list, row))
            return true;
        has_sound_link |=
            row->far.port && !row->info.lanes[WIDTH].enabled && !row->info.lanes[SPEED].enabled;
    }
    return !has_sound_link;
}

static void add(struct list *list, struct reading reading)
{
    import_add(list->import, list->snapshot, &reading);
}

/* The name "LID 7" must give way to any that another file has. */
static void name_by_lid(struct list *list, const struct link_end *end)
{
    if (!list->lid_names)
        list->lid_names = import_snapshot(list->import);
    list->lid_names->is_low_priority = list->lid_names->is_excerpt = true;
    import_add_node(list->import, list->lid_names, end->guid, &(struct node_info){0},
                    import_lid_name(end->lid).s);
}

static void add_end(struct list *list, const struct link_end *end)
{
    struct listed_node *node = node_of(list, end);
    if (*end->label)
        import_add_text(list->import, list->snapshot, key_of(end), PANEL_LABEL, end->label);
    if (node->is_added)
        return;
    node->is_added = true;
    import_add_node(list->import, list->snapshot, end->guid,
                    &(struct node_info){.type = node->type}, node->end->name);
    if (!node->end->is_named && end->lid)
        name_by_lid(list, end);
    if (node->type == NODE_SWITCH)
        add(list, (struct reading){READING_PORT, 0, {end->guid}, .port = {.lid = end->lid}});
    if (may_end_the_search(node))
        import_unjudged(list->import,
                        text_of("Nothing is known behind %s of %s: those nodes do not answer, or "
                                "were not asked.",
                                text_count(node->unresponsive_ports, "port").s,
                                node->end->is_named ? node->end->name : import_lid_name(end->lid).s)
                            .s,
                        "Run iblinkinfo without -n, and with 2>&1.");
}

static void add_unresponsive(struct list *list, const struct link_end *facing,
                             enum unresponsive_reason reason)
{
    list->import->is_unresponsive_exit[facing->port] = true;
    add(list, (struct reading){READING_UNRESPONSIVE, 0, key_of(facing), .unresponsive = {reason}});
}

static void add_row(struct list *list, const struct link_row *row)
{
    const struct listed_node *node = node_of(list, &row->own);
    struct reading port = {READING_PORT, 0, key_of(&row->own), .port = row->info};
    add_end(list, &row->own);
    port.port.lid = node->type == NODE_SWITCH ? 0 : row->own.lid;
    if (row->info.state)
        add(list, port);
    if (leads_nowhere(row) && !may_end_the_search(node))
        add_unresponsive(list, &row->own, UNRESPONSIVE_NO_NODE_INFO);
    /* Both ends of an Active link have LIDs, so an end without one gave no PortInfo. */
    if (row->info.state == STATE_ACTIVE && row->own.lid && row->far.port && !row->far.lid)
        add_unresponsive(list, &row->own, UNRESPONSIVE_NO_PORT_INFO);
    if (!row->far.guid)
        return;
    add_end(list, &row->far);
    add(list, (struct reading){READING_LINK, 0, port.key, .peer = key_of(&row->far)});
    if (!row->info.state)
        add_unresponsive(list, &row->far, UNRESPONSIVE_NO_PORT_INFO);
}

void link_list_add(struct import *import, struct snapshot *snapshot, link_row_list *rows)
{
    struct list list = {import, snapshot};
    long last_line = import->file.line;
    identify_link_ends(import, rows);
    survey(&list, rows);
    snapshot->is_excerpt |= is_excerpt(&list, rows);
    FOR_EACH (row, rows) {
        import->file.line = row->line;
        if (row->own.guid)
            add_row(&list, row);
        else
            import_skip_line(import);
    }
    import->file.line = last_line;
    u64_map_free_with_values(&list.nodes);
    u64_map_free(&list.own_ports);
}
