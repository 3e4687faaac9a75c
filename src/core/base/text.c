#include "core/base/text.h"

#include "core/base/u64_map.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

void text_add_list(struct text *text, const char *format, va_list arguments)
{
    size_t room = sizeof text->s - text->length;
    int wanted = vsnprintf(text->s + text->length, room, format, arguments);
    if (wanted >= 0 && (size_t)wanted < room) {
        text->length += wanted;
        return;
    }
    size_t end = wanted < 0 ? text->length : sizeof text->s - 2;
    while (end > text->length && continues_character(text->s[end]))
        end--;
    text->s[end] = '\0';
    text->length = end;
}

void text_add(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add_list(text, format, arguments);
    va_end(arguments);
}

struct text text_of(const char *format, ...)
{
    struct text text;
    va_list arguments;
    text.length = 0;
    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    return text;
}

void text_join(struct text *text, const char *separator, const char *item)
{
    text_add(text, "%s%s", text->length ? separator : "", item);
}

bool fail_with(struct text *error, const char *format, ...)
{
    enum { KEPT_AT_EACH_END = 400 };
    char *whole = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&whole, format, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    *error = text_of("%s", whole);
    /* A message ends with its cause, so a long one loses its middle, which is mostly a path. */
    if (error->length < (size_t)length) {
        char start[KEPT_AT_EACH_END];
        const char *end = whole + length - KEPT_AT_EACH_END;
        while (continues_character(*end))
            end++;
        text_copy(start, sizeof start, whole);
        *error = text_of("%s...%s", start, end);
    }
    free(whole);
    return false;
}

/* Where it is inlined, gcc warns of a source that is shorter than the bound, which is harmless. */
__attribute__((noinline)) void text_copy(char *to, size_t size, const char *from)
{
    size_t length = strnlen(from, size - 1);
    while (length && from[length] && continues_character(from[length]))
        length--;
    memmove(to, from, length);
    to[length] = '\0';
}

/* Controls, line separators, and the marks that reverse the direction of what follows. */
static bool is_harmless(wchar_t c)
{
    return c >= 0x20 && c <= 0x10FFFF && !(c >= 0x7F && c <= 0x9F) && c != 0x061C &&
           !(c >= 0x200B && c <= 0x200F) && !(c >= 0x2028 && c <= 0x202E) &&
           !(c >= 0x2066 && c <= 0x2069) && c != 0xFEFF;
}

/* The bytes that the first character takes, or 0 if they are not UTF-8. */
static size_t decode_character(const char *bytes, wchar_t *character)
{
    char copy[4], *in = copy, *out = (char *)character;
    size_t in_left = strnlen(bytes, sizeof copy), out_left = sizeof *character;
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    if ((intptr_t)decoder == -1)
        return 0;
    memcpy(copy, bytes, in_left);
    iconv(decoder, &in, &in_left, &out, &out_left);
    iconv_close(decoder);
    return in - copy;
}

void text_clean(char *clean, size_t size, const char *raw)
{
    size_t length = 0;
    while (*raw) {
        wchar_t character = (unsigned char)*raw;
        size_t taken = character < 0x80 ? 1 : decode_character(raw, &character);
        bool keep = taken && is_harmless(character);
        size_t needed = keep ? taken : 1;
        if (length + needed >= size)
            break;
        memmove(clean + length, keep ? raw : "?", needed);
        length += needed;
        raw += MAX(taken, 1);
    }
    clean[length] = '\0';
}

struct text text_quantity(double value)
{
    static const char prefixes[] = "kMGTPE";
    if (value < 9999.5) {
        bool whole = value >= 99.95 || value == floor(value);
        return text_of("%.*f", whole ? 0 : value < 0.1 ? 2 : 1, value);
    }
    size_t prefix = 0;
    for (value /= 1000; value >= 999.5 && prefixes[prefix + 1]; prefix++)
        value /= 1000;
    return text_of("%.*f%c", value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value, prefixes[prefix]);
}

struct text text_duration(micros span)
{
    if (span < MILLISECOND)
        return text_of("%d us", (int)MAX(span, 0));
    if (span < 999500)
        return text_of("%.0f ms", to_seconds(span) * 1000);
    if (span < 10 * SECOND)
        return text_of("%.2g s", to_seconds(span));
    if (span < 2 * MINUTE)
        return text_of("%.0f s", to_seconds(span));
    if (span < 120 * MINUTE)
        return text_of("%.0f min", to_seconds(span) / 60);
    return text_of("%.0f h", to_seconds(span) / 3600);
}

struct text text_count(size_t count, const char *noun)
{
    size_t length = strlen(noun);
    bool hisses = length > 2 && (!strcmp(noun + length - 2, "ch") || noun[length - 1] == 's');
    return text_of("%zu %s%s", count, noun, count == 1 ? "" : hisses ? "es" : "s");
}

struct text text_grouped(size_t count)
{
    struct text digits = text_of("%zu", count), grouped = {0};
    for (size_t i = 0; i < digits.length; i++) {
        if (i && (digits.length - i) % 3 == 0)
            text_add(&grouped, ",");
        text_add(&grouped, "%c", digits.s[i]);
    }
    return grouped;
}

struct text text_guid(uint64_t guid)
{
    return text_of("0x%016" PRIx64, guid);
}

static bool parse_digits(const char *text, int base, uint64_t *value)
{
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X')) {
        text += 2;
        base = 16;
    }
    if (!*text || text[strspn(text, base == 16 ? "0123456789abcdefABCDEF" : "0123456789")])
        return false;
    errno = 0;
    *value = strtoull(text, NULL, base);
    return errno == 0;
}

bool parse_unsigned(const char *text, uint64_t *value)
{
    return parse_digits(text, 10, value);
}

bool parse_hex(const char *text, uint64_t *value)
{
    return parse_digits(text, 16, value);
}

bool parse_duration(const char *text, micros *span)
{
    static const struct {
        const char *name;
        micros length;
    } units[] = {{"", SECOND}, {"s", SECOND}, {"m", MINUTE}, {"min", MINUTE},
                 {"h", HOUR},  {"d", DAY},    {"w", 7 * DAY}};
    char *unit;
    double number = strtod(text, &unit);
    for (size_t i = 0; i < COUNT_OF(units) && strspn(text, "0123456789.") == (size_t)(unit - text);
         i++) {
        double length = number * (double)units[i].length;
        if (!strcasecmp(unit + (*unit == ' '), units[i].name) && length >= 1 &&
            length <= 3653.0 * DAY) {
            *span = llround(length);
            return true;
        }
    }
    return false;
}

struct text text_ratio(double value)
{
    if (!(value > 0) || isinf(value))
        return text_of("%s", value == 0 ? "0" : "?");
    int exponent = (int)floor(log10(value * 1.005));
    return text_of("%.2ge%d", fmax(value / pow(10, exponent), 1), exponent);
}

uint64_t name_digest(const char *name)
{
    struct text lower = text_of("%s", name);
    for (char *letter = lower.s; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return digest_of(lower.s, lower.length);
}

size_t text_distance(const char *a, const char *b)
{
    enum { LONGEST_WORD = 64 };
    size_t row[LONGEST_WORD + 1], length = strnlen(b, LONGEST_WORD);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; i < LONGEST_WORD && a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t changed = diagonal + (a[i] != b[j - 1]), beside = MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = MIN(changed, beside);
        }
    }
    return row[length];
}
