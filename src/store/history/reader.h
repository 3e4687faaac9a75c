/* Reads a subnet's history. It needs no write access, and does not hold up the recorder. */
#pragma once

#include "core/history/entries.h"

struct database;

bool history_exists(const char *folder);
/*
 * Gives what overlaps the period or the HISTORY_LOOKBACK before its end, and whatever is dated
 * later. The caller releases the records even if this fails.
 */
bool history_read(const char *folder, micros since, micros until, struct history_records *records,
                  struct text *error);
/* Gives what a collector needs to go on: the links in use, what is open on them, and the totals. */
bool history_read_last_state(struct database *database, struct entry_sink sink);
