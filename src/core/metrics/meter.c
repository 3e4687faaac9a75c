#include "core/metrics/meter.h"

#include <stdlib.h>
#include <string.h>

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

static void advance_narrow(struct meter *meter, const struct counter_bank *bank,
                           struct movement *moved)
{
    counter_set present = bank->present & NARROW_COUNTERS;
    moved->zero = errors_still_zero(bank, meter->narrow, NULL);
    FOR_EACH_COUNTER (counter, present & ~moved->zero) {
        uint64_t limit = counter_narrow_limit(counter), now = LESSER(bank->value[counter], limit);
        if (!now && !meter->narrow[counter])
            moved->zero |= COUNTER_BIT(counter);
        else if (meter->narrow_present & COUNTER_BIT(counter))
            note_step(moved, counter, meter->narrow[counter], now, limit);
        meter->narrow[counter] = now;
    }
    moved->exact |= moved->zero & meter->narrow_present;
    meter->narrow_present = present;
    distrust_siblings(moved);
}

/* False if the bank leapt further than hardware can count, so that nothing in it is believed. */
static bool advance_wide(struct meter *meter, const struct counter_bank *bank, micros span,
                         struct movement *moved)
{
    counter_set present = bank->present & ALL_COUNTERS;
    uint64_t largest = 0;
    moved->zero = errors_still_zero(bank, NULL, meter->wide);
    FOR_EACH_COUNTER (counter, present & ~moved->zero) {
        if (!bank->value[counter] && !meter->wide[counter]) {
            moved->zero |= COUNTER_BIT(counter);
            continue;
        }
        if (meter->wide_present & COUNTER_BIT(counter))
            note_step(moved, counter, meter->wide[counter], bank->value[counter], UINT64_MAX);
        if (bank->value[counter] != UINT64_MAX)
            largest = GREATER(largest, moved->growth[counter]);
        else
            moved->growth[counter] = 0;
        meter->wide[counter] = bank->value[counter];
    }
    moved->exact |= moved->zero & meter->wide_present;
    meter->wide_present = present;
    distrust_siblings(moved);
    return !span || (double)largest < IMPOSSIBLE_RATE * to_seconds(GREATER(span, SECOND));
}

/* Some adapters offer wide error and wait counters that never leave zero. */
static bool trusts_wide(const struct meter *meter, enum counter counter)
{
    counter_set bit = COUNTER_BIT(counter);
    if (!(meter->wide_present & bit))
        return false;
    return (bit & TRAFFIC_COUNTERS) || meter->wide[counter] || !(meter->narrow_present & bit) ||
           !meter->narrow[counter];
}

static uint64_t own_total(const struct meter *meter, enum counter counter)
{
    counter_set bit = COUNTER_BIT(counter);
    uint64_t narrow = meter->narrow_present & bit ? meter->narrow[counter] : 0;
    if (!trusts_wide(meter, counter))
        return narrow;
    return bit & ERROR_COUNTERS ? GREATER(narrow, meter->wide[counter]) : meter->wide[counter];
}

uint64_t meter_total(const struct meter *meter, enum counter counter)
{
    return own_total(meter, counter) + (meter->carried ? meter->carried[counter] : 0);
}

/*
 * The larger of the two banks' growth. They are read a moment apart, so an error can reach one in
 * this interval and the other in the next; the lead makes sure that it counts once.
 */
static uint64_t larger_growth(int64_t *narrow_lead, uint64_t narrow, uint64_t wide)
{
    uint64_t narrow_owed = *narrow_lead < 0 ? -*narrow_lead : 0,
             wide_owed = GREATER(*narrow_lead, 0);
    narrow -= LESSER(narrow, narrow_owed);
    wide -= LESSER(wide, wide_owed);
    *narrow_lead = (int64_t)narrow - (int64_t)LESSER(wide, UINT32_MAX);
    return GREATER(narrow, wide);
}

static uint64_t count_errors(struct meter *meter, enum counter counter, uint64_t narrow,
                             uint64_t wide)
{
    if (!meter->errors && !narrow && !wide)
        return 0;
    if (!meter->errors)
        meter->errors = allocate(ERROR_COUNTER_COUNT, sizeof *meter->errors);
    struct error_growth *errors = &meter->errors[counter];
    uint64_t growth = larger_growth(&errors->narrow_lead, narrow, wide);
    if (growth) {
        errors->burst = (meter->time - errors->last > ERROR_HOLD ? 0 : errors->burst) + growth;
        errors->since_start += growth;
        errors->last = meter->time;
    }
    return growth;
}

static void add_to_mark(struct meter *meter, counter_set idle)
{
    const struct tally *interval = &meter->interval;
    struct tally *marked = &meter->since_mark;
    counter_set counted = interval->known | interval->at_least;
    if (!counted && !marked->known)
        return;
    FOR_EACH_COUNTER (counter, counted & ~idle)
        marked->count[counter] += interval->count[counter];
    marked->span += interval->span;
    marked->at_least |= meter_present(meter) & ~interval->known;
    marked->known = (marked->known | counted) & ~meter->saturated;
}

/* Most counters of most ports are error counters that never leave zero, and need no more work. */
static counter_set idle_errors(const struct meter *meter, const struct movement *narrow,
                               const struct movement *wide)
{
    if (meter->errors || meter->carried)
        return 0;
    return ERROR_COUNTERS & meter_present(meter) &
           ((narrow->zero & narrow->exact) | ~meter->narrow_present) &
           ((wide->zero & wide->exact) | ~meter->wide_present);
}

/* Notes which counters are stuck and which are not zero. Returns those whose wide twin counts. */
static counter_set take_stock(struct meter *meter, counter_set counters)
{
    counter_set by_wide = 0, saturated = 0, nonzero = 0;
    FOR_EACH_COUNTER (counter, counters) {
        counter_set bit = COUNTER_BIT(counter);
        bool use_wide = trusts_wide(meter, counter);
        uint64_t value = use_wide ? meter->wide[counter] : meter->narrow[counter];
        by_wide |= use_wide ? bit : 0;
        saturated |= value == (use_wide ? UINT64_MAX : counter_narrow_limit(counter)) ? bit : 0;
        nonzero |= (meter->carried ? meter_total(meter, counter) : value) ? bit : 0;
    }
    meter->saturated = saturated;
    meter->nonzero = nonzero;
    return by_wide;
}

static void combine(struct meter *meter, micros span, const struct movement *narrow,
                    const struct movement *wide)
{
    counter_set idle = idle_errors(meter, narrow, wide), busy = meter_present(meter) & ~idle,
                by_wide = take_stock(meter, busy), by_narrow = busy & ~by_wide;
    struct tally *interval = &meter->interval;
    *interval = (struct tally){span, idle | (wide->exact & by_wide) | (narrow->exact & by_narrow),
                               (wide->at_least & by_wide) | (narrow->at_least & by_narrow)};
    meter->reset = (wide->fell & by_wide) | (narrow->fell & by_narrow);
    FOR_EACH_COUNTER (counter, busy & ERROR_COUNTERS)
        interval->count[counter] =
            count_errors(meter, counter, narrow->growth[counter], wide->growth[counter]);
    FOR_EACH_COUNTER (counter, busy & ~ERROR_COUNTERS)
        interval->count[counter] =
            (by_wide & COUNTER_BIT(counter) ? wide : narrow)->growth[counter];
    add_to_mark(meter, idle);
}

/* A second's worth more is allowed, since nobody knows just when a node read its counters. */
static bool exceeds(const struct movement *moved, micros span, double capacity)
{
    double words = (double)GREATER(moved->growth[XMIT_DATA], moved->growth[RCV_DATA]);
    return span && words * BYTES_A_WORD > capacity * (LOAD_TOLERANCE * to_seconds(span) + 1);
}

static void disbelieve_traffic(struct movement *moved)
{
    moved->exact &= ERROR_COUNTERS;
    moved->at_least &= ERROR_COUNTERS;
    FOR_EACH_COUNTER (counter, ALL_COUNTERS & ~ERROR_COUNTERS)
        moved->growth[counter] = 0;
}

bool meter_sample(struct meter *meter, micros time, const struct counter_sample *sample,
                  double capacity)
{
    struct movement narrow = {0}, wide = {0};
    micros span = meter->time > 0 && time > meter->time ? time - meter->time : 0;
    meter->time = time;
    advance_narrow(meter, &sample->narrow, &narrow);
    if (!advance_wide(meter, &sample->wide, span, &wide))
        narrow = wide = (struct movement){0};
    bool too_much = exceeds(&wide, span, capacity) || exceeds(&narrow, span, capacity);
    if (too_much) {
        disbelieve_traffic(&narrow);
        disbelieve_traffic(&wide);
    }
    combine(meter, span, &narrow, &wide);
    return !too_much;
}

void meter_excuse(struct meter *meter, enum counter counter)
{
    if (!meter->errors)
        return;
    meter->errors[counter].excused += meter->errors[counter].burst;
    meter->errors[counter].burst = 0;
}

void meter_set_growth(struct meter *meter, const struct counter_sample *growth)
{
    struct movement narrow = {0}, wide = {0};
    FOR_EACH_COUNTER (counter, growth->narrow.present & meter->narrow_present) {
        bool stuck = meter->narrow[counter] == counter_narrow_limit(counter);
        note_step(&narrow, counter, 0, LESSER(growth->narrow.value[counter], UINT32_MAX),
                  stuck ? 0 : UINT64_MAX);
    }
    FOR_EACH_COUNTER (counter, growth->wide.present & meter->wide_present)
        note_step(&wide, counter, 0, growth->wide.value[counter],
                  meter->wide[counter] == UINT64_MAX ? 0 : UINT64_MAX);
    combine(meter, 0, &narrow, &wide);
}

void meter_cleared(struct meter *meter, counter_set narrow, counter_set wide, bool carry)
{
    if (!carry) {
        free(meter->carried);
        meter->carried = NULL;
    } else if (!meter->carried) {
        meter->carried = allocate(COUNTER_COUNT, sizeof *meter->carried);
    }
    FOR_EACH_COUNTER (counter, (narrow | wide) & meter_present(meter)) {
        uint64_t before = own_total(meter, counter);
        if (narrow & meter->narrow_present & COUNTER_BIT(counter))
            meter->narrow[counter] = 0;
        if (wide & COUNTER_BIT(counter))
            meter->wide[counter] = 0;
        if (carry)
            meter->carried[counter] += before - own_total(meter, counter);
    }
}

void meter_mark(struct meter *meter)
{
    meter->since_mark = (struct tally){0};
    for (int counter = 0; meter->errors && counter < ERROR_COUNTER_COUNT; counter++)
        meter->errors[counter].excused = 0;
}

struct tally meter_lifetime(const struct meter *meter)
{
    struct tally lifetime = {.known = meter_present(meter) & ~meter->saturated,
                             .at_least = meter->saturated};
    FOR_EACH_COUNTER (counter, meter->nonzero)
        lifetime.count[counter] = meter_total(meter, counter);
    return lifetime;
}

void meter_release(struct meter *meter)
{
    free(meter->errors);
    free(meter->carried);
}
