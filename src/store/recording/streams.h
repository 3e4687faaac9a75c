/*
 * The content of one block of a recording: a few streams of like values, which compress better
 * apart. Each call writes or reads, as the block was opened, so that one function can describe a
 * layout for both directions. docs/recording-format.md is the specification.
 */
#pragma once

#include "core/base/base.h"

enum stream {
    STREAM_KINDS,
    STREAM_READINGS,
    STREAM_PORTS,
    STREAM_TIMES,
    STREAM_MASKS,
    STREAM_LENGTHS,
    STREAM_BITS,
    STREAM_SMALL_MISSES, /* Blocks before version 3 end before this one. */
    STREAM_LARGE_MISSES,
    STREAM_COUNT
};

typedef VECTOR(uint8_t) byte_list;

struct streams {
    bool reading;
    bool damaged; /* a read went past an end, or met an impossible value; reads then give 0 */
    byte_list written[STREAM_COUNT];
    struct unread {
        const uint8_t *at, *end;
    } unread[STREAM_COUNT];
    int bits_used; /* of the current byte of STREAM_BITS */
    int depth;     /* of the records that are open */
};

/*
 * A record is a stretch of STREAM_READINGS that begins with its length. A reader gets 0 for the
 * fields that an earlier version lacked. Records may nest.
 */
struct record {
    size_t start;
    const uint8_t *outer_end;
};

struct record record_open(struct streams *streams);
void record_close(struct streams *streams, struct record record);

/* Writes `value` and returns it, or ignores it and returns what is read. */
uint64_t stream_number(struct streams *streams, enum stream stream, uint64_t value);
/* Codes a number in STREAM_READINGS. One that is over `most` is damage. */
uint64_t stream_bounded(struct streams *streams, uint64_t value, uint64_t most);
/* Codes a difference, which wraps round and is short when it is small in either direction. */
uint64_t stream_difference(struct streams *streams, enum stream stream, uint64_t difference);
/* Codes a difference that is not 0 and is mostly noise, as its length in bits and then the bits. */
uint64_t stream_surprise(struct streams *streams, uint64_t difference);

/* By how much some number has lately missed its guesses. All zeros means that it meets them. */
struct usual_miss {
    uint16_t size : 12; /* the mean size of the misses, in sixteenths */
    uint16_t count : 4; /* of the misses in that mean, up to a limit */
};

void usual_miss_note(struct usual_miss *usual, uint64_t difference);
/* Codes any difference, most briefly if it is about as large as usual, and notes it. */
uint64_t stream_miss(struct streams *streams, struct usual_miss *usual, uint64_t difference);

/* Codes a string's length and bytes in STREAM_READINGS. A reader's `text` must be all zeros. */
void stream_string(struct streams *streams, char *text, size_t size);
/* The same, but a reader gets it clean. */
void stream_text(struct streams *streams, char *text, size_t size);
/* The same for a string of any length, which a reader frees. */
void stream_long_text(struct streams *streams, char **text);

size_t streams_size(const struct streams *streams);
/* Where each stream ends in a block. */
struct stream_ends {
    size_t at[STREAM_COUNT];
};

/* Joins what was written into `block`, and starts afresh. */
struct stream_ends streams_pack(struct streams *streams, byte_list *block);
/* `block` must last while it is read. */
void streams_unpack(struct streams *streams, const uint8_t *block, size_t size);
bool streams_have_more(const struct streams *streams);
void streams_release(struct streams *streams);
