#include "core/history/stretches.h"

void stretches_add(stretch_list *list, micros since, micros until)
{
    struct stretch *last = list->count ? &list->items[list->count - 1] : NULL;
    if (last && since <= last->until)
        last->until = MAX(last->until, until);
    else
        VECTOR_ADD(list, (struct stretch){since, until});
}

size_t stretches_from(const struct stretch *stretches, size_t count, micros time)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (stretches[middle].until < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool stretches_touch(const stretch_list *list, micros since, micros until)
{
    size_t at = stretches_from(list->items, list->count, since);
    return at < list->count && list->items[at].since <= until;
}

bool stretches_contain(const stretch_list *list, micros since, micros until)
{
    size_t at = stretches_from(list->items, list->count, until);
    return at < list->count && list->items[at].since <= since;
}

micros watched_between(const struct history_records *records, micros since, micros until)
{
    const struct stretch *watched = records->watched.items;
    micros sum = 0;
    for (size_t at = stretches_from(watched, records->watched.count, since);
         at < records->watched.count && watched[at].since < until; at++)
        sum += MIN(watched[at].until, until) - MAX(watched[at].since, since);
    return sum;
}

micros last_watched(const struct history_records *records, micros until)
{
    micros last = 0;
    FOR_EACH (stretch, &records->watched)
        if (stretch->since <= until)
            last = MIN(stretch->until, until);
    return last;
}
