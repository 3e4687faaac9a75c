/* Refuses the writes that are not allowed, cannot work, or could not be undone from here. */
#pragma once

#include "core/source.h"
#include "probe/discover/probe_context.h"

bool guards_allow(const struct probe_context *probe, const struct action *action,
                  struct text *refusal);
/* The end of the port's link at which it is safe to retrain; NULL if neither is. */
struct topo_port *guards_end_to_retrain(const struct probe_context *probe, struct topo_port *port);
