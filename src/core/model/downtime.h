/* A switch or a host that is, or was, gone as a whole, and the link outages that this explains. */
#pragma once

#include "core/model/host.h"

/* How long an outage is worth telling of. */
#define OUTAGE_MEMORY (10 * MINUTE)
/* Its links are seen to go down this long before a node is known to be gone, */
#define OUTAGE_LEAD (15 * SECOND)
/* and may take this long to come back after it, or to count that they were down. */
#define OUTAGE_TRAIL (2 * MINUTE)

static inline bool downtime_lasts(const struct downtime *downtime)
{
    return downtime->since && !downtime->until;
}

bool downtime_covers(const struct fabric *fabric, const struct downtime *downtime, micros time);
/* It lasts, or an outage that it covers may still be told of. */
bool downtime_is_recent(const struct fabric *fabric, const struct downtime *downtime);
/* When a host with several links last lost them all. It ends when any of them is back. */
struct downtime host_downtime(const struct fabric *fabric, const struct host *host);
