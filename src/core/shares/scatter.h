/*
 * How much of a trunk's load could be chance. The fit spreads a host's traffic over all the
 * partners that it might have, but a real host may send all of it to one. If the fit puts a part p
 * of its rate r on the trunk, what it truly puts there has a variance of up to r * r * p * (1 - p).
 */
#pragma once

#include "core/shares/tally.h"

/* One serves for many sums in turn. It is all zeros between them. */
struct scatter {
    float *by_sender, *by_receiver; /* what each puts on the trunk */
};

struct scatter scatter_new(const struct ends *ends);
void scatter_release(struct scatter *scatter);
/* The standard deviation of the sum, as a share of it. It is near 1 for one flow of many. */
float scatter_of_sum(struct scatter *scatter, const struct fitted_flows *fitted, uint32_t sum);
