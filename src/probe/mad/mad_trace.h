/* One try of a request and its outcome, as a line of text that a stranger may read. */
#pragma once

#include "probe/mad/query.h"

enum try_outcome {
    TRY_ANSWERED,
    TRY_REFUSED,
    TRY_REDIRECTED,
    TRY_BUSY,
    TRY_TIMED_OUT,
    TRY_ABANDONED, /* the run ended first */
    TRY_STRAY,     /* a reply that came too late or twice, or that does not fit its request */
};

struct traced_try {
    enum try_outcome outcome;
    const char *adapter;
    micros time, elapsed; /* when the outcome was known, and how long after the send */
    struct packet *reply; /* NULL if none came */
    /* A stray reply has none of these. */
    const struct address *address;
    const struct query *query;
    int number; /* of the try, from 1 */
    uint64_t m_key;
};

/* The engine gives each try to `accept`, unless that is NULL. */
struct mad_trace {
    void (*accept)(void *context, const struct traced_try *traced);
    void *context;
};

enum { TRACE_LINE_SIZE = 2048 };

#define TRACE_COLUMNS                                                                              \
    "seconds adapter class method attribute modifier destination try outcome status microseconds " \
    "[port=N] [request=HEX] [reply=HEX]"

/* Returns the line's length. Keys read as zeros, and the zeros that end the data are left out. */
size_t trace_line(char line[TRACE_LINE_SIZE], const struct traced_try *traced, micros start);
/* Returns a number that is the same for tries that ask the same and end alike. */
uint64_t trace_kind(const struct traced_try *traced);
