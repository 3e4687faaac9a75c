#include "core/shares/fit.h"

#include <math.h>
#include <stdlib.h>

/* A flow never falls below this rate, since it could not recover, and tiny floats are slow. */
#define LEAST_RATE 1e-3F

void fit_prepare(struct fit *fit)
{
    size_t sums = fit->totals.count;
    fit->first = allocate(sums + 2, sizeof *fit->first);
    fit->flows = allocate(fit->terms.count, sizeof *fit->flows);
    /* Each sum's place is kept one further on, where it grows into the next sum's start. */
    FOR_EACH (term, &fit->terms) {
        assert(term->sum < sums);
        fit->first[term->sum + 2]++;
    }
    for (size_t sum = 2; sum < sums + 2; sum++)
        fit->first[sum] += fit->first[sum - 1];
    FOR_EACH (term, &fit->terms)
        fit->flows[fit->first[term->sum + 1]++] = term->flow;
    free(fit->terms.items);
    fit->terms = (__typeof__(fit->terms)){0};
}

float fit_round(const struct fit *fit, float *rates)
{
    double off = 0, all = 0;
    for (size_t sum = fit->totals.count; sum--;) {
        float total = fit->totals.items[sum], fitted = 0;
        if (isnan(total))
            continue;
        FOR_EACH_FLOW_OF (flow, fit, sum)
            fitted += rates[*flow];
        off += fabsf(fitted - total);
        all += total;
        float factor = fitted > 0 ? total / fitted : 1;
        FOR_EACH_FLOW_OF (flow, fit, sum)
            rates[*flow] = rates[*flow] * factor + LEAST_RATE;
    }
    return all > 0 ? (float)(off / all) : 0;
}

void fit_release(struct fit *fit)
{
    free(fit->totals.items);
    free(fit->terms.items);
    free(fit->first);
    free(fit->flows);
    *fit = (struct fit){0};
}
