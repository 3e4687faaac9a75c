#include "core/base/sort_list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

uint64_t sort_key(double value, bool descending)
{
    if (isnan(value))
        return UINT64_MAX;
    uint64_t bits;
    value = (descending ? -value : value) + 0.0; /* adding zero turns -0 into 0 */
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

static void distribute(const struct sort_item *from, struct sort_item *to, size_t count,
                       unsigned shift)
{
    uint32_t start[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        start[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        start[digit] += start[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[start[(from[i].key >> shift) % DIGITS]++] = from[i];
}

void sort_list_sort(sort_list *list)
{
    assert(list->count <= UINT32_MAX);
    uint64_t varying = 0;
    FOR_EACH (entry, list)
        varying |= entry->key ^ list->items[0].key;
    if (!varying)
        return;

    struct sort_item *spare = reallocate(NULL, list->capacity, sizeof *spare);
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        struct sort_item *sorted = spare;
        distribute(list->items, sorted, list->count, shift);
        spare = list->items;
        list->items = sorted;
    }
    free(spare);
}
