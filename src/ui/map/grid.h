/* The map laid out to fit a window. Where room is short, a cell stands for the worst of several. */
#pragma once

#include "ui/map/sections.h"

struct grid_request {
    int width, height;
    int mode;
    bool hosts_only;
};

/* A label and a run of cells. A line has one or several. */
struct strip {
    int column, label_width; /* where the label begins; the cells follow it */
    char label[NAME_SIZE];
    size_t first, count; /* in the grid's `cells` */
};

struct grid_line {
    char title[80];      /* of a line that begins a section, which has no strips */
    size_t first, count; /* in the grid's `strips` */
};

struct grid {
    const struct map_mode *mode;
    bool has_key_in_title;
    VECTOR(struct grid_line) lines;
    VECTOR(struct strip) strips;
    VECTOR(struct map_cell) cells;
};

/* A cell, and where it is drawn. */
struct grid_place {
    int line, column;
    struct map_cell cell;
};

/* It may have more lines than were asked for, if it can be no smaller. */
struct grid grid_build(const struct view_state *view_state, const struct grid_request *request);
void grid_release(struct grid *grid);
/* `cursor` may be NULL. */
void grid_draw(const struct grid *grid, struct page *page, const struct grid_place *cursor);
/* These give no port if there is no such cell. */
struct grid_place grid_worst(const struct grid *grid);
/* The nearest cell on that line. A `side` of 1 or -1 looks only right or left of the column. */
struct grid_place grid_nearest(const struct grid *grid, int line, int column, int side);
