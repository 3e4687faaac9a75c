/* A few links, read ten times a second and shown together. */
#include "ui/charts.h"
#include "ui/views/views.h"

#include "core/model/names.h"

static void collect(const struct viewing *viewing, struct table *table)
{
    for (size_t i = 0; i < viewing->pin_count; i++) {
        const struct port *port = fabric_port(viewing->fabric, viewing->pins[i]);
        if (port)
            table_add(table, (struct row){port});
    }
}

static void print_row(const struct viewing *viewing, const struct row *row, bool selected,
                      bool roomy, struct page *page)
{
    page_put(page, TONE_STRONG, "%s", link_label(row->port).s);
    page_put(page, TONE_DIM, "  %s", link_rate_text(row->port).s);
    charts_print_strips(viewing->fabric, row->port, page);
}

static const char *when_empty(const struct viewing *viewing)
{
    return "Press p on up to four links in any view, to watch them here together, ten times a "
           "second.";
}

const struct view pinned_view = {
    .title = "Pinned",
    .help = "a few links together, ten times a second",
    .key = '0',
    .collect = collect,
    .when_empty = when_empty,
    .print_row = print_row,
};
