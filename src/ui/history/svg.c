#include "ui/history/svg.h"

#include "core/model/fabric.h"
#include "ui/history/markup.h"

#include <math.h>

enum {
    CHART_WIDTH = 500,
    CHART_HEIGHT = 200,
    LEFT = 52,
    RIGHT = CHART_WIDTH - 12,
    TOP = 10,
    BOTTOM = CHART_HEIGHT - 26
};
enum { MOST_TICKS = 5, MOST_DAY_LABELS = 8, MOST_POINTS = 220, LABEL_WIDTH = 56 };

/* The values at the edges of the plot. */
struct plot {
    FILE *out;
    double left, right, bottom, top;
};

static double x_of(const struct plot *plot, double value)
{
    double share = (value - plot->left) / (plot->right - plot->left);
    return LEFT + CLAMP(share, 0, 1) * (RIGHT - LEFT);
}

static double y_of(const struct plot *plot, double value)
{
    double share = (value - plot->bottom) / (plot->top - plot->bottom);
    return BOTTOM - CLAMP(share, 0, 1) * (BOTTOM - TOP);
}

static void begin(const struct plot *plot, const char *label)
{
    fprintf(plot->out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">", CHART_WIDTH,
            CHART_HEIGHT, label);
}

static void put_label(const struct plot *plot, double x, double y, const char *anchor,
                      const char *text)
{
    fprintf(plot->out, "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\">", x, y, anchor);
    markup_text(plot->out, text);
    fputs("</text>", plot->out);
}

static void put_line(const struct plot *plot, const char *class, double from, double first,
                     double to, double last)
{
    fprintf(plot->out, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>", class, x_of(plot, from),
            y_of(plot, first), x_of(plot, to), y_of(plot, last));
}

static void put_tick(const struct plot *plot, double value, const char *label)
{
    put_line(plot, "grid", plot->left, value, plot->right, value);
    put_label(plot, LEFT - 6, y_of(plot, value) + 4, "end", label);
}

static void put_box(const struct plot *plot, const char *class, double from, double to,
                    double bottom, double top)
{
    if (top > bottom)
        fprintf(plot->out, "<path class=\"%s\" d=\"M%.1f %.1fH%.1fV%.1fH%.1fz\"/>", class,
                x_of(plot, from), y_of(plot, bottom), x_of(plot, to), y_of(plot, top),
                x_of(plot, from));
}

static void put_bar(const struct plot *plot, const char *class, size_t day, double bottom,
                    double top)
{
    put_box(plot, class, (double)day + 0.15, (double)day + 0.85, bottom, top);
}

/* Gives the least of 1, 2, 5, 10, 20 and so on that cuts the span into few enough parts. */
static double tick_step(double span)
{
    double power = pow(10, floor(log10(fmax(span / MOST_TICKS, 1))));
    static const int factors[] = {1, 2, 5};
    for (size_t i = 0; i < COUNT_OF(factors); i++)
        if (span <= MOST_TICKS * factors[i] * power)
            return factors[i] * power;
    return 10 * power;
}

static void put_day_labels(const struct plot *plot, const struct assessment *assessment)
{
    size_t count = assessment->days.count;
    bool has_all = count <= MOST_DAY_LABELS;
    size_t step = has_all ? 1 : (count + MOST_TICKS - 1) / MOST_TICKS;
    for (size_t day = step / 2; day < count; day += step)
        put_label(
            plot, fmin(x_of(plot, (double)day + 0.5), CHART_WIDTH - LABEL_WIDTH / 2.0),
            CHART_HEIGHT - 7, "middle",
            markup_date(assessment->days.items[day].since, has_all ? DATE_WEEKDAY : DATE_DAY).s);
}

struct day_faults {
    double dropped, all;
};

static struct day_faults faults_on(const struct assessment *assessment, size_t day)
{
    struct day_faults faults = {0};
    FOR_EACH (row, &assessment->links) {
        const struct link_day *record = &row->days[day];
        bool has_dropped = record->drops || record->mark == DAY_DOWN;
        faults.dropped += has_dropped;
        /* The mark of a new cable hides that day's errors. */
        bool had_errors = record->mark == DAY_RECABLED && record->errors > TRICKLE;
        faults.all += has_dropped || had_errors || record->mark == DAY_INCIDENT;
    }
    return faults;
}

void svg_faults(const struct assessment *assessment, FILE *out)
{
    double most = 2;
    for (size_t day = 0; day < assessment->days.count; day++)
        most = fmax(most, faults_on(assessment, day).all);
    double step = tick_step(most);
    struct plot plot = {out, 0, (double)assessment->days.count, 0, step * ceil(most / step)};
    begin(&plot, "Links with a fault on each day");
    for (size_t day = 0; day < assessment->days.count; day++)
        if (!assessment->days.items[day].watched)
            put_box(&plot, "unknown", (double)day, (double)day + 1, 0, plot.top);
    for (int tick = 0; tick * step <= plot.top; tick++)
        put_tick(&plot, tick * step, text_quantity(tick * step).s);
    for (size_t day = 0; day < assessment->days.count; day++) {
        struct day_faults faults = faults_on(assessment, day);
        put_bar(&plot, "dropped", day, 0, faults.dropped);
        put_bar(&plot, "erred", day, faults.dropped, faults.all);
    }
    put_day_labels(&plot, assessment);
    fputs("</svg>", out);
}

void svg_watched(const struct assessment *assessment, FILE *out)
{
    struct plot plot = {out, 0, (double)assessment->days.count, 0, 100};
    begin(&plot, "The share of each day that was watched");
    for (int percent = 0; percent <= 100; percent += 25)
        put_tick(&plot, percent, text_of("%d%%", percent).s);
    FOR_EACH (day, &assessment->days)
        put_bar(&plot, "watched", day - assessment->days.items, 0,
                100 * (double)day->watched / (double)MAX(day->until - day->since, 1));
    put_day_labels(&plot, assessment);
    fputs("</svg>", out);
}

/* A ratio is drawn by its logarithm, so that steady growth is a straight line. */
static double level(const struct gauge_series *series, double value)
{
    return gauge_is_ratio(series->gauge) ? log10(value) : value;
}

/* Readings may lie a little beyond the line's ends, but a stray one must not flatten the chart. */
static void fit_levels(struct plot *plot, const struct forecast *forecast)
{
    const struct gauge_series *series = forecast->series;
    double first = level(series, forecast->first), last = level(series, forecast->last),
           limit = level(series, forecast->limit);
    double low = fmin(fmin(first, last), limit), high = fmax(fmax(first, last), limit),
           margin = fmax(0.12 * (high - low), 0.2);
    plot->bottom = floor(low - margin);
    plot->top = ceil(high + margin);
}

static void put_levels(const struct plot *plot, const struct gauge_series *series)
{
    double step = tick_step(plot->top - plot->bottom), first = step * ceil(plot->bottom / step);
    for (int tick = 0; tick <= MOST_TICKS && first + tick * step <= plot->top; tick++) {
        double value = first + tick * step;
        put_tick(plot, value,
                 text_of("%s%.0f", gauge_is_ratio(series->gauge) ? "1e" : "", value).s);
    }
}

/* A sample holds until the next, and one is drawn for each step across the plot at most. */
static void put_readings(const struct plot *plot, const struct gauge_series *series, micros now)
{
    double drawn = -INFINITY;
    char command = 'M';
    fputs("<path class=\"read\" d=\"", plot->out);
    FOR_EACH (sample, &series->samples) {
        double x = x_of(plot, (double)sample->time), value = level(series, sample->value);
        if ((double)sample->time < plot->left || sample->time > now || isnan(value) ||
            x - drawn < (double)(RIGHT - LEFT) / MOST_POINTS)
            continue;
        fprintf(plot->out, "%c%.0f %.1f", command, x, y_of(plot, value));
        command = 'L';
        drawn = x;
    }
    if (command == 'L')
        fprintf(plot->out, "H%.0f", fmax(drawn, x_of(plot, (double)MIN(series->last_read, now))));
    fputs("\"/>", plot->out);
}

static void put_dates(const struct plot *plot, micros now, double reached)
{
    double x_now = x_of(plot, (double)now), x_reached = x_of(plot, reached);
    put_label(plot, x_now, CHART_HEIGHT - 7, "middle", "now");
    if (x_now - LEFT > 1.5 * LABEL_WIDTH)
        put_label(plot, LEFT, CHART_HEIGHT - 7, "start",
                  markup_date((micros)plot->left, DATE_DAY).s);
    if (x_reached - x_now > LABEL_WIDTH)
        put_label(plot, x_reached, CHART_HEIGHT - 7, "middle",
                  markup_date((micros)reached, DATE_DAY).s);
}

void svg_forecast(const struct forecast *forecast, micros now, FILE *out)
{
    const struct gauge_series *series = forecast->series;
    double since = (double)forecast->since, until = (double)forecast->until,
           reached = (double)now + forecast->days * DAY;
    double last = level(series, forecast->last), limit = level(series, forecast->limit);
    struct plot plot = {out, since, reached + fmax(0.06 * (reached - since), HOUR)};
    fit_levels(&plot, forecast);
    begin(&plot, "The readings, and their extrapolation to the limit");
    put_box(&plot, "unknown", (double)now, plot.right, plot.bottom, plot.top);
    put_levels(&plot, series);
    put_line(&plot, "limit", plot.left, limit, plot.right, limit);
    fprintf(out, "<text class=\"red\" x=\"%d\" y=\"%.0f\">limit %s</text>", LEFT + 4,
            y_of(&plot, limit) - 5,
            gauge_is_ratio(series->gauge) ? text_ratio(forecast->limit).s
                                          : text_of("%.1f", limit).s);
    put_readings(&plot, series, now);
    put_line(&plot, "fit", since, level(series, forecast->first), until, last);
    if (forecast->days > 0) {
        put_line(&plot, "ahead", until, last, reached, limit);
        fprintf(out, "<circle class=\"red\" cx=\"%.1f\" cy=\"%.1f\" r=\"4\"/>",
                x_of(&plot, reached), y_of(&plot, limit));
    }
    put_dates(&plot, now, reached);
    fputs("</svg>", out);
}
