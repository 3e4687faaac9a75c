/* State machines. A machine's table gives, for each state, the set of states that may follow it. */
#pragma once

#include <assert.h>

#define TO(state) (1U << (state))

#define MOVE(state, next, table)           \
    do {                                   \
        assert((table)[state] & TO(next)); \
        (state) = (next);                  \
    } while (0)
