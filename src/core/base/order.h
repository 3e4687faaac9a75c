/* A stable sort by number, in linear time: 100,000 rows must re-sort between two key presses. */
#pragma once

#include "core/base/base.h"

struct ranked {
    uint64_t key;
    const void *item;
};

typedef VECTOR(struct ranked) ranking;

/* A key that sorts as `value` does. NaN comes last in either direction. */
uint64_t order_key(double value, bool descending);
void order_sort(ranking *list);
