#include "core/ib/counters.h"

#include <strings.h>

#define COUNTER_TYPE(id, ...) {__VA_ARGS__},

const struct counter_type counter_types[COUNTER_COUNT] = {COUNTER_TABLE(COUNTER_TYPE)};

int counter_named(const char *name)
{
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        if (!strcasecmp(name, counter_types[counter].name) ||
            !strcasecmp(name, counter_types[counter].brief))
            return counter;
    return -1;
}
