#include "core/metrics/history.h"

#include <math.h>
#include <stdlib.h>

enum { LOAD_STEPS = 200, STEPS_A_DOUBLING = 8, HIGHEST_LEVEL = UINT8_MAX - 1 };

static_assert(HISTORY_LENGTH <= 64, "`errors_known` has a bit for each point");

static uint8_t level_of(enum series series, double value)
{
    if (!(value > 0))
        return 0;
    double level = series == SERIES_LOAD ? value * LOAD_STEPS : log2(1 + value) * STEPS_A_DOUBLING;
    return (uint8_t)CLAMP(level + 0.5, 1, HIGHEST_LEVEL); /* A trickle is not nothing. */
}

static void put_errors(struct history *history, size_t slot, double value)
{
    history->errors_known &= ~((uint64_t)1 << slot);
    history->errors_known |= (uint64_t)!isnan(value) << slot;
    if (!history->errors && value > 0)
        history->errors = allocate(HISTORY_LENGTH, sizeof *history->errors);
    if (history->errors)
        history->errors[slot] = level_of(SERIES_ERRORS, value);
}

void history_put(struct history *history, uint64_t sweep, enum series series, double value)
{
    size_t slot = sweep % HISTORY_LENGTH;
    if (series == SERIES_ERRORS)
        put_errors(history, slot, value);
    else
        history->point[slot][series] = isnan(value) ? 0 : 1 + level_of(series, value);
}

/* Gives -1 for what is not known. */
static int level_at(const struct history *history, size_t slot, enum series series)
{
    if (series != SERIES_ERRORS)
        return history->point[slot][series] - 1;
    if (!(history->errors_known >> slot & 1))
        return -1;
    return history->errors ? history->errors[slot] : 0;
}

double history_get(const struct history *history, uint64_t sweep, enum series series)
{
    double level = level_at(history, sweep % HISTORY_LENGTH, series);
    if (level < 0)
        return NAN;
    return series == SERIES_LOAD ? level / LOAD_STEPS : exp2(level / STEPS_A_DOUBLING) - 1;
}

void history_unshare(struct history *history)
{
    UNSHARE(history->errors, HISTORY_LENGTH);
}

void history_clear(struct history *history)
{
    free(history->errors);
    *history = (struct history){0};
}

void history_add_loads(const struct history *history, uint64_t sweep, double capacity, double *sums,
                       int count)
{
    int slot = (int)(sweep % HISTORY_LENGTH);
    for (int age = 0; age < count; age++, slot = slot ? slot - 1 : HISTORY_LENGTH - 1)
        sums[age] += MAX(history->point[slot][SERIES_LOAD] - 1, 0) * (capacity / LOAD_STEPS);
}

const struct trace_point *trace_point(const struct trace *trace, size_t age)
{
    if (!trace || age >= trace->count || age >= TRACE_LENGTH)
        return NULL;
    return &trace->point[(trace->count - 1 - age) % TRACE_LENGTH];
}
