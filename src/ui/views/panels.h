/* What the Overview shows beneath its incidents: a map, the traffic, and the busiest parts. */
#pragma once

#include "ui/table.h"

/* As many as fit in `height` lines. On a calm fabric the busiest parts come first. */
void panels_draw(const struct view_state *view_state, struct page *page, size_t height,
                 bool is_calm);
