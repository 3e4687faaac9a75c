/* Short strings passed by value, and the cleaning of text that other hosts chose. */
#pragma once

#include "core/base/base.h"

#include <stdarg.h>

/* What does not fit is dropped, between characters. */
struct text {
    size_t length;
    char s[1016];
};

PRINTF_LIKE(1) struct text text_of(const char *format, ...);
PRINTF_LIKE(2) void text_add(struct text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_add_list(struct text *text, const char *format,
                                                         va_list arguments);
/* Adds `separator` first, unless the text is empty. */
void text_join(struct text *text, const char *separator, const char *item);

/* Says why something failed, and returns false for the caller to pass on. */
PRINTF_LIKE(2) bool fail_with(struct text *error, const char *format, ...);

/* Copies `raw` as valid UTF-8, with '?' for whatever could steer a terminal or is no character. */
void text_clean(char *clean, size_t size, const char *raw);
/* Copies as much as fits, in whole characters. */
void text_copy(char *to, size_t size, const char *from);

/* 950, 12.3k, 4.50G. */
struct text text_quantity(double value);
/* 250 us, 12 ms, 3 s, 5 min, 2 h. */
struct text text_duration(micros span);
/* "1 link", "2 links". */
struct text text_count(size_t count, const char *noun);
/* "12,288" */
struct text text_grouped(size_t count);
struct text text_guid(uint64_t guid);

/* A whole decimal or 0x number, and nothing else. */
bool parse_unsigned(const char *text, uint64_t *value);
/* The same, but hexadecimal with or without 0x. */
bool parse_hex(const char *text, uint64_t *value);
/* "90s", "10m", "1.5h", "7d", "2w", or seconds alone; above 0 and up to ten years. */
bool parse_duration(const char *text, micros *span);
/* "2e-9", "4.5e-11", or "0". */
struct text text_ratio(double value);
/* For a u64_map; the same in any letter case. */
uint64_t name_digest(const char *name);
/* Counts the bytes to add, drop or change to make one word the other. Long words are cut. */
size_t text_distance(const char *a, const char *b);
