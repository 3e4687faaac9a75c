/* What a count of rare, independent errors proves of their true mean, at 95% confidence. */
#pragma once

#include <stdint.h>

/* The mean is less than this. With no error it is 3. */
double count_upper_bound(uint64_t count);
/* The mean is more than this. */
double count_lower_bound(uint64_t count);
