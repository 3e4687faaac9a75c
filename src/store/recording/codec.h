/* Readings to and from a block's streams. It remembers each port's counters from block to block. */
#pragma once

#include "core/model/policy.h"
#include "store/recording/samples.h"
#include "store/recording/version1.h"

#define RECORDING_MAGIC "IBFABREC"

enum {
    /* A new counter, attribute, field or kind of reading needs a new version after a release. */
    RECORDING_VERSION = 3,
    MAGIC_SIZE = 8,
    PREAMBLE_SIZE = 12,
    LENGTH_SIZE = 4,
    LARGEST_BLOCK = 256 << 20
};

/* A field of records that come by the thousand, which is coded against the last record's. */
struct field_column {
    uint64_t last;
    struct usual_miss usual;
};

enum { SAVED_STATE_COLUMN_SETS = 16 };

struct field_columns {
    uint64_t key, peer; /* as `key_numbers` has them */
    struct field_column attributes[ATTRIBUTE_COUNT];
    struct field_column saved_states[SAVED_STATE_COLUMN_SETS][MEMORY_SIZE];
};

/* All zeros is ready to write, or to read once a block has been unpacked into `streams`. */
struct codec {
    struct streams streams;
    struct header header;
    struct predictors predictors;
    struct key_numbers key_numbers;
    struct field_columns columns;
    micros time;
    struct port_key last_key; /* of any reading but a sample */
    silence_list silences;    /* The last reading of silences points at these. */

    /* These serve version 1, in which one record may become several readings. */
    bool is_version1;
    struct port_key local;
    reading_list migrated;
    size_t migrated_given;
};

/* Writes `header`. What follows needs nothing from before it. */
void codec_write_header(struct codec *codec);
void codec_write(struct codec *codec, const struct reading *reading);

void codec_expect_version1(struct codec *codec);
/* Returns false at the end of the block, or if the block is damaged. */
bool codec_read(struct codec *codec, struct reading *reading);
void codec_release(struct codec *codec);
