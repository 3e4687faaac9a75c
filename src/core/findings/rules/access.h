/* What keeps our own queries out: M_Keys that we lack, and our place in the default partition. */
#pragma once

#include "core/findings/findings.h"

/* Its link is up, and its peer does not answer without an M_Key that we lack. */
static inline bool port_needs_key(const struct port *port)
{
    return port->unresponsive && port->unresponsive->reason == UNRESPONSIVE_NEEDS_KEY;
}

bool lacks_keys(const struct fabric *fabric);
bool lacks_full_membership(const struct fabric *fabric);

/* While keys are lacking, this removes the findings that take what is unseen for missing. */
void drop_findings_of_unseen(finding_list *found);

struct diagnosis;

/* Each finding stands on our own port, and names `first` as an example. */
void add_keys_needed(struct diagnosis *diagnosis, const struct port *first, size_t links);
void add_limited_member(struct diagnosis *diagnosis, const struct port *first, size_t nodes);
