/* Lays flows on the trunks in two ways: by the forwarding tables, and over the shortest paths. */
#pragma once

#include "core/shares/fit.h"
#include "core/shares/flows.h"
#include "core/shares/needed_tables.h"

/*
 * Each fit has the sums of the senders, of the receivers, and then of the trunks or the bundles. A
 * round thus ends with the senders, and credits no host with more than it sent.
 */
struct flow_routes {
    struct fit fixed, spread;
    uint32_t first_link;      /* the sum of the first trunk or bundle */
    struct block_set *needed; /* by group: the blocks of the tables that the flows pass */
    double guessed, unrouted; /* the flows' rates: all, and those that met an unread table */
};

struct flow_routes flow_routes_new(const struct ends *ends, const struct switch_groups *groups);
void flow_routes_add(struct flow_routes *routes, const struct fabric *fabric,
                     const struct ends *ends, struct switch_groups *groups,
                     const struct traffic_flow *flow, uint32_t index);
void flow_routes_release(struct flow_routes *routes);
