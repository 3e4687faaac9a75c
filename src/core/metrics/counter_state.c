#include "core/metrics/counter_state.h"

#include <stdlib.h>
#include <string.h>

/* No counter of any port grows this fast; the fastest link moves 7.5e10 words a second. */
#define IMPOSSIBLE_RATE 1e12

#define FLOW_AT(counter) ((counter)-ERROR_COUNTER_COUNT)

/* How one bank of counters moved between two samples, and where that has left it. */
struct movement {
    counter_set exact, at_least, fell;
    counter_set nonzero, stuck;
    uint64_t growth[COUNTER_COUNT];
};

static uint64_t last_narrow(const struct counter_state *counter_state, enum counter counter)
{
    if (counter < ERROR_COUNTER_COUNT)
        return counter_state->error_totals ? counter_state->error_totals->narrow[counter] : 0;
    return counter_state->narrow_flow[FLOW_AT(counter)];
}

static uint64_t last_wide(const struct counter_state *counter_state, enum counter counter)
{
    if (counter < ERROR_COUNTER_COUNT)
        return counter_state->error_totals ? counter_state->error_totals->wide[counter] : 0;
    return counter_state->wide_flow[FLOW_AT(counter)];
}

static void keep_narrow(struct counter_state *counter_state, enum counter counter, uint32_t value)
{
    if (counter >= ERROR_COUNTER_COUNT)
        counter_state->narrow_flow[FLOW_AT(counter)] = value;
    else if (counter_state->error_totals)
        counter_state->error_totals->narrow[counter] = value;
}

static void keep_wide(struct counter_state *counter_state, enum counter counter, uint64_t value)
{
    if (counter >= ERROR_COUNTER_COUNT)
        counter_state->wide_flow[FLOW_AT(counter)] = value;
    else if (counter_state->error_totals)
        counter_state->error_totals->wide[counter] = value;
}

static bool shows_errors(const struct counter_bank *bank)
{
    static const uint64_t none[ERROR_COUNTER_COUNT];
    return bank->present & ERROR_COUNTERS && memcmp(bank->value, none, sizeof none) != 0;
}

/* Gives the counters that need a look: not the errors, if they have always been zero. */
static counter_set live_counters(const struct counter_state *counter_state, counter_set present)
{
    return counter_state->error_totals ? present : present & ~ERROR_COUNTERS;
}

static void note_level(struct movement *moved, enum counter counter, uint64_t now, uint64_t limit)
{
    if (now)
        moved->nonzero |= COUNTER_BIT(counter);
    if (now == limit)
        moved->stuck |= COUNTER_BIT(counter);
}

static void note_step(struct movement *moved, enum counter counter, uint64_t before, uint64_t now)
{
    moved->growth[counter] = now < before ? now : now - before;
    if (now < before)
        moved->fell |= COUNTER_BIT(counter);
}

/* `compared` has the counters that are in both samples. */
static void judge_steps(struct movement *moved, counter_set compared)
{
    moved->at_least = compared & (moved->fell | moved->stuck);
    moved->exact = compared & ~moved->at_least;
}

/* A cleared counter may already have outgrown its old value, and only its siblings tell. */
static void distrust_siblings(struct movement *moved)
{
    if (!(moved->fell & TRAFFIC_COUNTERS))
        return;
    moved->at_least |= moved->exact & ~ERROR_COUNTERS;
    moved->exact &= ERROR_COUNTERS;
}

static void advance_narrow(struct counter_state *counter_state, const struct counter_bank *bank,
                           struct movement *moved)
{
    counter_set present = bank->present & NARROW_COUNTERS;
    FOR_EACH_COUNTER (counter, live_counters(counter_state, present)) {
        uint64_t limit = counter_narrow_limit(counter), now = MIN(bank->value[counter], limit);
        note_level(moved, counter, now, limit);
        if (counter_state->narrow_present & COUNTER_BIT(counter))
            note_step(moved, counter, last_narrow(counter_state, counter), now);
        keep_narrow(counter_state, counter, now);
    }
    judge_steps(moved, present & counter_state->narrow_present);
    distrust_siblings(moved);
    counter_state->narrow_present = present;
}

/* Returns the counter's growth. */
static inline uint64_t step_wide(struct counter_state *counter_state, enum counter counter,
                                 uint64_t now, struct movement *moved)
{
    note_level(moved, counter, now, UINT64_MAX);
    if (counter_state->wide_present & COUNTER_BIT(counter) && now != UINT64_MAX)
        note_step(moved, counter, last_wide(counter_state, counter), now);
    keep_wide(counter_state, counter, now);
    return moved->growth[counter];
}

/* False if the bank leapt further than hardware can count, so that nothing in it is believed. */
static bool advance_wide(struct counter_state *counter_state, const struct counter_bank *bank,
                         micros span, struct movement *moved)
{
    counter_set present = bank->present & ALL_COUNTERS;
    uint64_t largest = 0;
    FOR_EACH_COUNTER (counter, live_counters(counter_state, present) & ERROR_COUNTERS) {
        uint64_t growth = step_wide(counter_state, counter, bank->value[counter], moved);
        largest = MAX(largest, growth);
    }
#pragma GCC unroll 16
    for (int counter = ERROR_COUNTER_COUNT; counter < COUNTER_COUNT; counter++) {
        if (!(present & COUNTER_BIT(counter)))
            continue;
        uint64_t growth = step_wide(counter_state, counter, bank->value[counter], moved);
        largest = MAX(largest, growth);
    }
    judge_steps(moved, present & counter_state->wide_present);
    distrust_siblings(moved);
    counter_state->wide_present = present;
    return !span || (double)largest < IMPOSSIBLE_RATE * to_seconds(MAX(span, SECOND));
}

/* Some adapters offer wide error and wait counters that never leave zero. */
static counter_set trusted_wide(const struct counter_state *counter_state,
                                counter_set narrow_nonzero, counter_set wide_nonzero)
{
    return counter_state->wide_present & (TRAFFIC_COUNTERS | wide_nonzero | ~narrow_nonzero);
}

static uint64_t own_total(const struct counter_state *counter_state, enum counter counter)
{
    counter_set bit = COUNTER_BIT(counter);
    uint64_t narrow = counter_state->narrow_present & bit ? last_narrow(counter_state, counter) : 0;
    uint64_t wide = last_wide(counter_state, counter);
    if (!(trusted_wide(counter_state, narrow ? bit : 0, wide ? bit : 0) & bit))
        return narrow;
    return bit & ERROR_COUNTERS ? MAX(narrow, wide) : wide;
}

uint64_t counter_state_total(const struct counter_state *counter_state, enum counter counter)
{
    return own_total(counter_state, counter) +
           (counter_state->carried ? counter_state->carried[counter] : 0);
}

/*
 * The larger of the two banks' growth. They are read a moment apart, so an error can reach one in
 * this interval and the other in the next; the lead makes sure that it counts once.
 */
static uint64_t larger_growth(int64_t *narrow_lead, uint64_t narrow, uint64_t wide)
{
    uint64_t narrow_owed = *narrow_lead < 0 ? -*narrow_lead : 0, wide_owed = MAX(*narrow_lead, 0);
    narrow -= MIN(narrow, narrow_owed);
    wide -= MIN(wide, wide_owed);
    *narrow_lead = (int64_t)narrow - (int64_t)MIN(wide, UINT32_MAX);
    return MAX(narrow, wide);
}

static void make_room_for_errors(struct counter_state *counter_state)
{
    if (!counter_state->errors)
        counter_state->errors = allocate(ERROR_COUNTER_COUNT, sizeof *counter_state->errors);
}

static void count_errors(struct counter_state *counter_state, enum counter counter, uint64_t narrow,
                         uint64_t wide)
{
    if (!counter_state->errors && !narrow && !wide)
        return;
    make_room_for_errors(counter_state);
    struct error_growth *errors = &counter_state->errors[counter];
    uint64_t growth = errors->interval = larger_growth(&errors->narrow_lead, narrow, wide);
    if (!growth)
        return;
    errors->burst = (counter_state->time - errors->last > ERROR_HOLD ? 0 : errors->burst) + growth;
    errors->since_start += growth;
    errors->last = counter_state->time;
}

/* Adds all but the counts of the last interval to a sum. Gives the counters that have a count. */
static counter_set extend_sum(const struct counter_state *counter_state, micros *span,
                              counter_set *known, counter_set *at_least)
{
    const struct flow_deltas *interval = &counter_state->interval;
    counter_set counted = interval->known | interval->at_least;
    if (!counted && !*known)
        return 0;
    *span += interval->span;
    *at_least |= counter_state_present(counter_state) & ~interval->known;
    *known = (*known | counted) & ~counter_state->saturated;
    return counted;
}

static void add_since_mark(struct counter_state *counter_state)
{
    struct flow_deltas *sum = &counter_state->since_mark;
    counter_set counted = extend_sum(counter_state, &sum->span, &sum->known, &sum->at_least);
#pragma GCC unroll 16
    for (int counter = ERROR_COUNTER_COUNT; counter < COUNTER_COUNT; counter++)
        if (counted & COUNTER_BIT(counter))
            sum->flow[FLOW_AT(counter)] += counter_state->interval.flow[FLOW_AT(counter)];
    FOR_EACH_COUNTER (counter, counter_state->errors ? counted & ERROR_COUNTERS : 0)
        counter_state->errors[counter].since_mark += counter_state->errors[counter].interval;
}

static void combine(struct counter_state *counter_state, micros span, const struct movement *narrow,
                    const struct movement *wide)
{
    counter_set present = counter_state_present(counter_state),
                by_wide = trusted_wide(counter_state, narrow->nonzero, wide->nonzero);
#define OF_TRUSTED_BANK(set) ((wide->set & by_wide) | (narrow->set & ~by_wide))
    counter_state->saturated = OF_TRUSTED_BANK(stuck);
    counter_state->nonzero = OF_TRUSTED_BANK(nonzero);
    counter_state->reset = OF_TRUSTED_BANK(fell);
    counter_state->interval.known = OF_TRUSTED_BANK(exact);
    counter_state->interval.at_least = OF_TRUSTED_BANK(at_least);
    counter_state->interval.span = span;
    FOR_EACH_COUNTER (counter, counter_state->carried ? present : 0)
        counter_state->nonzero |= counter_state->carried[counter] ? COUNTER_BIT(counter) : 0;

#pragma GCC unroll 16
    for (int counter = ERROR_COUNTER_COUNT; counter < COUNTER_COUNT; counter++)
        counter_state->interval.flow[FLOW_AT(counter)] =
            (by_wide & COUNTER_BIT(counter) ? wide : narrow)->growth[counter];
    for (int counter = 0; counter_state->errors && counter < ERROR_COUNTER_COUNT; counter++)
        counter_state->errors[counter].interval = 0;
    FOR_EACH_COUNTER (counter, live_counters(counter_state, present) & ERROR_COUNTERS)
        count_errors(counter_state, counter, narrow->growth[counter], wide->growth[counter]);
    add_since_mark(counter_state);
}

/* A second's worth more is allowed, since nobody knows just when a node read its counters. */
static bool exceeds(const struct movement *moved, micros span, double capacity)
{
    double words = (double)MAX(moved->growth[XMIT_DATA], moved->growth[RCV_DATA]);
    return span && words * BYTES_A_WORD > capacity * (LOAD_TOLERANCE * to_seconds(span) + 1);
}

static void disbelieve_traffic(struct movement *moved)
{
    moved->exact &= ERROR_COUNTERS;
    moved->at_least &= ERROR_COUNTERS;
    FOR_EACH_COUNTER (counter, ALL_COUNTERS & ~ERROR_COUNTERS)
        moved->growth[counter] = 0;
}

static void disbelieve_all(struct movement *moved)
{
    *moved = (struct movement){.nonzero = moved->nonzero, .stuck = moved->stuck};
}

static void make_room_for_totals(struct counter_state *counter_state,
                                 const struct counter_sample *sample)
{
    if (!counter_state->error_totals &&
        (counter_state->errors || shows_errors(&sample->narrow) || shows_errors(&sample->wide)))
        counter_state->error_totals = NEW(struct error_totals);
}

bool counter_state_sample(struct counter_state *counter_state, micros time,
                          const struct counter_sample *sample, double capacity)
{
    struct movement narrow = {0}, wide = {0};
    micros span =
        counter_state->time > 0 && time > counter_state->time ? time - counter_state->time : 0;
    counter_state->time = time;
    make_room_for_totals(counter_state, sample);
    advance_narrow(counter_state, &sample->narrow, &narrow);
    if (!advance_wide(counter_state, &sample->wide, span, &wide)) {
        disbelieve_all(&narrow);
        disbelieve_all(&wide);
    }
    bool too_much = exceeds(&wide, span, capacity) || exceeds(&narrow, span, capacity);
    if (too_much) {
        disbelieve_traffic(&narrow);
        disbelieve_traffic(&wide);
    }
    combine(counter_state, span, &narrow, &wide);
    return !too_much;
}

void counter_state_suppress(struct counter_state *counter_state, enum counter counter)
{
    if (!counter_state->errors)
        return;
    counter_state->errors[counter].suppressed += counter_state->errors[counter].burst;
    counter_state->errors[counter].burst = 0;
}

void counter_state_set_growth(struct counter_state *counter_state,
                              const struct counter_sample *growth)
{
    struct movement narrow = {0}, wide = {0};
    make_room_for_totals(counter_state, growth);
    FOR_EACH_COUNTER (counter, counter_state->narrow_present) {
        note_level(&narrow, counter, last_narrow(counter_state, counter),
                   counter_narrow_limit(counter));
        if (growth->narrow.present & COUNTER_BIT(counter))
            narrow.growth[counter] = MIN(growth->narrow.value[counter], UINT32_MAX);
    }
    FOR_EACH_COUNTER (counter, counter_state->wide_present) {
        note_level(&wide, counter, last_wide(counter_state, counter), UINT64_MAX);
        if (growth->wide.present & COUNTER_BIT(counter))
            wide.growth[counter] = growth->wide.value[counter];
    }
    judge_steps(&narrow, growth->narrow.present & counter_state->narrow_present);
    judge_steps(&wide, growth->wide.present & counter_state->wide_present);
    combine(counter_state, 0, &narrow, &wide);
}

void counter_state_cleared(struct counter_state *counter_state, counter_set narrow,
                           counter_set wide, bool carry)
{
    if (!carry) {
        free(counter_state->carried);
        counter_state->carried = NULL;
    } else if (!counter_state->carried) {
        counter_state->carried = allocate(COUNTER_COUNT, sizeof *counter_state->carried);
    }
    FOR_EACH_COUNTER (counter, (narrow | wide) & counter_state_present(counter_state)) {
        uint64_t before = own_total(counter_state, counter);
        if (narrow & counter_state->narrow_present & COUNTER_BIT(counter))
            keep_narrow(counter_state, counter, 0);
        if (wide & COUNTER_BIT(counter))
            keep_wide(counter_state, counter, 0);
        if (carry)
            counter_state->carried[counter] += before - own_total(counter_state, counter);
    }
}

void counter_state_add_interval(const struct counter_state *counter_state,
                                struct counter_deltas *sum)
{
    FOR_EACH_COUNTER (counter, extend_sum(counter_state, &sum->span, &sum->known, &sum->at_least))
        sum->count[counter] += counter_state_growth(counter_state, counter);
}

void counter_state_mark(struct counter_state *counter_state)
{
    counter_state->since_mark = (struct flow_deltas){0};
    for (int counter = 0; counter_state->errors && counter < ERROR_COUNTER_COUNT; counter++)
        counter_state->errors[counter].since_mark = counter_state->errors[counter].suppressed = 0;
}

void counter_state_set_since_mark(struct counter_state *counter_state,
                                  const struct counter_deltas *deltas)
{
    struct flow_deltas *sum = &counter_state->since_mark;
    *sum = (struct flow_deltas){deltas->span, deltas->known, deltas->at_least};
    memcpy(sum->flow, deltas->count + ERROR_COUNTER_COUNT, sizeof sum->flow);
    FOR_EACH_COUNTER (counter, ERROR_COUNTERS) {
        if (deltas->count[counter])
            make_room_for_errors(counter_state);
        if (counter_state->errors)
            counter_state->errors[counter].since_mark = deltas->count[counter];
    }
}

struct counter_sample counter_state_last_sample(const struct counter_state *counter_state)
{
    struct counter_sample sample = {{counter_state->narrow_present}, {counter_state->wide_present}};
    FOR_EACH_COUNTER (counter, live_counters(counter_state, sample.narrow.present))
        sample.narrow.value[counter] = last_narrow(counter_state, counter);
    FOR_EACH_COUNTER (counter, live_counters(counter_state, sample.wide.present))
        sample.wide.value[counter] = last_wide(counter_state, counter);
    return sample;
}

uint64_t counter_state_growth(const struct counter_state *counter_state, enum counter counter)
{
    if (counter < ERROR_COUNTER_COUNT)
        return counter_state->errors ? counter_state->errors[counter].interval : 0;
    return counter_state->interval.flow[FLOW_AT(counter)];
}

static struct counter_deltas without_errors(const struct flow_deltas *flow)
{
    struct counter_deltas deltas = {flow->span, flow->known, flow->at_least};
    memcpy(deltas.count + ERROR_COUNTER_COUNT, flow->flow, sizeof flow->flow);
    return deltas;
}

struct counter_deltas counter_state_interval(const struct counter_state *counter_state)
{
    struct counter_deltas deltas = without_errors(&counter_state->interval);
    FOR_EACH_COUNTER (counter, counter_state->errors ? ERROR_COUNTERS : 0)
        deltas.count[counter] = counter_state->errors[counter].interval;
    return deltas;
}

struct counter_deltas counter_state_since_mark(const struct counter_state *counter_state)
{
    struct counter_deltas deltas = without_errors(&counter_state->since_mark);
    FOR_EACH_COUNTER (counter, counter_state->errors ? ERROR_COUNTERS : 0)
        deltas.count[counter] = counter_state->errors[counter].since_mark;
    return deltas;
}

struct counter_deltas counter_state_lifetime(const struct counter_state *counter_state)
{
    struct counter_deltas lifetime = {.known = counter_state_present(counter_state) &
                                               ~counter_state->saturated,
                                      .at_least = counter_state->saturated};
    FOR_EACH_COUNTER (counter, counter_state->nonzero)
        lifetime.count[counter] = counter_state_total(counter_state, counter);
    return lifetime;
}

void counter_state_unshare(struct counter_state *counter_state)
{
    UNSHARE(counter_state->error_totals, 1);
    UNSHARE(counter_state->errors, ERROR_COUNTER_COUNT);
    UNSHARE(counter_state->carried, COUNTER_COUNT);
}

void counter_state_release(struct counter_state *counter_state)
{
    free(counter_state->error_totals);
    free(counter_state->errors);
    free(counter_state->carried);
}
