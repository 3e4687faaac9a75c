/* Reads a switch's temperatures, fans and power supplies, in one short round a minute. */
#pragma once

#include "probe/poll/query.h"

extern const struct attribute_query switch_sensors;

/* Returns whether the port's switch has a round under way or due. */
bool sensors_are_awaited(const struct probe_context *probe, const struct topo_port *port);
