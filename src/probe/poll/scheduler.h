/*
 * Reads the attributes of ATTRIBUTE_TABLE: those of every linked port or node at their period, in
 * the background, and those of a watched port at their watched period, urgently. Attributes that
 * come from one query are read together, at the shortest of their periods.
 */
#pragma once

#include "core/source.h"
#include "probe/poll/queries.h"
#include "probe/poll/query.h"

enum { MAX_ATTRIBUTE_QUERIES = 32 };

/* A schedule says when one query is asked. */
struct schedule {
    const struct attribute_query *query;
    enum attribute_owner owner;
    enum attribute first, last; /* of those that it yields */
    micros period, watched_period;
    int watch_requests; /* not yet finished */
    struct pass {
        size_t node;  /* the next on the map */
        int requests; /* not yet finished */
        micros due;
    } passes[URGENCY_NONE]; /* over the whole fabric */
};

struct watched_port {
    struct port_key key;
    micros due[MAX_ATTRIBUTE_QUERIES];
};

struct scheduler {
    struct probe_context *probe;
    const struct attribute_spec *specs;
    struct schedule schedules[MAX_ATTRIBUTE_QUERIES];
    size_t schedule_count;
    struct watched_port watched[MAX_WATCHED_PORTS];
    size_t watched_count;
    uint32_t under_way; /* a bit for each schedule that has a pass under way */
    micros next_pass;   /* none begins before this */
    micros stepped;     /* the time of the last step */
    bool has_more;      /* a pass has paused only to give the loop a turn */
};

void scheduler_init(struct scheduler *scheduler, struct probe_context *probe);
/* Call it whenever replies have been taken, at once if it `has_more`, and at its deadline. */
void scheduler_step(struct scheduler *scheduler, micros now, bool is_sweeping);
micros scheduler_next_deadline(const struct scheduler *scheduler);
/* A sweep can show more ports that a query applies to, so what is read once is looked at again. */
void scheduler_note_sweep(struct scheduler *scheduler);
void scheduler_watch(struct scheduler *scheduler, const struct port_key *ports, size_t count);
