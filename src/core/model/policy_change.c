/* Puts a fabric under another policy and reference, as when a recording's next file has its own. */
#include "core/model/update.h"

void fabric_change_policy(struct fabric *fabric, const struct policy *policy,
                          const struct fabric *reference)
{
    if (fabric->policy == policy && fabric->reference == reference)
        return;
    fabric->policy = policy;
    fabric->reference = reference;
    FOR_EACH (node, &fabric->nodes)
        node_rename(fabric, *node);
    FOR_EACH_PORT_IN (port, &fabric->ports)
        index_link_changed(port);
    index_mark_stale(fabric, STALE_ORDER | STALE_STATUSES);
    index_layout_changed(fabric);
    index_update_order(fabric);
    fabric->version++;
}
