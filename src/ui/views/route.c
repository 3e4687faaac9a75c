/* The hops from one host to another. A row's number is its place on the way. */
#include "ui/browser.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

#include "core/model/names.h"

static void collect(const struct viewing *viewing, struct table *table)
{
    struct route route;
    for (size_t hop = 0; viewing_route(viewing, &route) && hop < route.length; hop++)
        table_add(table, (struct row){route.hops[hop], .number = hop + 1});
}

static void caption(const struct viewing *viewing, struct page *page)
{
    struct route route;
    if (!viewing_route(viewing, &route))
        return;
    page_rule(page, text_of("Route from %s to %s",
                            port_label(fabric_port(viewing->fabric, viewing->route_from)).s,
                            port_label(fabric_port(viewing->fabric, viewing->route_to)).s)
                        .s);
    page_line(page);
    page_put(page, route.end == ROUTE_ARRIVES ? TONE_DIM : TONE_WARNING, " %s",
             route_verdict(&route).s);
}

static double hop(const struct viewing *viewing, const struct row *row)
{
    return row->number;
}

static void print_hop(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    cell->text = text_of("%u", row->number);
}

static const struct column hop_column = {"#", 2, 0, ALIGN_RIGHT, .value = hop, .print = print_hop};

static const char *when_empty(const struct viewing *viewing)
{
    return viewing->route_from.guid ? "No hop is known."
                                    : "Press r and name two hosts, to see the load and the "
                                      "congestion at each hop between them.";
}

static void set_route(struct browser *browser, const char *input)
{
    if (*input && viewing_set_route(browser->viewing, input, &browser->message))
        browser_show(browser, &route_view);
}

static void ask_route(struct browser *browser, int unused)
{
    browser->prompt = (struct prompt){text_of("Route FROM,TO:"), .accepted = set_route};
}

static const struct binding bindings[] = {
    // clang-format off
    {{'r'}, ask_route, 0, TABLES | LINKS | FROM_ANY_VIEW,
     "r", "the route between two hosts", "route"},
    {{0}},
    // clang-format on
};

static enum claim claim(const struct viewing *viewing)
{
    return viewing->route_from.guid ? CLAIM_NAMED : CLAIM_NONE;
}

const struct view route_view = {
    .title = "Route",
    .help = "the hops between two hosts",
    .key = '9',
    .columns = {{&hop_column},
                {&from_column},
                {&to_column},
                {&rate_column},
                {&ratio_column},
                {&stall_column, 3},
                {&tx_column},
                {&sent_column, 4},
                {&load_column},
                {&alarm_column, 1}},
    .order = &hop_column,
    .collect = collect,
    .when_empty = when_empty,
    .caption = caption,
    .bindings = bindings,
    .claim = claim,
};
