/* The part of the fabric that the operator asked about. A link is in or out as a whole. */
#pragma once

#include "core/base/hostlist.h"
#include "core/findings/findings.h"
#include "core/query/filter.h"

/* All zeros selects everything. */
struct selection {
    char filter[NAME_SIZE]; /* as typed; filter.h says how it is read */
    hostlist hosts;
    struct port_key link; /* GUID 0 for any */
    bool own_faults_only; /* of the listed hosts: not what they suffer from others */
    bool of_job; /* The hosts run one job, so without `own_faults_only` their trunks count too. */

    /* Worked out by `selection_refresh`. */
    struct filter matcher;
    VECTOR(uint8_t) marks;          /* by port index */
    port_list ports;                /* see `selection_ports` */
    VECTOR(const char *) unmatched; /* the listed names that no adapter bears */
    bool *is_between;               /* by port index, with `of_job` */
    size_t between_count;
    uint64_t between_digest; /* of the layout and the leaves that it was worked out for */
};

/* Call it after the fabric or the criteria have changed, and before the tests below. */
void selection_refresh(struct selection *selection, const struct fabric *fabric);
void selection_release(struct selection *selection);

bool selection_has_link(const struct selection *selection, const struct port *port);
/* With `of_job`: whether it is a trunk on a shortest path between two of the listed hosts. */
bool selection_is_between(const struct selection *selection, const struct port *port);
/* Those of the fabric's `listed` that pass that test. */
const port_list *selection_ports(const struct selection *selection, const struct fabric *fabric);
/* A port of one of the listed hosts; of any host, if there is no list. */
bool selection_has_host(const struct selection *selection, const struct port *port);
/* Whether it is a host's port that passes both `selection_has_link` and `selection_has_host`. */
bool selection_has_host_link(const struct selection *selection, const struct port *port);
/* Findings about the whole fabric, and the causes of selected victims, are kept too. */
bool selection_has_finding(const struct selection *selection, const struct finding *finding);
/* The first few unmatched names, for a message; empty if there are none. */
struct text selection_unmatched_text(const struct selection *selection);
