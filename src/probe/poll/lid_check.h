/*
 * A LID can pass to another node at any moment, whose counters would then be charged to the first.
 * This tells which samples are worth a question about that.
 */
#pragma once

#include "probe/poll/agents.h"

/* It fell, grew more than its link can carry, or has new errors. A first sample is never so. */
bool sample_needs_confirming(const struct topo_port *port, const struct reading *reading);
/* Takes it as the port's own. True if its link may have retrained since the last. */
bool sample_remember(const struct topo_port *port, const struct reading *reading);
