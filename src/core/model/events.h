/* What changed, as data. Every event goes to the fabric's sink, and is worded only for output. */
#pragma once

#include "core/reading.h"

/* A link is a pair of ports. The lower key comes first, and an unknown end is last, with GUID 0. */
struct link_id {
    struct port_key ends[2];
};

/* A cable is a serial number, which may move to another link. It is empty until it is read. */
struct cable_id {
    char serial[ATTRIBUTE_TEXT_SIZE];
};

enum severity { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_ERROR, SEVERITY_COUNT };

/* Each kind's comment names the amounts that it sets. */
enum event_kind {
    EVENT_LINK_DOWN,       /* count of drops, is_planned, cause */
    EVENT_LINK_UP,         /* new_rate; duration of the outage, if one was seen */
    EVENT_RETRAINED,       /* old_rate, new_rate */
    EVENT_ENABLED_CHANGED, /* property; its masks in old_value and new_value */
    EVENT_LID_CHANGED,     /* old_value, new_value */
    EVENT_UNRESPONSIVE,
    EVENT_BACK,           /* duration */
    EVENT_COUNTERS_RESET, /* counters, and their count */
    EVENT_COUNTERS_LOST,  /* count of nodes */
    EVENT_SM_CHANGED,     /* cause */
    EVENT_FINDING_BEGAN,
    EVENT_FINDING_ENDED, /* duration, peak, cause */
    EVENT_NOTE,
    EVENT_NOTICE,        /* a note that the user should see at once */
    EVENT_LINK_VERIFIED, /* duration for which it was watched; age */
    EVENT_KIND_COUNT,
};

/* Recordings store these numbers, so a new one goes at the end. */
enum event_cause {
    EVENT_CAUSE_NONE,
    EVENT_CAUSE_COUNTER,  /* only LinkDownedCounter showed the drop */
    EVENT_CAUSE_SM_LOST,  /* the master stopped answering, and no other took over */
    EVENT_CAUSE_SILENCED, /* the finding still holds, and was silenced */
    EVENT_CAUSE_MERGED,   /* the finding still holds, as part of a larger incident */
};

/* An event holds no pointer, so a copy stays true whatever becomes of the fabric. */
struct event {
    enum event_kind kind;
    enum severity severity;
    micros time;         /* by the source's steady clock */
    micros wall;         /* the time of day; 0 before the first sweep, or with no clock */
    struct port_key key; /* GUID 0 if it is about no one port */
    struct link_id link;
    struct cable_id cable;
    uint64_t finding_key; /* 0 if it is about no finding */
    int finding_kind;     /* its row in the table of findings, which the model does not know */

    enum event_cause cause;
    bool is_planned; /* we took the link down ourselves */
    uint32_t count;
    micros duration;
    micros age; /* by which it came before `time`, if we were told of it only later */
    float peak; /* in the unit of `finding_measure` */
    struct rate old_rate, new_rate;
    enum link_property property;
    uint16_t old_value, new_value;
    counter_set counters;

    /*
     * Names and evidence change, so this keeps the subject as it was then: the label of the port or
     * link, or the finding's description. Of a note, or if `is_worded`, it is the whole sentence.
     */
    char text[NOTE_SIZE];
    bool is_worded;
};

struct finding;

/* Both arguments last only for the call. `finding` is NULL unless one began or ended. */
struct event_sink {
    void (*accept)(void *context, const struct event *event, const struct finding *finding);
    void *context;
};

struct event_type {
    const char *name;
    bool bad;
    unsigned most_shown; /* of one sweep's, on the screen */
};

extern const struct event_type event_types[EVENT_KIND_COUNT];

/* It returns -1 if no kind has that name. */
int event_kind_named(const char *name);

/*
 * An incident that becomes part of another ends with an event, so that logs and scripts see an end
 * for each beginning. Nothing has changed in the fabric, so the lists that people read omit it.
 */
static inline bool event_is_listed(const struct event *event)
{
    return event->cause != EVENT_CAUSE_MERGED;
}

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

/* The latest events, for the screen. Only here is a flood of one kind folded into one line. */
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
