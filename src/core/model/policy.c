#include "core/model/policy.h"

#include <stdlib.h>

struct policy policy_default(void)
{
    return (struct policy){
        .congestion_threshold = 10, .alarming = PHYSICAL_COUNTERS, .max_retransmission = 500};
}

void policy_release(struct policy *policy)
{
    free(policy->subnets.items);
    FOR_EACH (rule, &policy->ignored)
        hostlist_release(&rule->hosts);
    free(policy->ignored.items);
    free(policy->silenced.items);
    guid_map_free_with_values(&policy->locations);
    guid_map_free_with_values(&policy->names);
    free(policy->partitions.items);
}
