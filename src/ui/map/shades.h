/* How a cell of the map looks, by what it shows of its ports. */
#pragma once

#include "ui/page.h"
#include "ui/viewing.h"

enum { MOST_SHADES = 8, MAP_MODE_COUNT = 4 };

struct shade {
    const char *glyph, *ascii;
    enum tone tone;
    const char *meaning;
};

struct map_mode {
    const char *name;
    /* The index of a shade. The higher wins where a cell stands for several ports. */
    int (*shade_of)(const struct viewing *viewing, const struct port *port);
    struct shade shades[MOST_SHADES]; /* after the last, one with no glyph */
};

extern const struct map_mode map_modes[MAP_MODE_COUNT];

void shade_put(const struct shade *shade, bool under_cursor, struct page *page);
/* Those of the `shown` bits, with their meanings. */
void shades_put_key(const struct map_mode *mode, unsigned shown, struct page *page);
