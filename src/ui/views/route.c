/* The hops from one host to another. A row's number tells its rail and its place on the way. */
#include "ui/browser.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

#include "core/model/host.h"
#include "core/model/names.h"

enum { RAIL_STEP = 100 };

static void collect(const struct viewing *viewing, struct table *table)
{
    struct route route;
    for (size_t rail = 0; viewing_route(viewing, rail, &route); rail++)
        for (size_t hop = 0; hop < route.length; hop++)
            table_add(table, (struct row){route.hops[hop], .number = rail * RAIL_STEP + hop + 1});
}

static void caption(const struct viewing *viewing, struct page *page)
{
    struct route route, first;
    if (!viewing_route(viewing, 0, &first))
        return;
    bool all_arrive = true;
    if (viewing->routes.count == 1)
        page_rule(
            page,
            text_of("Route from %s to %s", port_label(first.from).s, port_label(first.to).s).s);
    else
        page_rule(page,
                  text_of("Routes from %s to %s, on %zu rails", node_host_name(first.from->node).s,
                          node_host_name(first.to->node).s, viewing->routes.count)
                      .s);
    for (size_t rail = 0; viewing_route(viewing, rail, &route); rail++) {
        if (route.end == ROUTE_ARRIVES)
            continue;
        all_arrive = false;
        page_line(page);
        page_put(page, TONE_WARNING, " %s%s",
                 viewing->routes.count > 1 ? text_of("From %s: ", port_label(route.from).s).s : "",
                 route_verdict(&route).s);
    }
    if (all_arrive) {
        page_line(page);
        page_put(page, TONE_DIM, " %s", route_verdict(&first).s);
    }
}

static double hop(const struct viewing *viewing, const struct row *row)
{
    return row->number;
}

static void print_hop(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    cell->text = text_of("%u", row->number % RAIL_STEP);
    cell->tone = row->number % RAIL_STEP == 1 ? TONE_STRONG : TONE_DIM;
}

static const struct column hop_column = {"#", 2, 0, ALIGN_RIGHT, .value = hop, .print = print_hop};

static const char *when_empty(const struct viewing *viewing)
{
    return viewing->routes.count ? "No hop is known."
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

static void check_routes(struct browser *browser, int unused)
{
    struct source *source = browser->session->source;
    if (source->check_routes)
        source->check_routes(source);
    browser->message = text_of(
        "%s", source->check_routes
                  ? "Reading every forwarding table. What they show will be among the findings."
                  : "Only a live fabric has forwarding tables to read.");
}

static const struct binding bindings[] = {
    // clang-format off
    {{'r'}, ask_route, 0, TABLES | LINKS | FROM_ANY_VIEW,
     "r", "the route between two hosts, on every rail", "route"},
    {{'F'}, check_routes, 0, TABLES | FROM_ANY_VIEW,
        "F", "read all forwarding tables, and judge them"},
    {{0}},
    // clang-format on
};

static enum claim claim(const struct viewing *viewing)
{
    return viewing->routes.count ? CLAIM_NAMED : CLAIM_NONE;
}

const struct view route_view = {
    .title = "Route",
    .help = "the hops between two hosts",
    .key = '9',
    .parent = &links_view,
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
