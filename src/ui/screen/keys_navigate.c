/* Commands that move about: through rows, views and links. */
#include "ui/screen/commands.h"

enum { FRAME_LINES = 8 };

void quit(struct ui_state *ui, int unused)
{
    display_finish(ui->subnet->display, 0);
}

void toggle_help(struct ui_state *ui, int unused)
{
    if (ui->layer == LAYER_HELP) {
        ui->layer = ui->beneath_help;
        return;
    }
    ui->beneath_help = ui->layer;
    ui->layer = LAYER_HELP;
    ui->help_scroll = 0;
}

void go_back(struct ui_state *ui, int unused)
{
    if (ui->layer == LAYER_HELP) {
        toggle_help(ui, 0);
    } else if (ui->layer != LAYER_TABLE) {
        ui_show(ui, ui->table->view);
    } else if (view_tab(ui->table->view, ui->view_state) != ui->table->view) {
        const struct view *view = ui->table->view;
        ui_show(ui, view->key || !ui->came_from ? view->parent : ui->came_from);
    } else {
        ui->view_state->selection.filter[0] = '\0';
        ui->view_state_stale = true;
    }
}

void toggle_charts(struct ui_state *ui, int unused)
{
    const struct port *port = ui_subject(ui);
    bool zoomed = ui->layer == LAYER_CHARTS;
    if (!port || !port->number)
        return;
    ui_open_link(ui, port);
    ui->layer = zoomed ? LAYER_LINK : LAYER_CHARTS;
}

void step_view(struct ui_state *ui, int direction)
{
    const struct table *tables = ui->tables.items;
    size_t at = ui->table - tables, count = ui->tables.count;
    do
        at = (at + count + direction) % count;
    while (view_tab(tables[at].view, ui->view_state) != tables[at].view);
    ui_show(ui, tables[at].view);
}

void move_lines(struct ui_state *ui, int lines)
{
    size_t *scroll = ui->layer == LAYER_HELP ? &ui->help_scroll : &ui->scroll;
    if (ui->layer == LAYER_TABLE)
        table_move(ui->table, lines);
    else
        *scroll = MAX((long)*scroll + lines, 0);
}

void move_half_pages(struct ui_state *ui, int halves)
{
    move_lines(ui, halves * MAX((ui->height - FRAME_LINES) / 2, 1));
}

void move_to_top(struct ui_state *ui, int unused)
{
    move_lines(ui, -INT32_MAX);
    if (ui->layer == LAYER_TABLE)
        ui->table->anchored = false;
}
