#include "ui/history/html.h"

#include "core/history/wording.h"
#include "ui/history/markup.h"
#include "ui/history/svg.h"

#include <math.h>

/* These keep the page small enough to be sent, however much has gone wrong. */
enum { MOST_LINKS = 300, MOST_SOUND_LINKS = 30, MOST_CHARTS = 12, MOST_HOSTS = 300 };
enum { MOST_DAY_CELLS = 32, MOST_WIDE_CELLS = 10 };

static const char *const mark_classes[DAY_MARK_COUNT] = {
    [DAY_UNWATCHED] = "unwatched", [DAY_CLEAN] = "clean",  [DAY_TRICKLE] = "trickle",
    [DAY_INCIDENT] = "incident",   [DAY_DROPPED] = "drop", [DAY_DOWN] = "down",
    [DAY_RECABLED] = "recabled"};

static void print_head(const struct assessment *assessment, FILE *out)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          out);
    markup_element(out, "title", NULL,
                   text_of("InfiniBand fabric, %s", markup_date(assessment->until, DATE_FULL).s).s);
    markup_style(out);
    fputs("</head>\n", out);
}

static size_t count_forecasts(const struct assessment *assessment)
{
    size_t count = 0;
    FOR_EACH (row, &assessment->links)
        count += row->forecast.series != NULL;
    return count;
}

static void print_tile(FILE *out, const char *section, const char *class, size_t count,
                       const char *noun, const char *rest)
{
    fprintf(out, "<a class=\"tile %s\" href=\"#%s\"><b>%s</b> %s%s %s</a>\n", count ? class : "",
            section, text_grouped(count).s, noun, count == 1 ? "" : "s", rest);
}

static void print_answers(const struct assessment *assessment, FILE *out)
{
    markup_element(out, "p", "dim",
                   text_of("InfiniBand fabric, %s to %s",
                           markup_date(assessment->since, DATE_FULL).s,
                           markup_date(assessment->until, DATE_FULL).s)
                       .s);
    markup_element(out, "h1", NULL, assessment_headline(assessment).s);
    bool needs_notice = assessment_is_partial(assessment) || assessment->is_made_up;
    markup_element(out, "p", needs_notice ? "notice" : "dim", assessment_coverage(assessment).s);
    if (!assessment->covered)
        return;
    fputs("\n<div class=\"tiles\">\n", out);
    print_tile(out, "links", "repair", assessment->link_totals[LINK_REPAIR], "link", "to repair");
    print_tile(out, "limits", "watch", count_forecasts(assessment), "link", "heading for a limit");
    print_tile(out, "hosts", "drain", assessment->host_totals[HOST_DRAIN], "host", "to drain");
    print_tile(out, "hosts", "return", assessment->host_totals[HOST_RETURN], "host",
               "can come back");
    fputs("</div>\n", out);
}

static void print_days(const struct assessment *assessment, FILE *out)
{
    if (!assessment->days.count)
        return;
    fputs("<div class=\"charts\">\n<figure><h3>Links with a fault, each day</h3>"
          "<small>Red ones dropped or were down. Yellow ones had errors or another alarm.</small>",
          out);
    svg_faults(assessment, out);
    fputs("</figure>\n<figure><h3>How much was watched</h3>"
          "<small>In a gap, only the counters' growth is known.</small>",
          out);
    svg_watched(assessment, out);
    fputs("</figure>\n</div>\n", out);
}

static void print_mark(enum day_mark mark, FILE *out)
{
    markup_element(out, "i", mark_classes[mark], (char[]){day_mark_types[mark].symbol, '\0'});
}

static size_t days_a_cell(const struct assessment *assessment)
{
    return MAX((assessment->days.count + MOST_DAY_CELLS - 1) / MOST_DAY_CELLS, 1);
}

static void print_marks(const struct assessment *assessment, const struct link_row *row, FILE *out)
{
    struct text symbols = day_marks_text(assessment, row, days_a_cell(assessment));
    for (size_t i = 0; i < symbols.length; i++)
        for (enum day_mark mark = 0; mark < DAY_MARK_COUNT; mark++)
            if (day_mark_types[mark].symbol == symbols.s[i])
                print_mark(mark, out);
}

static void print_legend(const struct assessment *assessment, FILE *out)
{
    size_t step = days_a_cell(assessment);
    fprintf(out, "<p class=\"legend\"><span>Each box is %s:</span>",
            step == 1 ? "a day" : text_of("the worst of %zu days", step).s);
    for (int mark = 0; mark < DAY_MARK_COUNT; mark++) {
        fputs("<span>", out);
        print_mark(mark, out);
        fprintf(out, " %s</span>", day_mark_types[mark].name);
    }
    fputs("</p>\n", out);
}

static void print_ends(const struct link_row *row, FILE *out)
{
    struct text far = {0};
    if (row->far->key.guid)
        far = text_of("to %s", link_end_place(row->far).s);
    if (row->subnet->subnet[0])
        text_join(&far, ", ", text_of("on %s", row->subnet->subnet).s);
    markup_element(out, "b", NULL, link_end_place(row->near).s);
    markup_element(out, "small", NULL, far.s);
}

static void print_cables(const struct link_row *row, FILE *out)
{
    struct text earlier = {0};
    FOR_EACH (serial, &row->earlier_serials)
        text_add(&earlier, "%s%s", earlier.length ? ", " : "was ", *serial);
    fputs(row->serial[0] ? "<td class=\"wide\" title=\"cable\">" : "<td>", out);
    markup_text(out, row->serial);
    markup_element(out, "small", NULL, earlier.s);
    fputs("</td>", out);
}

static void print_action(const char *name, FILE *out)
{
    fprintf(out, "<td class=\"word\"><mark class=\"%s\">%s</mark></td>", name, name);
}

static void print_link(const struct assessment *assessment, const struct link_row *row, FILE *out)
{
    fputs("<tbody><tr>", out);
    print_action(link_action_name(row->action), out);
    fputs("<td>", out);
    print_ends(row, out);
    fputs("</td>", out);
    print_cables(row, out);
    fprintf(out, "<td class=\"n\" title=\"drops\">%s</td><td class=\"n\" title=\"errors\">%s</td>",
            text_grouped(row->drops).s, text_grouped(row->errors).s);
    bool is_dense = assessment->days.count > MOST_WIDE_CELLS;
    fprintf(out, "<td class=\"word%s\">", is_dense ? " dense" : "");
    print_marks(assessment, row, out);
    fprintf(out, "</td><td class=\"word %s\">%s</td></tr>", trend_name(row->trend),
            trend_name(row->trend));
    fputs("<tr><td></td><td colspan=\"6\">", out);
    markup_text(out, row->reason);
    fputs("</td></tr></tbody>\n", out);
}

static void print_rest(size_t shown, size_t count, FILE *out)
{
    if (shown < count)
        fprintf(
            out,
            "<p class=\"notice\">These are the first %zu of %s. --format json has them all.</p>\n",
            shown, text_grouped(count).s);
}

/* The links are in order of action, so those of a table are next to each other. */
static void print_links(const struct assessment *assessment, size_t first, size_t count,
                        size_t most, FILE *out)
{
    fputs("<table><thead><tr><th>Action</th><th>Link</th><th>Cable</th><th class=\"n\">Drops</th>"
          "<th class=\"n\">Errors</th><th>Day by day</th><th>Trend</th></tr></thead>\n",
          out);
    for (size_t i = 0; i < MIN(count, most); i++)
        print_link(assessment, &assessment->links.items[first + i], out);
    fputs("</table>\n", out);
    print_legend(assessment, out);
    print_rest(most, count, out);
}

static size_t count_urgent(const struct assessment *assessment)
{
    return assessment->link_totals[LINK_REPAIR] + assessment->link_totals[LINK_WATCH];
}

static void print_repairs(const struct assessment *assessment, FILE *out)
{
    fputs("<h2 id=\"links\">What to repair</h2>\n", out);
    if (count_urgent(assessment))
        print_links(assessment, 0, count_urgent(assessment), MOST_LINKS, out);
    else
        fputs("<p>Nothing that was seen calls for a repair.</p>\n", out);
}

static void print_sound_links(const struct assessment *assessment, FILE *out)
{
    size_t first = count_urgent(assessment);
    if (first == assessment->links.count)
        return;
    fputs("<h2>What needs no action</h2>\n", out);
    print_links(assessment, first, assessment->links.count - first, MOST_SOUND_LINKS, out);
}

static struct text forecast_title(const struct forecast *forecast, micros now)
{
    if (forecast->days <= 0)
        return text_of("Past its limit");
    if (forecast->days < 1)
        return text_of("At its limit within a day");
    return text_of("At its limit in about %s, on %s",
                   text_count((size_t)lround(forecast->days), "day").s,
                   markup_date(now + (micros)(forecast->days * DAY), DATE_DAY).s);
}

static void print_forecast(const struct link_row *row, micros now, FILE *out)
{
    const struct gauge_series *series = row->forecast.series;
    bool is_light = gauge_is_light(series->gauge);
    fputs("<figure>", out);
    markup_element(out, "h3", NULL, forecast_title(&row->forecast, now).s);
    markup_element(out, "small", NULL,
                   text_of("%s: %s%s", link_end_place(&row->link->ends[series->end]).s,
                           series_name(series).s, is_light ? ", in dBm" : "")
                       .s);
    svg_forecast(&row->forecast, now, out);
    fputs("</figure>\n", out);
}

/* Gives the row whose limit comes next after that of `previous`, which may be NULL. */
static const struct link_row *next_forecast(const struct assessment *assessment,
                                            const struct link_row *previous)
{
    const struct link_row *next = NULL;
    FOR_EACH (row, &assessment->links) {
        double days = row->forecast.days;
        bool is_later = !previous || days > previous->forecast.days ||
                        (days == previous->forecast.days && row > previous);
        if (row->forecast.series && is_later && (!next || days < next->forecast.days))
            next = row;
    }
    return next;
}

static void print_forecasts(const struct assessment *assessment, FILE *out)
{
    const struct link_row *row = next_forecast(assessment, NULL);
    fputs("<h2 id=\"limits\">What is heading for a limit</h2>\n", out);
    if (!row) {
        fputs("<p>No optical power or BER that was read moves steadily toward its limit.</p>\n",
              out);
        return;
    }
    fputs("<p class=\"dim\">Blue is what was read. The dashed line and its date are an "
          "extrapolation, so take the date as a rough guide.</p>\n<div class=\"charts\">\n",
          out);
    for (int i = 0; row && i < MOST_CHARTS; i++, row = next_forecast(assessment, row))
        print_forecast(row, assessment->until, out);
    fputs("</div>\n", out);
    print_rest(MOST_CHARTS, count_forecasts(assessment), out);
}

static void print_host(const struct host_row *host, FILE *out)
{
    fputs("<tbody><tr>", out);
    print_action(host_action_name(host->action), out);
    fputs("<td>", out);
    markup_element(out, "b", NULL, host->name);
    if (host->rack && host->rack[0])
        markup_element(out, "small", NULL, rack_text(host->rack).s);
    fputs("</td><td class=\"wide\">", out);
    markup_text(out, host->reason);
    fputs("</td></tr></tbody>\n", out);
}

struct command_block {
    FILE *out;
    const char *purpose;
    size_t lines;
};

static void print_command(void *context, const char *line)
{
    struct command_block *block = context;
    if (!block->lines++)
        fprintf(block->out, "<p class=\"dim\">%s</p><pre>", block->purpose);
    markup_text(block->out, line);
    fputc('\n', block->out);
}

static void print_commands(const struct assessment *assessment, enum host_action action,
                           const char *purpose, FILE *out)
{
    struct command_block block = {out, purpose};
    assessment_commands(assessment, action, print_command, &block);
    if (block.lines)
        fputs("</pre>\n", out);
}

static void print_hosts(const struct assessment *assessment, FILE *out)
{
    fputs("<h2 id=\"hosts\">Which hosts to drain, and which can come back</h2>\n", out);
    if (!assessment->hosts.count) {
        fputs("<p>No host was seen to have trouble.</p>\n", out);
        return;
    }
    fputs("<table><thead><tr><th>Action</th><th>Host</th><th>Why</th></tr></thead>\n", out);
    for (size_t i = 0; i < MIN(assessment->hosts.count, MOST_HOSTS); i++)
        print_host(&assessment->hosts.items[i], out);
    fputs("</table>\n", out);
    print_rest(MOST_HOSTS, assessment->hosts.count, out);
    print_commands(assessment, HOST_DRAIN, "To drain them in Slurm:", out);
    print_commands(assessment, HOST_RETURN,
                   "To bring them back, if the fabric was why they were drained:", out);
}

void history_html(const struct assessment *assessment, FILE *out)
{
    print_head(assessment, out);
    fputs("<body>\n", out);
    print_answers(assessment, out);
    if (assessment->covered || assessment->links.count) {
        print_days(assessment, out);
        print_repairs(assessment, out);
        print_forecasts(assessment, out);
        print_hosts(assessment, out);
        print_sound_links(assessment, out);
    }
    fprintf(out,
            "<footer>ibfabtop made this page from its records of %s. It only reads, and drains "
            "nothing itself.</footer>\n</body>\n</html>\n",
            text_count(assessment->link_count, "link").s);
}
