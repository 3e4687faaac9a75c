/*
 * Every error counter that is not zero and every other sign of a failing link, the nearest to
 * failing first. A row's number is its counter, or COUNTER_COUNT and its kind of sign.
 */
#include "ui/format.h"
#include "ui/views/port_columns.h"
#include "ui/views/signs.h"
#include "ui/views/views.h"

#include <math.h>

enum standing { OLD, GREW, GROWING, ALARMING };

/* From this share of its limit on, a sign is worth watching. */
#define WORRYING 0.1
/* A sign at its limit ranks with a counter that has grown by this much. */
#define ERRORS_AT_A_LIMIT 1e4

/* What a row says, whether of a counter or of another sign. */
struct entry {
    struct sign sign;
    enum standing standing;
    double rate, weight; /* the weight orders those of one standing */
    bool is_stuck;
};

static void collect(const struct viewing *viewing, struct table *table)
{
    struct sign sign;
    const port_list *ports = viewing_ports(viewing);
    FOR_EACH_PORT_IN (port, ports) {
        if (!(port->has_trouble || port->has_phy_trouble || port->has_module_fault))
            continue;
        const struct meter *meter =
            port->has_trouble && port->activity ? &port->activity->meter : NULL;
        FOR_EACH_COUNTER (counter, meter ? ERROR_COUNTERS : 0)
            if (meter->nonzero & COUNTER_BIT(counter) ||
                (meter->errors && meter->errors[counter].since_start))
                table_add(table, (struct row){port, .number = counter});
        for (int kind = 0; kind < SIGN_COUNT; kind++)
            if (port_sign(viewing->fabric, port, kind, &sign))
                table_add(table, (struct row){port, .number = COUNTER_COUNT + kind});
    }
}

static enum standing counter_standing(const struct fabric *fabric, const struct port *port,
                                      enum counter counter)
{
    const struct error_growth *errors = port->activity->meter.errors;
    enum finding_kind kind = counter == XMIT_DISCARDS ? FINDING_DISCARDS : FINDING_PHYSICAL_ERRORS;
    if (port->alarms & FINDING_BIT(kind) &&
        port_alarming_errors(fabric, port) & COUNTER_BIT(counter))
        return ALARMING;
    if (!errors || !errors[counter].since_start)
        return OLD;
    return fabric->now - errors[counter].last <= ERROR_HOLD ? GROWING : GREW;
}

static struct entry counter_entry(const struct viewing *viewing, const struct port *port,
                                  enum counter counter)
{
    const struct fabric *fabric = viewing->fabric;
    const struct meter *meter = &port->activity->meter;
    struct tally spare;
    double rate = tally_rate(port_tally(fabric, port, viewing->scope, &spare), counter);
    double since_start = meter->errors ? (double)meter->errors[counter].since_start : 0;
    struct entry entry = {{counter_types[counter].name, counter_types[counter].brief,
                           isnan(rate)
                               ? text_of("%s", format_absence(fabric, port, COUNTER_BIT(counter)))
                               : format_rate(rate),
                           NAN, since_start, (double)meter_total(meter, counter)},
                          counter_standing(fabric, port, counter),
                          rate,
                          .is_stuck = meter->saturated & COUNTER_BIT(counter)};
    entry.weight = entry.standing == OLD || !meter->errors ? entry.sign.total : since_start;
    if (viewing->scope == SCOPE_MARK)
        entry.sign.growth = (double)meter->since_mark.count[counter];
    if (!fabric->has_interval)
        entry.sign.growth = NAN;
    return entry;
}

static struct entry entry_of(const struct viewing *viewing, const struct row *row)
{
    if (row->number < COUNTER_COUNT)
        return counter_entry(viewing, row->port, row->number);
    struct entry entry = {{"", "", .nearness = NAN, NAN, NAN}, .rate = NAN};
    /* It may have gone since the rows were collected. */
    if (port_sign(viewing->fabric, row->port, row->number - COUNTER_COUNT, &entry.sign))
        entry.standing = entry.sign.alarms                 ? ALARMING
                         : entry.sign.nearness >= WORRYING ? GROWING
                                                           : GREW;
    entry.weight = ERRORS_AT_A_LIMIT * (isnan(entry.sign.nearness) ? 1 : entry.sign.nearness);
    return entry;
}

static double counter_rank(const struct viewing *viewing, const struct row *row)
{
    return row->number;
}

static void print_counter(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    struct sign sign = entry_of(viewing, row).sign;
    cell->text = text_of("%s", cell->width >= 28 ? sign.name : sign.brief);
}

static double rate(const struct viewing *viewing, const struct row *row)
{
    return entry_of(viewing, row).rate;
}

static void print_rate(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    struct entry entry = entry_of(viewing, row);
    cell->text = entry.sign.figure;
    cell->tone = entry.rate > 0 || entry.sign.alarms ? TONE_STRONG
                 : row->number < COUNTER_COUNT       ? TONE_DIM
                                                     : TONE_PLAIN;
}

static double nearness(const struct viewing *viewing, const struct row *row)
{
    return entry_of(viewing, row).sign.nearness;
}

static void print_nearness(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    double share = nearness(viewing, row);
    if (!isnan(share))
        cell->text =
            share < 2 ? format_percent(share) : text_of("%sx", format_number(round(share)).s);
}

static double growth(const struct viewing *viewing, const struct row *row)
{
    return entry_of(viewing, row).sign.growth;
}

static void print_growth(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    double value = growth(viewing, row);
    if (entry_of(viewing, row).is_stuck)
        cell->text = value > 0 ? text_of(">%s", format_number(value).s) : text_of("?");
    else if (row->number < COUNTER_COUNT || !isnan(value))
        cell->text = text_of("%s%s", value > 0 ? "+" : "", format_number(value).s);
    cell->tone = value > 0 ? TONE_PLAIN : TONE_DIM;
}

static double total(const struct viewing *viewing, const struct row *row)
{
    return entry_of(viewing, row).sign.total;
}

static void print_total(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    struct entry entry = entry_of(viewing, row);
    double value = entry.sign.total;
    if (!isnan(value))
        cell->text =
            text_of("%s%s", value < 1e5 ? text_of("%.0f", value).s : format_number(value).s,
                    entry.is_stuck ? "+" : " ");
    cell->tone = entry.is_stuck ? TONE_WARNING : TONE_PLAIN;
}

static double urgency(const struct viewing *viewing, const struct row *row)
{
    struct entry entry = entry_of(viewing, row);
    return entry.standing * 100 + log2(1 + entry.weight);
}

static void print_standing(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    static const char *const words[] = {"old", "grew", "growing", "ALARM"};
    static const enum tone tones[] = {TONE_DIM, TONE_PLAIN, TONE_WARNING, TONE_BAD};
    struct entry entry = entry_of(viewing, row);
    cell->text =
        text_of("%s", entry.standing == OLD && entry.is_stuck ? "stuck" : words[entry.standing]);
    cell->tone = tones[entry.standing];
}

static void print_history(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    if (row->number < COUNTER_COUNT)
        cell->text =
            format_sparkline(viewing->fabric, row->port, SERIES_ERRORS, cell->width, cell->unicode);
    else if (row->number == COUNTER_COUNT + SIGN_BIT_ERRORS)
        cell->text = format_phy_trend(row->port, cell->width, cell->unicode);
    cell->tone = entry_of(viewing, row).standing >= GROWING ? TONE_WARNING : TONE_DIM;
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
    standing_column = {"STATE",   7,  0,          ALIGN_LEFT,  true,  0, urgency,      print_standing},
    history_column  = {"TREND",   6,  12,         ALIGN_LEFT,  true,  0, rate,         print_history};
// clang-format on

static const char *when_empty(const struct viewing *viewing)
{
    return "No port that has been read has counted an error.";
}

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
                {&counter_column},
                {&now_column},
                {&nearness_column, 3},
                {&growth_column, 2},
                {&total_column},
                {&standing_column},
                {&history_column, 1}},
    .order = &standing_column,
    .collect = collect,
    .rows_marked = rows_marked,
    .when_empty = when_empty,
    .counted = FINDING_BIT(FINDING_PHYSICAL_ERRORS) | FINDING_BIT(FINDING_DISCARDS) |
               FAILING_CABLE_FINDINGS,
};
