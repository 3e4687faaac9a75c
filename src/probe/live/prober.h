/*
 * Watches a fabric through a transport, and emits readings. It has no event loop and no clock but
 * the transport's, so a test can run hours of it in a moment.
 */
#pragma once

#include "core/source.h"
#include "probe/discover/probe_context.h"

struct prober;

struct prober *prober_new(struct transport *transport, const struct probe_config *config,
                          struct sink sink);
/* The transport stays open. */
void prober_free(struct prober *prober);

/* Does what is due. False, with the transport's `error` set, if the fabric is out of reach. */
bool prober_run(struct prober *prober);
/* When to run again, unless a reply comes first. */
micros prober_next_deadline(const struct prober *prober);
bool prober_expects_replies(const struct prober *prober);
/* Returns whether our own port has ever answered. */
bool prober_has_started(const struct prober *prober);

/* As in `struct source`. */
void prober_set_delay(struct prober *prober, micros delay);
void prober_sweep_now(struct prober *prober);
void prober_watch(struct prober *prober, const struct port_key *ports, size_t count);
void prober_trace(struct prober *prober, const struct route_ends *ends);
void prober_check_routes(struct prober *prober);
void prober_read_blocks(struct prober *prober, const struct table_block *blocks, size_t count);
bool prober_may_act(struct prober *prober, const struct action *action, struct text *refusal);
bool prober_act(struct prober *prober, const struct action *action, struct text *refusal);
void prober_suspect(struct prober *prober, struct port_key key);
