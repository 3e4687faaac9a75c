/* The flows that the hosts' rates might be made of, and a first guess at each. */
#pragma once

#include "core/shares/ends.h"

struct traffic_flow {
    uint32_t sender, receiver;
    /* This is its job's index, or the count of jobs for none. Without jobs it is its sender. */
    uint32_t owner;
    uint16_t lid;
    float guess; /* in bytes a second */
};

typedef VECTOR(struct traffic_flow) traffic_flow_list;

/* Where pairs are too many, each end gets a sample of partners, so that the count stays linear. */
traffic_flow_list flows_between(const struct ends *ends, unsigned planes);

static inline size_t owner_count(const struct ends *ends)
{
    return ends->jobs.count ? ends->jobs.count + 1 : ends->senders.count;
}
