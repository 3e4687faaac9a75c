/*
 * The proof of a repair. A cable passes once it has held its full rate for long enough, with no
 * drop, and each direction has carried enough bits to show its error ratio under the limit.
 */
#pragma once

#include "core/model/planes.h"

#define LEAST_VERIFICATION (10 * MINUTE)

enum verification_result {
    VERIFICATION_RUNS,
    VERIFICATION_PASSED,
    VERIFICATION_FAILED,
    VERIFICATION_UNKNOWN
};

/* Devices count errors in up to three ways, and each must be under its own limit. */
enum error_source { STANDARD_COUNTERS, VENDOR_SYMBOL, VENDOR_EFFECTIVE, ERROR_SOURCE_COUNT };

/* What one source has counted at one port since the verification began. */
struct error_tally {
    micros last_read; /* 0 if the port has never given this count */
    micros span;
    double bits, limit;
    uint64_t errors;
};

/* One end of one plane, which counts the errors of what it receives. */
struct receiver {
    struct port_key key;
    struct error_tally tallies[ERROR_SOURCE_COUNT];
    uint64_t symbol_errors, receive_errors;                          /* their growth */
    uint64_t vendor_milliseconds, vendor_totals[ERROR_SOURCE_COUNT]; /* as last read */
};

/* The fabric must not start afresh while this lasts, which a live one never does. */
struct verification {
    struct port_key port;
    micros wanted; /* the least time for which the link must hold */
    micros asked;  /* by the fabric's clock */
    micros began;  /* when the link was first seen Active at both ends; 0 until then */
    struct receiver receivers[2 * MAX_PLANES];
    size_t receiver_count;
    enum verification_result result;
    struct text reason; /* for a result other than a pass: a sentence or two */
};

/* How far the least advanced direction has come. */
struct verification_progress {
    micros watched;
    micros left; /* if no more errors come */
    double bits;
    uint64_t errors;    /* that reached the data, in all directions together */
    double ratio_bound; /* at 95% confidence, of the worst direction; NaN until bits have passed */
    double limit;
    bool has_vendor_counters; /* at both ends */
};

/* `wanted` is raised to the least. */
void verification_begin(struct verification *verification, const struct fabric *fabric,
                        const struct port *port, micros wanted);
/* Call it after every sweep, while the result is VERIFICATION_RUNS. */
void verification_update(struct verification *verification, const struct fabric *fabric);
PRINTF_LIKE(3)
void verification_end(struct verification *verification, enum verification_result result,
                      const char *format, ...);
struct verification_progress verification_progress(const struct verification *verification,
                                                   const struct fabric *fabric);
