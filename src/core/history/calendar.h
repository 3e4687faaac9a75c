/* Local days and months, for a core that cannot ask the system for them. */
#pragma once

#include "core/history/assessment.h"

/* These give the local midnight that begins the day of `wall`, the next day, and its month. */
micros day_start(const struct history_query *query, micros wall);
micros next_day_start(const struct history_query *query, micros wall);
micros month_start(const struct history_query *query, micros wall);

/* "today at 03:12", "yesterday at 17:00", "on the 12th", or in another month "on 12 Nov". */
struct text when_text(const struct history_query *query, micros wall);
/* "40 min", "7 h", "3 days". */
struct text span_text(micros span);
/* "is past its limit", "reaches its limit within a day", "reaches its limit in about 3 days". */
struct text limit_text(double days);
/* "1st", "12th", "23rd". */
struct text ordinal_text(uint64_t number);
