/* Decides how often a check reads one port's bit errors, so that it counts only present ones. */
#pragma once

#include "core/base/base.h"

/* All zeros is a port that has yet to be read. */
struct error_watch {
    micros due; /* NEVER once enough is known */
    struct watched_total {
        uint32_t last;  /* the low bits of the total */
        uint8_t growth; /* so far; it sticks at its limit */
        uint8_t pairs;  /* of readings between which it grew */
    } effective, symbol;
    uint8_t readings;
    bool has_errors; /* on record */
};

void error_watch_note(struct error_watch *watch, uint64_t effective, uint64_t symbol, micros now);
