/* Events that wait, whole and in order, for an output that is not ready for them. */
#pragma once

#include "core/model/fabric.h"

/* An output that stays away must not use up the memory. One last notice counts the rest. */
enum { MOST_QUEUED_EVENTS = 200000 };

/* All zeros is empty. */
struct event_queue {
    VECTOR(struct event) events;
    size_t dated; /* so many have their final time of day */
    size_t dropped;
};

void event_queue_add(struct event_queue *queue, const struct event *event);
struct event_sink event_queue_sink(struct event_queue *queue);
/*
 * Dates the new events by the last sweep's clock, since the first sweep brings the time of day and
 * a later one may find it set. It must be called before the fabric starts afresh.
 */
void event_queue_date(struct event_queue *queue, const struct fabric *fabric);
/* Empties the queue and frees its memory. */
void event_queue_clear(struct event_queue *queue);
