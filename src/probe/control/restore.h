/* Restores one link: enables all that its ends support, retrains it, and tells the outcome. */
#pragma once

#include "probe/control/writes.h"

struct restore {
    struct writes *writes;
    struct topo_port *ends[2]; /* it is retrained at the first; NULL while nothing is restored */
    int steps_done;
    micros retrained; /* 0 until then */
    micros next_look;
};

bool restore_begin(struct restore *restore, const struct action *action, struct text *refusal);
void restore_step(struct restore *restore, micros now);
micros restore_next_deadline(const struct restore *restore);
