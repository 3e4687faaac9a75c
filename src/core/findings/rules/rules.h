/* Each file here finds a few related kinds of trouble, and words them. kinds.h lists them. */
#pragma once

#include "core/findings/findings.h"
#include "core/model/figures.h"
#include "core/model/names.h"

struct diagnosis {
    const struct fabric *fabric;
    enum scope scope;
    finding_list found;
};

/* The result lasts until the next is added. */
static inline struct finding *diagnosis_add(struct diagnosis *diagnosis, enum finding_kind kind,
                                            enum severity severity, const struct port *port)
{
    finding_list *found = &diagnosis->found;
    assert(severity <= finding_types[kind].at_worst);
    VECTOR_ADD(found, (struct finding){.kind = kind,
                                       .severity = severity,
                                       .port = port,
                                       .peer = port ? port->peer : NULL});
    return &found->items[found->count - 1];
}

/* The link as it was cabled when the finding was raised. */
static inline struct text finding_link(const struct finding *finding)
{
    return ends_label(finding->port, finding->peer);
}
