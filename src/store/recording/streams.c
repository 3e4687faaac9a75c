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
static inline void put_bits(struct streams *streams, uint64_t value, unsigned count)
{
    assert(count <= BITS_AT_ONCE);
    byte_list *written = &streams->written[STREAM_BITS];
    unsigned first = streams->bits_used, end = first + count;
    size_t at = written->count - (first != 0);
    uint8_t *bytes = VECTOR_RESERVE(written, at + sizeof value) + at;
    uint64_t word = (first ? *bytes : 0) | (value & (((uint64_t)1 << count) - 1)) << first;
    memcpy(bytes, &(uint64_t){htole64(word)}, sizeof word);
    written->count = at + (end + 7) / 8;
    streams->bits_used = (int)(end % 8);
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

/* Codes the lowest `count` bits of `value`, and returns them. */
static inline uint64_t code_bits(struct streams *streams, uint64_t value, unsigned count)
{
    assert(count < 64);
    unsigned first = MIN(count, BITS_AT_ONCE);
    if (streams->reading) {
        value = read_bits(streams, first);
        return count > first ? value | read_bits(streams, count - first) << first : value;
    }
    put_bits(streams, value, first);
    if (count > first)
        put_bits(streams, value >> first, count - first);
    return value & (((uint64_t)1 << count) - 1);
}

static unsigned top_bit(uint64_t value)
{
    return 63 - __builtin_clzll(value | 1);
}

uint64_t stream_surprise(struct streams *streams, uint64_t difference)
{
    uint64_t top = stream_number(streams, STREAM_LENGTHS, top_bit(fold(difference)));
    streams->damaged |= top > 63;
    if (streams->damaged)
        return 0;
    return unfold((uint64_t)1 << top | code_bits(streams, fold(difference), top));
}

/*
 * A number's size is its three highest bits, plus 4 for each bit below them. So it rises by 4 when
 * the number doubles, and up to 8 it is the number itself. The lower bits are noise.
 */
enum { LARGEST_SIZE = 251, LEAST_LARGE_SIZE = 8, SIZE_PARTS = 16, MISSES_IN_THE_MEAN = 8 };

static unsigned size_of(uint64_t number)
{
    unsigned low_bits = MAX(top_bit(number), 2) - 2;
    return 4 * low_bits + (unsigned)(number >> low_bits);
}

static inline void note_size(struct usual_miss *usual, unsigned size)
{
    unsigned sum = usual->size * usual->count + size * SIZE_PARTS, count = usual->count + 1U;
    unsigned mean = count == MISSES_IN_THE_MEAN ? sum / MISSES_IN_THE_MEAN : sum / count;
    /* A busy counter meets its guess only when its port has gone idle. */
    if (!mean || (!size && mean >= LEAST_LARGE_SIZE * SIZE_PARTS))
        *usual = (struct usual_miss){0};
    else
        *usual = (struct usual_miss){mean, MIN(count, MISSES_IN_THE_MEAN - 1)};
}

void usual_miss_note(struct usual_miss *usual, uint64_t difference)
{
    note_size(usual, size_of(fold(difference)));
}

uint64_t stream_miss(struct streams *streams, struct usual_miss *usual, uint64_t difference)
{
    uint64_t folded = fold(difference), size = size_of(folded), expected = usual->size / SIZE_PARTS;
    if (expected < LEAST_LARGE_SIZE)
        size = stream_number(streams, STREAM_SMALL_MISSES, size);
    else
        size = expected + stream_difference(streams, STREAM_LARGE_MISSES, size - expected);
    streams->damaged |= size > LARGEST_SIZE;
    if (streams->damaged)
        return 0;
    note_size(usual, size);
    if (size < LEAST_LARGE_SIZE)
        return unfold(size);
    unsigned low_bits = size / 4 - 1;
    return unfold((4 + size % 4) << low_bits | code_bits(streams, folded, low_bits));
}

size_t streams_size(const struct streams *streams)
{
    size_t size = 0;
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        size += streams->written[stream].count;
    return size;
}

struct stream_ends streams_pack(struct streams *streams, byte_list *block)
{
    struct stream_ends ends;
    block->count = 0;
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        byte_list *written = &streams->written[stream];
        put_varint(block, written->count);
        VECTOR_RESERVE(block, block->count + written->count);
        if (written->count)
            memcpy(block->items + block->count, written->items, written->count);
        block->count += written->count;
        written->count = 0;
        ends.at[stream] = block->count;
    }
    streams->bits_used = 0;
    return ends;
}

void streams_unpack(struct streams *streams, const uint8_t *block, size_t size)
{
    const uint8_t *end = block + size;
    *streams = (struct streams){.reading = true};
    for (int stream = 0; stream < STREAM_COUNT && !streams->damaged; stream++) {
        if (stream == STREAM_SMALL_MISSES && block == end)
            return;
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
