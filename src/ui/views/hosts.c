/*
 * Hosts side by side, the one in most trouble first. A row's item is its `struct host_traffic`, and
 * its port is its worst link.
 */
#include "core/model/host.h"
#include "core/model/planes.h"
#include "ui/ui_state.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

#include <curses.h>
#include <math.h>
#include <stdlib.h>

static const struct error_summary no_trouble = {"", STYLE_DIM};

static const struct host_traffic *host_of(const struct row *row)
{
    return row->item;
}

/* Among links that are equally sound, the one whose switch port waits most is the worst. */
static const struct port *worst_link(const struct host_traffic *host)
{
    const struct port *worst = host->port;
    enum trouble_rank rank = link_error_summary(worst).rank;
    FOR_EACH_HOST_CABLE (link, host->host) {
        enum trouble_rank its_rank = link_error_summary(link).rank;
        if (its_rank > rank) {
            rank = its_rank;
            worst = cable_worst(link);
        }
    }
    return worst;
}

static void collect(const struct view_state *view_state, struct table *table)
{
    FOR_EACH (host, &view_state->hosts.hosts)
        table_add(table, (struct row){worst_link(host), host});
}

static uint64_t identify(const struct row *row)
{
    return host_of(row)->host->adapters->guid;
}

static void print_name(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    cell->text = host_name(host_of(row)->host);
}

/* The value and the cell of a column that shows one of the host's figures. */
#define HOST_COLUMN(name, title, width, scopes, figure, format)                          \
    static double name(const struct view_state *view_state, const struct row *row)       \
    {                                                                                    \
        return (double)host_of(row)->figure;                                             \
    }                                                                                    \
    static void print_##name(const struct view_state *view_state, const struct row *row, \
                             struct cell *cell)                                          \
    {                                                                                    \
        cell->text = format(name(view_state, row));                                      \
        cell->style = name(view_state, row) > 0 ? STYLE_PLAIN : STYLE_DIM;               \
    }                                                                                    \
    static const struct column name##_column = {title, width,  0,    ALIGN_RIGHT,        \
                                                true,  scopes, name, print_##name}

HOST_COLUMN(links, "LINKS", 5, 0, links, format_number);
HOST_COLUMN(host_tx, "TX Gb/s", 7, RATE_SCOPES, moved.tx, format_gbps);
HOST_COLUMN(host_rx, "RX Gb/s", 7, RATE_SCOPES, moved.rx, format_gbps);
HOST_COLUMN(host_sent, "SENT", 7, ~IN_SCOPE(SCOPE_INTERVAL), moved.tx_bytes, format_bytes);
HOST_COLUMN(host_received, "RECEIVED", 8, ~IN_SCOPE(SCOPE_INTERVAL), moved.rx_bytes, format_bytes);
HOST_COLUMN(inbound_ratio, "RX RATIO", 8, IN_SCOPE(SCOPE_LIFETIME), inbound_ratio, format_number);

/* A host that is slow to receive stalls the switch port that faces it. */
static double inbound_stall(const struct view_state *view_state, const struct row *row)
{
    const struct port *facing = host_of(row)->port->peer;
    return facing ? stall_column.value(view_state, &(struct row){facing}) : NAN;
}

static void print_inbound_stall(const struct view_state *view_state, const struct row *row,
                                struct cell *cell)
{
    const struct port *facing = host_of(row)->port->peer;
    if (facing)
        stall_column.print(view_state, &(struct row){facing}, cell);
}

static const struct column inbound_stall_column = {
    "RX STALL", 8, 0, ALIGN_RIGHT, true, RATE_SCOPES, inbound_stall, print_inbound_stall};

static double share(const struct view_state *view_state, const struct row *row)
{
    return host_of(row)->share;
}

/* The median host fills four fifths of the bar, so that a faster one shows too. */
static void print_share(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    const struct host_traffic *host = host_of(row);
    cell->text = text_of("%s%6s", format_bar(host->share * 0.8, cell->width - 6, cell->unicode).s,
                         format_percent(host->share).s);
    cell->style = host->straggles ? STYLE_BAD : STYLE_DIM;
}

static struct error_summary trouble_of(const struct host *host, struct error_summary worst)
{
    FOR_EACH_HOST_LINK (link, host) {
        struct error_summary trouble = link_error_summary(link);
        worst = trouble.rank > worst.rank ? trouble : worst;
    }
    return worst;
}

static bool is_down(const struct host *host)
{
    FOR_EACH_HOST_LINK (link, host)
        if (!link->was_up || port_has_link(link))
            return false;
    return true;
}

/* A host that cannot work at all, or that holds others up, comes before one with a bad link. */
static double urgency(const struct view_state *view_state, const struct row *row)
{
    enum { HOLDS_OTHERS_UP = RANK_ERROR + 1, OUT_OF_SERVICE };
    const struct host_traffic *host = host_of(row);
    finding_set alarms = row->port->alarms | (row->port->peer ? row->port->peer->alarms : 0);
    double rank = link_error_summary(row->port).rank;
    if (alarms & KIND(UNRESPONSIVE) || (alarms && is_down(host->host)))
        rank = OUT_OF_SERVICE;
    else if (alarms & KIND(SLOW_RECEIVER))
        rank = HOLDS_OTHERS_UP;
    else if (host->straggles)
        rank = fmax(rank, RANK_CONGESTED + 0.5);
    /* Within a rank, the host that moves least comes first. An idle host is in no trouble. */
    bool is_idle = !rank && !(host->share > 0);
    return is_idle || isnan(host->share) ? rank : rank + 25 / (100 + round(100 * host->share));
}

static void print_note(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    const struct host_traffic *host = host_of(row);
    struct error_summary trouble = link_error_summary(row->port);
    cell->style = trouble.style;
    if (trouble.rank && is_down(host->host)) {
        cell->text = text_of("down");
        return;
    }
    cell->text = text_of("%s", trouble.title);
    if (host->straggles) {
        text_join(&cell->text, ", ", "straggler");
        cell->style = STYLE_BAD;
    }
}

static double links_elsewhere(const struct view_state *view_state, const struct row *row)
{
    size_t links = 0;
    FOR_EACH_OTHER_SUBNET (other, view_state) {
        const struct host *rest = fabric_similar_host(other->fabric, host_of(row)->host);
        links += rest ? host_link_count(rest) : 0;
    }
    return (double)links;
}

/* Its links on the other subnets: how many, what they move both ways, and their worst trouble. */
static void print_elsewhere(const struct view_state *view_state, const struct row *row,
                            struct cell *cell)
{
    struct error_summary trouble = no_trouble;
    size_t links = (size_t)links_elsewhere(view_state, row);
    double moved = 0;
    FOR_EACH_OTHER_SUBNET (other, view_state) {
        const struct host *rest = fabric_similar_host(other->fabric, host_of(row)->host);
        if (!rest)
            continue;
        trouble = trouble_of(rest, trouble);
        FOR_EACH_HOST_LINK (link, rest)
            moved += link_traffic(other->fabric, link, view_state->scope);
    }
    cell->style = trouble.style;
    if (links)
        cell->text = text_count(links, "link");
    if (trouble.rank)
        text_join(&cell->text, ", ", trouble.title);
    else if (links && !isnan(moved))
        text_add(&cell->text, ", %s Gb/s", format_gbps(moved).s);
}

static bool has_other_subnets(const struct view_state *view_state)
{
    return view_state_next(view_state);
}

static double job(const struct view_state *view_state, const struct row *row)
{
    struct text jobs = host_jobs(host_of(row)->host);
    return jobs.length ? strtod(jobs.s, NULL) : NAN;
}

static void print_job(const struct view_state *view_state, const struct row *row, struct cell *cell)
{
    cell->text = host_jobs(host_of(row)->host);
}

static bool has_jobs(const struct view_state *view_state)
{
    return view_state->fabric->has_jobs;
}

static const struct column job_column = {"JOB",        11,        24,      ALIGN_LEFT,
                                         .value = job, print_job, has_jobs};
static const struct column elsewhere_column = {
    "OTHER SUBNETS",  18, 24, ALIGN_LEFT, .value = links_elsewhere, print_elsewhere,
    has_other_subnets};
static const struct column name_column = {
    "HOST", 8, NAME_WIDTH, ALIGN_LEFT, .value = port_rank, .print = print_name};
const struct column host_share_column = {"OF MEDIAN",         14, 26, ALIGN_LEFT, .value = share,
                                         .print = print_share};
static const struct column note_column = {
    "NOTE", 24, 28, ALIGN_LEFT, true, .value = urgency, .print = print_note};

static enum start_priority start_priority(const struct view_state *view_state)
{
    return view_state->selection.hosts.count ? START_SELECTED : START_NONE;
}

static void open_row(struct ui_state *ui, int unused)
{
    const struct row *row = ui_take_row(ui);
    if (row)
        open_host(ui, host_of(row)->host);
}

static const struct binding bindings[] = {{ENTER_KEYS, open_row, 0, TABLES}, {{0}}};

const struct view hosts_view = {
    .title = "Hosts",
    .help = "hosts side by side, the down, unresponsive and slow ones first",
    .key = '8',
    .columns = {{&name_column},
                {&job_column, 1},
                {&links_column, 4},
                {&host_tx_column},
                {&host_rx_column},
                {&host_sent_column, 1},
                {&host_received_column, 1},
                {&host_share_column},
                {&elsewhere_column, 2},
                {&inbound_stall_column, 2},
                {&inbound_ratio_column, 2},
                {&load_history_column, 3},
                {&note_column}},
    .order = &note_column,
    .collect = collect,
    .empty_text = "There is no such host.",
    .identify = identify,
    .start_priority = start_priority,
    .bindings = bindings,
    .parent = &map_view,
};
