/* One link's figures, trend and action. */
#include "core/history/cables.h"
#include "core/history/calendar.h"
#include "core/history/link_analysis.h"
#include "core/history/trend.h"

#include <math.h>
#include <string.h>

/* NVIDIA judges a ratio only over this much time. */
#define LEAST_RATIO_TIME (125 * MINUTE)

uint64_t errors_since(const struct error_record *errors, micros since)
{
    if (errors->first >= since)
        return errors->count;
    if (errors->last < since)
        return 0;
    double share = (double)(errors->last - since) / (double)(errors->last - errors->first);
    return MIN((uint64_t)fmin(ceil((double)errors->count * share), 0x1p63), errors->count);
}

/* It returns the end that has had more errors, or EITHER_END. */
static int add_errors(struct link_row *row, micros since)
{
    uint64_t by_end[2] = {0};
    FOR_EACH (errors, &row->link->errors) {
        row->errors += errors_since(errors, since);
        if (errors->end != EITHER_END)
            by_end[errors->end] += errors_since(errors, since);
    }
    return by_end[0] == by_end[1] ? EITHER_END : by_end[1] > by_end[0];
}

static void add_outages(struct link_row *row, micros since, micros now)
{
    micros end = row->link->retired ? row->link->retired : now;
    FOR_EACH (outage, &row->link->outages) {
        row->downtime += MAX(MIN(outage->until, end) - MAX(outage->since, since), 0);
        row->is_down = outage->until == NEVER && !row->link->retired;
    }
}

/* The last day is also judged alone, since a long clean past would hide it. */
static void take_symbol_ratio(struct link_analysis *analysis, const struct gauge_series *series)
{
    struct link_row *row = &analysis->row;
    micros since = MAX(analysis->query->since, row->replaced ? row->replaced + HOUR : 0);
    double whole = series_mean(series, since, LEAST_RATIO_TIME);
    double lately = series_mean(series, MAX(since, analysis->now - DAY), LEAST_RATIO_TIME);
    row->symbol_ratio = fmax(row->symbol_ratio, fmax(whole, lately));
    analysis->has_high_ratio |= lately > WATCH_RATIO;
}

static void read_gauges(struct link_analysis *analysis, const struct hour_grid *grid)
{
    struct link_row *row = &analysis->row;
    FOR_EACH (series, &row->link->series) {
        if (series->gauge == GAUGE_SYMBOL_RATIO)
            take_symbol_ratio(analysis, series);
        struct forecast forecast =
            series_forecast(series, grid, row->replaced, analysis->query->until);
        if (forecast.series && (!row->forecast.series || forecast.days < row->forecast.days))
            row->forecast = forecast;
    }
}

/* Errors show at the end that receives them. With no such hint, people look for the host. */
static void choose_end(struct link_analysis *analysis, int erring_end)
{
    struct link_row *row = &analysis->row;
    const struct link_end *ends = row->link->ends;
    int end = analysis->present.lasting ? analysis->present.lasting->end : EITHER_END;
    if (end == EITHER_END && row->forecast.series)
        end = row->forecast.series->end;
    if (end == EITHER_END)
        end = erring_end;
    if (end == EITHER_END && analysis->all.last)
        end = analysis->all.last->end;
    if (end == EITHER_END)
        end = ends[1].host[0] && !ends[0].host[0];
    if (!ends[end].key.guid)
        end = !end;
    row->near = &ends[end];
    row->far = &ends[!end];
}

static void list_serials(struct link_row *row)
{
    const struct link_records *link = row->link;
    int near = (int)(row->near - link->ends);
    const char *own = serial_at(link, near, NEVER), *other = serial_at(link, !near, NEVER);
    row->serial = *own ? own : other;
    FOR_EACH (cable, &link->cables) {
        bool is_known =
            !cable->serial[0] || !strcmp(cable->serial, own) || !strcmp(cable->serial, other);
        FOR_EACH (earlier, &row->earlier_serials)
            is_known |= !strcmp(*earlier, cable->serial);
        if (!is_known)
            VECTOR_ADD(&row->earlier_serials, cable->serial);
    }
}

void link_analyse(struct link_analysis *analysis, const struct hour_grid *grid)
{
    struct link_row *row = &analysis->row;
    const struct link_records *link = row->link;
    micros since = analysis->query->since;
    row->replaced = cable_replaced(link);
    row->verified = link->passes.count ? link->passes.items[link->passes.count - 1] : 0;
    row->symbol_ratio = NAN;
    analysis->faults = link_faults(link, analysis->now);
    analysis->all = faults_sum(&analysis->faults, since, ANY_CABLE);
    analysis->present =
        faults_sum(&analysis->faults, since, (struct stretch){row->replaced, NEVER});
    row->drops = analysis->all.drops;
    row->episodes = analysis->all.times - MIN(analysis->all.drops, analysis->all.times);
    add_outages(row, since, analysis->now);
    row->has_incident = analysis->present.lasting || row->is_down;
    if (!link->retired)
        read_gauges(analysis, grid);
    choose_end(analysis, add_errors(row, since));
}

static bool has_errors_since(const struct link_records *link, micros since)
{
    return link->errors.count && link->errors.items[link->errors.count - 1].last > since;
}

/* A trickle does not keep a link with real faults from being quiet, or it would never be mended. */
static enum trend find_trend(struct link_analysis *analysis)
{
    const struct link_row *row = &analysis->row;
    const fault_list *faults = &analysis->faults;
    micros now = analysis->now;
    if (row->link->retired)
        return TREND_QUIET;
    bool is_active = row->has_incident || analysis->has_high_ratio ||
                     !faults_are_quiet(faults, row->replaced, now);
    if (is_active) {
        analysis->comes_more_often = faults_come_more_often(faults, row->replaced, now);
        analysis->grows_heavier = faults_grow_heavier(row->link, faults, row->replaced, now);
    }
    if (row->forecast.series || analysis->comes_more_often || analysis->grows_heavier)
        return TREND_WORSENING;
    bool trickles = !analysis->present.last &&
                    has_errors_since(row->link, MAX(now - CLEAN_TIME, row->replaced));
    return is_active || trickles ? TREND_STEADY : TREND_QUIET;
}

static enum suspect find_suspect(const struct link_analysis *analysis)
{
    micros replaced = analysis->row.replaced;
    if (!(analysis->present.kinds & ~NODE_FAULTS) || analysis->row.link->retired)
        return SUSPECT_UNKNOWN;
    if (analysis->origin)
        return SUSPECT_CABLE;
    bool had_faults = has_link_fault_before(&analysis->faults, replaced);
    return had_faults || analysis->former ? SUSPECT_PORT : SUSPECT_UNKNOWN;
}

static enum link_action find_action(const struct link_analysis *analysis)
{
    const struct link_row *row = &analysis->row;
    if (row->link->retired)
        return LINK_NONE;
    double days = row->forecast.series ? row->forecast.days : INFINITY;
    uint32_t times = analysis->present.times;
    if (row->suspect == SUSPECT_CABLE)
        times += analysis->at_origin.times;
    bool is_bad = times >= REPAIR_TIMES || row->symbol_ratio > REPAIR_RATIO;
    if (row->has_incident || (is_bad && row->trend != TREND_QUIET) || days <= REPAIR_DAYS)
        return LINK_REPAIR;
    if (times || row->symbol_ratio > WATCH_RATIO || days <= WATCH_DAYS)
        return LINK_WATCH;
    return LINK_NONE;
}

void link_decide(struct link_analysis *analysis)
{
    struct link_row *row = &analysis->row;
    row->trend = find_trend(analysis);
    row->suspect = find_suspect(analysis);
    row->action = find_action(analysis);
    list_serials(row);
    if (!analysis->faults.count)
        return;
    micros month = month_start(analysis->query, analysis->query->until);
    row->times_this_month = faults_sum(&analysis->faults, month, ANY_CABLE).times;
    row->last_fault = faults_sum(&analysis->faults, INT64_MIN, ANY_CABLE).last->until;
}

bool link_has_news(const struct link_analysis *analysis)
{
    const struct link_row *row = &analysis->row;
    const struct link_records *link = row->link;
    micros since = analysis->query->since;
    const struct outage_record *outage = last_outage(link);
    bool was_down = outage && outage->until >= since && (!link->retired || link->retired >= since);
    return row->action != LINK_NONE || analysis->all.last || row->errors || was_down ||
           row->forecast.series || row->replaced >= MAX(since, 1) ||
           row->verified >= MAX(since, 1) || analysis->at_origin.last;
}
