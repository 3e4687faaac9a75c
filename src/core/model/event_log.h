/* The latest events, for the screen. Only here is a flood of one kind folded into one line. */
#pragma once

#include "core/model/events.h"

/* One sweep's events so far, by kind. All zeros begins a sweep. */
struct event_fold {
    unsigned count[EVENT_KIND_COUNT];
    uint64_t last_line[EVENT_KIND_COUNT];
};

/*
 * Counts an event, and returns the number of the line to put it on: `next_line`, or in a flood the
 * last line of its kind. The event is then rewritten to say how many that line stands for.
 */
uint64_t event_fold_place(struct event_fold *fold, struct event *event, uint64_t next_line);

enum { EVENT_LOG_SIZE = 1000 };

struct event_log {
    uint64_t count;     /* lines ever added */
    uint64_t forgotten; /* of those, from before the fabric last started afresh */
    struct event_fold fold;
    struct event ring[EVENT_LOG_SIZE];
};

void event_log_add(struct event_log *log, const struct event *event);
void event_log_end_sweep(struct event_log *log);
/* It returns the line `age` steps before the newest, or NULL. */
const struct event *events_get(const struct event_log *log, size_t age);
