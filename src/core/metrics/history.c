#include "core/metrics/history.h"

#include <math.h>

enum { LOAD_STEPS = 200, STEPS_A_DOUBLING = 8 };

void history_put(struct history *history, uint64_t sweep, enum series series, double value)
{
    double level = series == SERIES_LOAD || value == 0 ? value * LOAD_STEPS
                                                       : log2(1 + value) * STEPS_A_DOUBLING;
    if (value > 0 && level < 1)
        level = 1; /* a trickle is not nothing */
    history->point[sweep % HISTORY_LENGTH][series] =
        isnan(value) ? 0 : 1 + (int)MIN(level + 0.5, 254);
}

double history_get(const struct history *history, uint64_t sweep, enum series series)
{
    double level = history->point[sweep % HISTORY_LENGTH][series] - 1;
    if (level < 0)
        return NAN;
    return series == SERIES_LOAD ? level / LOAD_STEPS : exp2(level / STEPS_A_DOUBLING) - 1;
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
