/* The map, with a cursor. Its only row is the worst port of the cell that the cursor is on. */
#include "ui/map/grid.h"
#include "ui/ui_state.h"
#include "ui/views/views.h"

#include <curses.h>

enum { LEFT, RIGHT, UP, DOWN };

static struct grid build(const struct view_state *view_state)
{
    const struct map_state *map = &view_state->map;
    return grid_build(view_state, &(struct grid_request){map->width, map->height, map->mode});
}

/* The nearest cell on the first line from `line` on, in that direction, that has one. */
static struct grid_place search_lines(const struct grid *grid, int line, int column, int step)
{
    struct grid_place place = {0};
    for (; line >= 0 && (size_t)line < grid->lines.count && !place.cell.port; line += step)
        place = grid_nearest(grid, line, column, 0);
    return place;
}

static struct grid_place find_cursor(const struct grid *grid, const struct map_state *map)
{
    struct grid_place place =
        map->has_moved ? search_lines(grid, map->line, map->column, 1) : (struct grid_place){0};
    return place.cell.port ? place : grid_worst(grid);
}

static void place_cursor(struct table *table, struct map_state *map, struct grid_place place)
{
    map->line = place.line;
    map->column = place.column;
    map->subject = place.cell.port ? port_key(place.cell.port) : (struct port_key){0};
    table_point_at(table, place.cell.port);
}

static void collect(const struct view_state *view_state, struct table *table)
{
    const struct port *port = fabric_port(view_state->fabric, view_state->map.subject);
    if (port)
        table_add(table, (struct row){port});
}

static void draw(struct table *table, struct view_state *view_state, struct page *page,
                 size_t height)
{
    struct map_state *map = &view_state->map;
    struct page whole = page_like(page, page->width);
    map->width = page->width;
    map->height = (int)height - 1;
    struct grid grid = build(view_state);
    struct grid_place cursor = find_cursor(&grid, map);
    place_cursor(table, map, cursor);

    page_line(page);
    page_put(page, STYLE_STRONG, " %s:", grid.mode->name);
    cell_styles_put_key(grid.mode, ~0U, page);
    grid_draw(&grid, &whole, &cursor);
    page_append(page, &whole, (size_t)MAX(cursor.line + 1 - map->height, 0), height - 1);
    page_release(&whole);
    grid_release(&grid);
}

static void move_cursor(struct ui_state *ui, int direction)
{
    struct map_state *map = &ui->view_state->map;
    struct grid grid = build(ui->view_state);
    struct grid_place from = find_cursor(&grid, map);
    int step = direction == LEFT || direction == UP ? -1 : 1;
    struct grid_place to = direction <= RIGHT
                               ? grid_nearest(&grid, from.line, from.column, step)
                               : search_lines(&grid, from.line + step, from.column, step);
    map->has_moved = true;
    place_cursor(ui->table, map, to.cell.port ? to : from);
    grid_release(&grid);
}

static void open_cell(struct ui_state *ui, int unused)
{
    const struct port *port = ui_subject(ui);
    if (port && port->node->host)
        open_host(ui, port->node->host);
    else if (port)
        open_node(ui, port);
}

static void pick(struct ui_state *ui, size_t line, int column)
{
    struct map_state *map = &ui->view_state->map;
    if (map->line == (int)line && map->column == column) {
        open_cell(ui, 0);
        return;
    }
    map->line = (int)line;
    map->column = column;
    map->has_moved = true;
}

static void go_to_worst(struct ui_state *ui, int unused)
{
    ui->view_state->map.has_moved = false;
}

static void next_mode(struct ui_state *ui, int unused)
{
    ui->view_state->map.mode = (ui->view_state->map.mode + 1) % MAP_MODE_COUNT;
}

static const struct binding bindings[] = {
    // clang-format off
    {{'v'}, next_mode, 0, TABLES,
     "v", "on the map: show state, load, stall or errors", "shading"},
    {{KEY_HOME, 'g'}, go_to_worst, 0, TABLES,
     "Home g", "on the map: go to the worst cell; the arrows move from cell to cell"},
    {{KEY_LEFT}, move_cursor, LEFT, TABLES},
    {{KEY_RIGHT}, move_cursor, RIGHT, TABLES},
    {{KEY_UP, 'k'}, move_cursor, UP, TABLES},
    {{KEY_DOWN, 'j'}, move_cursor, DOWN, TABLES},
    {ENTER_KEYS, open_cell, 0, TABLES},
    {{0}},
    // clang-format on
};

const struct view map_view = {
    .title = "Map",
    .help = "hosts by rail, and switches' ports by tier",
    .key = '5',
    .collect = collect,
    .empty_text = "No link is up.",
    .draw = draw,
    .pick = pick,
    .bindings = bindings,
};
