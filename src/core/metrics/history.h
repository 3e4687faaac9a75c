/* A port's recent past: a coarse point a sweep for every port, a fine trace for watched ones. */
#pragma once

#include "core/metrics/counter_state.h"

enum { HISTORY_LENGTH = 60, TRACE_LENGTH = 600 };

enum series { SERIES_LOAD, SERIES_RATIO, SERIES_ERRORS, SERIES_COUNT };

/* One byte a point, which is enough for a sparkline. All zeros is "nothing known". */
struct history {
    uint8_t point[HISTORY_LENGTH][SERIES_ERRORS]; /* of the series before that */
    uint64_t errors_known;                        /* a bit for each point */
    uint8_t *errors;                              /* HISTORY_LENGTH; NULL until one is not zero */
};

void history_put(struct history *history, uint64_t sweep, enum series series, double value);
/* Within 1% of full load, or 5% of other values; NaN if not known. */
double history_get(const struct history *history, uint64_t sweep, enum series series);
/* Adds the known loads of this sweep and those before it, times `capacity`, to `sums`. */
void history_add_loads(const struct history *history, uint64_t sweep, double capacity, double *sums,
                       int count);
/* Gives a history that was copied by assignment its own memory. */
void history_unshare(struct history *history);
void history_clear(struct history *history);

/* NaN for what is not known. */
struct trace_point {
    micros time;
    float tx, rx; /* bytes a second */
    float ratio;
    float errors; /* a second */
};

/* With counter state of its own, so that reading a port closely leaves its sweep interval whole. */
struct trace {
    struct counter_state counter_state;
    uint64_t count; /* of points ever added */
    struct trace_point point[TRACE_LENGTH];
};

/* The point `age` steps before the newest, or NULL. */
const struct trace_point *trace_point(const struct trace *trace, size_t age);
