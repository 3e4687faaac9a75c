/* The few figures that say at a glance how the selected part of the fabric is doing. */
#pragma once

#include "core/query/selection.h"

enum { TRAFFIC_LENGTH = HISTORY_LENGTH - 1, BUSIEST_LINKS = 16 };

struct summary_stats {
    size_t ports,
        unread; /* that have a link; and of those, that gave no counters in the last sweep */
    double worst_stall;             /* NaN if none is known */
    double host_capacity;           /* bytes a second */
    double traffic[TRAFFIC_LENGTH]; /* what the hosts sent, by sweep, the newest first; or NaN */
    const struct port *busiest[BUSIEST_LINKS]; /* by load; NULL after the last */
};

void summary_stats_measure(struct summary_stats *stats, const struct fabric *fabric,
                           const struct selection *selection);
