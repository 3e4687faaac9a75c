/* Finds a job's run in a recording, from its files' index blocks. */
#pragma once

#include "core/base/text.h"

/* These are the times of day of sweeps. */
struct job_span {
    micros first; /* 0 if the job is there from the recording's first interval */
    micros last;  /* 0 if it is there to the end */
};

/*
 * It fails only if the recording was looked through and lacks the job. What cannot be looked
 * through, such as a pipe, gives the whole span, and whoever plays it will tell of any fault.
 */
bool recording_find_job(const char *path, uint64_t job, struct job_span *span, struct text *error);
