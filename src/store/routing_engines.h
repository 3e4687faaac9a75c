/* What the routing engines of OpenSM, and of NVIDIA's subnet manager, do about credit loops. */
#pragma once

#include "core/model/policy.h"

/* Takes opensm.conf's routing_engine. Any engine of a list may be in use, so they must agree. */
enum lane_use routing_engines_lane_use(const char *list);
