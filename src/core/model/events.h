/* A bounded log of what changed. */
#pragma once

#include "core/reading.h"

enum event_kind {
    EVENT_LINK_DOWN,
    EVENT_LINK_UP,
    EVENT_RETRAINED,
    EVENT_ENABLED_CHANGED,
    EVENT_LID_CHANGED,
    EVENT_UNRESPONSIVE,
    EVENT_BACK,
    EVENT_COUNTERS_RESET,
    EVENT_COUNTERS_LOST,
    EVENT_SM_CHANGED,
    EVENT_FINDING_BEGAN,
    EVENT_FINDING_ENDED,
    EVENT_NOTE,
    EVENT_NOTICE, /* a note that the user should see at once */
    EVENT_KIND_COUNT,
};

struct event_type {
    const char *name;
    bool bad;
    unsigned most_a_sweep; /* the rest are only counted */
};

extern const struct event_type event_types[EVENT_KIND_COUNT];

struct event {
    uint64_t serial; /* from 1 */
    uint64_t sweep;  /* the one that it came before the end of */
    micros time;
    enum event_kind kind;
    struct port_key key; /* GUID 0 if it is about no one port */
    char text[NOTE_SIZE];
};

enum { EVENT_LOG_SIZE = 1000 };

struct event_log {
    uint64_t count;     /* ever logged */
    uint64_t forgotten; /* of those, from before the fabric last started afresh */
    unsigned this_sweep[EVENT_KIND_COUNT];
    struct event ring[EVENT_LOG_SIZE];
};

void events_add(struct event_log *log, const struct event *event);
/* A flood of one kind, which would flush the log, is summed up here in one line. */
void events_end_sweep(struct event_log *log, uint64_t sweep, micros time);
/* The event `age` steps before the newest, or NULL. */
const struct event *events_get(const struct event_log *log, size_t age);
/* -1 if there is none such. */
int event_kind_named(const char *name);
