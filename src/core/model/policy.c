#include "core/model/policy.h"

#include <stdlib.h>

void silence_release(struct silence *silence)
{
    host_matcher_release(&silence->matcher.hosts);
}

void silence_list_release(silence_list *silences)
{
    FOR_EACH (silence, silences)
        silence_release(silence);
    free(silences->items);
    *silences = (silence_list){0};
}

struct policy policy_default(void)
{
    return (struct policy){
        .congestion_threshold = 10, .alarming = PHYSICAL_COUNTERS, .max_retransmission = 500};
}

void policy_release(struct policy *policy)
{
    free(policy->cabling.items);
    u64_map_free_with_values(&policy->locations);
    u64_map_free_with_values(&policy->names);
    free(policy->partitions.items);
}

struct text planned_end_text(const struct planned_end *end)
{
    if (end->label[0])
        return text_of("%s port %s", end->name, end->label);
    if (end->port)
        return text_of("%s/%u", end->name, end->port);
    return text_of("%s", end->name);
}
