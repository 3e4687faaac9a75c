/* Reads single blocks of forwarding tables, with SMPs borrowed from the PortInfo refresh. */
#pragma once

#include "core/source.h"
#include "probe/discover/portinfo_refresh.h"

struct wanted_blocks {
    struct probe_context *probe;
    struct portinfo_refresh *refresh;
    VECTOR(struct table_block) blocks;
    size_t next;
    int allowed, in_flight;
    struct u64_map retries; /* from the GUID of a switch that failed to when it is asked again */
};

/* These take the place of the blocks that have not been asked for yet. */
void wanted_blocks_set(struct wanted_blocks *wanted, const struct table_block *blocks,
                       size_t count);
void wanted_blocks_step(struct wanted_blocks *wanted, micros now, bool is_sweeping);
micros wanted_blocks_next_deadline(const struct wanted_blocks *wanted);
void wanted_blocks_release(struct wanted_blocks *wanted);
