/*
 * Small blocks that are not compressed and need nothing before them. They say what the next block
 * is, or hold an event, so that a recording can be looked through and picked up again after damage.
 */
#pragma once

#include "core/model/events.h"
#include "store/recording/streams.h"

enum index_block_kind { INDEX_NONE, INDEX_SWEEP, INDEX_KEY_FRAME, INDEX_EVENT };

enum { INDEX_MAGIC_SIZE = 4, LARGEST_INDEX_BLOCK = 512 };

/* It is a skippable frame to zstd. */
#define INDEX_MAGIC "\x5B\x2A\x4D\x18"

struct index_block {
    enum index_block_kind kind; /* LABEL_NONE for one that only a later version knows */
    micros wall;        /* of the sweep that the next block ends with or follows, or of the event */
    struct event event; /* its time is the same */
};

/* Adds it as a block, with its length before it. */
void index_block_write(const struct index_block *index_block, byte_list *bytes);
/* Takes a block without its length. False if it is no label, or a damaged one. */
bool index_block_read(const uint8_t *block, size_t size, struct index_block *index_block);
/* The same for bytes that may begin with a label's length, and may go on after the label. */
bool index_block_read_at(const uint8_t *bytes, size_t size, struct index_block *index_block);
