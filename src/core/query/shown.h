/* The findings that are to be shown. Every view, badge, report and verdict counts from this. */
#pragma once

#include "core/query/selection.h"

/* What is to be done with findings that have ended. */
enum ended_mode { ENDED_HIDDEN, ENDED_SHOWN, ENDED_COUNTED };

struct shown {
    VECTOR(const struct finding *) findings; /* in the fabric's order */
    VECTOR(uint8_t)
    by_index; /* of the fabric's findings: 0 if hidden, else its highest severity plus 1 */
    /* Of those that count, and are not silenced. */
    size_t counts[FINDING_KIND_COUNT][SEVERITY_COUNT];
    size_t incidents[SEVERITY_COUNT]; /* by highest severity */
    size_t silenced;                  /* incidents that are silenced */
};

/* The whole of a part that is shown is shown too. */
void shown_refresh(struct shown *shown, const struct fabric *fabric,
                   const struct selection *selection, enum ended_mode ended_mode);
void shown_release(struct shown *shown);

bool shown_has(const struct shown *shown, const struct fabric *fabric,
               const struct finding *finding);
/* The worst severity of a finding that is shown, and of its parts that are. */
enum severity shown_max_severity(const struct shown *shown, const struct fabric *fabric,
                                 const struct finding *finding);
/* How many of these kinds count at this severity. */
size_t shown_count(const struct shown *shown, finding_set kinds, enum severity severity);
