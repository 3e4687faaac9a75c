#include "store/recording/key_numbers.h"

#include <stdlib.h>

void key_code_relative(struct streams *streams, struct port_key from, struct port_key *key)
{
    key->guid = from.guid + stream_difference(streams, STREAM_READINGS, key->guid - from.guid);
    key->port =
        from.port + stream_difference(streams, STREAM_READINGS, (uint64_t)key->port - from.port);
}

/* A key that is new gets the next number. So does one whose digest another has taken over. */
static uint64_t number_of(struct key_numbers *numbers, struct port_key key)
{
    uint64_t *number = u64_map_get(&numbers->by_digest, key_digest(key));
    if (number && key_equal(numbers->keys.items[*number], key))
        return *number;
    if (!number) {
        number = NEW(uint64_t);
        u64_map_put(&numbers->by_digest, key_digest(key), number);
    }
    return *number = numbers->keys.count;
}

void key_numbers_code(struct key_numbers *numbers, struct streams *streams, uint64_t *last,
                      struct port_key *key)
{
    port_key_list *keys = &numbers->keys;
    uint64_t number = streams->reading ? 0 : number_of(numbers, *key);
    *last += stream_difference(streams, STREAM_READINGS, number - *last);
    streams->damaged |= *last > keys->count;
    if (*last < keys->count) {
        *key = keys->items[*last];
    } else if (!streams->damaged) {
        key_code_relative(streams,
                          keys->count ? keys->items[keys->count - 1] : (struct port_key){0}, key);
        VECTOR_ADD(keys, *key);
    }
}

void key_numbers_release(struct key_numbers *numbers)
{
    free(numbers->keys.items);
    u64_map_free_with_values(&numbers->by_digest);
    *numbers = (struct key_numbers){0};
}
