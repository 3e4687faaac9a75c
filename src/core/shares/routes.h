/* Lays flows on the trunks by the forwarding tables, or on the bundles by the shortest paths. */
#pragma once

#include "core/shares/fit.h"
#include "core/shares/flows.h"
#include "core/shares/needed_tables.h"

struct flow_routes {
    const struct ends *ends;
    struct switch_groups *groups;
    bool is_spread;
    /*
     * It has the sums of the senders, of the receivers, and then of the trunks or the bundles. A
     * round thus ends with the senders, and credits no host with more than it sent.
     */
    struct fit fit;
    uint32_t first_link;      /* the sum of the first trunk or bundle */
    uint32_t routed;          /* flows, so far */
    struct block_set *needed; /* by group: the blocks of the tables that the flows pass */
    double guessed, unrouted; /* the flows' rates: all, and those that met an unread table */
};

/* They go by the tables at first. The ends and the groups must outlive them. */
struct flow_routes flow_routes_new(const struct ends *ends, struct switch_groups *groups);
/* Begins again, by the shortest paths. */
void flow_routes_spread(struct flow_routes *routes);
/* Flows are to be added in their order. */
void flow_routes_add(struct flow_routes *routes, const struct fabric *fabric,
                     const struct traffic_flow *flow);
void flow_routes_release(struct flow_routes *routes);
