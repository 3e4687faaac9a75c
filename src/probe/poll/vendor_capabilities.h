/*
 * What is asked of an NVIDIA node once, and again when its link has come back: whether it has
 * health data at all, its firmware and its PCIe link. With keys set, each MAD that a node ignores
 * may count as a violation, so a silent node is asked little.
 */
#pragma once

#include "probe/mad/registers.h"
#include "probe/poll/query.h"

extern const struct attribute_query vendor_capabilities;

/* Makes `query` a Get of that register. */
void capabilities_address(const struct probe_context *probe, struct endpoint *endpoint,
                          const struct register_request *request, struct query *query,
                          uint8_t *payload);
/* Cancels the node's waiting requests, and asks for its capabilities again. */
void capabilities_ask_again(struct probe_context *probe, struct endpoint *endpoint);
