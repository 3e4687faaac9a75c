/* The ports of one node. */
#include "ui/ui_state.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

static void collect_ports(const struct view_state *view_state, struct table *table)
{
    const struct node *node = fabric_node(view_state->fabric, view_state->opened_node);
    if (!node)
        return;
    FOR_EACH_PORT (port, node)
        if (selection_has_link(&view_state->selection, port))
            table_add(table, (struct row){port});
}

static void caption(const struct view_state *view_state, struct page *page)
{
    const struct node *node = fabric_node(view_state->fabric, view_state->opened_node);
    if (node)
        page_rule(page, text_of("Ports of %s, %s", node->name, text_guid(node->guid).s).s);
}

static void print_number(const struct view_state *view_state, const struct row *row,
                         struct cell *cell)
{
    cell->text = text_of("%u", row->port->number);
}

static void print_far_end(const struct view_state *view_state, const struct row *row,
                          struct cell *cell)
{
    if (row->port->was_up)
        print_peer(view_state, row, cell);
}

static const struct column number_column = {
    "PORT", 4, 0, ALIGN_RIGHT, .value = port_rank, .print = print_number};
static const struct column far_end_column = {
    "PEER", 10, NAME_WIDTH, ALIGN_PORT, .value = peer_rank, .print = print_far_end};

static void visit_peer(struct ui_state *ui, int unused)
{
    const struct port *port = ui_subject(ui);
    if (port && port->peer)
        open_node(ui, port->peer);
    else
        ui->message = text_of("Nobody has been seen at the other end.");
}

static const struct binding bindings[] = {
    // clang-format off
    {{'o'}, visit_peer, 0, TABLES | LINKS | FROM_ANY_VIEW,
     "o", "go to the other end, among its node's ports", "other end"},
    {{0}},
    // clang-format on
};

const struct view node_ports_view = {
    .title = "Ports",
    .columns = {{&number_column},
                {&far_end_column},
                {&rate_column},
                {&ratio_column},
                {&stall_column, 4},
                {&tx_column},
                {&rx_column, 2},
                {&sent_column, 1},
                {&received_column},
                {&load_column, 1},
                {&load_history_column, 3},
                {&alarm_column}},
    .order = &number_column,
    .collect = collect_ports,
    .empty_text = "None of its ports is known.",
    .caption = caption,
    .bindings = bindings,
    .parent = &map_view,
};
