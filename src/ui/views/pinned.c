/* A few links, read ten times a second and shown together. */
#include "ui/browser.h"
#include "ui/link/charts.h"
#include "ui/views/views.h"

#include "core/model/names.h"

#include <string.h>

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

static void toggle_pin(struct browser *browser, int unused)
{
    struct viewing *viewing = browser->viewing;
    const struct port *port = browser_subject(browser);
    size_t at = 0;
    if (!port || !port->number)
        return;
    while (at < viewing->pin_count && !key_equal(viewing->pins[at], port_key(port)) &&
           !(port->peer && key_equal(viewing->pins[at], port_key(port->peer))))
        at++;
    if (at < viewing->pin_count) {
        memmove(&viewing->pins[at], &viewing->pins[at + 1],
                (--viewing->pin_count - at) * sizeof *viewing->pins);
        browser->message = text_of("Unpinned %s.", link_label(port).s);
    } else if (viewing->pin_count < MAX_PINS) {
        viewing->pins[viewing->pin_count++] = port_key(port);
        browser->message = text_of("Pinned %s; P shows the pinned links.", link_label(port).s);
    } else {
        browser->message =
            text_of("%d links are pinned already; P shows them, and p unpins one.", MAX_PINS);
    }
    browser->table_stale = true;
    browser_refocus(browser);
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
    .help = "a few links together, ten times a second",
    .key = 'P',
    .parent = &links_view,
    .collect = collect,
    .when_empty = when_empty,
    .print_row = print_row,
    .bindings = bindings,
    .follows_readings = true,
};
