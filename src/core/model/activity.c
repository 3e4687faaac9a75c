/* Keeps each port's counter state, peaks, history and trace as counters arrive. */
#include "core/model/names.h"
#include "core/model/rates.h"
#include "core/model/update.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In a shorter interval, the jitter in a sample's time would look like a peak. */
#define SHORTEST_PEAK (50 * MILLISECOND)

static const struct peaks no_peaks = {NAN, NAN, NAN};

static void log_reset(struct fabric *fabric, const struct port *port)
{
    counter_set reset = port->activity->counter_state.reset;
    if (!reset)
        return;
    struct event event = event_about(fabric, EVENT_COUNTERS_RESET, port, plane_label(port).s);
    event.counters = reset;
    event.count = __builtin_popcount(reset);
    fabric_emit(fabric, &event, NULL);
}

static bool stayed_active(const struct fabric *fabric, const struct port *port)
{
    const struct counter_state *counter_state = &port->activity->counter_state;
    micros changed = MAX(MAX(port_outages(port)->last, port->state_since), port->answers_since);
    bool is_active = port->info.state == STATE_ACTIVE || port->info.state == STATE_UNKNOWN;
    return is_active &&
           (!changed || changed < counter_state->time - counter_state->interval.span - SECOND);
}

/* Files have no clock, so for them the errors between two files stand for those of an hour. */
static unsigned count_recent_errors(const struct fabric *fabric, const struct port *end,
                                    uint64_t sweep)
{
    if (!end || !end->activity || !end->activity->recent_errors)
        return 0;
    if (source_traits(fabric)->is_imported && end->sampled != sweep)
        return 0;
    const micros *times = end->activity->recent_errors->times;
    unsigned count = 0;
    while (count <= TRICKLE && times[count] && fabric->now - times[count] < HOUR)
        count++;
    return count;
}

/* Nobody knows when the errors of a gap in watching came, so they are taken as evenly spread. */
static micros error_spacing(const struct fabric *fabric, const struct port *port, double errors)
{
    const struct counter_state *counter_state = &port->activity->counter_state;
    micros span = counter_state->interval.span;
    return counter_state->time - span < fabric->restarted ? (micros)((double)span / errors) : 0;
}

static void note_errors(const struct fabric *fabric, struct port *port,
                        const struct counter_deltas *interval)
{
    struct recent_errors *recent = port->activity->recent_errors;
    counter_set counters = policy_checked_errors(fabric->policy) & ~COUNTER_BIT(XMIT_DISCARDS);
    double growth = delta_sum(interval, counters);
    if (recent && source_traits(fabric)->is_imported)
        memset(recent->times, 0, sizeof recent->times);
    if (!(growth > 0))
        return;
    if (!recent)
        recent = port->activity->recent_errors = NEW(struct recent_errors);
    size_t added = (size_t)fmin(growth, TRICKLE + 1);
    micros now = MAX(fabric->now, 1);
    memmove(recent->times + added, recent->times, (TRICKLE + 1 - added) * sizeof *recent->times);
    for (size_t i = 0; i < added; i++)
        recent->times[i] = MAX(now - (micros)i * error_spacing(fabric, port, growth), 1);
    if (count_recent_errors(fabric, port, port->sampled) +
            count_recent_errors(fabric, port->peer, port->sampled) >
        TRICKLE)
        recent->over_trickle = now;
}

/* This spares most ports a sum of zeros. */
static double errors_in(const struct counter_state *counter_state,
                        const struct counter_deltas *interval)
{
    if (!counter_state->errors && interval->known & ERROR_COUNTERS)
        return 0;
    return delta_sum(interval, ERROR_COUNTERS);
}

static void note_interval(struct fabric *fabric, struct port *port)
{
    struct activity *activity = port->activity;
    struct counter_deltas interval = counter_state_interval(&activity->counter_state);
    /* The first stall is estimated before the tick is known, so it is left out of the average. */
    bool was_known =
        fabric->sweeps > 2 && source_traits(fabric)->has_sweeps && !isnan(port->latest.load);
    struct rates rates = port->latest = delta_rates(&interval, port);
    struct time_shares shares = rates_time_shares(&rates, port);
    port->smoothed = was_known ? (struct time_shares){(port->smoothed.load + shares.load) / 2,
                                                      (port->smoothed.stall + shares.stall) / 2}
                               : shares;
    index_counters_changed(port);

    history_put(&activity->history, port->sampled, SERIES_LOAD, rates.load);
    history_put(&activity->history, port->sampled, SERIES_RATIO, rates.ratio);
    history_put(&activity->history, port->sampled, SERIES_ERRORS,
                errors_in(&activity->counter_state, &interval));
    if (!interval.span || interval.span >= SHORTEST_PEAK) {
        activity->peaks.tx = fmaxf(activity->peaks.tx, (float)rates.tx);
        activity->peaks.rx = fmaxf(activity->peaks.rx, (float)rates.rx);
        activity->peaks.ratio = fmaxf(activity->peaks.ratio, (float)rates.ratio);
    }
    fabric->has_interval |= interval.known != 0;
    log_reset(fabric, port);
    count_outages(fabric, port);
    detect_reboot(fabric, port);
    if (port->has_errors && !port_outages(port)->planned)
        note_errors(fabric, port, &interval);
    /* Packets that were sent to a link while it was down or hung are discarded: no new fault. */
    if (port->has_errors && !stayed_active(fabric, port))
        counter_state_suppress(&activity->counter_state, XMIT_DISCARDS);
    FOR_EACH_COUNTER (counter, port_outages(port)->planned ? ERROR_COUNTERS : 0)
        counter_state_suppress(&activity->counter_state, counter);
}

void update_counters(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    if (reading->kind == READING_GROWTH && !port->activity)
        return;
    if (!port->activity) {
        port->activity = NEW(struct activity);
        port->activity->peaks = no_peaks;
        /* A file of counters alone says nothing else about its ports. */
        port->was_up |= port->info.state == STATE_UNKNOWN;
        index_mark_stale(fabric, STALE_ORDER);
    }
    index_port_sampled(fabric, port);
    port->sampled = MAX(port->sampled, fabric->sweeps + 1);
    if (reading->kind == READING_GROWTH)
        counter_state_set_growth(&port->activity->counter_state, &reading->counters);
    else if (!counter_state_sample(&port->activity->counter_state, reading->time,
                                   &reading->counters, link_capacity(port)))
        fabric_note(fabric, source_traits(fabric)->is_imported ? EVENT_NOTICE : EVENT_NOTE, port,
                    "%s moved more than its link's %.0f Gb/s could carry, so the reading or its "
                    "unit is wrong, and no load is given.",
                    port_label(port).s, link_capacity(port) * 8 / 1e9);
    fabric->has_counters |= counter_state_present(&port->activity->counter_state) != 0;
    note_interval(fabric, port);
}

void hold_rates(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    if (!port->activity || port->sampled > fabric->sweeps)
        return;
    port->sampled = fabric->sweeps + 1;
    history_put(&port->activity->history, port->sampled, SERIES_LOAD, port->latest.load);
    history_put(&port->activity->history, port->sampled, SERIES_RATIO, port->latest.ratio);
    history_put(&port->activity->history, port->sampled, SERIES_ERRORS, 0);
}

void fabric_mark(struct fabric *fabric)
{
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        if (port->outages)
            port->outages->since_mark = 0;
        if (port->activity) {
            counter_state_mark(&port->activity->counter_state);
            port->activity->peaks = no_peaks;
        }
    }
    fabric->marked = fabric->now;
    fabric->version++;
}

static void trace_free(struct trace *trace)
{
    counter_state_release(&trace->counter_state);
    free(trace);
}

/* Traces are large, so the one that has gone longest without a sample makes room. */
static void start_trace(struct fabric *fabric, struct port *port)
{
    if (fabric->traced.count < MAX_TRACES) {
        VECTOR_ADD(&fabric->traced, port);
    } else {
        struct port **oldest = fabric->traced.items;
        FOR_EACH (traced, &fabric->traced)
            if ((*traced)->trace->counter_state.time < (*oldest)->trace->counter_state.time)
                oldest = traced;
        trace_free((*oldest)->trace);
        (*oldest)->trace = NULL;
        *oldest = port;
    }
    port->trace = NEW(struct trace);
}

void update_trace(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    if (!port->trace)
        start_trace(fabric, port);
    struct trace *trace = port->trace;
    counter_state_sample(&trace->counter_state, reading->time, &reading->counters,
                         link_capacity(port));
    struct counter_deltas interval = counter_state_interval(&trace->counter_state);
    if (!interval.span || interval.span > SECOND)
        return; /* The trace has just begun, or has resumed after a gap. */

    struct rates rates = delta_rates(&interval, port);
    trace->point[trace->count++ % TRACE_LENGTH] = (struct trace_point){
        reading->time,
        (float)rates.tx,
        (float)rates.rx,
        (float)rates.ratio,
        (float)(delta_sum(&interval, ERROR_COUNTERS) / to_seconds(interval.span)),
    };
}
