/* Dates and times of day, as people and other tools write them. */
#pragma once

#include "core/base/base.h"

#include <time.h>

struct date {
    struct tm parts; /* those that were not written are 0 */
    bool has_day, has_time, has_seconds;
};

/*
 * Reads a day (2026-12-24 or 2026/12/24), a time (02:10 or 02:10:30), or both with a blank or a T
 * between them. It returns the rest of the text, or NULL if the text begins with neither.
 */
const char *date_parse(const char *text, struct date *date);
/* Takes the date as local time, `days` later. It fails for a day that the month does not have. */
bool date_to_local(const struct date *date, int days, micros *wall);
/* How far local time is ahead of UTC at that moment. */
micros date_utc_offset(micros wall);
