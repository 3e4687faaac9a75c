/* A few links, read ten times a second and shown together. */
#include "core/model/names.h"
#include "ui/link/charts.h"
#include "ui/ui_state.h"
#include "ui/views/views.h"

#include <string.h>

static void collect(const struct view_state *view_state, struct table *table)
{
    for (size_t i = 0; i < view_state->pin_count; i++) {
        const struct port *port = fabric_port(view_state->fabric, view_state->pins[i]);
        if (port)
            table_add(table, (struct row){port});
    }
}

static void print_row(const struct view_state *view_state, const struct row *row, bool selected,
                      bool roomy, struct page *page)
{
    page_put(page, STYLE_STRONG, "%s", cable_label(row->port).s);
    page_put(page, STYLE_DIM, "  %s", link_rate_text(row->port).s);
    charts_print_strips(view_state->fabric, row->port, page);
}

static void toggle_pin(struct ui_state *ui, int unused)
{
    struct view_state *view_state = ui->view_state;
    const struct port *port = ui_subject(ui);
    size_t at = 0;
    if (!port || !port->number)
        return;
    while (at < view_state->pin_count && !key_equal(view_state->pins[at], port_key(port)) &&
           !(port->peer && key_equal(view_state->pins[at], port_key(port->peer))))
        at++;
    if (at < view_state->pin_count) {
        memmove(&view_state->pins[at], &view_state->pins[at + 1],
                (--view_state->pin_count - at) * sizeof *view_state->pins);
        ui->message = text_of("Unpinned %s.", cable_label(port).s);
    } else if (view_state->pin_count < MAX_PINS) {
        view_state->pins[view_state->pin_count++] = port_key(port);
        ui->message = text_of("Pinned %s; P shows the pinned links.", cable_label(port).s);
    } else {
        ui->message =
            text_of("%d links are pinned already; P shows them, and p unpins one.", MAX_PINS);
    }
    ui->table_stale = true;
    ui_refocus(ui);
}

static const struct binding bindings[] = {
    // clang-format off
    {{'p'}, toggle_pin, 0, TABLES | LINKS | FROM_ANY_VIEW,
     "p", "pin the link, for P to show, or unpin it", "pin"},
    {{0}},
    // clang-format on
};

const struct view pinned_view = {
    .title = "Pinned",
    .help = "up to four links, sampled ten times a second",
    .key = 'P',
    .parent = &links_view,
    .collect = collect,
    .empty_text =
        "Press p on up to four links in any view, to watch them here together, ten times a "
        "second.",
    .print_row = print_row,
    .bindings = bindings,
    .follows_readings = true,
};
