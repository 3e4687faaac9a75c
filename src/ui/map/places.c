/* Finds cells on a grid, and draws it. */
#include "ui/map/grid.h"

#include <stdlib.h>

enum { TITLE_MARGIN = 6 };

#define FOR_EACH_STRIP(strip, grid, line)                                  \
    for (const struct strip *strip = (grid)->strips.items + (line)->first; \
         strip < (grid)->strips.items + (line)->first + (line)->count; strip++)

static struct grid_place place_of(const struct grid *grid, int line, const struct strip *strip,
                                  size_t cell)
{
    return (struct grid_place){line, strip->column + strip->label_width + (int)cell,
                               grid->cells.items[strip->first + cell]};
}

struct grid_place grid_worst(const struct grid *grid)
{
    struct grid_place worst = {0};
    FOR_EACH (line, &grid->lines)
        FOR_EACH_STRIP (strip, grid, line)
            for (size_t cell = 0; cell < strip->count; cell++) {
                struct grid_place place =
                    place_of(grid, (int)(line - grid->lines.items), strip, cell);
                if (place.cell.port &&
                    (!worst.cell.port || place.cell.cell_style > worst.cell.cell_style))
                    worst = place;
            }
    return worst;
}

struct grid_place grid_nearest(const struct grid *grid, int line, int column, int side)
{
    struct grid_place nearest = {0};
    if (line < 0 || (size_t)line >= grid->lines.count)
        return nearest;
    FOR_EACH_STRIP (strip, grid, &grid->lines.items[line])
        for (size_t cell = 0; cell < strip->count; cell++) {
            struct grid_place place = place_of(grid, line, strip, cell);
            if (place.cell.port && (!side || (place.column - column) * side > 0) &&
                (!nearest.cell.port || abs(place.column - column) < abs(nearest.column - column)))
                nearest = place;
        }
    return nearest;
}

/* The key lists only the faults that are on the map. */
static void draw_title_with_key(const struct grid *grid, const char *title, struct page *page)
{
    unsigned shown = 0;
    FOR_EACH (cell, &grid->cells)
        shown |= cell->port ? 1U << cell->cell_style : 0;
    struct page key = page_like(page, page->width - page_text_width(page, title) - TITLE_MARGIN);
    cell_styles_put_key(grid->mode, shown > 1 ? shown & ~1U : shown, &key);
    key.width = page_column(&key);
    struct page rule = page_like(page, page->width - key.width);
    page_rule(&rule, title);
    page_beside(page, &rule, &key);
    page_release(&rule);
    page_release(&key);
}

void grid_draw(const struct grid *grid, struct page *page, const struct grid_place *cursor)
{
    FOR_EACH (line, &grid->lines) {
        int number = (int)(line - grid->lines.items);
        if (!number && grid->has_key_in_title)
            draw_title_with_key(grid, line->title, page);
        else if (!line->count)
            page_rule(page, line->title);
        else
            page_line(page);
        FOR_EACH_STRIP (strip, grid, line) {
            page_pad(page, strip->column);
            page_cell(page, STYLE_DIM, strip->label_width - 1, ALIGN_PORT, strip->label);
            for (size_t cell = 0; cell < strip->count; cell++) {
                struct grid_place place = place_of(grid, number, strip, cell);
                page_pad(page, place.column);
                if (place.cell.port)
                    cell_style_put(
                        &grid->mode->cell_styles[place.cell.cell_style],
                        cursor && cursor->line == number && cursor->column == place.column, page);
            }
        }
        if (cursor)
            page_click_area(page, 0, AREA_MAP_LINE, (size_t)number);
    }
}
