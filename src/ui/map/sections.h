/* The fabric sorted for the map: hosts by rail, and switches by tier. */
#pragma once

#include "ui/map/cells.h"
#include "ui/page.h"
#include "ui/view_state.h"

/* How a cell of the map looks, by what it shows of its ports. */
enum { MOST_CELL_STYLES = 8, MAP_MODE_COUNT = 4 };

struct cell_style {
    const char *glyph, *ascii;
    enum style style;
    const char *meaning;
};

struct map_mode {
    const char *name;
    /* The index of a cell style. The higher wins where a cell stands for several ports. */
    int (*cell_style_of)(const struct view_state *view_state, const struct port *port);
    struct cell_style cell_styles[MOST_CELL_STYLES]; /* after the last, one with no glyph */
};

extern const struct map_mode map_modes[MAP_MODE_COUNT];

void cell_style_put(const struct cell_style *cell_style, bool under_cursor, struct page *page);
/* Those of the `shown` bits, with their meanings. */
void cell_styles_put_key(const struct map_mode *mode, unsigned shown, struct page *page);

/* Of the selected links. None is empty. The view state keeps the last until it is refreshed. */
const struct sections *sections_of(const struct view_state *view_state, const struct map_mode *mode,
                                   bool hosts_only);
