/* Bytes on their way out. A large report has millions of numbers, too many for printf. */
#pragma once

#include "core/base/base.h"

#include <stdio.h>
#include <string.h>

/* All zeros is empty; its owner frees `bytes`. */
struct buffer {
    char *bytes;
    size_t length, capacity;
};

/* Where the next `size` bytes may be put. They count once they are added to `length`. */
static inline char *buffer_room(struct buffer *buffer, size_t size)
{
    buffer->bytes = vector_reserve(buffer->bytes, &buffer->capacity, buffer->length + size, 1);
    return buffer->bytes + buffer->length;
}

static inline void buffer_add_bytes(struct buffer *buffer, const char *bytes, size_t size)
{
    memcpy(buffer_room(buffer, size), bytes, size);
    buffer->length += size;
}

static inline void buffer_add_char(struct buffer *buffer, char byte)
{
    buffer_add_bytes(buffer, &byte, 1);
}

static inline void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_add_bytes(buffer, text, strlen(text));
}

enum { MOST_DIGITS = 15 };

/* These give exactly what printf does for "%llu", "%.*f" and "%.*g", up to MOST_DIGITS. */
void buffer_add_whole(struct buffer *buffer, uint64_t value);
void buffer_add_fixed(struct buffer *buffer, double value, int decimals);
void buffer_add_significant(struct buffer *buffer, double value, int digits);

/* Empties it into `out`, if it holds enough to be worth a system call. */
void buffer_spill(struct buffer *buffer, FILE *out);
/* Writes what is left, and frees it. */
void buffer_finish(struct buffer *buffer, FILE *out);
