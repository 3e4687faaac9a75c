/* Every error counter that is not zero, the growing ones first. A row's number is its counter. */
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

#include <math.h>

/* Files give this beside the counters. It is a rate already, so it has a row but no growth. */
enum { RETRANSMISSION = COUNTER_COUNT };

enum standing { OLD, GREW, GROWING, ALARMING };

static const struct meter *meter_of(const struct row *row)
{
    return &row->port->activity->meter;
}

static const struct error_growth *growth_of(const struct row *row)
{
    return row->number != RETRANSMISSION && meter_of(row)->errors
               ? &meter_of(row)->errors[row->number]
               : NULL;
}

static void collect(const struct viewing *viewing, struct table *table)
{
    FOR_EACH_PORT_IN (port, &viewing->fabric->listed) {
        if (!port->activity || !port->has_trouble || !selection_has_link(&viewing->selection, port))
            continue;
        const struct meter *meter = &port->activity->meter;
        FOR_EACH_COUNTER (counter, meter->errors ? ERROR_COUNTERS : meter->nonzero & ERROR_COUNTERS)
            if (meter->nonzero & COUNTER_BIT(counter) || meter->errors[counter].since_start)
                table_add(table, (struct row){port, .number = counter});
        if (port_retransmission(port) > 0)
            table_add(table, (struct row){port, .number = RETRANSMISSION});
    }
}

static double counter_rank(const struct viewing *viewing, const struct row *row)
{
    return row->number;
}

static void print_counter(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    bool roomy = cell->width >= 28;
    if (row->number == RETRANSMISSION)
        cell->text = text_of("%s", roomy ? attribute_specs[MAX_RETRANSMISSION].name : "Retransmit");
    else
        cell->text = text_of("%s", roomy ? counter_types[row->number].name
                                         : counter_types[row->number].brief);
}

static double rate(const struct viewing *viewing, const struct row *row)
{
    struct tally spare;
    if (row->number == RETRANSMISSION)
        return port_retransmission(row->port);
    return tally_rate(port_tally(viewing->fabric, row->port, viewing->scope, &spare), row->number);
}

static void print_rate(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    double value = rate(viewing, row);
    cell->text =
        isnan(value)
            ? text_of("%s", format_absence(viewing->fabric, row->port, COUNTER_BIT(row->number)))
            : format_number(value);
    cell->tone = value > 0 ? TONE_STRONG : TONE_DIM;
}

static double growth(const struct viewing *viewing, const struct row *row)
{
    if (row->number == RETRANSMISSION || !viewing->fabric->has_interval)
        return NAN;
    if (viewing->scope == SCOPE_MARK)
        return (double)meter_of(row)->since_mark.count[row->number];
    return growth_of(row) ? (double)growth_of(row)->since_start : 0;
}

static bool is_stuck(const struct row *row)
{
    return row->number != RETRANSMISSION && meter_of(row)->saturated & COUNTER_BIT(row->number);
}

static void print_growth(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    double value = growth(viewing, row);
    if (is_stuck(row))
        cell->text = value > 0 ? text_of(">%s", format_number(value).s) : text_of("?");
    else if (row->number != RETRANSMISSION)
        cell->text = text_of("%s%s", value > 0 ? "+" : "", format_number(value).s);
    cell->tone = value > 0 ? TONE_PLAIN : TONE_DIM;
}

static double total(const struct viewing *viewing, const struct row *row)
{
    return row->number == RETRANSMISSION ? NAN : (double)meter_total(meter_of(row), row->number);
}

static void print_total(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    double value = total(viewing, row);
    if (!isnan(value))
        cell->text =
            text_of("%s%s", value < 1e5 ? text_of("%.0f", value).s : format_number(value).s,
                    is_stuck(row) ? "+" : " ");
    cell->tone = is_stuck(row) ? TONE_WARNING : TONE_PLAIN;
}

static enum standing standing_of(const struct viewing *viewing, const struct row *row)
{
    const struct error_growth *errors = growth_of(row);
    if (row->number == RETRANSMISSION)
        return port_retransmission(row->port) > (double)viewing->fabric->policy->max_retransmission
                   ? ALARMING
                   : OLD;
    enum finding_kind kind =
        row->number == XMIT_DISCARDS ? FINDING_DISCARDS : FINDING_PHYSICAL_ERRORS;
    if (row->port->alarms & FINDING_BIT(kind) &&
        port_alarming_errors(viewing->fabric, row->port) & COUNTER_BIT(row->number))
        return ALARMING;
    return !errors || !errors->since_start                     ? OLD
           : viewing->fabric->now - errors->last <= ERROR_HOLD ? GROWING
                                                               : GREW;
}

/* The standing, and within it whatever has grown or counted most. */
static double urgency(const struct viewing *viewing, const struct row *row)
{
    enum standing standing = standing_of(viewing, row);
    double amount = standing == OLD || !growth_of(row) ? fmax(total(viewing, row), 0)
                                                       : (double)growth_of(row)->since_start;
    return standing * 100 + log2(1 + amount);
}

static void print_standing(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    static const char *const words[] = {"old", "grew", "growing", "ALARM"};
    static const enum tone tones[] = {TONE_DIM, TONE_PLAIN, TONE_WARNING, TONE_BAD};
    enum standing standing = standing_of(viewing, row);
    cell->text = text_of("%s", standing == OLD && is_stuck(row) ? "stuck" : words[standing]);
    cell->tone = tones[standing];
}

static void print_history(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    cell->text =
        format_sparkline(viewing->fabric, row->port, SERIES_ERRORS, cell->width, cell->unicode);
    cell->tone = TONE_ACCENT;
}

static const struct column port_column = {
    "PORT", 10, NAME_WIDTH, ALIGN_PORT, .value = port_rank, .print = print_port};
static const struct column peer_column = {
    "PEER", 10, NAME_WIDTH, ALIGN_PORT, .value = peer_rank, .print = print_peer};
static const struct column counter_column = {
    "COUNTER", 12, 28, ALIGN_LEFT, .value = counter_rank, .print = print_counter};
static const struct column per_second_column = {"RATE/s", 6,           0,    ALIGN_RIGHT,
                                                true,     RATE_SCOPES, rate, print_rate};
static const struct column growth_column = {
    "GROWTH", 6, 0, ALIGN_RIGHT, true, .value = growth, .print = print_growth};
static const struct column total_column = {
    "TOTAL", 6, 0, ALIGN_RIGHT, true, .value = total, .print = print_total};
static const struct column standing_column = {
    "STATE", 7, 0, ALIGN_LEFT, true, .value = urgency, .print = print_standing};
static const struct column history_column = {
    "PORT'S ERRORS",       14, HISTORY_LENGTH - 1, ALIGN_LEFT, true, .value = rate,
    .print = print_history};

static const char *when_empty(const struct viewing *viewing)
{
    return "No port that has been read has counted an error.";
}

static size_t rows_marked(const struct finding *finding)
{
    const struct error_evidence *errors = &finding->evidence.errors;
    return finding->severity == SEVERITY_INFO
               ? 0
               : __builtin_popcount(errors->counters) + (errors->retransmission > 0);
}

const struct view errors_view = {
    .title = "Errors",
    .help = "error counters, the growing ones first",
    .key = '2',
    .columns = {{&port_column},
                {&peer_column},
                {&counter_column},
                {&per_second_column},
                {&growth_column},
                {&total_column},
                {&standing_column},
                {&history_column, 1}},
    .order = &standing_column,
    .collect = collect,
    .rows_marked = rows_marked,
    .when_empty = when_empty,
    .counted = FINDING_BIT(FINDING_PHYSICAL_ERRORS) | FINDING_BIT(FINDING_DISCARDS),
};
