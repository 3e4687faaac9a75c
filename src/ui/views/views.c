#include "ui/views/views.h"

const struct view *const all_views[VIEW_COUNT] = {
    &congestion_view, &errors_view, &unresponsive_view, &links_view,
    &findings_view,   &events_view, &switches_view,     &hosts_view,
    &route_view,      &pinned_view, &node_ports_view,
};
