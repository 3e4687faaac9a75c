/* The rule of three in whole numbers. A seek in a recording does it millions of times. */
#pragma once

#include <stdint.h>

/* Rounded down. Many processors divide doubles several times as fast as they do 64 bits. */
static inline uint64_t divide(uint64_t dividend, uint64_t divisor)
{
    if (dividend >> 62 || divisor >> 62 || dividend >> 50 >= divisor)
        return dividend / divisor;
    /* A quotient under 2^50 is off by one at most. */
    int64_t quotient = (int64_t)((double)(int64_t)dividend / (double)(int64_t)divisor),
            rest = (int64_t)dividend - quotient * (int64_t)divisor;
    return quotient + (rest >= (int64_t)divisor) - (rest < 0);
}

/* Exactly `value * now / then`, rounded down and cut to 64 bits; 0 if `then` is. */
static inline uint64_t in_proportion(uint64_t value, uint64_t now, uint64_t then)
{
    __extension__ typedef unsigned __int128 product;
    uint64_t small;
    if (!then)
        return 0;
    if (value == then)
        return now;
    return __builtin_mul_overflow(value, now, &small) ? (uint64_t)((product)value * now / then)
                                                      : divide(small, then);
}
