/*
 * Iterative proportional fitting. Each sum is a set of flows whose total was measured. A round
 * rescales the flows of each sum in turn to give that total, the last sum first.
 */
#pragma once

#include "core/base/base.h"

struct fit_term {
    uint32_t sum, flow;
};

struct fit {
    VECTOR(float) totals; /* by sum; NaN where it is not known */
    VECTOR(struct fit_term) terms;
    /* After `fit_prepare`, the flows of sum i are `flows[first[i]]` up to `flows[first[i + 1]]`. */
    uint32_t *first, *flows;
};

/* Add the totals and the terms first. This frees the terms. */
void fit_prepare(struct fit *fit);
/* Rescales `rates`, and returns by how much the sums were off, as a share of their totals. */
float fit_round(const struct fit *fit, float *rates);
void fit_release(struct fit *fit);

static inline size_t fit_size(const struct fit *fit)
{
    return fit->first[fit->totals.count] + fit->totals.count;
}

#define FOR_EACH_FLOW_OF(each, fit, sum)                                      \
    for (const uint32_t *each = (fit)->flows + (fit)->first[sum],             \
                        *each##_end = (fit)->flows + (fit)->first[(sum) + 1]; \
         (each) < each##_end; (each)++)
