/* What a report says of one thing, before it is put in any format. */
#pragma once

#include "core/base/base.h"

#include <math.h>

enum value_type {
    VALUE_ABSENT, /* it does not apply here, so JSON leaves its key out */
    VALUE_NULL,   /* it is not known */
    VALUE_BOOL,
    VALUE_WHOLE,
    VALUE_REAL,    /* always finite */
    VALUE_SECONDS, /* a real, given to the microsecond */
    VALUE_WORD,    /* one of the program's own, which no format needs to escape */
    VALUE_TEXT,    /* any other text: a stranger may have chosen it */
    VALUE_LIST,
};

/* It owns nothing that it points to. */
struct value {
    enum value_type type;
    uint32_t count; /* of a list's items */
    union {
        uint64_t whole; /* 0 or 1 for a bool */
        double real;
        const char *text;
        const struct value *items;
    };
};

#define ABSENT_VALUE ((struct value){VALUE_ABSENT})
#define NULL_VALUE ((struct value){VALUE_NULL})

static inline bool value_is_known(struct value value)
{
    return value.type != VALUE_ABSENT && value.type != VALUE_NULL;
}

static inline struct value value_bool(bool truth)
{
    return (struct value){VALUE_BOOL, .whole = truth};
}

static inline struct value value_whole(uint64_t whole)
{
    return (struct value){VALUE_WHOLE, .whole = whole};
}

static inline struct value value_list(const struct value *items, uint32_t count)
{
    return (struct value){VALUE_LIST, count, .items = items};
}

/* The rest give null for what stands for "not known": zero, NaN or NULL. */

static inline struct value value_nonzero(uint64_t whole)
{
    return whole ? value_whole(whole) : NULL_VALUE;
}

static inline struct value value_real(double real)
{
    return isfinite(real) ? (struct value){VALUE_REAL, .real = real} : NULL_VALUE;
}

static inline struct value value_seconds(micros span)
{
    return span > 0 ? (struct value){VALUE_SECONDS, .real = to_seconds(span)} : NULL_VALUE;
}

static inline struct value value_word(const char *word)
{
    return word ? (struct value){VALUE_WORD, .text = word} : NULL_VALUE;
}

static inline struct value value_text(const char *text)
{
    return text ? (struct value){VALUE_TEXT, .text = text} : NULL_VALUE;
}
