/* One line a switch. A row's item is its summary. */
#include "core/model/names.h"
#include "core/model/planes.h"
#include "ui/format.h"
#include "ui/ui_state.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

#include <curses.h>
#include <math.h>

enum figure { TO_HOSTS, TO_SWITCHES, LOADS, LOADED_PORTS, WORST_RATIO, ERRORS, FIGURE_COUNT };

struct summary {
    double value[FIGURE_COUNT];
    struct error_summary worst;
    const struct port *worst_port, *most_stalled; /* either may be NULL */
    double stall;
    bool has_row;
};

static void add_port(const struct view_state *view_state, const struct port *port,
                     struct summary *summary)
{
    double *value = summary->value;
    struct counter_deltas spare;
    struct rates rates = view_state_rates(view_state, port);
    double errors = port->activity ? 0 : NAN, stall = port_stall(port, &rates);
    if (port->has_errors)
        errors = delta_sum(port_deltas(view_state->fabric, port, view_state->scope, &spare),
                           ERROR_COUNTERS);
    bool is_cable = !port->is_internal && cable_first_up(port) == port;
    value[TO_HOSTS] += is_cable && port_faces_host(port);
    value[TO_SWITCHES] += is_cable && port->peer && node_is_switch(port->peer->node);
    value[WORST_RATIO] = fmax(value[WORST_RATIO], rates.ratio);
    if (!isnan(stall) && (!summary->most_stalled || stall > summary->stall)) {
        summary->most_stalled = port;
        summary->stall = stall;
    }
    if (!isnan(errors))
        value[ERRORS] = fmax(value[ERRORS], 0) + errors;
    if (!isnan(rates.load) && !port->is_internal) {
        value[LOADS] += rates.load;
        value[LOADED_PORTS]++;
    }
}

static void note_trouble(struct summary *summary, const struct port *port)
{
    struct error_summary trouble =
        port->number || port->alarms ? port_error_summary(port) : summary->worst;
    if (trouble.rank > summary->worst.rank) {
        summary->worst = trouble;
        summary->worst_port = port;
    }
}

static void collect(const struct view_state *view_state, struct table *table)
{
    struct summary *summaries = table->scratch =
        allocate(view_state->fabric->nodes.count, sizeof *summaries);
    const struct node *current = NULL;
    const port_list *ports = view_state_ports(view_state);
    FOR_EACH_LINK_END_IN (port, ports) {
        struct summary *summary = &summaries[node_chassis(port->node)->index];
        if (!node_is_switch(port->node))
            continue;
        if (!summary->has_row) {
            summary->has_row = true;
            summary->value[WORST_RATIO] = summary->value[ERRORS] = NAN;
            summary->worst.title = "";
            table_add(table, (struct row){port_base(port), summary});
        }
        if (port->node != current && port_base(port) != port)
            note_trouble(summary, port_base(port));
        current = port->node;
        add_port(view_state, port, summary);
        if (port->alarms || port->congestion || !port_is_up(port))
            note_trouble(summary, port);
    }
}

static double measure(const struct row *row, enum figure which)
{
    return ((const struct summary *)row->item)->value[which];
}

/* The value and the cell of a column that shows one measure as a number. */
#define MEASURE_COLUMN(name, title, width, which)                                        \
    static double name(const struct view_state *view_state, const struct row *row)       \
    {                                                                                    \
        return measure(row, which);                                                      \
    }                                                                                    \
    static void print_##name(const struct view_state *view_state, const struct row *row, \
                             struct cell *cell)                                          \
    {                                                                                    \
        cell->text = format_number(measure(row, which));                                 \
        cell->style = measure(row, which) > 0 ? STYLE_PLAIN : STYLE_DIM;                 \
    }                                                                                    \
    static const struct column name##_column = {                                         \
        title, width, 0, ALIGN_RIGHT, true, .value = (name), .print = print_##name}

MEASURE_COLUMN(to_hosts, "HOSTS", 5, TO_HOSTS);
MEASURE_COLUMN(to_switches, "TRUNKS", 6, TO_SWITCHES);
MEASURE_COLUMN(worst_ratio, "RATIO", 5, WORST_RATIO);
MEASURE_COLUMN(errors, "ERRORS", 6, ERRORS);

static double worst_stall(const struct view_state *view_state, const struct row *row)
{
    const struct summary *summary = row->item;
    return summary->most_stalled ? summary->stall : NAN;
}

static void print_worst_stall(const struct view_state *view_state, const struct row *row,
                              struct cell *cell)
{
    const struct port *port = ((const struct summary *)row->item)->most_stalled;
    if (port)
        stall_column.print(view_state, &(struct row){port}, cell);
}

static const struct column worst_stall_column = {
    "STALL", 5, 0, ALIGN_RIGHT, true, RATE_SCOPES, worst_stall, print_worst_stall};

static void print_name(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    cell->text = chassis_label(row->port->node);
}

static double load(const struct view_state *view_state, const struct row *row)
{
    return measure(row, LOADED_PORTS) > 0 ? measure(row, LOADS) / measure(row, LOADED_PORTS) : NAN;
}

static void print_load(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    print_load_bar(load(view_state, row), cell);
}

static double temperature(const struct view_state *view_state, const struct row *row)
{
    double hottest = NAN;
    FOR_EACH_CHIP (chip, row->port->node)
        hottest = fmax(hottest, attributes_number(&chip->attributes, CHIP_TEMPERATURE));
    return hottest;
}

static void print_temperature(const struct view_state *view_state, const struct row *row,
                              struct cell *cell)
{
    double degrees = temperature(view_state, row);
    bool is_over = degrees > port_attribute(row->port, CHIP_LIMIT);
    if (!isnan(degrees))
        cell->text = text_of("%.0f%s", degrees, is_over ? "!" : "");
    cell->style = is_over ? STYLE_WARNING : STYLE_PLAIN;
}

static const struct column temperature_column = {
    "TEMP", 4, 0, ALIGN_RIGHT, true, .value = temperature, .print = print_temperature};

static double trouble_rank(const struct view_state *view_state, const struct row *row)
{
    return ((const struct summary *)row->item)->worst.rank;
}

static void print_note(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    const struct summary *summary = row->item;
    cell->text = text_of("%s", summary->worst.title);
    if (summary->worst_port && summary->worst_port->number)
        cell->text = text_of("port %u: %s", summary->worst_port->number, summary->worst.title);
    cell->style = summary->worst.style;
}

static const struct column note_column = {
    "WORST", 24, 28, ALIGN_LEFT, true, .value = trouble_rank, .print = print_note};
static const struct column name_column = {
    "SWITCH", 10, NAME_WIDTH, ALIGN_PORT, .value = port_rank, .print = print_name};
static const struct column mean_load_column = {"LOAD", 4,           20,   ALIGN_LEFT,
                                               true,   RATE_SCOPES, load, print_load};

static const struct port *subject_of(const struct row *row)
{
    return ((const struct summary *)row->item)->worst_port;
}

static void open_switch(struct ui_state *ui, int unused)
{
    const struct row *row = ui_take_row(ui);
    if (row)
        open_node(ui, row->port);
}

static const struct binding bindings[] = {{ENTER_KEYS, open_switch, 0, TABLES}, {{0}}};

const struct view switches_view = {
    .title = "Switches",
    .help = "one line a switch; Enter shows its ports",
    .key = '7',
    .columns = {{&name_column},
                {&to_hosts_column},
                {&to_switches_column},
                {&mean_load_column, 1},
                {&worst_stall_column},
                {&worst_ratio_column, 2},
                {&errors_column},
                {&temperature_column},
                {&note_column}},
    .order = &note_column,
    .parent = &map_view,
    .collect = collect,
    .empty_text = "There is no switch.",
    .subject_of = subject_of,
    .needs_full_width = true,
    .bindings = bindings,
};
