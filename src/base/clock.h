/* The system's clocks. */
#pragma once

#include "core/base/base.h"

#include <time.h>

static inline micros clock_read(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec / 1000;
}

/* Unlike CLOCK_MONOTONIC, this runs on while the host sleeps, as the fabric's counters do. */
static inline micros clock_steady(void)
{
    return clock_read(CLOCK_BOOTTIME);
}

static inline micros clock_wall(void)
{
    return clock_read(CLOCK_REALTIME);
}
