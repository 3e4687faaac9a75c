/* Readings to and from a block's streams. It remembers each port's counters from block to block. */
#pragma once

#include "store/recording/codec_state.h"

#define RECORDING_MAGIC "IBFABREC"

enum {
    /* A new counter, attribute, field or kind of reading needs a new version after a release. */
    RECORDING_VERSION = 3,
    MAGIC_SIZE = 8,
    PREAMBLE_SIZE = 12,
    LENGTH_SIZE = 4,
    LARGEST_BLOCK = 256 << 20
};

/* Writes `header`. What follows needs nothing from before it. */
void codec_write_header(struct codec *codec);
void codec_write(struct codec *codec, const struct reading *reading);

void codec_expect_version1(struct codec *codec);
/* Returns false at the end of the block, or if the block is damaged. */
bool codec_read(struct codec *codec, struct reading *reading);
void codec_release(struct codec *codec);
