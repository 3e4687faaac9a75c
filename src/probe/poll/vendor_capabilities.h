/*
 * What is asked of an NVIDIA node once, and again when its link has come back: whether it has
 * health data at all, its firmware and its PCIe link. With keys set, each MAD that a node ignores
 * may count as a violation, so an unresponsive node is asked little.
 */
#pragma once

#include "probe/mad/registers.h"
#include "probe/poll/query.h"

/* The bit-error pass does not wait for a node that has missed this many MADs in a row. */
enum { MISSES_TO_PASS_OVER = 3 };

extern const struct attribute_query vendor_capabilities;

/* Returns whether the port's node is being asked or is about to be, and is worth waiting for. */
bool capabilities_are_awaited(const struct probe_context *probe, const struct topo_port *port);

/* Makes `query` a Get of that register. */
void capabilities_address(const struct probe_context *probe, struct endpoint *endpoint,
                          const struct register_request *request, struct query *query,
                          uint8_t *payload);
/* Sends such a Get. */
void capabilities_ask(struct probe_context *probe, struct endpoint *endpoint,
                      const struct register_request *request, answer_handler *done, void *subject);
/* An adapter's planes are all port 1 to its registers. This gives the plane, or 0 if none. */
unsigned register_plane(const struct topo_port *port);
/* Cancels the node's waiting requests, and asks for its capabilities again. */
void capabilities_ask_again(struct probe_context *probe, struct endpoint *endpoint);
