/* Numbers, bars and sparklines as people read them. */
#pragma once

#include "core/findings/findings.h"
#include "core/model/rates.h"
#include "core/query/summary_stats.h"
#include "core/query/traffic.h"
#include "ui/page.h"

/* "?" for NaN, in all of these. */
struct text format_number(double value);
struct text format_rate(double a_second);
struct text format_gbps(double bytes_per_second); /* without the unit */
struct text format_bit_rate(double bytes_per_second);
struct text format_bytes(double bytes);
struct text format_percent(double share);
/* Less than this rounds to no percent at all. */
#define LEAST_SHOWN_STALL 0.005
/* The share of the time that a port waited, from 0 to 1; NaN if its rates are not known. */
double port_stall(const struct port *port, const struct rates *rates);
/* "85%", or "85%?" where the length of a tick is assumed, as it is for every adapter. */
struct text format_stall(const struct port *port, const struct rates *rates);
/* In one whole unit, so that it seldom changes: "7 s", "4 min", "2 h". */
struct text format_age(micros age);

/* Empty where the source has no clock. */
struct text format_clock(const struct fabric *fabric, micros time);
struct text format_date(const struct fabric *fabric, micros time);
enum time_form { TIME_ALONE, WITH_WEEKDAY, WITH_DATE };
struct text format_wall(micros wall, enum time_form form);

/* A word for why these counters of the port give no figure: down, stale, stuck, reset, n/a or ?. */
const char *format_why_unknown(const struct fabric *fabric, const struct port *port,
                               counter_set counters);

struct text format_bar(double share, int width, bool unicode);
/* A block as high as `share` of a cell; a blank for NaN. */
const char *spark_glyph(double share, bool unicode);
/* The same, but low enough that the rows of a table do not merge into a slab. */
const char *thin_spark_glyph(double share, bool unicode);
/* A stroke where a chart's line passes through a cell, at `share` of its height; else a blank. */
const char *line_glyph(double share, bool is_top, bool unicode);
/* The top of a chart of the hosts' traffic. */
double traffic_scale(const struct summary_stats *stats);
/* The port's last `width` sweeps, the newest on the right. */
struct text format_sparkline(const struct fabric *fabric, const struct port *port,
                             enum series series, int width, bool unicode);
/* The same of its effective bit-error ratio, a column a reading. */
struct text format_phy_trend(const struct port *port, int width, bool unicode);

enum style severity_style(enum severity severity);
/* The worst of these kinds among a port's `alarms`, in a word or two; NULL if there is none. */
const char *alarm_title(const struct port *port, finding_set kinds, enum style *style);

enum trouble_rank { RANK_NONE, RANK_CONGESTED, RANK_DOWN, RANK_WARNING, RANK_ERROR };

/* The worst that can be said of a port, or of either end of its link. */
struct error_summary {
    const char *title; /* empty if all is well */
    enum style style;
    enum trouble_rank rank;
};

struct error_summary port_error_summary(const struct port *port);
struct error_summary link_error_summary(const struct port *port);
