/* Readings to and from a block's streams. It remembers each port's counters from block to block. */
#pragma once

#include "core/base/guid_map.h"
#include "core/reading.h"
#include "probe/record/streams.h"

#define RECORDING_MAGIC "IBFABREC"

enum {
    RECORDING_VERSION = 1,
    MAGIC_SIZE = 8,
    RECORDING_HEADER_SIZE = 12,
    LENGTH_SIZE = 4,
    LARGEST_BLOCK = 256 << 20
};

/* All zeros is ready to write. To read, unpack each block into `streams`. */
struct codec {
    struct streams streams;
    micros time;
    uint64_t last_track;
    VECTOR(struct track *) tracks;
    struct guid_map by_guid; /* chains of tracks, by the sum of GUID and port */
};

void codec_write(struct codec *codec, const struct reading *reading);
/* False at the end of the block, or if it is damaged. */
bool codec_read(struct codec *codec, struct reading *reading);
void codec_release(struct codec *codec);

/* samples.c, for codec.c: the key and the counters of a reading whose kind and time are known. */
void code_sample(struct codec *codec, struct reading *reading);
