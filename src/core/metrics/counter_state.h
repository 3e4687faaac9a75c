/*
 * One port's counters over time. This is the only place that subtracts one reading from another,
 * and it keeps zero, unknown, stuck and just-reset apart.
 *
 * Most counters are error counters, and most ports have never counted an error. So only the others,
 * the flow counters, have their room in every port.
 */
#pragma once

#include "core/ib/counters.h"

/* What was counted over some stretch of time. */
struct counter_deltas {
    micros span;          /* 0 if not known */
    counter_set known;    /* counts from which a rate may be taken */
    counter_set at_least; /* counts that a reset or a stuck counter has cut short */
    uint64_t count[COUNTER_COUNT];
};

static inline uint64_t deltas_physical_errors(const struct counter_deltas *deltas)
{
    uint64_t errors = 0;
    FOR_EACH_COUNTER (counter, PHYSICAL_COUNTERS)
        errors += deltas->count[counter];
    return errors;
}

/* The same without the errors' counts, which are in `struct error_growth`. */
struct flow_deltas {
    micros span;
    counter_set known, at_least;
    uint64_t flow[FLOW_COUNTER_COUNT];
};

/* The last values of the error counters. */
struct error_totals {
    uint32_t narrow[ERROR_COUNTER_COUNT];
    uint64_t wide[ERROR_COUNTER_COUNT];
};

/* One error counter's growth while we watched. */
struct error_growth {
    uint64_t interval, since_mark, since_start;
    uint64_t burst; /* since it was last quiet for ERROR_HOLD */
    micros last;    /* when it last grew */
    int64_t narrow_lead;
    uint64_t suppressed; /* of its growth since the mark */
};

/* How long an error stays an alarm after it last grew. */
#define ERROR_HOLD MINUTE
/* A load up to this much of a link's rate is a full link and a late sample. More is disbelieved. */
#define LOAD_TOLERANCE 1.05

struct counter_state {
    micros time; /* of the last sample */
    counter_set narrow_present, wide_present;
    counter_set saturated; /* stuck, with no 64-bit counter to take over */
    counter_set reset;     /* found lower in the last sample than in the one before */
    counter_set nonzero;
    uint32_t narrow_flow[NARROW_COUNTER_COUNT - ERROR_COUNTER_COUNT];
    uint64_t wide_flow[FLOW_COUNTER_COUNT];
    struct flow_deltas interval, since_mark;
    struct error_totals *error_totals; /* NULL while all have been zero */
    struct error_growth *errors;       /* ERROR_COUNTER_COUNT of them; NULL until one grows */
    uint64_t *carried; /* COUNTER_COUNT totals from before we cleared; NULL until then */
};

/* `capacity` is the link's, in bytes a second, or NaN. False if the sample is far past that. */
bool counter_state_sample(struct counter_state *counter_state, micros time,
                          const struct counter_sample *sample, double capacity);
/* What this error counter has counted lately has another cause, and is to raise no alarm. */
void counter_state_suppress(struct counter_state *counter_state, enum counter counter);
/* Takes the last interval from another tool's measurement, whose length is not known. */
void counter_state_set_growth(struct counter_state *counter_state,
                              const struct counter_sample *growth);
/* These counters were cleared on purpose, so their next values are growth and no surprise. */
void counter_state_cleared(struct counter_state *counter_state, counter_set narrow,
                           counter_set wide, bool carry);
void counter_state_mark(struct counter_state *counter_state);
void counter_state_set_since_mark(struct counter_state *counter_state,
                                  const struct counter_deltas *deltas);
/* Adds the last interval to a sum of earlier ones. */
void counter_state_add_interval(const struct counter_state *counter_state,
                                struct counter_deltas *sum);

static inline counter_set counter_state_present(const struct counter_state *counter_state)
{
    return counter_state->narrow_present | counter_state->wide_present;
}

struct counter_sample counter_state_last_sample(const struct counter_state *counter_state);
/* What one counter counted in the last interval. */
uint64_t counter_state_growth(const struct counter_state *counter_state, enum counter counter);
struct counter_deltas counter_state_interval(const struct counter_state *counter_state);
struct counter_deltas counter_state_since_mark(const struct counter_state *counter_state);
uint64_t counter_state_total(const struct counter_state *counter_state, enum counter counter);
struct counter_deltas counter_state_lifetime(const struct counter_state *counter_state);

/* Gives a state that was copied by assignment its own memory. */
void counter_state_unshare(struct counter_state *counter_state);
void counter_state_release(struct counter_state *counter_state);
