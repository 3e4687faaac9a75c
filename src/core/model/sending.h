/* Follows how long each host of a job has sent and paused, which tells of a job that has hung. */
#pragma once

#include "core/model/fabric.h"

/* Takes an adapter's new JOBS attribute. The times begin again when the jobs are other ones. */
void sending_note_jobs(struct node *adapter, const char *jobs);
/* Adds the interval that has just ended to each host that has a job. */
void sending_end_sweep(struct fabric *fabric);
