/* The ways to shade the map: how a cell looks, by what it shows of its ports. */
#pragma once

#include "ui/page.h"
#include "ui/view_state.h"

enum { MOST_CELL_STYLES = 8, MAP_MODE_COUNT = 4 };

/* The cell styles of the first mode, which shows each port's state. */
enum {
    CELL_SOUND,
    CELL_WAITS,
    CELL_UNREAD,
    CELL_WARNS,
    CELL_DOWN,
    CELL_UNRESPONSIVE,
    CELL_AT_FAULT
};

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
/* Those of the `shown` bits that fit, with their meanings. */
void cell_styles_put_key(const struct map_mode *mode, unsigned shown, struct page *page);
