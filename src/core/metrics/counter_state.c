#include "core/metrics/counter_state.h"

#include <stdlib.h>

/* No counter of any port grows this fast; the fastest link moves 7.5e10 words a second. */
#define IMPOSSIBLE_RATE 1e12

/* How one bank of counters moved between two samples. */
struct movement {
    counter_set exact, at_least, fell;
    counter_set zero; /* in both samples */
    uint64_t growth[COUNTER_COUNT];
};

static void note_step(struct movement *moved, enum counter counter, uint64_t before, uint64_t now,
                      uint64_t limit)
{
    counter_set bit = COUNTER_BIT(counter);
    moved->growth[counter] = now < before ? now : now - before;
    moved->fell |= now < before ? bit : 0;
    if (now < before || now >= limit)
        moved->at_least |= bit;
    else
        moved->exact |= bit;
}

/* A cleared counter may already have outgrown its old value, and only its siblings tell. */
static void distrust_siblings(struct movement *moved)
{
    if (!(moved->fell & TRAFFIC_COUNTERS))
        return;
    moved->at_least |= moved->exact & ~ERROR_COUNTERS;
    moved->exact &= ERROR_COUNTERS;
}

/* Most ports have never counted an error, and one look tells that of all their error counters. */
static counter_set errors_still_zero(const struct counter_bank *bank, const uint32_t *narrow,
                                     const uint64_t *wide)
{
    uint64_t any = 0;
#pragma GCC unroll 16
    for (int counter = 0; counter < ERROR_COUNTER_COUNT; counter++)
        any |= bank->value[counter] | (narrow ? narrow[counter] : wide[counter]);
    return any ? 0 : bank->present & ERROR_COUNTERS;
}

static void advance_narrow(struct counter_state *counter_state, const struct counter_bank *bank,
                           struct movement *moved)
{
    counter_set present = bank->present & NARROW_COUNTERS;
    moved->zero = errors_still_zero(bank, counter_state->narrow, NULL);
    FOR_EACH_COUNTER (counter, present & ~moved->zero) {
        uint64_t limit = counter_narrow_limit(counter), now = MIN(bank->value[counter], limit);
        if (!now && !counter_state->narrow[counter])
            moved->zero |= COUNTER_BIT(counter);
        else if (counter_state->narrow_present & COUNTER_BIT(counter))
            note_step(moved, counter, counter_state->narrow[counter], now, limit);
        counter_state->narrow[counter] = now;
    }
    moved->exact |= moved->zero & counter_state->narrow_present;
    counter_state->narrow_present = present;
    distrust_siblings(moved);
}

/* False if the bank leapt further than hardware can count, so that nothing in it is believed. */
static bool advance_wide(struct counter_state *counter_state, const struct counter_bank *bank,
                         micros span, struct movement *moved)
{
    counter_set present = bank->present & ALL_COUNTERS;
    uint64_t largest = 0;
    moved->zero = errors_still_zero(bank, NULL, counter_state->wide);
    FOR_EACH_COUNTER (counter, present & ~moved->zero) {
        if (!bank->value[counter] && !counter_state->wide[counter]) {
            moved->zero |= COUNTER_BIT(counter);
            continue;
        }
        if (counter_state->wide_present & COUNTER_BIT(counter))
            note_step(moved, counter, counter_state->wide[counter], bank->value[counter],
                      UINT64_MAX);
        if (bank->value[counter] != UINT64_MAX)
            largest = MAX(largest, moved->growth[counter]);
        else
            moved->growth[counter] = 0;
        counter_state->wide[counter] = bank->value[counter];
    }
    moved->exact |= moved->zero & counter_state->wide_present;
    counter_state->wide_present = present;
    distrust_siblings(moved);
    return !span || (double)largest < IMPOSSIBLE_RATE * to_seconds(MAX(span, SECOND));
}

/* Some adapters offer wide error and wait counters that never leave zero. */
static bool trusts_wide(const struct counter_state *counter_state, enum counter counter)
{
    counter_set bit = COUNTER_BIT(counter);
    if (!(counter_state->wide_present & bit))
        return false;
    return (bit & TRAFFIC_COUNTERS) || counter_state->wide[counter] ||
           !(counter_state->narrow_present & bit) || !counter_state->narrow[counter];
}

static uint64_t own_total(const struct counter_state *counter_state, enum counter counter)
{
    counter_set bit = COUNTER_BIT(counter);
    uint64_t narrow = counter_state->narrow_present & bit ? counter_state->narrow[counter] : 0;
    if (!trusts_wide(counter_state, counter))
        return narrow;
    return bit & ERROR_COUNTERS ? MAX(narrow, counter_state->wide[counter])
                                : counter_state->wide[counter];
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

static uint64_t count_errors(struct counter_state *counter_state, enum counter counter,
                             uint64_t narrow, uint64_t wide)
{
    if (!counter_state->errors && !narrow && !wide)
        return 0;
    if (!counter_state->errors)
        counter_state->errors = allocate(ERROR_COUNTER_COUNT, sizeof *counter_state->errors);
    struct error_growth *errors = &counter_state->errors[counter];
    uint64_t growth = larger_growth(&errors->narrow_lead, narrow, wide);
    if (growth) {
        errors->burst =
            (counter_state->time - errors->last > ERROR_HOLD ? 0 : errors->burst) + growth;
        errors->since_start += growth;
        errors->last = counter_state->time;
    }
    return growth;
}

static void add_interval(const struct counter_state *counter_state, counter_set idle,
                         struct counter_deltas *sum)
{
    const struct counter_deltas *interval = &counter_state->interval;
    counter_set counted = interval->known | interval->at_least;
    if (!counted && !sum->known)
        return;
    FOR_EACH_COUNTER (counter, counted & ~idle)
        sum->count[counter] += interval->count[counter];
    sum->span += interval->span;
    sum->at_least |= counter_state_present(counter_state) & ~interval->known;
    sum->known = (sum->known | counted) & ~counter_state->saturated;
}

/* Most counters of most ports are error counters that never leave zero, and need no more work. */
static counter_set idle_errors(const struct counter_state *counter_state,
                               const struct movement *narrow, const struct movement *wide)
{
    if (counter_state->errors || counter_state->carried)
        return 0;
    return ERROR_COUNTERS & counter_state_present(counter_state) &
           ((narrow->zero & narrow->exact) | ~counter_state->narrow_present) &
           ((wide->zero & wide->exact) | ~counter_state->wide_present);
}

/* Notes which counters are stuck and which are not zero. Returns those that are read in 64 bits. */
static counter_set update_totals(struct counter_state *counter_state, counter_set counters)
{
    counter_set by_wide = 0, saturated = 0, nonzero = 0;
    FOR_EACH_COUNTER (counter, counters) {
        counter_set bit = COUNTER_BIT(counter);
        bool use_wide = trusts_wide(counter_state, counter);
        uint64_t value = use_wide ? counter_state->wide[counter] : counter_state->narrow[counter];
        by_wide |= use_wide ? bit : 0;
        saturated |= value == (use_wide ? UINT64_MAX : counter_narrow_limit(counter)) ? bit : 0;
        nonzero |= (counter_state->carried ? counter_state_total(counter_state, counter) : value)
                       ? bit
                       : 0;
    }
    counter_state->saturated = saturated;
    counter_state->nonzero = nonzero;
    return by_wide;
}

static void combine(struct counter_state *counter_state, micros span, const struct movement *narrow,
                    const struct movement *wide)
{
    counter_set idle = idle_errors(counter_state, narrow, wide),
                busy = counter_state_present(counter_state) & ~idle,
                by_wide = update_totals(counter_state, busy), by_narrow = busy & ~by_wide;
    struct counter_deltas *interval = &counter_state->interval;
    *interval =
        (struct counter_deltas){span, idle | (wide->exact & by_wide) | (narrow->exact & by_narrow),
                                (wide->at_least & by_wide) | (narrow->at_least & by_narrow)};
    counter_state->reset = (wide->fell & by_wide) | (narrow->fell & by_narrow);
    FOR_EACH_COUNTER (counter, busy & ERROR_COUNTERS)
        interval->count[counter] =
            count_errors(counter_state, counter, narrow->growth[counter], wide->growth[counter]);
    FOR_EACH_COUNTER (counter, busy & ~ERROR_COUNTERS)
        interval->count[counter] =
            (by_wide & COUNTER_BIT(counter) ? wide : narrow)->growth[counter];
    add_interval(counter_state, idle, &counter_state->since_mark);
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

bool counter_state_sample(struct counter_state *counter_state, micros time,
                          const struct counter_sample *sample, double capacity)
{
    struct movement narrow = {0}, wide = {0};
    micros span =
        counter_state->time > 0 && time > counter_state->time ? time - counter_state->time : 0;
    counter_state->time = time;
    advance_narrow(counter_state, &sample->narrow, &narrow);
    if (!advance_wide(counter_state, &sample->wide, span, &wide))
        narrow = wide = (struct movement){0};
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
    FOR_EACH_COUNTER (counter, growth->narrow.present & counter_state->narrow_present) {
        bool stuck = counter_state->narrow[counter] == counter_narrow_limit(counter);
        note_step(&narrow, counter, 0, MIN(growth->narrow.value[counter], UINT32_MAX),
                  stuck ? 0 : UINT64_MAX);
    }
    FOR_EACH_COUNTER (counter, growth->wide.present & counter_state->wide_present)
        note_step(&wide, counter, 0, growth->wide.value[counter],
                  counter_state->wide[counter] == UINT64_MAX ? 0 : UINT64_MAX);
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
            counter_state->narrow[counter] = 0;
        if (wide & COUNTER_BIT(counter))
            counter_state->wide[counter] = 0;
        if (carry)
            counter_state->carried[counter] += before - own_total(counter_state, counter);
    }
}

void counter_state_add_interval(const struct counter_state *counter_state,
                                struct counter_deltas *sum)
{
    counter_set idle = 0;
    if (!counter_state->errors)
        idle = ERROR_COUNTERS;
    add_interval(counter_state, idle, sum);
}

void counter_state_mark(struct counter_state *counter_state)
{
    counter_state->since_mark = (struct counter_deltas){0};
    for (int counter = 0; counter_state->errors && counter < ERROR_COUNTER_COUNT; counter++)
        counter_state->errors[counter].suppressed = 0;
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

void counter_state_release(struct counter_state *counter_state)
{
    free(counter_state->errors);
    free(counter_state->carried);
}
