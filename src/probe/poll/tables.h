/* Reads every switch's linear forwarding table, a few switches at a time and one block of each. */
#pragma once

#include "probe/discover/probe_context.h"

struct tables {
    struct probe_context *probe;
    VECTOR(struct endpoint *) switches; /* empty between readings */
    size_t next, finished;
    unsigned blocks; /* of each */
    micros began, due;
};

/* Emits the block that a switch has answered with, and returns false if it gave none. */
bool tables_emit_block(struct probe_context *probe, const struct endpoint *endpoint,
                       const struct answer *answer);

void tables_request(struct tables *tables);
void tables_step(struct tables *tables, micros now);
micros tables_next_deadline(const struct tables *tables);
void tables_release(struct tables *tables);
