/* Slurm's jobs side by side: what each moves, what ails it, and whom it meets on full trunks. */
#pragma once

#include "core/findings/findings.h"
#include "core/model/host.h"
#include "core/query/job_traffic.h"
#include "core/shares/shares.h"

enum job_state {
    JOB_UNUSED, /* It has not used the fabric to speak of, or the counters cannot tell. */
    JOB_SENDING,
    JOB_PAUSED,
    JOB_STOPPED, /* It has been quiet for too long to call that a pause. */
};

/* A job that has sent nothing for fewer seconds than this has not paused. */
#define LEAST_PAUSE 5

enum { MOST_NEIGHBOURS = 3 };

struct job_summary {
    struct job_name name;
    size_t hosts;
    struct job_traffic traffic;
    size_t faults; /* incidents that touch its hosts */
    const struct finding *worst_fault;

    size_t full_trunks, shared_trunks; /* that it crosses; and of those, that others feed too */
    size_t doubted_trunks;             /* shared ones where a share cannot be told */
    struct share neighbours[MOST_NEIGHBOURS]; /* the heaviest of those others first */
    size_t neighbour_count;
    bool has_more_neighbours;

    enum job_state state;
    double quiet;                     /* seconds since any of its hosts sent */
    const struct host *first_to_stop; /* NULL unless the counters can tell */
    double lead;                      /* seconds by which it stopped before the next */
};

typedef VECTOR(struct job_summary) job_summary_list;

/* The jobs come in order of their first hosts' names. The caller frees the list. */
job_summary_list jobs_summarise(const struct fabric *fabric, enum scope scope);
/* "shares", or "may share" if that is in doubt on any of those trunks. */
const char *job_sharing_verb(const struct job_summary *job);
/* "job 200", or "jobs 200, 300 and others". It is empty if the job shares no full trunk. */
struct text job_neighbours_text(const struct job_summary *job);
/*
 * "job 100 shares 2 full trunks with job 200", of the policy's job, or else of the one that waits
 * most among those that share any. It is empty if there is none such.
 */
struct text jobs_sharing_text(const struct fabric *fabric);
