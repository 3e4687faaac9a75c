/* Keeps the period's clock, and hands each reading to the part that adds it up. */
#include "core/period/period.h"
#include "core/period/records.h"

#include <stdlib.h>

struct period *period_new(const struct fabric *fabric, bool restarts_at_mark)
{
    struct period *period = NEW(struct period);
    period->fabric = fabric;
    period->restarts_at_mark = restarts_at_mark;
    period->sums_contention = fabric->policy->job;
    return period;
}

static void release(struct period *period)
{
    period_free_ports(period);
    u64_map_free_with_values(&period->links_by_id);
    u64_map_free_with_values(&period->alarms_by_key);
    free(period->links.items);
    free(period->alarms.items);
    free(period->open_alarms.items);
    contention_release(&period->contention);
    fabric_free(period->conclusion);
}

void period_free(struct period *period)
{
    if (period)
        release(period);
    free(period);
}

/* Moves the clock to the fabric's present, and returns how much of the step was watched. */
static micros advance(struct period *period, bool is_restart)
{
    const struct fabric *fabric = period->fabric;
    micros step = MAX(fabric->now + period->offset - period->now, 0);
    bool is_late = sweep_follows_gap(&period->sweep, &fabric->sweep, step);
    period->now += step;
    period->sweep = fabric->sweep;
    if (is_restart || is_late) {
        period->gaps += step > 0;
        if (step > period->longest_gap.length) {
            period->longest_gap.began = period->now - step;
            period->longest_gap.length = step;
        }
        return 0;
    }
    period->watched += step;
    return step;
}

/* Only the time of day runs on across a restart, so it gives the length of the gap. */
static void find_offset(struct period *period)
{
    const struct fabric *fabric = period->fabric;
    period->has_offset = true;
    if (!period->has_begun) {
        period->has_begun = true;
        period->began = period->now = fabric->now;
        period->sweep = fabric->sweep;
        return;
    }
    micros gap = 0;
    if (fabric->sweep.wall && period->sweep.wall)
        gap = fabric->sweep.wall - period->sweep.wall;
    if (gap < 0)
        period_note_clock_step(period, gap);
    period->offset = MIN(period->now + MAX(gap, 0), (micros)LATEST_TIME) - fabric->now;
    /* A key frame need not follow a gap, since a thinned recording has them too. */
    advance(period, !fabric->resumed);
}

void period_begin_again(struct period *period)
{
    release(period);
    *period = (struct period){period->fabric, period->restarts_at_mark, period->sums_contention};
    if (period->fabric->sweeps)
        find_offset(period);
}

void period_before_reading(struct period *period, const struct reading *reading)
{
    if (reading->kind == READING_RESTART)
        period_save_ports(period, true);
    if (reading->kind != READING_ORIGIN)
        return;
    period_save_ports(period, false);
    period->has_offset = false;
    period->restart_sweep = period->sweeps;
}

static void end_sweep(struct period *period)
{
    micros watched = advance(period, period->fabric->sweeps == 1);
    period->sweeps++;
    period_note_clock_step(period, period->fabric->clock_step);
    period_add_gap_growth(period);
    period_note_findings(period, watched);
    if (period->sums_contention)
        contention_add(&period->contention, period->fabric, watched);
}

void period_after_reading(struct period *period, const struct reading *reading)
{
    if (!period->has_offset && period->fabric->sweeps)
        find_offset(period);
    if (reading->kind == READING_COUNTERS || reading->kind == READING_GROWTH) {
        period_add_sample(period, reading);
    } else if (reading->kind == READING_SWEEP) {
        end_sweep(period);
    } else if (reading->kind == READING_MARK && period->restarts_at_mark) {
        period_begin_again(period);
        period->is_marked = true;
    }
}

static void accept_event(void *context, const struct event *event, const struct finding *finding)
{
    struct period *period = context;
    if (event->kind != EVENT_LINK_DOWN || event->is_planned || !period->has_offset)
        return;
    period_link_fault(period, event->link, event->time + period->offset)->drops += event->count;
}

struct event_sink period_event_sink(struct period *period)
{
    return (struct event_sink){accept_event, period};
}

micros period_wall(const struct period *period, micros time)
{
    if (!period->sweep.wall)
        return 0;
    return period->sweep.wall - (period->now - time);
}
