/* The past of --demo=week, which the real prober, rules and store go through by a fake clock. */
#pragma once

#include "core/history/assessment.h"
#include "core/model/policy.h"

/* The week ends when the query does. This takes a moment, and leaves no file behind. */
bool made_up_week_read(const struct policy *policy, const struct history_query *query,
                       struct history_records *records, struct text *error);
