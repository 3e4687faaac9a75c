/* Follows which jobs a run of readings holds, so that a job can be found without decoding them. */
#pragma once

#include "core/base/u64_map.h"
#include "core/reading.h"

/* `wall` is that of the first sweep that has the job, or of the last if it has ended. */
struct job_change {
    uint64_t id;
    micros wall;
    bool has_ended;
};

typedef VECTOR(struct job_change) job_change_list;

/* All zeros has seen no reading. */
struct job_tally {
    struct u64_map by_adapter; /* from a GUID to its JOBS attribute */
    struct u64_map running;    /* the IDs as of the last sweep */
    bool is_stale;
    micros last_sweep;
};

/* At the end of a sweep, this adds what has changed since the one before. */
void job_tally_take(struct job_tally *tally, const struct reading *reading,
                    job_change_list *changes);
void job_tally_release(struct job_tally *tally);
