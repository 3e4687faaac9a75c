/* What each day of the period brought to a link. */
#include "core/history/link_analysis.h"
#include "core/history/stretches.h"

/* Gives the index of the day that holds `time`, or the nearest. */
static size_t day_at(const struct assessment *assessment, micros time)
{
    size_t low = 0, high = assessment->days.count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (assessment->days.items[middle].until <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void mark(struct link_day *days, const struct assessment *assessment, struct stretch span,
                 enum day_mark mark)
{
    if (span.until < assessment->since)
        return;
    for (size_t i = day_at(assessment, span.since); i <= day_at(assessment, span.until); i++)
        if (days[i].mark != DAY_UNWATCHED || i == day_at(assessment, span.until))
            days[i].mark = MAX(days[i].mark, mark);
}

static enum day_mark mark_of(const struct fault *fault)
{
    if (fault->kind != FINDING_LINK_DOWN)
        return DAY_INCIDENT;
    bool is_down = fault->until - fault->since >= LONG_OUTAGE || !fault->drops;
    return is_down ? DAY_DOWN : DAY_DROPPED;
}

void link_fill_days(struct link_analysis *analysis, const struct assessment *assessment)
{
    struct link_row *row = &analysis->row;
    const struct link_records *link = row->link;
    struct link_day *days = row->days = allocate(assessment->days.count, sizeof *days);
    micros end = link->retired ? link->retired : NEVER;
    for (size_t i = 0; i < assessment->days.count; i++) {
        const struct history_day *day = &assessment->days.items[i];
        micros since = MAX(day->since, link->first_seen), until = MIN(day->until, end);
        if (since < until && watched_between(row->subnet, since, until))
            days[i].mark = DAY_CLEAN;
    }
    FOR_EACH (errors, &link->errors) {
        mark(days, assessment, (struct stretch){errors->last, errors->last}, DAY_TRICKLE);
        days[day_at(assessment, errors->last)].errors += errors_since(errors, assessment->since);
    }
    FOR_EACH (outage, &link->outages)
        mark(days, assessment, (struct stretch){outage->since, outage->since}, DAY_TRICKLE);
    FOR_EACH (fault, &analysis->faults) {
        mark(days, assessment, (struct stretch){fault->since, fault->until}, mark_of(fault));
        if (fault->since >= assessment->since)
            days[day_at(assessment, fault->since)].drops += fault->drops;
    }
    if (row->replaced)
        mark(days, assessment, (struct stretch){row->replaced, row->replaced}, DAY_RECABLED);
}
