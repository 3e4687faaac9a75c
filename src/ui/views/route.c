/* The hops from one host to another. A row's number tells its rail and its place on the way. */
#include "core/model/host.h"
#include "core/model/names.h"
#include "ui/ui_state.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

enum { RAIL_STEP = 100 };

static void collect(const struct view_state *view_state, struct table *table)
{
    struct route route;
    for (size_t rail = 0; view_state_route(view_state, rail, &route); rail++)
        for (size_t hop = 0; hop < route.length; hop++)
            table_add(table, (struct row){route.hops[hop], .number = rail * RAIL_STEP + hop + 1});
}

static void caption(const struct view_state *view_state, struct page *page)
{
    struct route route, first;
    if (!view_state_route(view_state, 0, &first))
        return;
    bool all_arrive = true;
    if (view_state->routes.count == 1)
        page_rule(
            page,
            text_of("Route from %s to %s", port_label(first.from).s, port_label(first.to).s).s);
    else
        page_rule(page,
                  text_of("Routes from %s to %s, on %zu rails", node_host_name(first.from->node).s,
                          node_host_name(first.to->node).s, view_state->routes.count)
                      .s);
    for (size_t rail = 0; view_state_route(view_state, rail, &route); rail++) {
        if (route.end == ROUTE_ARRIVES)
            continue;
        all_arrive = false;
        page_line(page);
        page_put(page, STYLE_WARNING, " %s%s",
                 view_state->routes.count > 1 ? text_of("From %s: ", port_label(route.from).s).s
                                              : "",
                 route_verdict(&route).s);
    }
    if (all_arrive) {
        page_line(page);
        page_put(page, STYLE_DIM, " %s", route_verdict(&first).s);
    }
}

static double hop(const struct view_state *view_state, const struct row *row)
{
    return row->number;
}

static void print_hop(const struct view_state *view_state, const struct row *row, struct cell *cell)
{
    cell->text = text_of("%u", row->number % RAIL_STEP);
    cell->style = row->number % RAIL_STEP == 1 ? STYLE_STRONG : STYLE_DIM;
}

static const struct column hop_column = {"#", 2, 0, ALIGN_RIGHT, .value = hop, .print = print_hop};

static const char *when_empty(const struct view_state *view_state)
{
    return view_state->routes.count ? "No hop is known."
                                    : "Press r and name two hosts, to see the load and the "
                                      "congestion at each hop between them.";
}

static void set_route(struct ui_state *ui, const char *input)
{
    if (*input && view_state_set_route(ui->view_state, input, &ui->message))
        ui_show(ui, &route_view);
}

static void ask_route(struct ui_state *ui, int unused)
{
    ui->prompt = (struct prompt){text_of("Route FROM,TO:"), .accepted = set_route};
}

static void check_routes(struct ui_state *ui, int unused)
{
    struct source *source = ui->subnet->source;
    if (source->check_routes)
        source->check_routes(source);
    ui->message =
        text_of("%s", source->check_routes
                          ? "Reading every forwarding table. The result will be in the Overview."
                          : "Only a live fabric has forwarding tables to read.");
}

static const struct binding bindings[] = {
    // clang-format off
    {{'r'}, ask_route, 0, TABLES | LINKS | FROM_ANY_VIEW,
     "r", "the route between two hosts, on every rail", "route"},
    {{'F'}, check_routes, 0, TABLES | FROM_ANY_VIEW,
        "F", "read all forwarding tables, and check them for loops and gaps"},
    {{0}},
    // clang-format on
};

static enum start_priority start_priority(const struct view_state *view_state)
{
    return view_state->routes.count ? START_NAMED : START_NONE;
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
                {&stall_column},
                {&ratio_column, 2},
                {&tx_column},
                {&sent_column, 4},
                {&load_column},
                {&alarm_column, 1}},
    .order = &hop_column,
    .collect = collect,
    .when_empty = when_empty,
    .caption = caption,
    .bindings = bindings,
    .start_priority = start_priority,
};
