#include "ui/views/port_columns.h"

#include "core/model/names.h"
#include "core/model/planes.h"
#include "core/model/reference.h"
#include "core/query/lookup.h"

#include <string.h>

#define WAIT_COUNTERS (COUNTER_BIT(XMIT_WAIT) | COUNTER_BIT(XMIT_PACKETS))

enum { PERCENT_WIDTH = 5, NARROWEST_BAR = 3, WIDEST_SPARKLINE = 12 };

static bool is_root(const struct port *port)
{
    return port->congestion > CONGESTION_VICTIM;
}

/* Busy is not broken, so only a root that alarms is loud. */
static enum style congestion_style(const struct port *port)
{
    return port->alarms & CAUSE_FINDINGS ? STYLE_BAD : STYLE_ACCENT;
}

double port_rank(const struct view_state *view_state, const struct row *row)
{
    return row->port ? (double)cable_first(row->port)->rank : NAN;
}

double peer_rank(const struct view_state *view_state, const struct row *row)
{
    return row->port && row->port->peer ? (double)cable_first(row->port->peer)->rank : NAN;
}

static void print_label(const struct port *port, struct cell *cell)
{
    cell->text = port ? port_label(port) : text_of("?");
    cell->style = port ? STYLE_PLAIN : STYLE_DIM;
}

void print_port(const struct view_state *view_state, const struct row *row, struct cell *cell)
{
    print_label(row->port, cell);
    if (row->port && is_root(row->port))
        cell->style = STYLE_STRONG;
}

void print_peer(const struct view_state *view_state, const struct row *row, struct cell *cell)
{
    print_label(row->port ? port_expected_peer(view_state->fabric, row->port) : NULL, cell);
}

const struct column from_column = {
    "FROM", 10, NAME_WIDTH, ALIGN_PORT, .value = port_rank, .print = print_port};
const struct column to_column = {
    "TO", 10, NAME_WIDTH, ALIGN_PORT, .value = peer_rank, .print = print_peer};

static double plane_number(const struct view_state *view_state, const struct row *row)
{
    return row->port && row->port->plane ? (double)row->port->plane : NAN;
}

static void print_plane(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    if (!isnan(plane_number(view_state, row)))
        cell->text = text_of("%u", row->port->plane);
}

static bool has_planes(const struct view_state *view_state)
{
    return view_state->fabric->planes;
}

const struct column plane_column = {"PLANE",     5,         0, ALIGN_RIGHT, .value = plane_number,
                                    print_plane, has_planes};

/* The figure as `format` writes it, or else the word for why there is none. */
static void print_figure(const struct view_state *view_state, const struct row *row, double value,
                         counter_set counters, struct text (*format)(double), struct cell *cell)
{
    if (!row->port->was_up && !port_is_up(row->port) && !(value > 0))
        return; /* An unused port has nothing to say. */
    cell->text = isnan(value)
                     ? text_of("%s", format_why_unknown(view_state->fabric, row->port, counters))
                     : format(value);
    cell->style = !(value > 0) || view_state->fabric->phase == PHASE_LOST ? STYLE_DIM : STYLE_PLAIN;
}

static double ratio(const struct view_state *view_state, const struct row *row)
{
    return view_state_cable_rates(view_state, row->port).ratio;
}

static void print_ratio(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    struct rates rates = view_state_cable_rates(view_state, row->port);
    print_figure(view_state, row, rates.ratio, WAIT_COUNTERS, format_number, cell);
    if (view_state->scope != SCOPE_LIFETIME && rates_congested(&rates, view_state->fabric->policy))
        cell->style = congestion_style(row->port);
}

const struct column ratio_column = {
    "RATIO", 6, 0, ALIGN_RIGHT, true, .value = ratio, .print = print_ratio};

static double peak_ratio(const struct view_state *view_state, const struct row *row)
{
    double peak = NAN;
    FOR_EACH_PLANE (plane, row->port)
        if (plane->activity)
            peak = fmax(peak, plane->activity->peaks.ratio);
    return peak;
}

static void print_peak_ratio(const struct view_state *view_state, const struct row *row,
                             struct cell *cell)
{
    print_figure(view_state, row, peak_ratio(view_state, row), WAIT_COUNTERS, format_number, cell);
}

const struct column peak_ratio_column = {
    "PEAK", 5, 0, ALIGN_RIGHT, true, IN_SCOPE(SCOPE_MARK), peak_ratio, print_peak_ratio};

/*
 * Ports that show the same percentage keep their order, with a root first. Where the stall is not
 * known the ratio gives the order, and a congested port still comes before those that hardly wait.
 */
static double stall(const struct view_state *view_state, const struct row *row)
{
    struct rates rates = view_state_cable_rates(view_state, row->port);
    double share = port_stall(row->port, &rates);
    if (isnan(share))
        return rates_congested(&rates, view_state->fabric->policy) - 0.5 / (1 + rates.ratio);
    return share < LEAST_SHOWN_STALL ? share : round(100 * share) + 0.5 * is_root(row->port);
}

static void print_stall(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    struct rates rates = view_state_cable_rates(view_state, row->port);
    double share = port_stall(row->port, &rates);
    print_figure(view_state, row, share, COUNTER_BIT(XMIT_WAIT), format_percent, cell);
    if (isnan(share))
        return;
    cell->text = format_stall(row->port, &rates);
    if (!strchr(cell->text.s, '?'))
        text_add(&cell->text, " "); /* This keeps the digits of all rows in line. */
    if (rates_congested(&rates, view_state->fabric->policy))
        cell->style = congestion_style(row->port);
    else if (share < LEAST_SHOWN_STALL)
        cell->style = STYLE_DIM;
}

const struct column stall_column = {"STALL", 5,           0,     ALIGN_RIGHT,
                                    true,    RATE_SCOPES, stall, print_stall};

static double tx(const struct view_state *view_state, const struct row *row)
{
    return view_state_cable_rates(view_state, row->port).tx;
}

static void print_tx(const struct view_state *view_state, const struct row *row, struct cell *cell)
{
    print_figure(view_state, row, tx(view_state, row), COUNTER_BIT(XMIT_DATA), format_gbps, cell);
}

const struct column tx_column = {"TX Gb/s", 7, 0, ALIGN_RIGHT, true, RATE_SCOPES, tx, print_tx};

static double peak_tx(const struct view_state *view_state, const struct row *row)
{
    double peak = NAN;
    FOR_EACH_PLANE (plane, row->port)
        if (plane->activity && !isnan(plane->activity->peaks.tx))
            peak = fmax(peak, 0) + plane->activity->peaks.tx;
    return peak;
}

static void print_peak_tx(const struct view_state *view_state, const struct row *row,
                          struct cell *cell)
{
    print_figure(view_state, row, peak_tx(view_state, row), COUNTER_BIT(XMIT_DATA), format_gbps,
                 cell);
}

const struct column peak_tx_column = {
    "PEAK", 5, 0, ALIGN_RIGHT, true, IN_SCOPE(SCOPE_MARK), peak_tx, print_peak_tx};

static double rx(const struct view_state *view_state, const struct row *row)
{
    return view_state_cable_rates(view_state, row->port).rx;
}

static void print_rx(const struct view_state *view_state, const struct row *row, struct cell *cell)
{
    print_figure(view_state, row, rx(view_state, row), COUNTER_BIT(RCV_DATA), format_gbps, cell);
}

const struct column rx_column = {"RX Gb/s", 7, 0, ALIGN_RIGHT, true, RATE_SCOPES, rx, print_rx};

static double sent(const struct view_state *view_state, const struct row *row)
{
    return view_state_cable_rates(view_state, row->port).tx_bytes;
}

static void print_sent(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    print_figure(view_state, row, sent(view_state, row), COUNTER_BIT(XMIT_DATA), format_bytes,
                 cell);
}

const struct column sent_column = {
    "SENT", 7,         0, ALIGN_RIGHT, true, IN_SCOPE(SCOPE_MARK) | IN_SCOPE(SCOPE_LIFETIME),
    sent,   print_sent};

static double received(const struct view_state *view_state, const struct row *row)
{
    return view_state_cable_rates(view_state, row->port).rx_bytes;
}

static void print_received(const struct view_state *view_state, const struct row *row,
                           struct cell *cell)
{
    print_figure(view_state, row, received(view_state, row), COUNTER_BIT(RCV_DATA), format_bytes,
                 cell);
}

const struct column received_column = {
    "RECEIVED", 8, 0, ALIGN_RIGHT, true, IN_SCOPE(SCOPE_LIFETIME), received, print_received};

static double load(const struct view_state *view_state, const struct row *row)
{
    return view_state_cable_rates(view_state, row->port).load;
}

void print_load_bar(double share, struct cell *cell)
{
    int bar = cell->width - PERCENT_WIDTH >= NARROWEST_BAR ? cell->width - PERCENT_WIDTH : 0;
    if (!isnan(share))
        cell->text = text_of("%s%*s", format_bar(share, bar, cell->unicode).s,
                             bar ? PERCENT_WIDTH : PERCENT_WIDTH - 1, format_percent(share).s);
    cell->style = share >= 0.9 ? STYLE_ACCENT : STYLE_DIM;
}

static void print_load(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    print_load_bar(load(view_state, row), cell);
}

const struct column load_column = {"LOAD", 4, 15, ALIGN_LEFT, true, RATE_SCOPES, load, print_load};

static void print_ratio_history(const struct view_state *view_state, const struct row *row,
                                struct cell *cell)
{
    cell->text =
        format_sparkline(view_state->fabric, row->port, SERIES_RATIO, cell->width, cell->unicode);
    cell->style = is_root(row->port) ? congestion_style(row->port) : STYLE_DIM;
}

/* A sparkline sorts by its peak. */
const struct column ratio_history_column = {"TREND",
                                            6,
                                            WIDEST_SPARKLINE,
                                            ALIGN_LEFT,
                                            true,
                                            IN_SCOPE(SCOPE_INTERVAL),
                                            peak_ratio,
                                            print_ratio_history};

static void print_load_history(const struct view_state *view_state, const struct row *row,
                               struct cell *cell)
{
    cell->text =
        format_sparkline(view_state->fabric, row->port, SERIES_LOAD, cell->width, cell->unicode);
    cell->style = STYLE_DIM;
}

const struct column load_history_column = {
    "LOAD TREND",      10, WIDEST_SPARKLINE, ALIGN_LEFT, true, IN_SCOPE(SCOPE_INTERVAL), peak_tx,
    print_load_history};

static double capacity(const struct view_state *view_state, const struct row *row)
{
    return cable_capacity(row->port);
}

static void print_rate(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    cell->text = cable_first_up(row->port)
                     ? link_rate_text(row->port)
                     : text_of("%s", port_has_link(row->port) ? "no path" : "down");
}

const struct column rate_column = {
    "LINK", 8, 0, ALIGN_LEFT, .value = capacity, .print = print_rate};

static double trouble_rank(const struct view_state *view_state, const struct row *row)
{
    return port_error_summary(row->port).rank + 0.5 * is_root(row->port);
}

const struct port *port_cause(const struct fabric *fabric, const struct port *port)
{
    const struct finding *finding =
        port->congestion ? port_finding(fabric, port, FINDING_BIT(FINDING_CONGESTED)) : NULL;
    return finding && finding->port == port && finding->cause != port ? finding->cause : NULL;
}

/* People know a slow host by its own name, and not by its switch port's. */
static struct text waiting_text(const struct fabric *fabric, const struct port *port, bool unicode)
{
    const struct port *cause = port_cause(fabric, port);
    if (!cause)
        return text_of("congested");
    return text_of("%s %s", unicode ? "←" : "by",
                   port_label(port_faces_host(cause) && cause->peer ? cause->peer : cause).s);
}

void note_plane(const struct port *port, struct cell *cell)
{
    unsigned alike = 0;
    FOR_EACH_PLANE (plane, port) {
        bool has_same_alarms =
            plane->alarms == port->alarms &&
            (!plane->peer || !port->peer || plane->peer->alarms == port->peer->alarms);
        if (has_same_alarms && port_is_up(plane) == port_is_up(port))
            alike |= PLANE_BIT(plane->plane);
    }
    bool is_narrow = port->alarms & KIND(DEGRADED_WIDTH);
    if (alike != port->cable_planes && !is_narrow && cell->text.length)
        cell->text = text_of("%s: %s", planes_text(alike).s, cell->text.s);
}

static void print_alarm(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    const struct port *port = row->port;
    const struct policy *policy = view_state->fabric->policy;
    struct error_summary trouble = port_error_summary(port);
    struct rates rates = view_state_cable_rates(view_state, port);
    cell->style = trouble.style;
    cell->text = text_of("%s", trouble.title);
    if (is_root(port)) {
        cell->text = text_of("ROOT: %s",
                             port->congestion == CONGESTION_FULL ? "full link" : "slow receiver");
        cell->style = congestion_style(port);
    } else if (port->congestion && trouble.rank == RANK_CONGESTED) {
        cell->text = waiting_text(view_state->fabric, port, cell->unicode);
        cell->style = STYLE_DIM;
    } else if (!trouble.rank && view_state->scope != SCOPE_LIFETIME &&
               rates.ratio >= policy->congestion_threshold && !rates_congested(&rates, policy)) {
        cell->text = text_of("near idle");
    }
    if (trouble.rank > RANK_CONGESTED)
        note_plane(port, cell);
}

const struct column alarm_column = {
    "NOTE", 19, 32, ALIGN_LEFT, true, .value = trouble_rank, .print = print_alarm};
