/* Joins the steps that turn the records of all subnets into an assessment. */
#include "core/history/assessment.h"

#include "core/history/calendar.h"
#include "core/history/link_analysis.h"
#include "core/history/stretches.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A subnet that nobody recorded in the period, while others were, has been given up. */
static bool is_in_use(const struct history_records *subnet, const struct history_records *all,
                      size_t count, const struct history_query *query)
{
    micros last = last_watched(subnet, query->until), latest = 0;
    for (size_t i = 0; i < count; i++)
        latest = MAX(latest, last_watched(&all[i], query->until));
    return last > query->since || latest - last < HOUR;
}

/* The report is only as good as its least watched subnet, so a stopped one is never hidden. */
static void add_coverage(struct assessment *assessment, const struct history_records *subnet)
{
    micros covered = watched_between(subnet, assessment->since, assessment->until);
    micros last = last_watched(subnet, assessment->until);
    bool is_first = !assessment->least_watched;
    assessment->has_later_records |= !last && subnet->watched.count;
    if (is_first || covered < assessment->covered) {
        assessment->covered = covered;
        assessment->least_watched = subnet->subnet;
    }
    if (is_first || last < assessment->last_watched)
        assessment->last_watched = last;
}

static void add_days(struct assessment *assessment, const struct history_records *subnets,
                     size_t count, const struct history_query *query)
{
    micros since = query->until;
    for (size_t i = 0; i < count; i++)
        if (subnets[i].watched.count)
            since = MIN(since, subnets[i].watched.items[0].since);
    since = MAX(MIN(day_start(query, since), query->until - 1), query->since);
    do {
        struct history_day day = {since, MIN(next_day_start(query, since), query->until)};
        for (size_t i = 0; i < count; i++)
            day.watched = MAX(day.watched, watched_between(&subnets[i], day.since, day.until));
        VECTOR_ADD(&assessment->days, day);
        since = day.until;
    } while (since < query->until);
}

static void analyse_subnet(link_analysis_list *analyses, const struct history_records *subnet,
                           const struct history_query *query)
{
    micros now = last_watched(subnet, query->until);
    struct hour_grid grid = hour_grid_of(subnet, now);
    FOR_EACH (link, &subnet->links) {
        if (link->first_seen > query->until)
            continue;
        struct link_analysis analysis = {query, now, {subnet, link}};
        link_analyse(&analysis, &grid);
        VECTOR_ADD(analyses, analysis);
    }
}

static bool is_asked_for(struct link_analysis *analysis)
{
    const hostlist *hosts = analysis->query->hosts;
    for (int end = 0; end < 2; end++)
        analysis->is_listed[end] =
            !hosts || link_end_find(hosts, &analysis->row.link->ends[end]) >= 0;
    return analysis->is_listed[0] || analysis->is_listed[1];
}

static void add_link_row(struct assessment *assessment, struct link_analysis *analysis)
{
    struct link_row *row = &analysis->row;
    link_decide(analysis);
    bool is_wanted = is_asked_for(analysis);
    assessment->link_count += is_wanted && !row->link->retired;
    if (!is_wanted || !link_has_news(analysis)) {
        free(row->earlier_serials.items);
        return;
    }
    link_fill_days(analysis, assessment);
    row->brief = copy_of_text(link_brief(analysis));
    row->reason = copy_of_text(link_reason(analysis));
    assessment->link_totals[row->action]++;
    VECTOR_ADD(&assessment->links, *row);
}

/* What harms jobs now comes first, then what soon will, and then what has done the most harm. */
static int by_urgency(const void *left, const void *right)
{
    const struct link_row *rows[] = {left, right};
    double keys[2][7];
    for (int i = 0; i < 2; i++) {
        const struct link_row *row = rows[i];
        double key[] = {row->action,
                        !row->has_incident,
                        row->is_down, /* Routing avoids a dead link, but not a bad one. */
                        -(double)row->trend,
                        -(double)(row->drops + row->episodes),
                        row->forecast.series ? row->forecast.days : INFINITY,
                        -(double)row->errors};
        memcpy(keys[i], key, sizeof key);
    }
    for (size_t i = 0; i < COUNT_OF(keys[0]); i++)
        if (keys[0][i] != keys[1][i])
            return keys[0][i] < keys[1][i] ? -1 : 1;
    return strverscmp(rows[0]->near->label, rows[1]->near->label);
}

void history_assess(struct assessment *assessment, struct history_records *subnets,
                    size_t subnet_count, const struct history_query *query)
{
    assert(query->since < query->until);
    *assessment = (struct assessment){query->since, query->until};
    link_analysis_list analyses = {0};
    for (size_t i = 0; i < subnet_count; i++) {
        history_records_cut(&subnets[i], query->until);
        assessment->is_made_up |= subnets[i].is_made_up;
        if (!is_in_use(&subnets[i], subnets, subnet_count, query))
            continue;
        add_coverage(assessment, &subnets[i]);
        analyse_subnet(&analyses, &subnets[i], query);
    }
    if (!assessment->least_watched)
        assessment->least_watched = "";
    add_days(assessment, subnets, subnet_count, query);
    trace_moved_cables(&analyses);
    FOR_EACH (analysis, &analyses)
        add_link_row(assessment, analysis);
    add_host_rows(assessment, &analyses, subnets, subnet_count, query);
    FOR_EACH (analysis, &analyses)
        free(analysis->faults.items);
    free(analyses.items);
    if (assessment->links.count)
        qsort(assessment->links.items, assessment->links.count, sizeof(struct link_row),
              by_urgency);
}

void assessment_release(struct assessment *assessment)
{
    FOR_EACH (row, &assessment->links) {
        free(row->days);
        free(row->earlier_serials.items);
        free(row->brief);
        free(row->reason);
    }
    FOR_EACH (row, &assessment->hosts)
        free(row->reason);
    free(assessment->links.items);
    free(assessment->hosts.items);
    free(assessment->days.items);
    *assessment = (struct assessment){0};
}

hostlist history_unknown_hosts(const struct history_records *subnets, size_t subnet_count,
                               const hostlist *hosts)
{
    bool *is_known = allocate(hosts->count, sizeof *is_known);
    for (size_t i = 0; i < subnet_count; i++) {
        FOR_EACH (link, &subnets[i].links) {
            for (const struct link_end *end = link->ends; end < link->ends + 2; end++) {
                long found = link_end_find(hosts, end);
                if (found >= 0)
                    is_known[found] = true;
            }
        }
    }
    hostlist unknown = {0};
    for (size_t i = 0; i < hosts->count; i++)
        if (!is_known[i])
            hostlist_add(&unknown, hosts->items[i]);
    free(is_known);
    return unknown;
}
