/*
 * Copies of the fabric at the sweeps near the one on the screen. A step back in a recording shows
 * its copy at once, while the player works its way there from a key frame.
 */
#pragma once

#include "core/model/fabric.h"

struct snapshot_cache {
    VECTOR(struct fabric *) copies;
};

/* When there are too many, the copy that is farthest from `centre` makes room. */
void snapshot_cache_keep(struct snapshot_cache *snapshots, const struct fabric *fabric,
                         micros centre);
/* Returns the sweep at that time of day, or NULL. It lasts until the next copy is kept. */
const struct fabric *snapshot_cache_find(const struct snapshot_cache *snapshots, micros wall);
void snapshot_cache_release(struct snapshot_cache *snapshots);
