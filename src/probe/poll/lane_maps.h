/*
 * Finds which lanes of its module each port uses. PMLP takes only the chip's own port numbers, so a
 * switch is searched once, when the light of one of its modules is first wanted.
 */
#pragma once

#include "probe/poll/query.h"

extern const struct attribute_query lane_maps;
