#include "ui/recall.h"

#include <stdlib.h>

/* In all the copies together: about 200 MB. */
enum { MOST_PORTS = 100000 };

void recall_keep(struct recall *recall, const struct fabric *fabric, micros centre)
{
    size_t room = LESSER(MOST_PORTS / (fabric->listed.count + 1), SWEEPS_CLOSE + 2);
    if (room < 2 || fabric->sweeps < 2 || recall_find(recall, fabric->sweep.wall))
        return;
    if (recall->copies.count < room) {
        VECTOR_ADD(&recall->copies, fabric_snapshot(fabric));
        return;
    }
    struct fabric **farthest = recall->copies.items;
    FOR_EACH (copy, &recall->copies)
        if (llabs((*copy)->sweep.wall - centre) > llabs((*farthest)->sweep.wall - centre))
            farthest = copy;
    if (llabs((*farthest)->sweep.wall - centre) < llabs(fabric->sweep.wall - centre))
        return;
    fabric_free(*farthest);
    *farthest = fabric_snapshot(fabric);
}

const struct fabric *recall_find(const struct recall *recall, micros wall)
{
    FOR_EACH (copy, &recall->copies)
        if ((*copy)->sweep.wall == wall)
            return *copy;
    return NULL;
}

void recall_release(struct recall *recall)
{
    FOR_EACH (copy, &recall->copies)
        fabric_free(*copy);
    free(recall->copies.items);
    *recall = (struct recall){0};
}
