#include "ui/report/comparison.h"

#include "ui/format.h"
#include "ui/report/job_report.h"
#include "ui/report/main_difference.h"
#include "ui/report/period_report.h"

#include <stdlib.h>

enum { DEFAULT_TOP = 10, NAME_COLUMN = 40 };

static const struct {
    const char *title, *key;
} groupings[GROUPING_COUNT] = {{"HOST", "hosts"}, {"RAIL", "rails"}, {"LINK", "links"}};

static void find_own_incidents(struct compared_run *run, const struct fabric *other)
{
    struct shown *shown = &run->own_incidents;
    size_t kept = 0;
    shown_refresh(shown, run->fabric, run->selection, ENDED_SHOWN);
    FOR_EACH (finding, &shown->findings)
        if (finding_is_only_in(*finding, other))
            shown->findings.items[kept++] = *finding;
    shown->findings.count = kept;
}

void comparison_prepare(struct comparison *comparison)
{
    const struct fabric *fabrics[RUNS];
    const struct selection *selections[RUNS];
    for (int i = 0; i < RUNS; i++) {
        struct compared_run *run = &comparison->runs[i];
        struct job_question question = job_question_of_period(run->period, run->selection);
        fabrics[i] = run->fabric;
        selections[i] = run->selection;
        selection_refresh(run->selection, run->fabric);
        find_own_incidents(run, comparison->runs[!i].fabric);
        if (run->selection->of_job)
            run->answer = job_answer_find(&question);
    }
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        comparison->differences[grouping] = differences_find(fabrics, selections, grouping);
}

void comparison_release(struct comparison *comparison)
{
    for (int run = 0; run < RUNS; run++)
        shown_release(&comparison->runs[run].own_incidents);
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        free(comparison->differences[grouping].items);
}

static void print_run(const struct comparison *comparison, int run, struct page *page)
{
    const struct compared_run *own = &comparison->runs[run];
    const struct fabric *fabric = own->fabric;
    page_line(page);
    page_put(page, STYLE_PLAIN, "%c: %s, from %s for %s", 'A' + run, own->name,
             format_date(fabric, fabric->marked).s, period_length_text(own->period).s);
    if (own->own_incidents.findings.count)
        page_put(page, STYLE_PLAIN, "; %s only in this run:",
                 text_count(own->own_incidents.findings.count, "incident").s);
    FOR_EACH (finding, &own->own_incidents.findings) {
        struct text episodes = period_episodes_text(own->period, *finding);
        struct text what = finding_explain(fabric, *finding).what;
        if (episodes.length)
            text_join(&what, " ", episodes.s);
        page_line(page);
        page_put(page, STYLE_PLAIN, "   %-7s  %s", severity_name((*finding)->severity), what.s);
    }
    if (own->selection->of_job) {
        page_line(page);
        page_put(page, STYLE_PLAIN, "   %s", job_answer_sentence(&own->answer).s);
    }
}

static void print_grouping(const struct comparison *comparison, enum grouping grouping,
                           struct page *page)
{
    difference_list list = comparison->differences[grouping];
    size_t count = MIN(list.count, comparison->top ? comparison->top : DEFAULT_TOP);
    page_line(page);
    page_line(page);
    page_put(page, STYLE_PLAIN, "%s (%zu of %zu)", groupings[grouping].title, count, list.count);
    page_pad(page, NAME_COLUMN);
    page_put(page, STYLE_PLAIN, "  A Gb/s  B Gb/s CHANGE A STALL B STALL");
    for (const struct difference *row = list.items; row < list.items + count; row++) {
        double change = (row->moved[1] / row->moved[0] - 1) * 100;
        page_line(page);
        page_put(page, STYLE_PLAIN, "%s", row->name);
        page_pad(page, MAX(NAME_COLUMN, page_column(page)));
        page_put(page, STYLE_PLAIN, " %7s %7s %6s %7s %7s", format_gbps(row->moved[0]).s,
                 format_gbps(row->moved[1]).s, isfinite(change) ? text_of("%+.0f%%", change).s : "",
                 format_percent(row->stall[0]).s, format_percent(row->stall[1]).s);
    }
}

void comparison_text(const struct comparison *comparison, FILE *out)
{
    struct page page = {.width = UNBOUNDED_WIDTH};
    for (int run = 0; run < RUNS; run++)
        print_run(comparison, run, &page);
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        print_grouping(comparison, grouping, &page);
    page_line(&page);
    page_line(&page);
    page_put(&page, STYLE_PLAIN, "%s", main_difference_text(comparison).s);
    page_print(&page, out);
    page_release(&page);
}

static void put_run(struct json *json, const struct comparison *comparison, int run)
{
    const struct compared_run *own = &comparison->runs[run];
    const struct fabric *fabric = own->fabric;
    json_begin_object(json, NULL);
    json_put(json, "time", value_seconds(fabric_wall(fabric, fabric->marked)));
    json_put(json, "seconds", value_real(to_seconds(fabric->now - fabric->marked)));
    json_put(json, "covered_seconds", value_real(to_seconds(own->period->watched)));
    json_begin_list(json, "own_incidents");
    FOR_EACH (finding, &own->own_incidents.findings) {
        json_begin_object(json, NULL);
        json_put(json, "id", value_word(finding_id(*finding).s));
        json_put(json, "text", value_text(finding_explain(fabric, *finding).what.s));
        period_put_episodes(json, own->period, *finding);
        json_end_object(json);
    }
    json_end_list(json);
    if (own->selection->of_job) {
        struct job_question question = job_question_of_period(own->period, own->selection);
        job_answer_put_json(json, &question, &own->answer);
    }
    json_end_object(json);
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
        difference_list list = comparison->differences[grouping];
        list.count = comparison->top ? MIN(list.count, comparison->top) : list.count;
        json_begin_list(&json, groupings[grouping].key);
        FOR_EACH (row, &list) {
            json_begin_object(&json, NULL);
            json_put(&json, "name", value_text(row->name));
            put_pair(&json, "bytes_per_second", row->moved);
            put_pair(&json, "congestion_ratio", row->ratio);
            put_pair(&json, "stall_percent",
                     (double[RUNS]){100 * row->stall[0], 100 * row->stall[1]});
            json_end_object(&json);
        }
        json_end_list(&json);
    }
    json_put(&json, "differs_most", value_text(main_difference_text(comparison).s));
    json_end_object(&json);
    json_finish(&json, out);
}
