/* One link, both ends side by side. */
#pragma once

#include "ui/page.h"
#include "ui/view_state.h"

/* Its findings, its ends' identities, and how their widths and speeds came about. */
void link_pane_print_facts(const struct view_state *view_state, const struct port *port,
                           struct page *page);
/* The same without its findings and its history. */
void link_pane_print_evidence(const struct view_state *view_state, const struct port *port,
                              struct page *page);
/* The error counters that are not zero at either end; nothing if there are none. */
void link_pane_print_errors(const struct view_state *view_state, const struct port *port,
                            struct page *page);
/* Every counter's total and rate, and the details that the ends keep. */
void link_pane_print_counters(const struct view_state *view_state, const struct port *port,
                              struct page *page);
/* One sentence, for a link that has no finding. */
struct text link_summary(const struct view_state *view_state, const struct port *port);
/* Only how its widths and speeds came about. */
void link_pane_print_rates(const struct view_state *view_state, const struct port *port,
                           struct page *page);
