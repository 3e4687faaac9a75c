#include "ui/format.h"

#include "core/model/planes.h"

#include <time.h>

struct text format_number(double value)
{
    return isnan(value) ? text_of("?") : text_quantity(value);
}

struct text format_rate(double a_second)
{
    return isnan(a_second) || a_second == 0 ? format_number(a_second)
                                            : text_of("%s/s", format_number(a_second).s);
}

struct text format_gbps(double bytes_per_second)
{
    double gbps = bytes_per_second * 8 / 1e9;
    if (isnan(gbps) || gbps == 0 || gbps >= 9999.5)
        return format_number(gbps);
    if (gbps < 0.005)
        return text_of("<0.01");
    if (gbps < 9.995)
        return text_of("%.2f", gbps);
    return text_of("%.*f", gbps < 999.95, gbps);
}

static struct text with_unit(double value, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t prefix = 0;
    if (isnan(value))
        return text_of("?");
    for (; value >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        value /= 1000;
    int decimals = !prefix || value >= 99.95 ? 0 : 1 + (value < 9.995);
    return text_of("%.*f %s%s", decimals, value, prefixes[prefix], unit);
}

struct text format_bit_rate(double bytes_per_second)
{
    return with_unit(bytes_per_second * 8, "b/s");
}

struct text format_bytes(double bytes)
{
    return with_unit(bytes, "B");
}

struct text format_percent(double share)
{
    if (isnan(share))
        return text_of("?");
    if (share > 9.99)
        return text_of(">999%%");
    return share > 0 && share < 0.005 ? text_of("<1%%") : text_of("%.0f%%", share * 100);
}

double port_stall(const struct port *port, const struct rates *rates)
{
    if (!isnan(rates->stall))
        return rates->stall;
    return isnan(rates->waiting + rates->load) ? NAN : rates_time_shares(rates, port).stall;
}

struct text format_stall(const struct port *port, const struct rates *rates)
{
    double stall = port_stall(port, rates);
    return text_of("%s%s", format_percent(stall).s, isnan(rates->stall) && stall > 0 ? "?" : "");
}

struct text format_age(micros age)
{
    if (age < MINUTE)
        return text_of("%lld s", (long long)(age / SECOND));
    if (age < 2 * HOUR)
        return text_of("%lld min", (long long)(age / MINUTE));
    if (age < 2 * DAY)
        return text_of("%lld h", (long long)(age / HOUR));
    return text_of("%lld days", (long long)(age / DAY));
}

struct text format_wall(micros wall, enum time_form form)
{
    struct tm parts;
    struct text text = {0};
    if (wall < SECOND || !localtime_r(&(time_t){wall / SECOND}, &parts))
        return text;
    text.length = strftime(text.s, sizeof text.s,
                           form == WITH_DATE      ? "%F %T"
                           : form == WITH_WEEKDAY ? "%a %R"
                                                  : "%T",
                           &parts);
    return text;
}

struct text format_clock(const struct fabric *fabric, micros time)
{
    return format_wall(fabric_wall(fabric, time), TIME_ALONE);
}

struct text format_date(const struct fabric *fabric, micros time)
{
    return format_wall(fabric_wall(fabric, time), WITH_DATE);
}

const char *format_why_unknown(const struct fabric *fabric, const struct port *port,
                               counter_set counters)
{
    if (!port_is_up(port))
        return "down";
    if (!port->activity)
        return "?";
    const struct counter_state *counter_state = &port->activity->counter_state;
    if (counters & ~counter_state_present(counter_state))
        return "n/a";
    if (counters & counter_state->saturated)
        return "stuck";
    if (port_is_stale(fabric, port))
        return "stale";
    return counters & counter_state->interval.at_least ? "reset" : "?";
}

struct text format_bar(double share, int width, bool unicode)
{
    struct text bar = text_of("%s", "");
    int filled = isnan(share) ? 0 : (int)lround(fmin(share, 1) * width);
    const char *full = unicode ? "■" : "#", *empty = unicode ? "·" : ".";
    if (isnan(share))
        empty = " ";
    for (int i = 0; i < width; i++)
        text_add(&bar, "%s", i < filled ? full : empty);
    return bar;
}

const char *spark_glyph(double share, bool unicode)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain[] = {"_", ".", ":", "-", "=", "+", "*", "#"};
    if (isnan(share))
        return " ";
    return (unicode ? blocks : plain)[lround(CLAMP(share * 8, 1, 8)) - 1];
}

const char *thin_spark_glyph(double share, bool unicode)
{
    return spark_glyph(isnan(share) ? share : (1 + 3 * fmin(share, 1)) / 8, unicode);
}

const char *line_glyph(double share, bool is_top, bool unicode)
{
    static const char *const strokes[] = {"▁", "─", "▔"}, *const plain[] = {"_", "-", "~"};
    if (!(share >= 0) || (share >= 1 && !is_top))
        return " ";
    return (unicode ? strokes : plain)[MIN((int)(fmin(share, 1) * 3), 2)];
}

double traffic_scale(const struct summary_stats *stats)
{
    double top = stats->host_capacity / 20; /* An idle fabric's trickle must look small. */
    for (int age = 0; age < TRAFFIC_LENGTH; age++)
        top = fmax(top, stats->traffic[age]);
    return top * 1.25;
}

/* Where a value stands between the bottom and the top of its series' fixed scale. */
static double series_height(enum series series, double value)
{
    /* Ratios and errors span decades: 10,000 is the top, and a single error shows. */
    if (series == SERIES_LOAD || isnan(value) || value <= 0)
        return value;
    return fmax(log10(1 + value) / 4, series == SERIES_ERRORS ? 0.15 : 0);
}

struct text format_sparkline(const struct fabric *fabric, const struct port *port,
                             enum series series, int width, bool unicode)
{
    struct text line = text_of("%s", "");
    for (int column = 0; port->activity && column < width; column++) {
        uint64_t age = width - 1 - column;
        /* The oldest slot already belongs to the sweep that is running. */
        bool kept = age < HISTORY_LENGTH - 1 && age < fabric->sweeps;
        double value =
            kept ? history_get(&port->activity->history, fabric->sweeps - age, series) : NAN;
        text_add(&line, "%s", thin_spark_glyph(series_height(series, value), unicode));
    }
    return line;
}

struct text format_phy_trend(const struct port *port, int width, bool unicode)
{
    struct text line = {0};
    for (int age = width - 1; age >= 0; age--)
        text_add(&line, "%s", thin_spark_glyph(phy_trend(port->phy, age), unicode));
    return line;
}

enum style severity_style(enum severity severity)
{
    static const enum style styles[SEVERITY_COUNT] = {STYLE_DIM, STYLE_WARNING, STYLE_BAD};
    return styles[severity];
}

const char *alarm_title(const struct port *port, finding_set kinds, enum style *style)
{
    finding_set alarms = port->alarms & kinds, causes = alarms & CAUSE_FINDINGS;
    if (!alarms)
        return NULL;
    int kind = __builtin_ctzll(causes ? causes : alarms);
    *style =
        causes ? STYLE_BAD : severity_style(MIN(finding_types[kind].at_worst, port->max_severity));
    return finding_types[kind].title;
}

struct error_summary port_error_summary(const struct port *port)
{
    enum style style = STYLE_DIM;
    const char *title = alarm_title(port, ~KIND(CONGESTED), &style);
    if (title)
        return (struct error_summary){title, style, style == STYLE_BAD ? RANK_ERROR : RANK_WARNING};
    if (port->was_up && !port_is_up(port))
        return (struct error_summary){port_has_link(port) ? "unreachable" : "down", STYLE_WARNING,
                                      RANK_DOWN};
    if (port->congestion)
        return (struct error_summary){port->congestion == CONGESTION_FULL ? "full" : "congested",
                                      STYLE_ACCENT, RANK_CONGESTED};
    return (struct error_summary){"", STYLE_DIM};
}

struct error_summary link_error_summary(const struct port *port)
{
    port = cable_worst(port);
    struct error_summary near = port_error_summary(port),
                         far = port->peer ? port_error_summary(port->peer) : near;
    return far.rank > near.rank ? far : near;
}
