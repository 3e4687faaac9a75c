/* Each link's width and speed, the degraded first. */
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

#include "core/model/negotiation.h"

#include <math.h>

#define LINK_ALARMS                                                          \
    (FINDING_BIT(FINDING_CHANGED_LINK) | FINDING_BIT(FINDING_MISSING_LINK) | \
     FINDING_BIT(FINDING_LINK_DOWN) | FINDING_BIT(FINDING_LINK_FLAP) |       \
     FINDING_BIT(FINDING_UNRESPONSIVE))

static void collect(const struct viewing *viewing, struct table *table)
{
    const port_list *ports = viewing_ports(viewing);
    FOR_EACH_PORT_IN (port, ports)
        if (port->leads_link)
            table_add(table, (struct row){port});
}

static enum shortfall shortfall(const struct viewing *viewing, const struct row *row,
                                enum aspect aspect)
{
    return link_shortfall(viewing->fabric, row->port, aspect);
}

static double active(const struct row *row, enum aspect aspect)
{
    return link_active(row->port, aspect) ? (double)link_active(row->port, aspect) : NAN;
}

static void print_active(const struct viewing *viewing, const struct row *row, enum aspect aspect,
                         struct cell *cell)
{
    const char *name = lanes_name(aspect, link_active(row->port, aspect));
    bool degraded = shortfall(viewing, row, aspect) > SHORTFALL_HELD;
    cell->text = text_of("%s%s",
                         name                    ? name
                         : port_is_up(row->port) ? "?"
                                                 : "-",
                         degraded ? "!" : "");
    cell->tone = degraded ? TONE_BAD : name ? TONE_PLAIN : TONE_DIM;
}

static double width(const struct viewing *viewing, const struct row *row)
{
    return active(row, WIDTH);
}

static void print_width(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    print_active(viewing, row, WIDTH, cell);
}

static double speed(const struct viewing *viewing, const struct row *row)
{
    return active(row, SPEED);
}

static void print_speed(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    print_active(viewing, row, SPEED, cell);
}

static double capacity(const struct viewing *viewing, const struct row *row)
{
    return link_capacity(row->port);
}

static void print_capacity(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    if (!isnan(link_capacity(row->port)))
        cell->text = text_of("%.0f", link_capacity(row->port) * 8 / 1e9);
}

static double state(const struct viewing *viewing, const struct row *row)
{
    return port_state(row->port);
}

static void print_state(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    const char *name = port_state_name(port_state(row->port));
    cell->text = text_of("%s", name ? name : "?");
    cell->tone = !name                                   ? TONE_DIM
                 : port_state(row->port) == STATE_ACTIVE ? TONE_PLAIN
                                                         : TONE_WARNING;
}

static enum aspect worse_aspect(const struct viewing *viewing, const struct row *row)
{
    return shortfall(viewing, row, SPEED) > shortfall(viewing, row, WIDTH) ? SPEED : WIDTH;
}

static double gravity(const struct viewing *viewing, const struct row *row)
{
    enum shortfall worst = row->port->is_plain ? SHORTFALL_NONE
                                               : GREATER(shortfall(viewing, row, WIDTH),
                                                         shortfall(viewing, row, SPEED));
    return worst > SHORTFALL_HELD                                      ? 3
           : !port_is_up(row->port) || row->port->alarms & LINK_ALARMS ? 2
                                                                       : worst == SHORTFALL_HELD;
}

static void print_verdict(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    const struct policy *policy = viewing->fabric->policy;
    enum aspect aspect = worse_aspect(viewing, row);
    enum shortfall worst = shortfall(viewing, row, aspect);
    const char *alarm = alarm_title(row->port, LINK_ALARMS, &cell->tone);
    if (worst > SHORTFALL_HELD) {
        cell->text =
            worst == SHORTFALL_EXPECTED
                ? text_of("below the expected %s", lanes_name(aspect, policy->expected[aspect]))
                : link_limit_text(viewing->fabric, row->port, aspect);
        cell->tone = TONE_BAD;
    } else if (!alarm && port_life(row->port) == LIFE_UNREACHABLE) {
        cell->text = text_of("cannot be reached");
        cell->tone = TONE_WARNING;
    } else if (alarm) {
        cell->text = text_of("%s", alarm);
    } else if (worst == SHORTFALL_HELD) {
        cell->text = cell->width < 40 ? text_of("%s held by Enabled", aspect_name(aspect))
                                      : link_limit_text(viewing->fabric, row->port, aspect);
        cell->tone = TONE_DIM;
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
static const struct column capacity_column = {
    "Gb/s", 4, 0, ALIGN_RIGHT, .value = capacity, .print = print_capacity};
static const struct column state_column = {
    "STATE", 6, 0, ALIGN_LEFT, .value = state, .print = print_state};
static const struct column verdict_column = {
    "NOTE", 21, 80, ALIGN_LEFT, true, .value = gravity, .print = print_verdict};

static const char *when_empty(const struct viewing *viewing)
{
    return "No link is up.";
}

const struct view links_view = {
    .title = "Links",
    .help = "width and speed, the degraded first",
    .key = '4',
    .columns = {{&end_column},
                {&peer_column},
                {&width_column},
                {&speed_column},
                {&capacity_column, 2},
                {&state_column},
                {&verdict_column}},
    .order = &verdict_column,
    .collect = collect,
    .when_empty = when_empty,
    .counted =
        FINDING_BIT(FINDING_DEGRADED_WIDTH) | FINDING_BIT(FINDING_DEGRADED_SPEED) | LINK_ALARMS,

};
