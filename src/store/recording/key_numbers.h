/* Numbers the keys of a recording as they first appear, since a number is shorter than a GUID. */
#pragma once

#include "core/base/u64_map.h"
#include "core/reading.h"
#include "store/recording/streams.h"

/* All zeros is empty. */
struct key_numbers {
    port_key_list keys;
    struct u64_map by_digest; /* Only a writer has it. */
};

/*
 * Codes a key as the difference of its number from `*last`, and sets that to its number. Each use
 * of keys has a `last` of its own.
 */
void key_numbers_code(struct key_numbers *numbers, struct streams *streams, uint64_t *last,
                      struct port_key *key);
/* Codes a key as its difference from another. */
void key_code_relative(struct streams *streams, struct port_key from, struct port_key *key);
void key_numbers_release(struct key_numbers *numbers);
