/*
 * Every error counter that is not zero and every other sign of a failing link, the nearest to
 * failing first. A row's number is its counter, or COUNTER_COUNT and its kind of sign.
 */
#include "core/findings/findings.h"
#include "core/model/health.h"
#include "core/model/rates.h"
#include "ui/format.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

#include <math.h>

/* Signs of a failing link that are no counters of PortCounters, for the Errors view. */
enum indicator_kind {
    INDICATOR_BIT_ERRORS,
    INDICATOR_RETRIES,
    INDICATOR_MODULE,
    INDICATOR_FILE_RETRIES,
    INDICATOR_COUNT
};

/* NaN where it does not apply. */
struct indicator {
    const char *name, *brief;
    struct text figure;
    double nearness; /* the figure over its limit */
    double growth, total;
    bool alarms;
};

static bool bit_errors(const struct fabric *fabric, const struct port *port,
                       struct indicator *indicator)
{
    struct phy_rates phy = phy_rates(port->phy);
    if (!(phy.ratio[BER_SYMBOL] > 0) && !(phy.ratio[BER_EFFECTIVE] > 0))
        return false;
    bool reach_data =
        phy.ratio[BER_SYMBOL] > ber_limit(port, BER_SYMBOL) || !(phy.ratio[BER_EFFECTIVE] > 0);
    enum ber ber = reach_data ? BER_SYMBOL : BER_EFFECTIVE;
    *indicator = (struct indicator){reach_data ? "RX symbol BER" : "RX effective BER",
                                    reach_data ? "symbol BER" : "eff. BER",
                                    text_ratio(phy.ratio[ber]),
                                    phy.ratio[ber] / ber_limit(port, ber),
                                    phy.errors[ber],
                                    port_attribute(port, PHY_RAW_ERRORS + ber),
                                    port->alarms & FINDING_BIT(FINDING_BIT_ERRORS)};
    return true;
}

static double of_retry_limit(const struct fabric *fabric, double rate)
{
    return rate / fmax((double)fabric->policy->max_retransmission, 1);
}

static bool retries(const struct fabric *fabric, const struct port *port,
                    struct indicator *indicator)
{
    double rate = phy_rates(port->phy).retries_a_second;
    if (rate > 0)
        *indicator = (struct indicator){"retransmissions",
                                        "retries",
                                        format_rate(rate),
                                        of_retry_limit(fabric, rate),
                                        NAN,
                                        port_attribute(port, PLR_RETRIES),
                                        port->alarms & FINDING_BIT(FINDING_RETRANSMISSIONS)};
    return rate > 0;
}

static bool module(const struct fabric *fabric, const struct port *port,
                   struct indicator *indicator)
{
    if (!(port->alarms & FINDING_BIT(FINDING_CABLE_ALARM)))
        return false;
    struct module_fault fault = port_module_fault(port);
    const struct attribute_spec *spec = &attribute_specs[fault.attribute];
    *indicator =
        (struct indicator){spec->name,
                           fault.attribute >= RX_POWER_0 ? "optics" : "module",
                           text_of("%.*f%s", fabsf(fault.value) < 9.95F, fault.value, spec->unit),
                           NAN,
                           NAN,
                           NAN,
                           true};
    return fault.attribute;
}

static bool file_retries(const struct fabric *fabric, const struct port *port,
                         struct indicator *indicator)
{
    double rate = port->has_errors ? port_retransmission(port) : 0;
    if (rate > 0)
        *indicator = (struct indicator){attribute_specs[MAX_RETRANSMISSION].name,
                                        "Retransmit",
                                        format_rate(rate),
                                        of_retry_limit(fabric, rate),
                                        NAN,
                                        NAN,
                                        rate > (double)fabric->policy->max_retransmission};
    return rate > 0;
}

/* False if the port does not show it. */
static bool port_indicator(const struct fabric *fabric, const struct port *port,
                           enum indicator_kind kind, struct indicator *indicator)
{
    static bool (*const readers[INDICATOR_COUNT])(const struct fabric *, const struct port *,
                                                  struct indicator *) = {bit_errors, retries,
                                                                         module, file_retries};
    return readers[kind](fabric, port, indicator);
}

enum error_trend { OLD, GREW, GROWING, ALARMING };

/* From this share of its limit on, a sign is worth watching. */
#define WORRYING 0.1
/* A sign at its limit ranks with a counter that has grown by this much. */
#define ERRORS_AT_A_LIMIT 1e4

/* What a row says, whether of a counter or of another sign. */
struct entry {
    struct indicator indicator;
    enum error_trend trend;
    double rate, weight; /* the weight orders rows that have the same trend */
    bool is_stuck;
};

static void collect(const struct view_state *view_state, struct table *table)
{
    struct indicator indicator;
    const port_list *ports = view_state_ports(view_state);
    FOR_EACH_PORT_IN (port, ports) {
        if (!(port->has_errors || port->has_phy_errors || port->has_module_fault))
            continue;
        const struct counter_state *counter_state =
            port->has_errors && port->activity ? &port->activity->counter_state : NULL;
        FOR_EACH_COUNTER (counter, counter_state ? ERROR_COUNTERS : 0)
            if (counter_state->nonzero & COUNTER_BIT(counter) ||
                (counter_state->errors && counter_state->errors[counter].since_start))
                table_add(table, (struct row){port, .number = counter});
        for (int kind = 0; kind < INDICATOR_COUNT; kind++)
            if (port_indicator(view_state->fabric, port, kind, &indicator))
                table_add(table, (struct row){port, .number = COUNTER_COUNT + kind});
    }
}

static enum error_trend counter_trend(const struct fabric *fabric, const struct port *port,
                                      enum counter counter)
{
    const struct error_growth *errors = port->activity->counter_state.errors;
    enum finding_kind kind = counter == XMIT_DISCARDS ? FINDING_DISCARDS : FINDING_PHYSICAL_ERRORS;
    if (port->alarms & FINDING_BIT(kind) &&
        port_alarming_errors(fabric, port) & COUNTER_BIT(counter))
        return ALARMING;
    if (!errors || !errors[counter].since_start)
        return OLD;
    return fabric->now - errors[counter].last <= ERROR_HOLD ? GROWING : GREW;
}

static struct entry counter_entry(const struct view_state *view_state, const struct port *port,
                                  enum counter counter)
{
    const struct fabric *fabric = view_state->fabric;
    const struct counter_state *counter_state = &port->activity->counter_state;
    struct counter_deltas spare;
    double rate = delta_rate(port_deltas(fabric, port, view_state->scope, &spare), counter);
    double since_start =
        counter_state->errors ? (double)counter_state->errors[counter].since_start : 0;
    struct entry entry = {
        {counter_types[counter].name, counter_types[counter].brief,
         isnan(rate) ? text_of("%s", format_why_unknown(fabric, port, COUNTER_BIT(counter)))
                     : format_rate(rate),
         NAN, since_start, (double)counter_state_total(counter_state, counter)},
        counter_trend(fabric, port, counter),
        rate,
        .is_stuck = counter_state->saturated & COUNTER_BIT(counter)};
    entry.weight =
        entry.trend == OLD || !counter_state->errors ? entry.indicator.total : since_start;
    if (view_state->scope == SCOPE_MARK)
        entry.indicator.growth = (double)counter_state_since_mark(counter_state).count[counter];
    if (!fabric->has_interval)
        entry.indicator.growth = NAN;
    return entry;
}

static struct entry entry_of(const struct view_state *view_state, const struct row *row)
{
    if (row->number < COUNTER_COUNT)
        return counter_entry(view_state, row->port, row->number);
    struct entry entry = {{"", "", .nearness = NAN, NAN, NAN}, .rate = NAN};
    /* It may have gone since the rows were collected. */
    if (port_indicator(view_state->fabric, row->port, row->number - COUNTER_COUNT,
                       &entry.indicator))
        entry.trend = entry.indicator.nearness >= WORRYING ? GROWING : GREW;
    if (entry.indicator.alarms)
        entry.trend = ALARMING;
    entry.weight =
        ERRORS_AT_A_LIMIT * (isnan(entry.indicator.nearness) ? 1 : entry.indicator.nearness);
    return entry;
}

static double counter_rank(const struct view_state *view_state, const struct row *row)
{
    return row->number;
}

static void print_counter(const struct view_state *view_state, const struct row *row,
                          struct cell *cell)
{
    struct indicator indicator = entry_of(view_state, row).indicator;
    cell->text = text_of("%s", cell->width >= 28 ? indicator.name : indicator.brief);
}

static double rate(const struct view_state *view_state, const struct row *row)
{
    return entry_of(view_state, row).rate;
}

static void print_rate(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    struct entry entry = entry_of(view_state, row);
    cell->text = entry.indicator.figure;
    if (entry.rate > 0 || entry.indicator.alarms)
        cell->style = STYLE_STRONG;
    else if (row->number < COUNTER_COUNT)
        cell->style = STYLE_DIM;
}

static double nearness(const struct view_state *view_state, const struct row *row)
{
    return entry_of(view_state, row).indicator.nearness;
}

static void print_nearness(const struct view_state *view_state, const struct row *row,
                           struct cell *cell)
{
    double share = nearness(view_state, row);
    if (!isnan(share))
        cell->text =
            share < 2 ? format_percent(share) : text_of("%sx", format_number(round(share)).s);
}

static double growth(const struct view_state *view_state, const struct row *row)
{
    return entry_of(view_state, row).indicator.growth;
}

static void print_growth(const struct view_state *view_state, const struct row *row,
                         struct cell *cell)
{
    double value = growth(view_state, row);
    if (entry_of(view_state, row).is_stuck)
        cell->text = value > 0 ? text_of(">%s", format_number(value).s) : text_of("?");
    else if (row->number < COUNTER_COUNT || !isnan(value))
        cell->text = text_of("%s%s", value > 0 ? "+" : "", format_number(value).s);
    cell->style = value > 0 ? STYLE_PLAIN : STYLE_DIM;
}

static double total(const struct view_state *view_state, const struct row *row)
{
    return entry_of(view_state, row).indicator.total;
}

static void print_total(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    struct entry entry = entry_of(view_state, row);
    double value = entry.indicator.total;
    if (!isnan(value))
        cell->text =
            text_of("%s%s", value < 1e5 ? text_of("%.0f", value).s : format_number(value).s,
                    entry.is_stuck ? "+" : " ");
    cell->style = entry.is_stuck ? STYLE_WARNING : STYLE_PLAIN;
}

static double urgency(const struct view_state *view_state, const struct row *row)
{
    struct entry entry = entry_of(view_state, row);
    return entry.trend * 100 + log2(1 + entry.weight);
}

static void print_trend(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    static const char *const words[] = {"old", "grew", "growing", "ALARM"};
    static const enum style styles[] = {STYLE_DIM, STYLE_PLAIN, STYLE_WARNING, STYLE_BAD};
    struct entry entry = entry_of(view_state, row);
    cell->text = text_of("%s", entry.trend == OLD && entry.is_stuck ? "stuck" : words[entry.trend]);
    cell->style = styles[entry.trend];
}

static void print_history(const struct view_state *view_state, const struct row *row,
                          struct cell *cell)
{
    if (row->number < COUNTER_COUNT)
        cell->text = format_sparkline(view_state->fabric, row->port, SERIES_ERRORS, cell->width,
                                      cell->unicode);
    else if (row->number == COUNTER_COUNT + INDICATOR_BIT_ERRORS)
        cell->text = format_phy_trend(row->port, cell->width, cell->unicode);
    cell->style = entry_of(view_state, row).trend >= GROWING ? STYLE_WARNING : STYLE_DIM;
}

// clang-format off
static const struct column
    port_column     = {"PORT",    10, NAME_WIDTH, ALIGN_PORT,  false, 0, port_rank,    print_port},
    peer_column     = {"PEER",    10, NAME_WIDTH, ALIGN_PORT,  false, 0, peer_rank,    print_peer},
    counter_column  = {"WHAT",    11, 28,         ALIGN_LEFT,  false, 0, counter_rank, print_counter},
    now_column      = {"NOW",     7,  0,          ALIGN_RIGHT, true,  0, rate,         print_rate},
    nearness_column = {"OF LIMIT", 8, 0,          ALIGN_RIGHT, true,  0, nearness,     print_nearness},
    growth_column   = {"GROWTH",  6,  0,          ALIGN_RIGHT, true,  0, growth,       print_growth},
    total_column    = {"TOTAL",   6,  0,          ALIGN_RIGHT, true,  0, total,        print_total},
    trend_column    = {"STATE",   7,  0,          ALIGN_LEFT,  true,  0, urgency,      print_trend},
    history_column  = {"TREND",   6,  12,         ALIGN_LEFT,  true,  0, rate,         print_history};
// clang-format on

static size_t rows_marked(const struct finding *finding)
{
    const struct error_evidence *errors = &finding->evidence.errors;
    if (finding->kind != FINDING_PHYSICAL_ERRORS && finding->kind != FINDING_DISCARDS)
        return 1;
    return finding->severity == SEVERITY_INFO
               ? 0
               : __builtin_popcount(errors->counters) + (errors->retransmission > 0);
}

const struct view errors_view = {
    .title = "Errors",
    .help = "error counters and bit errors, the nearest to failing first",
    .key = '2',
    .columns = {{&port_column},
                {&peer_column},
                {&plane_column},
                {&counter_column},
                {&now_column},
                {&nearness_column, 3},
                {&growth_column, 2},
                {&total_column},
                {&trend_column},
                {&history_column, 1}},
    .order = &trend_column,
    .collect = collect,
    .rows_marked = rows_marked,
    .empty_text = "No port that has been read has counted an error.",
    .counted = FINDING_BIT(FINDING_PHYSICAL_ERRORS) | FINDING_BIT(FINDING_DISCARDS) |
               FAILING_CABLE_FINDINGS,
};
