/* The map's cells, in the tables that hold them. */
#pragma once

#include "core/base/text.h"

struct map_mode;
struct node;
struct port;

enum { MOST_RAILS = 16, MOST_TIERS = 4, MOST_SECTIONS = MOST_TIERS + 2 };

/* One port, or the worst of several. */
struct map_cell {
    const struct port *port; /* NULL where there is none */
    int cell_style;
};

/* A table of cells: each member, a host or a switch, has one for each rail or port. */
struct section {
    struct text title;
    bool of_hosts;
    size_t members, parts;
    struct map_cell *cells;    /* a member's are together */
    const struct node **nodes; /* of each member */
    const char *rails[MOST_RAILS + 1];
};

struct sections {
    struct section items[MOST_SECTIONS];
    size_t count;
    const struct map_mode *mode; /* NULL until they have been gathered */
    bool hosts_only;
};

void section_release(struct section *section);
void sections_release(struct sections *sections);

static inline void cell_absorb(struct map_cell *cell, struct map_cell other)
{
    if (other.port && (!cell->port || other.cell_style > cell->cell_style))
        *cell = other;
}
