#include "core/base/u64_map.h"

#include <stdlib.h>

static struct u64_slot *slot_for(const struct u64_map *map, uint64_t key)
{
    uint64_t hash = (key ^ key >> 32) * 0x9E3779B97F4A7C15U;
    size_t at = (hash >> 32) & (map->capacity - 1);
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

void *u64_map_get(const struct u64_map *map, uint64_t key)
{
    return map->count ? slot_for(map, key)->value : NULL;
}

static void enlarge(struct u64_map *map)
{
    struct u64_map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 64;
    map->slots = allocate(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *slot_for(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void u64_map_put(struct u64_map *map, uint64_t key, void *value)
{
    if (4 * (map->count + 1) > 3 * map->capacity)
        enlarge(map);
    struct u64_slot *slot = slot_for(map, key);
    map->count += !slot->value;
    *slot = (struct u64_slot){key, value};
}

void u64_map_free(struct u64_map *map)
{
    free(map->slots);
    *map = (struct u64_map){0};
}

void u64_map_free_with_values(struct u64_map *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        free(map->slots[i].value);
    u64_map_free(map);
}

uint64_t digest_of(const void *bytes, size_t size)
{
    uint64_t digest = 0xCBF29CE484222325U; /* FNV-1a */
    for (const uint8_t *byte = bytes; size--; byte++)
        digest = (digest ^ *byte) * 0x100000001B3U;
    return digest;
}
