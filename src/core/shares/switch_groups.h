/*
 * The fabric as adaptive routing sees it. Switches of one tier that serve the same switches below,
 * such as a pod's spines, form a group, and the trunks from one group to another form a bundle.
 * Each leaf is a group of its own, as is each switch of a torus.
 */
#pragma once

#include "core/model/fabric.h"

#define NO_INDEX UINT32_MAX

/* One direction of a trunk that is up. Rates are in bytes a second, and NaN if not known. */
struct trunk {
    uint32_t bundle;
    float rate;
    bool has_room; /* It carries traffic, and is far from full. */
};

struct bundle {
    uint32_t to; /* a group */
    uint32_t trunks;
    float rate; /* of all of them together */
};

struct switch_group {
    VECTOR(uint32_t) bundles; /* those that leave it */
    uint8_t *hops;            /* from each group to this one, plus 1; NULL until needed */
};

struct switch_groups {
    VECTOR(struct switch_group) groups;
    VECTOR(struct bundle) bundles;
    VECTOR(struct trunk) trunks;
    uint32_t *group_of_node, *trunk_of_port; /* by index; NO_INDEX for none */
    size_t node_count, port_count;
    uint64_t wiring; /* It changes when the subnet manager has reason to route afresh. */
};

struct switch_groups switch_groups_of(const struct fabric *fabric);
void switch_groups_release(struct switch_groups *groups);

/* The fabric may have grown since, so these give NO_INDEX for what is new. */
static inline uint32_t group_of_node(const struct switch_groups *groups, const struct node *node)
{
    return node->index < groups->node_count ? groups->group_of_node[node->index] : NO_INDEX;
}

static inline uint32_t trunk_of_port(const struct switch_groups *groups, const struct port *port)
{
    return port->index < groups->port_count ? groups->trunk_of_port[port->index] : NO_INDEX;
}

/* A bundle that leads a hop nearer, or NO_INDEX. `choice` picks one of those that are as short. */
uint32_t bundle_towards(struct switch_groups *groups, uint32_t from, uint32_t to, uint32_t choice);
/* How much of the trunks' traffic would have to move for each bundle to be loaded evenly. */
float bundles_unevenness(const struct switch_groups *groups);
/* Whether parallel trunks are loaded more evenly than fixed routes would leave them by chance. */
bool bundles_look_adaptive(const struct switch_groups *groups);
/* What the port sends, by its own counters or else by its peer's. */
float port_sending_rate(const struct fabric *fabric, const struct port *port);
