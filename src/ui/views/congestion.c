/* Every transmitting port and its peer, the most congested first. */
#include "core/model/names.h"
#include "core/model/planes.h"
#include "ui/ui_state.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

static void collect(const struct view_state *view_state, struct table *table)
{
    const port_list *ports = view_state_ports(view_state);
    FOR_EACH (port, ports) {
        if (view_state->facing_hosts_only &&
            !(node_is_switch((*port)->node) && port_faces_host(*port)))
            continue;
        /* The ports themselves are not fetched unless they must be. */
        if (!view_state->fabric->planes)
            table_add(table, (struct row){*port});
        else if (port_has_row(*port))
            table_add(table, (struct row){cable_worst(*port)});
    }
}

/* A root waits less than those that it holds up, and so may be far down the table. */
static void caption(const struct view_state *view_state, struct page *page)
{
    enum { MOST_NAMED = 8 };
    size_t roots = 0, named = 0;
    FOR_EACH (each, &view_state->shown.findings) {
        const struct finding *root = *each;
        if (!finding_is_cause(root) || root->ended || page->width == UNBOUNDED_WIDTH)
            continue;
        if (!roots++) {
            page_line(page);
            page_put(page, STYLE_STRONG, " ROOTS");
        }
        if (named + 1 < roots || named == MOST_NAMED)
            continue;
        struct explanation words = finding_explain(view_state->fabric, root);
        struct text name = text_of("  %s (%s)", words.where.s,
                                   root->kind == FINDING_SLOW_RECEIVER ? "slow" : "full");
        if (!named || page_text_width(page, name.s) < page_room(page) - 12) {
            page_put(page, finding_is_incident(root) ? STYLE_BAD : STYLE_ACCENT, "%s", name.s);
            named++;
        }
    }
    if (roots > named)
        page_put(page, STYLE_DIM, "  %zu more", roots - named);
}

static const char *when_empty(const struct view_state *view_state)
{
    return view_state->facing_hosts_only ? "No switch port faces a host." : "No link is up.";
}

static void toggle_host_ports(struct ui_state *ui, int unused)
{
    bool *only = &ui->view_state->facing_hosts_only;
    *only = !*only || ui->table->view != &congestion_view;
    ui_show(ui, &congestion_view);
}

/* From a port that is not congested, it goes to the most harmful root. */
static void go_to_cause(struct ui_state *ui, int unused)
{
    struct view_state *view_state = ui->view_state;
    const struct port *port = ui_subject(ui),
                      *cause = port ? port_cause(view_state->fabric, port) : NULL;
    if (port && !cause && port->congestion == CONGESTION_VICTIM) {
        ui->message = text_of("%s is congested, but no single root is known.", port_label(port).s);
        return;
    }
    if (!cause && port && port->congestion)
        cause = port;
    FOR_EACH (finding, &view_state->shown.findings)
        if (!cause && finding_is_cause(*finding) && !(*finding)->ended)
            cause = (*finding)->port;
    if (!cause) {
        ui->message = text_of("There is no root of congestion.");
    } else if (ui->layer != LAYER_TABLE || !selection_has_link(&view_state->selection, cause)) {
        ui_open_link(ui, cause);
    } else {
        view_state->facing_hosts_only &= port_faces_host(cause);
        ui_show(ui, &congestion_view);
        table_go_to(ui->table, port_identity(cause));
    }
}

static const struct binding bindings[] = {
    // clang-format off
    {{'c'}, go_to_cause, 0, TABLES | LINKS | FROM_ANY_VIEW,
     "c", "go to the root of this port's congestion", "cause"},
    {{'f'}, toggle_host_ports, 0, TABLES | FROM_ANY_VIEW,
     "f", "show congestion only on the switch ports that face hosts", "host ports"},
    {{0}},
    // clang-format on
};

static const char *badge(const struct view_state *view_state)
{
    return view_state->facing_hosts_only ? "ports that face hosts" : NULL;
}

static size_t rows_marked(const struct finding *finding)
{
    return 1;
}

const struct view congestion_view = {
    .title = "Congestion",
    .help = "every port, by how much of the time it is stalled",
    .key = '1',
    .columns = {{&from_column},
                {&to_column},
                {&stall_column},
                {&ratio_column},
                {&peak_ratio_column},
                {&tx_column, 1},
                {&peak_tx_column, 2},
                {&rx_column, 6},
                {&sent_column},
                {&received_column},
                {&load_column, 3},
                {&ratio_history_column, 4},
                {&alarm_column}},
    .order = &stall_column,
    .spare_order = &ratio_column,
    .collect = collect,
    .rows_marked = rows_marked,
    .when_empty = when_empty,
    .counted = FINDING_BIT(FINDING_CONGESTED),
    .bindings = bindings,
    .shows_ratios = true,
    .badge = badge,
    .caption = caption,
};
