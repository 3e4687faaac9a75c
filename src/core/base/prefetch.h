/* A large fabric's ports do not fit the cache. Asking ahead makes a pass several times faster. */
#pragma once

#include "core/base/base.h"

enum { PORTS_AHEAD = 12, CACHE_LINE = 64 };

static inline void prefetch(const void *object, size_t size)
{
    for (size_t at = 0; object && at < size + CACHE_LINE - 1; at += CACHE_LINE)
        __builtin_prefetch((const char *)object + MIN(at, size - 1));
}
