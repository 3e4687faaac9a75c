/* Each file here finds a few related kinds of trouble, and words them. */
#pragma once

#include "core/model/figures.h"
#include "core/model/names.h"

struct diagnosis {
    const struct fabric *fabric;
    enum scope scope;
    finding_list found;
};

/* The result lasts until the next is added. */
struct finding *diagnosis_add(struct diagnosis *diagnosis, enum finding_kind kind,
                              enum severity severity, const struct port *port);

typedef void finder(struct diagnosis *diagnosis);
typedef void explainer(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out);

/* manager.c */
finder find_manager_trouble;
explainer explain_no_sm;

/* reach.c */
finder find_unreachable;
explainer explain_unresponsive, explain_duplicate_guid, explain_no_counters, explain_rerouting;

/* errors.c */
finder find_counter_trouble;
explainer explain_physical_errors, explain_saturated;

/* degraded.c */
finder find_degraded_links;
explainer explain_degraded, explain_sm_overwrites, explain_pcie_degraded;

/* outages.c */
finder find_outages;
explainer explain_link_down, explain_link_flap;

/* congestion.c */
finder find_congestion;
explainer explain_congested, explain_slow_receiver, explain_oversubscribed;

/* ipoib.c */
finder find_ipoib_trouble;
explainer explain_cannot_join, explain_no_broadcast_group, explain_reserved_rate,
    explain_ipoib_pkey;

/* reference.c */
finder find_reference_changes;
explainer explain_missing_link, explain_new_link, explain_changed_link;
