/* The views. Each is one file here, and one line in `all_views`. */
#pragma once

#include "ui/table.h"

extern const struct view congestion_view, errors_view, unresponsive_view, links_view, findings_view,
    events_view, switches_view, node_ports_view, hosts_view, route_view, pinned_view;

enum { VIEW_COUNT = 11 };

/* In the order of their tabs. */
extern const struct view *const all_views[VIEW_COUNT];

/* findings.c: opens or closes the row's fold; false if it has none. */
bool findings_toggle_fold(struct viewing *viewing, const struct row *row);
/* Whether the row stands for many findings, and is none itself. */
bool findings_row_is_group(const struct row *row);
/* One finding as a line or few: its severity, its sentence, and perhaps the next step. */
void print_finding(const struct fabric *fabric, const struct finding *finding, bool with_advice,
                   struct page *page);
