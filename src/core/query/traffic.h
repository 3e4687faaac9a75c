/* Hosts side by side: each one's adapters summed, and measured against the others. */
#pragma once

#include "core/model/host.h"
#include "core/model/rates.h"
#include "core/query/selection.h"

/* NaN where it is not known. */
struct throughput {
    double tx, rx; /* bytes a second */
    double tx_bytes, rx_bytes;
};

struct host_traffic {
    const struct host *host;
    const struct port *port; /* of its links, the one that keeps its switch waiting most */
    size_t links;
    struct throughput moved;
    double capacity;      /* bytes a second */
    double inbound_ratio; /* the congestion ratio of that switch port */
    double share;         /* of the median host's traffic */
    bool straggles;
};

struct host_summary {
    VECTOR(struct host_traffic) hosts; /* in order of name */
    struct throughput moved;           /* by the links whose traffic is known */
    size_t unknown_links, stragglers;
};

/* The selected hosts. It reuses the summary's memory, which the caller frees. */
void hosts_summarise(struct host_summary *summary, const struct fabric *fabric,
                     const struct selection *selection, enum scope scope);
