/*
 * Small blocks that are not compressed and need nothing before them. They say what the next block
 * is, or hold an event or a change of jobs, so that a recording can be looked through and picked up
 * again after damage.
 */
#pragma once

#include "core/model/events.h"
#include "store/recording/job_tally.h"
#include "store/recording/streams.h"

enum index_block_kind {
    INDEX_NONE,
    INDEX_SWEEP,
    INDEX_KEY_FRAME,
    INDEX_EVENT,
    INDEX_SITE,
    INDEX_JOB
};

enum { INDEX_MAGIC_SIZE = 4, LARGEST_INDEX_BLOCK = 1024 };

/* With this magic number, zstd takes an index block for a skippable frame. */
#define INDEX_MAGIC "\x5B\x2A\x4D\x18"

struct index_block {
    enum index_block_kind kind; /* INDEX_NONE for one that only a later version knows */
    micros wall;        /* of the sweep that the next block ends with or follows, or of the event */
    struct event event; /* once read, it is worded, and both its times are `wall` */
    struct job_change job;
};

/* Whether it says what the next block is. The others stand alone. */
static inline bool index_block_leads(const struct index_block *index_block)
{
    return index_block->kind != INDEX_EVENT && index_block->kind != INDEX_JOB;
}

/* Appends the index block, with its length before it. */
void index_block_write(const struct index_block *index_block, byte_list *bytes);
/* Takes a block without its length. It fails for other blocks, and for damaged ones. */
bool index_block_read(const uint8_t *block, size_t size, struct index_block *index_block);
/* Reads an index block that begins with its length. More bytes may follow it. */
bool index_block_read_at(const uint8_t *bytes, size_t size, struct index_block *index_block);
