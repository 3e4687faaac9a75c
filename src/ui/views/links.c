/* Each link's width and speed, the degraded first. */
#include "core/model/negotiation.h"
#include "core/model/planes.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

#include <math.h>

#define LINK_ALARMS                                                          \
    (FINDING_BIT(FINDING_CHANGED_LINK) | FINDING_BIT(FINDING_MISSING_LINK) | \
     FINDING_BIT(FINDING_LINK_DOWN) | FINDING_BIT(FINDING_LINK_FLAP) |       \
     FINDING_BIT(FINDING_UNRESPONSIVE))

static void collect(const struct view_state *view_state, struct table *table)
{
    const port_list *ports = view_state_ports(view_state);
    FOR_EACH_PORT_IN (port, ports)
        if (port->is_primary_end && port_has_row(port))
            table_add(table, (struct row){cable_worst(port)});
}

static enum shortfall shortfall(const struct view_state *view_state, const struct row *row,
                                enum link_property property)
{
    return link_shortfall(view_state->fabric, row->port, property);
}

/* A row's port is its cable's worst plane, which may be down while the cable is up. */
static const struct port *plane_up(const struct row *row)
{
    const struct port *up = row->port->plane ? cable_first_up(row->port) : NULL;
    return up && !port_is_up(row->port) ? up : row->port;
}

static double active(const struct row *row, enum link_property property)
{
    unsigned value = property == WIDTH ? (unsigned)cable_lanes(row->port) : cable_speed(row->port);
    return value ? (double)value : NAN;
}

static void print_active(const struct view_state *view_state, const struct row *row,
                         enum link_property property, struct cell *cell)
{
    bool degraded = shortfall(view_state, row, property) > SHORTFALL_HELD;
    cell->style = STYLE_PLAIN;
    if (isnan(active(row, property))) {
        cell->text = text_of("%s", port_is_up(plane_up(row)) ? "?" : "-");
        cell->style = STYLE_DIM;
    } else if (property == WIDTH) {
        cell->text = text_of("%dX", cable_lanes(row->port));
    } else {
        cell->text = text_of("%s", lanes_name(SPEED, cable_speed(row->port)));
    }
    if (degraded) {
        text_add(&cell->text, "!");
        cell->style = STYLE_BAD;
    }
}

static double width(const struct view_state *view_state, const struct row *row)
{
    return active(row, WIDTH);
}

static void print_width(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    print_active(view_state, row, WIDTH, cell);
}

static double speed(const struct view_state *view_state, const struct row *row)
{
    return active(row, SPEED);
}

static void print_speed(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    print_active(view_state, row, SPEED, cell);
}

static double gbps(const struct view_state *view_state, const struct row *row)
{
    return cable_gbps(row->port);
}

static void print_gbps(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    if (cable_gbps(row->port) > 0)
        cell->text = text_of("%g", cable_gbps(row->port));
}

static double state(const struct view_state *view_state, const struct row *row)
{
    return port_state(plane_up(row));
}

static void print_state(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    const char *name = port_state_name(port_state(plane_up(row)));
    cell->text = text_of("%s", name ? name : "?");
    if (!name)
        cell->style = STYLE_DIM;
    else if (port_state(plane_up(row)) != STATE_ACTIVE)
        cell->style = STYLE_WARNING;
}

static enum link_property worse_property(const struct view_state *view_state, const struct row *row)
{
    return shortfall(view_state, row, SPEED) > shortfall(view_state, row, WIDTH) ? SPEED : WIDTH;
}

static double trouble_rank(const struct view_state *view_state, const struct row *row)
{
    enum shortfall worst = SHORTFALL_NONE;
    if (!port_runs_at_best(view_state->fabric->policy, row->port))
        worst = MAX(shortfall(view_state, row, WIDTH), shortfall(view_state, row, SPEED));
    if (worst > SHORTFALL_HELD)
        return 3;
    if (!port_is_up(row->port) || row->port->alarms & LINK_ALARMS)
        return 2;
    return worst == SHORTFALL_HELD;
}

static void print_verdict(const struct view_state *view_state, const struct row *row,
                          struct cell *cell)
{
    enum link_property property = worse_property(view_state, row);
    struct negotiation link = link_negotiation(view_state->fabric, row->port, property);
    enum shortfall worst = link.shortfall;
    const char *alarm = alarm_title(row->port, LINK_ALARMS, &cell->style);
    if (worst > SHORTFALL_HELD) {
        cell->text = worst == SHORTFALL_EXPECTED
                         ? text_of("below the expected %s", negotiation_expected_text(&link).s)
                         : link_limit_text(view_state->fabric, row->port, property);
        cell->style = STYLE_BAD;
    } else if (!alarm && port_status(row->port) == PORT_UNREACHABLE) {
        cell->text = text_of("unreachable");
        cell->style = STYLE_WARNING;
    } else if (alarm) {
        cell->text = text_of("%s", alarm);
        note_plane(row->port, cell);
    } else if (worst == SHORTFALL_HELD) {
        cell->text = cell->width < 40 ? text_of("%s capped by config", link_property_name(property))
                                      : link_limit_text(view_state->fabric, row->port, property);
        cell->style = STYLE_DIM;
    }
}

static const struct column end_column = {
    "PORT", 10, NAME_WIDTH, ALIGN_PORT, .value = port_rank, .print = print_port};
static const struct column peer_column = {
    "PEER", 10, NAME_WIDTH, ALIGN_PORT, .value = peer_rank, .print = print_peer};
static const struct column width_column = {
    "WIDTH", 5, 0, ALIGN_LEFT, .value = width, .print = print_width};
static const struct column speed_column = {
    "SPEED", 5, 6, ALIGN_LEFT, .value = speed, .print = print_speed};
static const struct column gbps_column = {
    "Gb/s", 4, 0, ALIGN_RIGHT, .value = gbps, .print = print_gbps};
static const struct column state_column = {
    "STATE", 6, 0, ALIGN_LEFT, .value = state, .print = print_state};
static const struct column verdict_column = {
    "NOTE", 21, 80, ALIGN_LEFT, true, .value = trouble_rank, .print = print_verdict};

const struct view links_view = {
    .title = "Links",
    .help = "width and speed, the degraded first",
    .key = '4',
    .columns = {{&end_column},
                {&peer_column},
                {&width_column},
                {&speed_column},
                {&gbps_column, 2},
                {&state_column},
                {&verdict_column}},
    .order = &verdict_column,
    .collect = collect,
    .empty_text = "No link is up.",
    .counted =
        FINDING_BIT(FINDING_DEGRADED_WIDTH) | FINDING_BIT(FINDING_DEGRADED_SPEED) | LINK_ALARMS,
};
