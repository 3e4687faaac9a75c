#include "ui/views/views.h"

#define POINT_AT_VIEW(name) &name##_view,

const struct view *const all_views[VIEW_COUNT] = {ALL_VIEWS(POINT_AT_VIEW)};
