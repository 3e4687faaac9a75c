/*
 * Small blocks that are not compressed and need nothing before them. They say what the next block
 * is, or hold an event, so that a recording can be looked through and picked up again after damage.
 */
#pragma once

#include "core/model/events.h"
#include "store/recording/streams.h"

enum label_kind { LABEL_NONE, LABEL_SWEEP, LABEL_KEY_FRAME, LABEL_EVENT };

enum { LABEL_MAGIC_SIZE = 4, LARGEST_LABEL = 512 };

/* It is a skippable frame to zstd. */
#define LABEL_MAGIC "\x5B\x2A\x4D\x18"

struct label {
    enum label_kind kind; /* LABEL_NONE for one that only a later version knows */
    micros wall;        /* of the sweep that the next block ends with or follows, or of the event */
    struct event event; /* its time is the same */
};

/* Adds it as a block, with its length before it. */
void label_write(const struct label *label, byte_list *bytes);
/* Takes a block without its length. False if it is no label, or a damaged one. */
bool label_read(const uint8_t *block, size_t size, struct label *label);
/* The same for bytes that may begin with a label's length, and may go on after the label. */
bool label_read_at(const uint8_t *bytes, size_t size, struct label *label);
