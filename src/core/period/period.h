/*
 * Adds up a stretch of time: each port's growth, each link's faults and each alarm's episodes. It
 * follows one fabric across restarts and gaps, and its size does not depend on how long it runs.
 */
#pragma once

#include "core/period/sums.h"

/* The fabric must outlive the period. */
struct period *period_new(const struct fabric *fabric, bool restarts_at_mark);
void period_free(struct period *period);

/* The owner calls these two round `fabric_apply`, and passes the fabric's events to the sink. */
void period_before_reading(struct period *period, const struct reading *reading);
void period_after_reading(struct period *period, const struct reading *reading);
struct event_sink period_event_sink(struct period *period);
/* Forgets all that has been added up, and begins at the fabric's present. */
void period_begin_again(struct period *period);

/*
 * Returns the fabric at the period's end, with the period's totals as its growth since the mark,
 * and with the alarms that have ended among its findings. `judges_traffic` adds the findings that
 * the period's traffic gives as a whole. The period owns the result until the next call.
 */
const struct fabric *period_conclude(struct period *period, bool judges_traffic);

/* These return NULL if the period has nothing on it. */
const struct episodes *period_episodes(const struct period *period, const struct finding *finding);
const struct period_link *period_link_at(const struct period *period,
                                         const struct finding *finding);
/* The result is in microseconds since 1970, or 0 if the source has no time of day. */
micros period_wall(const struct period *period, micros time);
