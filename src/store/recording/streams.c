#include "store/recording/streams.h"

#include "core/base/text.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_VARINT = 10, BITS_AT_ONCE = 56 };

static void put_varint(byte_list *bytes, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        VECTOR_ADD(bytes, (uint8_t)(value | 0x80));
    VECTOR_ADD(bytes, (uint8_t)value);
}

static uint64_t read_varint(const uint8_t **at, const uint8_t *end, bool *damaged)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && *at != end; shift += 7) {
        uint8_t byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    *damaged = true;
    return 0;
}

__attribute__((noinline)) static uint64_t code_varint(struct streams *streams, enum stream stream,
                                                      uint64_t value)
{
    struct unread *unread = &streams->unread[stream];
    if (streams->reading && streams->depth && unread->at == unread->end)
        return 0;
    if (streams->reading)
        return read_varint(&unread->at, unread->end, &streams->damaged);
    put_varint(&streams->written[stream], value);
    return value;
}

uint64_t stream_number(struct streams *streams, enum stream stream, uint64_t value)
{
    /* This path is quick, since most numbers take one byte and a seek reads millions. */
    struct unread *unread = &streams->unread[stream];
    return unread->at != unread->end && *unread->at < 0x80 ? *unread->at++
                                                           : code_varint(streams, stream, value);
}

void stream_string(struct streams *streams, char *text, size_t size)
{
    uint64_t length = stream_number(streams, STREAM_READINGS, strnlen(text, size - 1));
    streams->damaged |= length >= size;
    for (size_t i = 0; i < length && !streams->damaged; i++)
        text[i] = (char)stream_number(streams, STREAM_READINGS, (uint8_t)text[i]);
}

uint64_t stream_bounded(struct streams *streams, uint64_t value, uint64_t most)
{
    value = stream_number(streams, STREAM_READINGS, value);
    streams->damaged |= value > most;
    return value > most ? 0 : value;
}

void stream_text(struct streams *streams, char *text, size_t size)
{
    stream_string(streams, text, size);
    if (streams->reading)
        text_clean(text, size, text);
}

void stream_long_text(struct streams *streams, char **text)
{
    if (!streams->reading) {
        stream_string(streams, *text, strlen(*text) + 1);
        return;
    }
    const struct unread *unread = &streams->unread[STREAM_READINGS];
    size_t length = stream_bounded(streams, 0, unread->end - unread->at);
    *text = allocate(length + 1, 1);
    for (size_t i = 0; i < length && !streams->damaged; i++)
        (*text)[i] = (char)stream_number(streams, STREAM_READINGS, 0);
    text_clean(*text, length + 1, *text);
}

struct record record_open(struct streams *streams)
{
    struct unread *facts = &streams->unread[STREAM_READINGS];
    struct record record = {streams->written[STREAM_READINGS].count, facts->end};
    if (streams->reading) {
        uint64_t length = read_varint(&facts->at, facts->end, &streams->damaged);
        streams->damaged |= length > (size_t)(facts->end - facts->at);
        facts->end = streams->damaged ? facts->at : facts->at + length;
    }
    streams->depth++;
    return record;
}

static void insert_length(byte_list *bytes, size_t start)
{
    uint8_t digits[LONGEST_VARINT];
    size_t length = bytes->count - start;
    put_varint(bytes, length);
    size_t size = bytes->count - start - length;
    memcpy(digits, bytes->items + start + length, size);
    memmove(bytes->items + start + size, bytes->items + start, length);
    memcpy(bytes->items + start, digits, size);
}

void record_close(struct streams *streams, struct record record)
{
    struct unread *facts = &streams->unread[STREAM_READINGS];
    assert(streams->depth > 0);
    streams->depth--;
    if (streams->reading)
        *facts = (struct unread){facts->end, record.outer_end};
    else
        insert_length(&streams->written[STREAM_READINGS], record.start);
}

/* 0, -1, 1, -2, ... become 0, 1, 2, 3, ... */
static uint64_t fold(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static uint64_t unfold(uint64_t folded)
{
    return folded >> 1 ^ -(folded & 1);
}

uint64_t stream_difference(struct streams *streams, enum stream stream, uint64_t difference)
{
    return unfold(stream_number(streams, stream, fold(difference)));
}

/* Bits are written lowest first, and fill each byte from its lowest bit. */
static void put_bits(struct streams *streams, uint64_t value, int count)
{
    byte_list *written = &streams->written[STREAM_BITS];
    for (int done = 0, step; done < count;
         done += step, streams->bits_used = (streams->bits_used + step) % 8) {
        step = MIN(8 - streams->bits_used, count - done);
        if (!streams->bits_used)
            VECTOR_ADD(written, 0);
        written->items[written->count - 1] |= (value >> done & ((1U << step) - 1))
                                              << streams->bits_used;
    }
}

static inline uint64_t read_bits(struct streams *streams, unsigned count)
{
    assert(count <= BITS_AT_ONCE);
    struct unread *unread = &streams->unread[STREAM_BITS];
    size_t left = unread->end - unread->at;
    unsigned first = streams->bits_used, end = first + count;
    uint64_t word = 0;
    if (left >= sizeof word) {
        memcpy(&word, unread->at, sizeof word);
    } else if (end <= 8 * left) {
        memcpy(&word, unread->at, left);
    } else {
        streams->damaged = true;
        return 0;
    }
    unread->at += end / 8;
    streams->bits_used = (int)(end % 8);
    return le64toh(word) >> first & (((uint64_t)1 << count) - 1);
}

uint64_t stream_residual(struct streams *streams, uint64_t difference)
{
    if (!streams->reading) {
        uint64_t folded = fold(difference);
        int top_bit = folded ? 63 - __builtin_clzll(folded) : 0;
        stream_number(streams, STREAM_LENGTHS, top_bit);
        put_bits(streams, folded, top_bit);
        return difference;
    }
    uint64_t top_bit = stream_number(streams, STREAM_LENGTHS, 0);
    streams->damaged |= top_bit > 63;
    if (streams->damaged)
        return 0;
    uint64_t bits = read_bits(streams, MIN(top_bit, BITS_AT_ONCE));
    if (top_bit > BITS_AT_ONCE)
        bits |= read_bits(streams, top_bit - BITS_AT_ONCE) << BITS_AT_ONCE;
    return unfold((uint64_t)1 << top_bit | bits);
}

size_t streams_size(const struct streams *streams)
{
    size_t size = 0;
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        size += streams->written[stream].count;
    return size;
}

void streams_pack(struct streams *streams, byte_list *block)
{
    block->count = 0;
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        byte_list *written = &streams->written[stream];
        put_varint(block, written->count);
        VECTOR_RESERVE(block, block->count + written->count);
        if (written->count)
            memcpy(block->items + block->count, written->items, written->count);
        block->count += written->count;
        written->count = 0;
    }
    streams->bits_used = 0;
}

void streams_unpack(struct streams *streams, const uint8_t *block, size_t size)
{
    const uint8_t *end = block + size;
    *streams = (struct streams){.reading = true};
    for (int stream = 0; stream < STREAM_COUNT && !streams->damaged; stream++) {
        uint64_t length = read_varint(&block, end, &streams->damaged);
        streams->damaged |= length > (size_t)(end - block);
        streams->unread[stream].at = block;
        streams->unread[stream].end = block += streams->damaged ? 0 : length;
    }
}

bool streams_have_more(const struct streams *streams)
{
    return !streams->damaged &&
           streams->unread[STREAM_KINDS].at != streams->unread[STREAM_KINDS].end;
}

void streams_release(struct streams *streams)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        free(streams->written[stream].items);
}
