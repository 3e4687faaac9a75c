/* Refuses the writes that are not allowed, cannot work, or could not be undone from here. */
#pragma once

#include "core/source.h"
#include "probe/discover/probe.h"

bool guards_allow(const struct probe *probe, const struct action *action, struct text *refusal);
