/* Turns what happens to a fabric into the entries of its history. */
#pragma once

#include "core/history/entries.h"
#include "core/model/fabric.h"

struct collector;

/* With `is_of_past` the fabric is a replayed one, so nothing of it is said to last until now. */
struct collector *collector_new(const struct fabric *fabric, struct entry_sink sink,
                                bool is_of_past);
/* Hands out whatever is still held back, and frees the collector, which may be NULL. */
void collector_close(struct collector *collector);

/* Before the first reading, this takes a history's links, totals and open records. */
struct entry_sink collector_restoring_sink(struct collector *collector);

/* Call these around each reading that the fabric applies, and send its events to the sink. */
void collector_before_reading(struct collector *collector, const struct reading *reading);
void collector_after_reading(struct collector *collector, const struct reading *reading);
struct event_sink collector_event_sink(struct collector *collector);
