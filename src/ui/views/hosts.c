/* Hosts side by side, the one that moves least first. A row's item is its `struct host_traffic`. */
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

#include <math.h>

static const struct host_traffic *host_of(const struct row *row)
{
    return row->item;
}

static void collect(const struct viewing *viewing, struct table *table)
{
    FOR_EACH (host, &viewing->hosts.hosts)
        table_add(table, (struct row){host->port, host});
}

static uint64_t identify(const struct row *row)
{
    return host_of(row)->host->adapters->guid;
}

static void print_name(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    cell->text = host_name(host_of(row)->host);
}

/* The value and the cell of a column that shows one of the host's figures. */
#define HOST_COLUMN(name, title, width, scopes, figure, format)                    \
    static double name(const struct viewing *viewing, const struct row *row)       \
    {                                                                              \
        return (double)host_of(row)->figure;                                       \
    }                                                                              \
    static void print_##name(const struct viewing *viewing, const struct row *row, \
                             struct cell *cell)                                    \
    {                                                                              \
        cell->text = format(name(viewing, row));                                   \
    }                                                                              \
    static const struct column name##_column = {title, width,  0,    ALIGN_RIGHT,  \
                                                true,  scopes, name, print_##name}

HOST_COLUMN(links, "LINKS", 5, 0, links, format_number);
HOST_COLUMN(host_tx, "TX Gb/s", 7, RATE_SCOPES, moved.tx, format_gbps);
HOST_COLUMN(host_rx, "RX Gb/s", 7, RATE_SCOPES, moved.rx, format_gbps);
HOST_COLUMN(host_sent, "SENT", 7, ~IN_SCOPE(SCOPE_INTERVAL), moved.tx_bytes, format_bytes);
HOST_COLUMN(host_received, "RECEIVED", 8, ~IN_SCOPE(SCOPE_INTERVAL), moved.rx_bytes, format_bytes);
HOST_COLUMN(inbound, "IN RATIO", 8, 0, inbound_ratio, format_number);

static double share(const struct viewing *viewing, const struct row *row)
{
    return host_of(row)->share;
}

/* The median host fills four fifths of the bar, so that a faster one shows too. */
static void print_share(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    const struct host_traffic *host = host_of(row);
    cell->text = text_of("%s%6s", format_bar(host->share * 0.8, cell->width - 6, cell->unicode).s,
                         format_percent(host->share).s);
    cell->tone = host->straggles ? TONE_BAD : isnan(host->share) ? TONE_DIM : TONE_GOOD;
}

static finding_set alarms_of(const struct row *row)
{
    return row->port->alarms | (row->port->peer ? row->port->peer->alarms : 0);
}

static double gravity(const struct viewing *viewing, const struct row *row)
{
    return 2 * host_of(row)->straggles + (alarms_of(row) != 0);
}

static void print_note(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    const char *alarm = alarm_title(alarms_of(row), &cell->tone);
    if (host_of(row)->straggles) {
        cell->text = text_of("straggler");
        cell->tone = TONE_BAD;
    }
    if (alarm)
        text_join(&cell->text, ", ", alarm);
}

static const struct column name_column = {
    "HOST", 8, NAME_WIDTH, ALIGN_LEFT, .value = port_rank, .print = print_name};
static const struct column share_column = {"OF MEDIAN",         14, 26, ALIGN_LEFT, .value = share,
                                           .print = print_share};
static const struct column note_column = {
    "NOTE", 24, 28, ALIGN_LEFT, true, .value = gravity, .print = print_note};

static const char *when_empty(const struct viewing *viewing)
{
    return "There is no such host.";
}

static enum claim claim(const struct viewing *viewing)
{
    return viewing->selection.hosts.count ? CLAIM_SELECTED : CLAIM_NONE;
}

const struct view hosts_view = {
    .title = "Hosts",
    .help = "hosts side by side, stragglers first",
    .key = '8',
    .columns = {{&name_column},
                {&links_column, 4},
                {&host_tx_column},
                {&host_rx_column},
                {&host_sent_column, 1},
                {&host_received_column, 1},
                {&share_column},
                {&inbound_column, 2},
                {&load_history_column, 3},
                {&note_column}},
    .order = &share_column,
    .collect = collect,
    .when_empty = when_empty,
    .identify = identify,
    .claim = claim,
};
