/* The fabric sorted for the map: hosts by rail, and switches by tier. */
#pragma once

#include "ui/map/cells.h"
#include "ui/map/modes.h"

/* Of the selected links. None is empty. The view state keeps the last until it is refreshed. */
const struct sections *sections_of(const struct view_state *view_state, const struct map_mode *mode,
                                   bool hosts_only);
