#include "ui/link/charts.h"

#include "core/model/names.h"
#include "ui/format.h"

#include <math.h>

enum { OUTBOUND, INBOUND, RATIO, ERRORS, CHART_COUNT };
enum { AXIS_WIDTH = 7, STRIP_LABEL_WIDTH = 8, STRIP_VALUE_WIDTH = 10 };

struct chart {
    int which, length;
    double point[TRACE_LENGTH]; /* the newest first */
    double peak, top;
    bool fine;
};

static const struct trace *trace_of(const struct fabric *fabric, const struct port *port)
{
    const struct trace *trace = port ? port->trace : NULL;
    return trace && trace->count && fabric->now - trace->counter_state.time < 2 * SECOND ? trace
                                                                                         : NULL;
}

static double fine_point(const struct fabric *fabric, const struct port *port, int which, int age)
{
    const struct trace *trace = trace_of(fabric, port);
    const struct trace_point *point = trace_point(trace, age);
    /* Points from an earlier watch do not belong beside these. */
    if (!point || trace->counter_state.time - point->time > (age + 10) * SECOND / 8)
        return NAN;
    return (double[CHART_COUNT]){point->tx, point->rx, point->ratio, point->errors}[which];
}

static double coarse_point(const struct fabric *fabric, const struct port *port, int which, int age)
{
    port = port && which == INBOUND ? port->peer : port;
    if (!port || !port->activity || age >= HISTORY_LENGTH - 1 || (uint64_t)age >= fabric->sweeps)
        return NAN;
    static const enum series series[CHART_COUNT] = {SERIES_LOAD, SERIES_LOAD, SERIES_RATIO,
                                                    SERIES_ERRORS};
    double value = history_get(&port->activity->history, fabric->sweeps - age, series[which]);
    return which <= INBOUND ? value * link_capacity(port) : value;
}

/* Either end can tell the throughput; the ratio is the worse of the two, the errors their sum. */
static double link_point(const struct fabric *fabric, const struct port *port, bool fine, int which,
                         int age)
{
    double (*point)(const struct fabric *, const struct port *, int, int) =
        fine ? fine_point : coarse_point;
    double near = point(fabric, port, which, age);
    double far = point(fabric, port->peer, which <= INBOUND ? !which : which, age);
    if (isnan(near) || isnan(far))
        return fmax(near, far);
    if (which == ERRORS)
        return near + far;
    return which == RATIO ? fmax(near, far) : near;
}

/* For a fine chart's column from before the link was watched: the sweep that covers its time. */
static double point_of_sweep(const struct fabric *fabric, const struct port *port, int which,
                             int age)
{
    micros delay = fabric->sweep.delay,
           before = age * SECOND / 10 - (fabric->now - fabric->previous_sweep);
    if (!delay)
        return NAN;
    double point =
        link_point(fabric, port, false, which, (int)CLAMP(before / delay, 0, HISTORY_LENGTH));
    return which == ERRORS ? point / to_seconds(delay) : point;
}

static void gather(struct chart *chart, const struct fabric *fabric, const struct port *port,
                   int which, int length)
{
    chart->which = which;
    chart->length = CLAMP(length, 1, TRACE_LENGTH);
    chart->fine = trace_of(fabric, port) || trace_of(fabric, port->peer);
    chart->peak = NAN;
    for (int age = 0; age < chart->length; age++) {
        chart->point[age] = link_point(fabric, port, chart->fine, which, age);
        if (chart->fine && isnan(chart->point[age]))
            chart->point[age] = point_of_sweep(fabric, port, which, age);
        chart->peak = fmax(chart->peak, chart->point[age]);
    }
    chart->top = fmax(chart->peak, 1);
    if (which <= INBOUND && !isnan(link_capacity(port)))
        chart->top = link_capacity(port);
    else if (which == RATIO)
        chart->top = fmax(chart->top, fabric->policy->congestion_threshold);
}

static struct text value_text(const struct chart *chart, double value)
{
    if (chart->which <= INBOUND)
        return format_bit_rate(value);
    return text_of("%s%s", format_number(value).s,
                   chart->which == ERRORS && chart->fine && !isnan(value) ? "/s" : "");
}

static enum style style_of(const struct chart *chart, const struct fabric *fabric)
{
    if (chart->which <= INBOUND)
        return STYLE_ACCENT;
    if (chart->which == RATIO)
        return chart->peak >= fabric->policy->congestion_threshold ? STYLE_WARNING : STYLE_DIM;
    return chart->peak > 0 ? STYLE_BAD : STYLE_DIM;
}

/* One line of a chart that is `rows` high; row 0 is the bottom. */
static void print_band(const struct chart *chart, enum style style, int row, int rows,
                       struct page *page)
{
    for (int age = chart->length - 1; age >= 0; age--) {
        double fill = chart->point[age] / chart->top * rows - row;
        page_put(page, chart->point[age] > 0 ? style : STYLE_DIM, "%s",
                 rows == 1 ? thin_spark_glyph(fill, page->unicode)
                           : line_glyph(fill, row == rows - 1, page->unicode));
    }
}

static struct text title_of(const struct chart *chart, const struct port *port)
{
    struct text near = port_label(port), far = port->peer ? port_label(port->peer) : text_of("?");
    if (chart->which <= INBOUND)
        return text_of("%s -> %s", chart->which ? far.s : near.s, chart->which ? near.s : far.s);
    return text_of("%s", chart->which == RATIO ? "congestion ratio, the worse direction"
                                               : "errors, both ends");
}

/* The data rate is below a link's nominal rate up to QDR, so it is given as a load. */
static struct text top_text(const struct chart *chart, const struct port *port)
{
    if (chart->which > INBOUND)
        return format_number(chart->top);
    return isnan(link_capacity(port)) ? text_of("peak") : text_of("100%%");
}

static void print_chart(const struct chart *chart, const struct fabric *fabric,
                        const struct port *port, int rows, struct page *page)
{
    struct text rates = text_of("now %s  peak %s", value_text(chart, chart->point[0]).s,
                                value_text(chart, chart->peak).s);
    page_line(page);
    page_pad(page, 1);
    page_cell(page, STYLE_STRONG, AXIS_WIDTH + chart->length - (int)rates.length - 2, ALIGN_LEFT,
              title_of(chart, port).s);
    page_put(page, STYLE_PLAIN, " %s", rates.s);
    if (!(chart->peak > 0))
        return; /* Its title says all that a flat line would. */
    for (int row = rows - 1; row >= 0; row--) {
        const char *bottom = row ? "" : "0";
        page_line(page);
        page_cell(page, STYLE_DIM, AXIS_WIDTH - 1, ALIGN_RIGHT,
                  row == rows - 1 ? top_text(chart, port).s : bottom);
        page_pad(page, AXIS_WIDTH);
        print_band(chart, style_of(chart, fabric), row, rows, page);
    }
}

void charts_print(const struct fabric *fabric, const struct port *port, struct page *page,
                  int height)
{
    struct chart chart;
    int spare = MAX(height - 2 * CHART_COUNT - 1, 0);
    int extra_rows[CHART_COUNT] = {(spare + 1) / 3, (spare + 1) / 3, spare / 5, spare / 9};
    for (int which = 0; which < CHART_COUNT; which++) {
        gather(&chart, fabric, port, which, page->width - AXIS_WIDTH - 1);
        print_chart(&chart, fabric, port, 1 + extra_rows[which], page);
    }
    micros step = chart.fine ? SECOND / 10 : fabric->sweep.delay;
    page_line(page);
    page_pad(page, AXIS_WIDTH);
    if (step)
        page_put(page, STYLE_DIM, "%s ago (a column is %s)", text_duration(step * chart.length).s,
                 text_duration(step).s);
    page_cell(page, STYLE_DIM, page_room(page) - 1, ALIGN_RIGHT, "now");
}

void charts_print_strips(const struct fabric *fabric, const struct port *port, struct page *page)
{
    static const char *const labels[CHART_COUNT] = {"TX", "RX", "ratio", "errors"};
    struct chart chart;
    for (int which = 0; which < CHART_COUNT; which++) {
        gather(&chart, fabric, port, which,
               page->width - STRIP_LABEL_WIDTH - STRIP_VALUE_WIDTH - 4);
        page_line(page);
        page_pad(page, 3);
        page_cell(page, STYLE_DIM, STRIP_LABEL_WIDTH - 1, ALIGN_LEFT, labels[which]);
        page_cell(page, STYLE_PLAIN, STRIP_VALUE_WIDTH, ALIGN_RIGHT,
                  value_text(&chart, chart.point[0]).s);
        page_put(page, STYLE_PLAIN, " ");
        print_band(&chart, style_of(&chart, fabric), 0, 1, page);
    }
}

void charts_print_fitting(const struct fabric *fabric, const struct port *port, struct page *page,
                          int height)
{
    enum { LEAST_HEIGHT = 12, MOST_HEIGHT = 26 };
    if (!fabric->has_counters || !source_traits(fabric)->has_sweeps)
        return;
    page_rule(page, "Charts");
    if (height >= LEAST_HEIGHT)
        charts_print(fabric, port, page, MIN(height - 1, MOST_HEIGHT));
    else
        charts_print_strips(fabric, port, page);
}
