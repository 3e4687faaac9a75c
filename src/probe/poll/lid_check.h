/*
 * A LID can pass to another node at any moment, whose counters would then be charged to the first.
 * This module picks the samples for which the LID's owner must be confirmed.
 */
#pragma once

#include "probe/poll/agents.h"

/* A sample is doubtful if it fell, outgrew its link or has new errors, unless it is the first. */
bool sample_needs_confirming(const struct topo_port *port, const struct reading *reading);
/* Accepts the sample as the port's own, and returns whether the link may have retrained. */
bool sample_remember(const struct topo_port *port, const struct reading *reading);
