/* The ports of one node. */
#include "core/model/names.h"
#include "core/model/planes.h"
#include "core/model/sensors.h"
#include "ui/ui_state.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

#include <math.h>

/* A port that never had a link is listed once for a chassis, and not if a cable has its number. */
static bool is_listed(const struct port *port)
{
    if (port->was_up)
        return port_has_row(port);
    FOR_EACH_CHIP (chip, port->node) {
        const struct port *other = node_port(chip, port->number);
        if (other && other->was_up)
            return false;
    }
    FOR_EACH_PORT (other, port->node)
        if (!port->node->chassis && !node_is_switch(port->node) && other->plane &&
            other->cable_planes & PLANE_BIT(MIN(port->number, MAX_PLANES + 1)))
            return false;
    return port->node == node_chassis(port->node);
}

static double number(const struct view_state *view_state, const struct row *row)
{
    return cable_first(row->port)->number;
}

static void collect_ports(const struct view_state *view_state, struct table *table)
{
    const struct node *node = fabric_node(view_state->fabric, view_state->opened_node);
    if (!node)
        return;
    FOR_EACH_CHIP (chip, node)
        FOR_EACH_PORT (port, chip)
            if (is_listed(port) && selection_has_link(&view_state->selection, port))
                table_add(table, (struct row){cable_worst(port)});
}

static void print_sensors(const struct node *node, struct page *page)
{
    struct sensors sensors = node_sensors(node);
    const struct temperature *chip = &sensors.temperatures[THERMOMETER_CHIP];
    if (!sensors_are_known(&sensors))
        return;
    page_line(page);
    if (node->chassis)
        page_put(page, STYLE_DIM, "  %s", node_label(node).s);
    if (!isnan(chip->now))
        page_put(page, temperature_is_over(chip) ? STYLE_WARNING : STYLE_PLAIN, "  chip %.0f C%s",
                 chip->now, temperature_is_over(chip) ? "!" : "");
    if (!isnan(chip->limit))
        page_put(page, STYLE_DIM, " (limit %g)", chip->limit);
    bool has_bad_fan = sensors.slow_fans || sensors.fast_fans;
    if (sensors.fans.known)
        page_put(page, has_bad_fan ? STYLE_WARNING : STYLE_PLAIN, "  %s at %s rpm%s",
                 text_count(__builtin_popcount(sensors.fans.present), "fan").s,
                 fans_range_text(&sensors.fans).s, has_bad_fan ? "!" : "");
    if (sensors.supplies[0])
        page_put(page, STYLE_PLAIN, "  supplies %s", sensors.supplies);
}

static void caption(const struct view_state *view_state, struct page *page)
{
    const struct node *node = fabric_node(view_state->fabric, view_state->opened_node);
    if (!node)
        return;
    struct text name = node->chassis ? chassis_label(node) : text_of("%s", node->name);
    page_rule(page, text_of("Ports of %s, %s", name.s, text_guid(node_chassis(node)->guid).s).s);
    FOR_EACH_CHIP (chip, node)
        print_sensors(chip, page);
}

static void print_number(const struct view_state *view_state, const struct row *row,
                         struct cell *cell)
{
    cell->text = text_of("%u", cable_first(row->port)->number);
}

static void print_far_end(const struct view_state *view_state, const struct row *row,
                          struct cell *cell)
{
    if (row->port->was_up)
        print_peer(view_state, row, cell);
}

static const struct column number_column = {
    "PORT", 4, 0, ALIGN_RIGHT, .value = number, .print = print_number};
static const struct column far_end_column = {
    "PEER", 10, NAME_WIDTH, ALIGN_PORT, .value = peer_rank, .print = print_far_end};

static void visit_peer(struct ui_state *ui, int unused)
{
    const struct port *port = ui_subject(ui);
    if (port && port->peer)
        open_node(ui, port->peer);
    else
        ui->message = text_of("No node has been seen at the other end.");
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
                {&stall_column},
                {&ratio_column, 1},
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
