/* Counter samples, each coded against the same port's last. */
#pragma once

#include "core/base/u64_map.h"
#include "store/recording/header.h"

/* What is remembered of each port's samples. All zeros is empty. */
struct predictors {
    VECTOR(struct predictor *) list;
    struct u64_map by_guid; /* chains, by the sum of GUID and port */
    uint64_t last;
};

/* Codes the key and the counters of a reading whose kind and time are known. */
void sample_code(struct predictors *predictors, const struct header *header,
                 struct streams *streams, struct reading *reading);
void predictors_release(struct predictors *predictors);
