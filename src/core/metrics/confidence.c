#include "core/metrics/confidence.h"

#include <math.h>

/* The normal distribution's quantile for 95%, on one side. */
#define Z_95 1.6449
/* The approximation is nearly this much too low for no errors, and less so for any other count. */
#define MARGIN 0.0315

/* This is Byar's approximation to the limits of a Poisson mean, which is quick for any count. */
static double limit_of(double count, double z)
{
    return count * pow(1 - 1 / (9 * count) + z / (3 * sqrt(count)), 3);
}

double count_upper_bound(uint64_t count)
{
    return fmax(limit_of((double)count + 1, Z_95) + MARGIN, 3);
}

double count_lower_bound(uint64_t count)
{
    return count ? limit_of((double)count, -Z_95) : 0;
}
