/* Commands that move about: through rows, views and links. */
#include "ui/screen/commands.h"

enum { FRAME_LINES = 8 };

void quit(struct browser *browser, int unused)
{
    session_finish(browser->session, 0);
}

void toggle_help(struct browser *browser, int unused)
{
    if (browser->layer == LAYER_HELP) {
        browser->layer = browser->beneath_help;
        return;
    }
    browser->beneath_help = browser->layer;
    browser->layer = LAYER_HELP;
    browser->help_scroll = 0;
}

void go_back(struct browser *browser, int unused)
{
    if (browser->layer == LAYER_HELP) {
        toggle_help(browser, 0);
    } else if (browser->layer != LAYER_TABLE) {
        browser_show(browser, browser->table->view);
    } else if (browser->table->view->parent) {
        const struct view *view = browser->table->view;
        browser_show(browser, view->key || !browser->came_from ? view->parent : browser->came_from);
    } else {
        browser->viewing->selection.filter[0] = '\0';
        browser->viewing_stale = true;
    }
}

void toggle_charts(struct browser *browser, int unused)
{
    const struct port *port = browser_subject(browser);
    bool zoomed = browser->layer == LAYER_CHARTS;
    if (!port || !port->number)
        return;
    browser_open_link(browser, port);
    browser->layer = zoomed ? LAYER_LINK : LAYER_CHARTS;
}

void step_view(struct browser *browser, int direction)
{
    const struct table *tables = browser->tables.items;
    size_t at = browser->table - tables, count = browser->tables.count;
    do
        at = (at + count + direction) % count;
    while (tables[at].view->parent);
    browser_show(browser, tables[at].view);
}

void move_lines(struct browser *browser, int lines)
{
    size_t *scroll = browser->layer == LAYER_HELP ? &browser->help_scroll : &browser->scroll;
    if (browser->layer == LAYER_TABLE)
        table_move(browser->table, lines);
    else
        *scroll = GREATER((long)*scroll + lines, 0);
}

void move_half_pages(struct browser *browser, int halves)
{
    move_lines(browser, halves * GREATER((browser->height - FRAME_LINES) / 2, 1));
}

void move_to_top(struct browser *browser, int unused)
{
    move_lines(browser, -INT32_MAX);
    if (browser->layer == LAYER_TABLE)
        browser->table->anchored = false;
}
