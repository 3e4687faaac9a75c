/* What heads the text report, and the caveats that the screen shares with it. */
#pragma once

#include "ui/page.h"
#include "ui/view_state.h"

/* Where we look from, the fabric's totals, the subnet manager, and the time. */
void summary_print_fabric(const struct view_state *view_state, struct page *page);
/* What the hosts move, and how long a sweep takes. */
void summary_print_activity(const struct view_state *view_state, struct page *page);
/* Whatever limits what the figures can be trusted to say, a line each. */
void summary_print_caveats(const struct view_state *view_state, struct page *page,
                           bool with_ratios);
/* "SM node001", or "no SM". */
struct text summary_manager_text(const struct fabric *fabric);
/* "96 links", or "24 cables" where cables have planes. */
struct text summary_links_text(const struct fabric *fabric);
