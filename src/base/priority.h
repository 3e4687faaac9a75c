/* For a child whose work must give way to the sweeps. */
#pragma once

#include <sys/resource.h>

enum { BACKGROUND_NICENESS = 10 };

/* The step is relative, since root may also raise a priority that its operator has lowered. */
static inline void priority_lower(void)
{
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + BACKGROUND_NICENESS);
}
