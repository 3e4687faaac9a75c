/* The tables of history.db, which docs/history-database.md describes. */
#pragma once

#include "core/history/entries.h"

enum { HISTORY_VERSION = 1 };

/* Row N takes a database from version N to the next, so a new one runs them all. */
extern const char *const schema_steps[HISTORY_VERSION];

/* These are in the order of `enum gauge_slot`. */
#define GAUGE_COLUMNS "raw, effective, symbol, rx1, rx2, rx3, rx4, tx1, tx2, tx3, tx4, temperature"
/* These are in the order of REMEMBERED_COUNTERS. */
#define COUNTER_COLUMNS                                                                   \
    "symbol_errors, link_recoveries, link_downs, receive_errors, link_integrity_errors, " \
    "buffer_overruns, transmit_words"

/* Hourly readings are kept for so long, and their daily means for all of the history. */
#define HOURS_KEPT_FOR (14 * DAY)

/* Light and temperature are stored in hundredths, since a small whole number takes two bytes. */
enum { GAUGE_SCALE = 100 };

static inline bool slot_is_scaled(int slot)
{
    return slot >= SLOT_RX_POWER;
}

const char *outage_cause_word(enum outage_cause cause);
/* A word that is not known gives a drop. */
enum outage_cause outage_cause_of_word(const char *word);
