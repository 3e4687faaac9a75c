/* The findings that are to be shown. Every view, badge, report and verdict counts from this. */
#pragma once

#include "core/query/selection.h"

struct shown {
    VECTOR(const struct finding *) findings;            /* in the fabric's order */
    VECTOR(bool) by_index;                              /* of the fabric's findings */
    size_t holding[FINDING_KIND_COUNT][SEVERITY_COUNT]; /* those that have not ended */
};

void shown_refresh(struct shown *shown, const struct fabric *fabric,
                   const struct selection *selection, bool with_ended);
void shown_release(struct shown *shown);

/* How many of these kinds hold at this severity. */
size_t shown_count(const struct shown *shown, finding_set kinds, enum severity severity);
