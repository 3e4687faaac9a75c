#include "ui/report/comparison.h"

#include "core/query/shown.h"
#include "ui/format.h"
#include "ui/report/json_writer.h"
#include "ui/report/period_report.h"

#include <stdlib.h>

enum { DEFAULT_TOP = 10, NAME_COLUMN = 40 };

static const struct {
    const char *title, *key;
} groupings[GROUPING_COUNT] = {{"HOST", "hosts"}, {"RAIL", "rails"}, {"LINK", "links"}};

/* Those that only this run had, among what is selected. The caller releases them. */
static struct shown own_incidents(const struct comparison *comparison, int run)
{
    struct shown shown = {0};
    size_t kept = 0;
    selection_refresh(comparison->selection, comparison->runs[run]);
    shown_refresh(&shown, comparison->runs[run], comparison->selection, ENDED_SHOWN);
    FOR_EACH (finding, &shown.findings)
        if (finding_is_only_in(*finding, comparison->runs[!run]))
            shown.findings.items[kept++] = *finding;
    shown.findings.count = kept;
    return shown;
}

static void print_run(const struct comparison *comparison, int run, struct page *page)
{
    const struct fabric *fabric = comparison->runs[run];
    struct shown shown = own_incidents(comparison, run);
    page_line(page);
    page_put(page, STYLE_PLAIN, "%c: %s, from %s for %s, with %s that the other lacks", 'A' + run,
             comparison->names[run], format_date(fabric, fabric->marked).s,
             period_length_text(comparison->periods[run]).s,
             text_count(shown.findings.count, "incident").s);
    FOR_EACH (finding, &shown.findings) {
        struct text episodes = period_episodes_text(comparison->periods[run], *finding);
        struct text what = finding_explain(fabric, *finding).what;
        if (episodes.length)
            text_join(&what, " ", episodes.s);
        page_line(page);
        page_put(page, STYLE_PLAIN, "   %-7s  %s", severity_name((*finding)->severity), what.s);
    }
    shown_release(&shown);
}

static void print_grouping(const struct comparison *comparison, enum grouping grouping,
                           struct page *page)
{
    difference_list list = differences_find(comparison->runs, comparison->selection, grouping);
    size_t count = MIN(list.count, comparison->top ? comparison->top : DEFAULT_TOP);
    page_line(page);
    page_line(page);
    page_put(page, STYLE_PLAIN, "%s (%zu of %zu)", groupings[grouping].title, count, list.count);
    page_pad(page, NAME_COLUMN);
    page_put(page, STYLE_PLAIN, "  A Gb/s  B Gb/s CHANGE A RATIO B RATIO");
    for (const struct difference *row = list.items; row < list.items + count; row++) {
        double change = (row->moved[1] / row->moved[0] - 1) * 100;
        page_line(page);
        page_put(page, STYLE_PLAIN, "%s", row->name);
        page_pad(page, MAX(NAME_COLUMN, page_column(page)));
        page_put(page, STYLE_PLAIN, " %7s %7s %6s %7s %7s", format_gbps(row->moved[0]).s,
                 format_gbps(row->moved[1]).s, isfinite(change) ? text_of("%+.0f%%", change).s : "",
                 format_number(row->ratio[0]).s, format_number(row->ratio[1]).s);
    }
    free(list.items);
}

void comparison_text(const struct comparison *comparison, FILE *out)
{
    struct page page = {.width = UNBOUNDED_WIDTH};
    for (int run = 0; run < RUNS; run++)
        print_run(comparison, run, &page);
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        print_grouping(comparison, grouping, &page);
    page_print(&page, out);
    page_release(&page);
}

static void put_run(struct json *json, const struct comparison *comparison, int run)
{
    const struct fabric *fabric = comparison->runs[run];
    struct shown shown = own_incidents(comparison, run);
    json_begin_object(json, NULL);
    json_put(json, "time", value_seconds(fabric_wall(fabric, fabric->marked)));
    json_put(json, "seconds", value_real(to_seconds(fabric->now - fabric->marked)));
    json_put(json, "covered_seconds", value_real(to_seconds(comparison->periods[run]->watched)));
    json_begin_list(json, "own_incidents");
    FOR_EACH (finding, &shown.findings) {
        json_begin_object(json, NULL);
        json_put(json, "id", value_word(finding_id(*finding).s));
        json_put(json, "text", value_text(finding_explain(fabric, *finding).what.s));
        period_put_episodes(json, comparison->periods[run], *finding);
        json_end_object(json);
    }
    json_end_list(json);
    json_end_object(json);
    shown_release(&shown);
}

static void put_pair(struct json *json, const char *key, const double *values)
{
    json_begin_list(json, key);
    for (int run = 0; run < RUNS; run++)
        json_put(json, NULL, value_real(values[run]));
    json_end_list(json);
}

void comparison_json(const struct comparison *comparison, FILE *out)
{
    struct json json = json_start();
    json_begin_object(&json, NULL);
    json_begin_list(&json, "runs");
    for (int run = 0; run < RUNS; run++)
        put_run(&json, comparison, run);
    json_end_list(&json);
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        difference_list list = differences_find(comparison->runs, comparison->selection, grouping);
        list.count = comparison->top ? MIN(list.count, comparison->top) : list.count;
        json_begin_list(&json, groupings[grouping].key);
        FOR_EACH (row, &list) {
            json_begin_object(&json, NULL);
            json_put(&json, "name", value_text(row->name));
            put_pair(&json, "bytes_per_second", row->moved);
            put_pair(&json, "congestion_ratio", row->ratio);
            json_end_object(&json);
        }
        json_end_list(&json);
        free(list.items);
    }
    json_end_object(&json);
    json_finish(&json, out);
}
