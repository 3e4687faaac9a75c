/* Keeps the collector's clock, and hands each reading and event to the part that needs it. */
#include "core/history/collect/collector.h"

#include "core/history/collect/state.h"

#include <stdlib.h>

/* Entries are held back at most this long, and the start or end of a fault much less. */
#define FLUSH_PERIOD (30 * SECOND)
#define NEWS_PERIOD (5 * SECOND)
/* A clock that is set within this time of the start, or of its last step, was wrong until then. */
#define CLOCK_PROBATION DAY
/* A round visits so many ports at a sweep, and fewer at a run's first, which has more to do. */
enum { PORTS_A_SWEEP = 512, PORTS_AT_FIRST = 128 };

struct collector *collector_new(const struct fabric *fabric, struct entry_sink sink,
                                bool is_of_past)
{
    struct collector collector = {fabric, sink, is_of_past, .is_in_gap = true};
    return duplicate(&collector, sizeof collector);
}

static void restore(void *context, const struct entry *entry)
{
    struct collector *collector = context;
    if (entry->kind == ENTRY_WATCHED) {
        collector->watched = entry->watched;
        return;
    }
    if (entry->kind == ENTRY_TOTALS) {
        totals_restore(collector, &entry->totals);
        return;
    }
    struct tracked_link *link = tracked_link_add(collector, entry->link);
    if (entry->kind == ENTRY_CABLE)
        link->serials[entry->cable.end] = serial_digest(entry->cable.serial);
    else if (entry->kind == ENTRY_OUTAGE)
        tracked_link_touch(collector, link)->outage = entry->outage;
    else if (entry->kind == ENTRY_EPISODE)
        episodes_restore(collector, link, &entry->episode);
}

struct entry_sink collector_restoring_sink(struct collector *collector)
{
    return (struct entry_sink){restore, collector};
}

static void put_watched(const struct collector *collector)
{
    collector_put(collector, &(struct entry){ENTRY_WATCHED, .watched = collector->watched});
}

static void flush(struct collector *collector)
{
    if (collector->is_in_gap)
        return;
    faults_flush(collector);
    episodes_flush(collector);
    tracked_links_flush(collector);
    put_watched(collector);
    collector_put(collector, &(struct entry){ENTRY_END});
    collector->flushed = collector->fabric->now;
    collector->has_news = false;
}

static void finish_run(struct collector *collector)
{
    if (collector->is_in_gap)
        return;
    faults_follow_outages(collector);
    round_continue(collector, SIZE_MAX);
    flush(collector);
}

/* A history that knows less than the fabric, as a new one does, goes on from the fabric's state. */
static void remember_fabric(struct collector *collector)
{
    const struct fabric *fabric = collector->fabric;
    if (!fabric->sweep.wall)
        return;
    totals_remember(collector);
    if (collector->watched.until)
        return;
    collector->offset = fabric->wall_offset;
    collector->watched = (struct stretch){fabric->sweep.wall, fabric->sweep.wall};
    FOR_EACH_PORT_IN (port, &fabric->linked_ports)
        if (port->is_primary_end && port->peer && !port->replaced)
            faults_note_found_down(collector, tracked_link_of(collector, port));
}

static void begin_gap(struct collector *collector)
{
    finish_run(collector);
    totals_await_again(collector);
    remember_fabric(collector);
    collector->is_in_gap = true;
    collector->ratio_starts.count = 0;
    collector->round = (struct round){0};
    FOR_EACH (link, &collector->links)
        (*link)->port = NULL;
}

void collector_before_reading(struct collector *collector, const struct reading *reading)
{
    if (reading->kind == READING_ORIGIN || reading->kind == READING_RESTART ||
        !collector->has_begun)
        begin_gap(collector);
    collector->has_begun = true;
}

static void begin_stretch(struct collector *collector, micros wall)
{
    collector->watched = (struct stretch){wall, wall};
}

/* A key frame need not follow a gap in watching, since a thinned recording has them too. */
static void end_gap(struct collector *collector)
{
    const struct fabric *fabric = collector->fabric;
    micros wall = fabric->sweep.wall, pause = wall - collector->watched.until;
    collector->offset = fabric->wall_offset;
    faults_account_for_gap(collector);
    collector->is_in_gap = false;
    totals_drop_used(collector);
    FOR_EACH (link, &collector->active_links)
        (*link)->faults->settles = 0;
    if (!fabric->resumed || !collector->sweep.wall || pause < 0 ||
        sweep_follows_gap(&collector->sweep, &fabric->sweep, pause)) {
        collector->earlier_end = collector->watched.until;
        collector->unproven_since = wall;
        begin_stretch(collector, wall);
    }
    collector->watched.until = wall;
    collector->clock_set = fabric->now;
    collector->flushed = fabric->now - FLUSH_PERIOD;
}

static void shift(micros *time, struct stretch wrong, micros step)
{
    if (*time >= wrong.since && *time <= wrong.until)
        *time += step;
}

static void correct_times(struct collector *collector, struct stretch wrong, micros step)
{
    collector_put(collector, &(struct entry){ENTRY_CLOCK_STEP, .clock = {wrong, step}});
    FOR_EACH (link, &collector->links) {
        struct faults *faults = (*link)->faults;
        if (!faults)
            continue;
        for (int end = 0; end < 2; end++) {
            shift(&faults->errors[end].first, wrong, step);
            shift(&faults->errors[end].last, wrong, step);
        }
        shift(&faults->outage.since, wrong, step);
        shift(&faults->outage.until, wrong, step);
    }
    FOR_EACH (episode, &collector->episodes) {
        shift(&(*episode)->record.since, wrong, step);
        shift(&(*episode)->record.until, wrong, step);
        shift(&(*episode)->last_seen, wrong, step);
    }
    shift(&collector->watched.since, wrong, step);
    shift(&collector->watched.until, wrong, step);
    collector->unproven_since += step;
}

/*
 * A host often boots with a wrong clock, and what was dated by that is dated anew. Times are left
 * alone if they could not be told from earlier ones, or would be moved among those.
 */
static void follow_clock_step(struct collector *collector, micros step)
{
    struct stretch wrong = {collector->unproven_since, collector_now(collector) + SECOND};
    micros earlier = collector->earlier_end, now = collector->fabric->now;
    bool is_apart = wrong.since > earlier || wrong.until < earlier - HISTORY_KEPT_FOR;
    flush(collector);
    if (now - collector->clock_set < CLOCK_PROBATION && is_apart && wrong.since + step > earlier) {
        correct_times(collector, wrong, step);
    } else {
        collector->earlier_end = collector->watched.until;
        collector->unproven_since = collector->watched.until + step;
        begin_stretch(collector, collector->unproven_since);
    }
    collector->clock_set = now;
    collector->has_news = true;
}

static void advance_clock(struct collector *collector)
{
    const struct fabric *fabric = collector->fabric;
    if (fabric->clock_step)
        follow_clock_step(collector, fabric->clock_step);
    collector->offset = fabric->wall_offset;
    micros wall = fabric->sweep.wall;
    if (sweep_follows_gap(&collector->sweep, &fabric->sweep, wall - collector->watched.until)) {
        put_watched(collector);
        begin_stretch(collector, wall);
    }
    collector->watched.until = MAX(collector->watched.until, wall);
}

static void end_sweep(struct collector *collector)
{
    const struct fabric *fabric = collector->fabric;
    collector->sweep = fabric->sweep;
    collector->sweeps++;
    faults_follow_outages(collector);
    round_continue(collector, collector->round.count ? PORTS_A_SWEEP : PORTS_AT_FIRST);
    episodes_follow(collector);
    micros held = fabric->now - collector->flushed;
    if (held + fabric->sweep.delay > FLUSH_PERIOD || (collector->has_news && held >= NEWS_PERIOD))
        flush(collector);
}

static void take_port_reading(struct collector *collector, const struct reading *reading)
{
    const struct port *port = fabric_port(collector->fabric, reading->key);
    if (!port || !port->number)
        return;
    if (reading->kind == READING_COUNTERS && port->activity)
        faults_take_sample(collector, port);
    else if (reading->kind == READING_ATTRIBUTE && !collector->is_in_gap && port->was_up)
        gauges_take_attribute(collector, port, reading->attribute.id);
}

void collector_after_reading(struct collector *collector, const struct reading *reading)
{
    const struct fabric *fabric = collector->fabric;
    bool is_sweep = reading->kind == READING_SWEEP && fabric->sweep.wall;
    bool ends_key_frame =
        reading->kind == READING_SAVED_STATE && fabric->sweeps && fabric->sweep.wall;
    if (reading->kind == READING_COUNTERS || reading->kind == READING_ATTRIBUTE) {
        take_port_reading(collector, reading);
    } else if (reading->kind == READING_FORGET) {
        tracked_link_forget(collector, reading->key);
    } else if (collector->is_in_gap && (is_sweep || ends_key_frame)) {
        end_gap(collector);
        end_sweep(collector);
    } else if (is_sweep) {
        advance_clock(collector);
        end_sweep(collector);
    } else if (reading->kind == READING_PHASE) {
        /* No sweep may follow for a long time. */
        flush(collector);
    }
}

static void accept_event(void *context, const struct event *event, const struct finding *finding)
{
    struct collector *collector = context;
    const struct port *port = fabric_port(collector->fabric, event->key);
    if (!port || !port->number || (collector->is_in_gap && event->kind != EVENT_LINK_VERIFIED))
        return;
    if (event->kind == EVENT_LINK_DOWN) {
        faults_add_drops(collector, port, event);
    } else if (event->kind == EVENT_LINK_UP) {
        struct tracked_link *link = tracked_link_of(collector, port);
        tracked_link_describe(collector, link, port);
        tracked_link_touch(collector, link);
    } else if (event->kind == EVENT_COUNTERS_RESET) {
        tracked_link_touch(collector, tracked_link_of(collector, port));
    } else if (event->kind == EVENT_LINK_VERIFIED && event->wall) {
        collector_put(collector, &(struct entry){ENTRY_PASS, tracked_link_of(collector, port)->id,
                                                 .time = event->wall - event->age});
        collector->has_news = true;
    }
}

struct event_sink collector_event_sink(struct collector *collector)
{
    return (struct event_sink){accept_event, collector};
}

void collector_close(struct collector *collector)
{
    if (!collector)
        return;
    finish_run(collector);
    FOR_EACH (link, &collector->links) {
        free((*link)->faults);
        free(*link);
    }
    FOR_EACH (episode, &collector->episodes)
        free(*episode);
    free(collector->links.items);
    free(collector->active_links.items);
    free(collector->retired.items);
    free(collector->gap_growths.items);
    free(collector->episodes.items);
    free(collector->ratio_starts.items);
    u64_map_free(&collector->links_by_end);
    u64_map_free(&collector->episodes_by_key);
    free(collector->awaited.items);
    u64_map_free(&collector->awaited_by_key);
    free(collector);
}
