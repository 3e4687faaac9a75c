/* What a codec remembers from one record to the next. */
#pragma once

#include "core/model/policy.h"
#include "store/recording/samples.h"
#include "store/recording/version1.h"

/* A field of records that come by the thousand, which is coded against the last record's. */
struct field_column {
    uint64_t last;
    struct usual_miss usual;
};

enum { SAVED_STATE_COLUMN_SETS = 16 };

struct field_columns {
    uint64_t key, peer; /* as `key_numbers` has them */
    struct field_column attributes[ATTRIBUTE_COUNT];
    struct field_column saved_states[SAVED_STATE_COLUMN_SETS][SAVED_STATE_SIZE];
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
