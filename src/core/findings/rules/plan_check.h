/* Each cable of a cabling plan, held against the fabric. cabling.c makes findings of the result. */
#pragma once

#include "core/findings/findings.h"
#include "core/model/plan_ends.h"

enum cable_outcome {
    CABLE_WRONG,     /* It is missing, or leads elsewhere. */
    CABLE_ABSENT,    /* It is missing, and the fabric has its place empty. */
    CABLE_RIGHT,     /* It is there, or leads to a node that does not answer. */
    CABLE_VAGUE,     /* It joins the right nodes, at ports that the plan names in another way. */
    CABLE_NAMELESS,  /* It may be the one that leads to an adapter without a name. */
    CABLE_RENAMED,   /* It leads to a node that the plan lacks, for one that the fabric lacks. */
    CABLE_SCATTERED, /* The hosts of its switch in topology.conf have no switch in common. */
    CABLE_OUTCOME_COUNT
};

typedef unsigned outcome_set; /* a bit for each */

struct checked_cable {
    const struct planned_cable *planned;
    struct found_end ends[2];
    enum cable_outcome outcome;
    const struct port *port; /* what the fabric has at one end; may be NULL */
    uint8_t near;            /* that end */
    bool is_inferred;        /* Its switch is known only by the other hosts on it. */
    /* The first of a switch's unknown hosts has these, if they outnumber its nameless adapters. */
    uint32_t unknown_hosts, nameless_adapters;
};

struct plan_check {
    const struct fabric *fabric;
    struct alias_index index;
    VECTOR(struct checked_cable) cables;
    bool *is_confirmed; /* by port index: a cable of the plan accounts for its link */
};

struct plan_check plan_check_of(const struct fabric *fabric);
void plan_check_release(struct plan_check *check);

/* plan_groups.c finds the switches that topology.conf calls by names of its own. */
void plan_infer_switches(struct plan_check *check);
/* plan_mismatch.c raises what concerns many cables, and gives the outcomes left to be listed. */
outcome_set find_plan_mismatches(struct diagnosis *diagnosis, const struct plan_check *check);
