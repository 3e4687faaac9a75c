/* What the Overview shows beneath its incidents: a map, the busiest parts, and the traffic. */
#pragma once

#include "ui/page.h"
#include "ui/view_state.h"

/* Draws as many panels as fit in `height` lines. */
void panels_draw(const struct view_state *view_state, struct page *page, size_t height);
