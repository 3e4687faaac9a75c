#include "ui/snapshot_cache.h"

#include "core/source.h"

#include <stdlib.h>

/* In all the copies together: about 200 MB. */
enum { MOST_PORTS = 100000 };

void snapshot_cache_keep(struct snapshot_cache *snapshots, const struct fabric *fabric,
                         micros centre)
{
    size_t room = MIN(MOST_PORTS / (fabric->linked_ports.count + 1), SWEEPS_CLOSE + 2);
    if (room < 2 || fabric->sweeps < 2 || snapshot_cache_find(snapshots, fabric->sweep.wall))
        return;
    if (snapshots->copies.count < room) {
        VECTOR_ADD(&snapshots->copies, fabric_snapshot(fabric));
        return;
    }
    struct fabric **farthest = snapshots->copies.items;
    FOR_EACH (copy, &snapshots->copies)
        if (llabs((*copy)->sweep.wall - centre) > llabs((*farthest)->sweep.wall - centre))
            farthest = copy;
    if (llabs((*farthest)->sweep.wall - centre) < llabs(fabric->sweep.wall - centre))
        return;
    fabric_free(*farthest);
    *farthest = fabric_snapshot(fabric);
}

const struct fabric *snapshot_cache_find(const struct snapshot_cache *snapshots, micros wall)
{
    FOR_EACH (copy, &snapshots->copies)
        if ((*copy)->sweep.wall == wall)
            return *copy;
    return NULL;
}

void snapshot_cache_release(struct snapshot_cache *snapshots)
{
    FOR_EACH (copy, &snapshots->copies)
        fabric_free(*copy);
    free(snapshots->copies.items);
    *snapshots = (struct snapshot_cache){0};
}
