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
    } else if (browser->table->view == &node_ports_view) {
        browser_show(browser, &switches_view);
    } else {
        browser->viewing->selection.filter[0] = '\0';
        browser->viewing_stale = true;
    }
}

static void open_node(struct browser *browser, const struct port *port)
{
    browser->viewing->opened_node = port->node->guid;
    browser_show(browser, &node_ports_view);
    browser->table->anchored = port->number != 0;
    browser->table->anchor = port_identity(port);
}

void toggle_fold(struct browser *browser, int unused)
{
    const struct row *row = table_row(browser->table, browser->table->cursor);
    if (!row || browser->table->view != &findings_view)
        return;
    table_move(browser->table, 0);
    browser->table_stale = findings_toggle_fold(browser->viewing, row);
}

void open_row(struct browser *browser, int unused)
{
    const struct row *row = table_row(browser->table, browser->table->cursor);
    if (!row)
        return;
    table_move(browser->table, 0);
    if (browser->table->view == &findings_view && findings_row_is_group(row))
        toggle_fold(browser, 0);
    else if (row->port && (browser->table->view == &switches_view || !row->port->number))
        open_node(browser, row->port);
    else if (row->port)
        browser_open_link(browser, row->port);
    else
        browser->message = text_of("That is about no link that can be seen.");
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

void visit_peer(struct browser *browser, int unused)
{
    const struct port *port = browser_subject(browser);
    if (port && port->peer)
        open_node(browser, port->peer);
    else
        browser->message = text_of("Nobody has been seen at the other end.");
}

void step_view(struct browser *browser, int direction)
{
    size_t at = browser->table - browser->tables;
    do
        at = (at + VIEW_COUNT + direction) % VIEW_COUNT;
    while (!all_views[at]->key);
    browser_show(browser, all_views[at]);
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
