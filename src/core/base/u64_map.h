/* A hash table from 64-bit keys to pointers, which it does not own. All zeros is empty. */
#pragma once

#include "core/base/base.h"

struct u64_slot {
    uint64_t key;
    void *value;
};

struct u64_map {
    struct u64_slot *slots;
    size_t count, capacity;
};

void *u64_map_get(const struct u64_map *map, uint64_t key);
/* `value` must not be NULL. */
void u64_map_put(struct u64_map *map, uint64_t key, void *value);
void u64_map_free(struct u64_map *map);
/* For a map whose values are plain allocations that nothing else owns. */
void u64_map_free_with_values(struct u64_map *map);

/* A key for something longer than 64 bits. */
uint64_t digest_of(const void *bytes, size_t size);
#define DIGEST(...) digest_of((uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))
