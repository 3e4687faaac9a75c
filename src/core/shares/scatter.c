#include "core/shares/scatter.h"

#include <math.h>
#include <stdlib.h>

struct scatter scatter_new(const struct ends *ends)
{
    return (struct scatter){allocate(ends->senders.count, sizeof(float)),
                            allocate(ends->receivers.count, sizeof(float))};
}

void scatter_release(struct scatter *scatter)
{
    free(scatter->by_sender);
    free(scatter->by_receiver);
}

/* It clears the end's load, so that an end with several flows counts once. */
static double take_variance(float *on_trunk, float rate)
{
    double variance = (double)*on_trunk * fmaxf(rate - *on_trunk, 0);
    *on_trunk = 0;
    return variance;
}

float scatter_of_sum(struct scatter *scatter, const struct fitted_flows *fitted, uint32_t sum)
{
    double rate = 0, of_senders = 0, of_receivers = 0;
    FOR_EACH_FLOW_OF (index, fitted->fit, sum) {
        const struct traffic_flow *flow = &fitted->flows->items[*index];
        scatter->by_sender[flow->sender] += fitted->rates[*index];
        scatter->by_receiver[flow->receiver] += fitted->rates[*index];
        rate += fitted->rates[*index];
    }
    FOR_EACH_FLOW_OF (index, fitted->fit, sum) {
        const struct traffic_flow *flow = &fitted->flows->items[*index];
        const struct sender *sender = &fitted->ends->senders.items[flow->sender];
        of_senders += take_variance(&scatter->by_sender[flow->sender], sender->rate) /
                      (double)sender->ports.count;
        of_receivers += take_variance(&scatter->by_receiver[flow->receiver],
                                      fitted->ends->receivers.items[flow->receiver].rate);
    }
    /* Either the senders' rates or the receivers' are enough to settle whose the traffic is. */
    return rate > 0 ? (float)(sqrt(fmin(of_senders, of_receivers)) / rate) : 0;
}
