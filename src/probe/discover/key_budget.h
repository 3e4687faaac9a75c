/*
 * A node drops a MAD that has the wrong key without a word, counts a violation and tells the SM. So
 * where a timeout may mean that, a node gets at most 8 MADs in the first minute, and at most 8 in
 * any 10 minutes after it.
 */
#pragma once

#include "core/base/base.h"

/* After the first request's tries, a few single ones follow within a minute. */
enum { KEY_FIRST_TRIES = 4, KEY_EARLY_TRIES = 7 };

#define KEY_EARLY_PERIOD (15 * SECOND)
#define KEY_RETRY_PERIOD (90 * SECOND)

/* All zeros is a budget of which nothing has been spent. */
struct key_budget {
    int misses; /* MADs in a row that got no answer */
    micros last_miss;
};

static inline void key_budget_spend(struct key_budget *budget, int tries, micros now)
{
    *budget = (struct key_budget){MIN(budget->misses + tries, KEY_EARLY_TRIES), now};
}

static inline bool key_budget_is_spent(const struct key_budget *budget)
{
    return budget->misses >= KEY_EARLY_TRIES;
}

/* Returns when the next request may be sent. */
static inline micros key_budget_due(const struct key_budget *budget)
{
    if (!budget->misses)
        return 0;
    return budget->last_miss + (key_budget_is_spent(budget) ? KEY_RETRY_PERIOD : KEY_EARLY_PERIOD);
}

/* Returns how many tries that request may have. */
static inline int key_budget_tries(const struct key_budget *budget, int usual)
{
    return budget->misses ? 1 : MIN(usual, KEY_FIRST_TRIES);
}
