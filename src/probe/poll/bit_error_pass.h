/*
 * A check reads bit errors before it answers. This pass runs between the first two sweeps, and the
 * second waits for it. Every port is read once, at a sweep's pace. Only a port with errors on
 * record is read again, to tell whether they still grow.
 */
#pragma once

#include "probe/poll/scheduler.h"
#include "probe/poll/sweep.h"

struct bit_error_pass {
    struct probe_context *probe;
    struct scheduler *scheduler;
    struct sweeper *sweeper;
    micros due;  /* of its next look at what is left */
    micros ends; /* when it stops waiting for slow nodes */
};

/* Begins the pass after the first sweep, if the configuration asks for it. */
void bit_error_pass_note_sweep(struct bit_error_pass *pass, const struct sweep *sweep);
void bit_error_pass_step(struct bit_error_pass *pass, micros now);
micros bit_error_pass_next_deadline(const struct bit_error_pass *pass);
