/* A stable sort by number, in linear time: 100,000 rows must re-sort between two key presses. */
#pragma once

#include "core/base/base.h"

struct sort_item {
    uint64_t key;
    const void *item;
};

typedef VECTOR(struct sort_item) sort_list;

/* A key that sorts as `value` does. NaN comes last in either direction. */
uint64_t sort_key(double value, bool descending);
void sort_list_sort(sort_list *list);
