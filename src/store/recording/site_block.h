/*
 * What a recorder named and judged the fabric by. It cannot change while the recorder runs and may
 * be large, so each file holds it once, in its first block. Silences are readings instead.
 */
#pragma once

#include "core/model/fabric.h"
#include "store/recording/streams.h"

/* An expectation or a threshold, as it was typed. */
struct site_value {
    char *name, *value;
};

struct site {
    char label[2 * DESCRIPTION_SIZE]; /* of the subnet; empty if the operator gave none */
    VECTOR(struct site_value) values;
    struct policy policy; /* Only what files gave it is recorded, since the rest is in `values`. */
    struct fabric *reference; /* NULL if there is none */
};

/* The site may borrow all that it holds. The caller frees the block. */
byte_list site_block_pack(const struct site *site);
/* It fails if the block is damaged. The caller releases the site either way, and never moves it. */
bool site_block_unpack(const uint8_t *block, size_t size, bool with_reference, struct site *site);
void site_release(struct site *site);
