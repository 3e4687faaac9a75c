/* Counter samples, each coded against the same port's last, or its peer's. */
#pragma once

#include "core/base/u64_map.h"
#include "store/recording/header.h"
#include "store/recording/key_numbers.h"

/* What is remembered of each port's samples. All zeros is empty. */
struct predictors {
    VECTOR(struct predictor *) all, numbered;
    struct u64_map by_key; /* chains, by `key_digest` */
    uint64_t last;         /* the number of the last sample's */
    uint64_t last_key;     /* the number of the newest one's key */
};

/* From now on, the two ports' counters are guessed from each other's. */
void predictors_link(struct predictors *predictors, const struct header *header,
                     struct streams *streams, struct port_key key, struct port_key peer);
/* Codes the key and the counters of a reading whose kind and time are known. */
void sample_code(struct predictors *predictors, struct key_numbers *key_numbers,
                 const struct header *header, struct streams *streams, struct reading *reading);
void predictors_release(struct predictors *predictors);
