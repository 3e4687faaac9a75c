/* What a run of ibqueryerrors says of the ports and counters that it does not list. */
#pragma once

#include "core/ib/counters.h"

struct error_run {
    bool lists_errors;     /* This is false for any other file, and for --counters. */
    bool is_whole;         /* It has its summary, and as many rows as that counts. */
    bool clears;           /* Its command line has -k. */
    uint64_t nodes, ports; /* that it checked */
    uint64_t failures;     /* queries that got no answer */
    uint64_t failed_lids;  /* a digest of those that it names */
    counter_set suppressed;
    uint64_t threshold[ERROR_COUNTER_COUNT]; /* A counter is listed only above it. */
};
