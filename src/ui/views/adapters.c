/* The adapters of one host, the sick ones first. */
#include "core/model/host.h"
#include "core/model/names.h"
#include "core/model/planes.h"
#include "ui/format.h"
#include "ui/ui_state.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

static const struct host *opened_host(const struct view_state *view_state)
{
    const struct node *node = fabric_node(view_state->fabric, view_state->opened_node);
    return node ? node->host : NULL;
}

static void collect(const struct view_state *view_state, struct table *table)
{
    const struct host *host = opened_host(view_state);
    if (!host)
        return;
    FOR_EACH_ADAPTER (adapter, host)
        FOR_EACH_PORT (port, adapter)
            if (port->was_up && port_stands_for_cable(port))
                table_add(table, (struct row){cable_worst(port)});
}

/* Above the table come its adapters on the other subnets. */
static void caption(const struct view_state *view_state, struct page *page)
{
    const struct host *host = opened_host(view_state);
    if (!host)
        return;
    const char *rack = node_location(view_state->fabric, host->adapters);
    page_rule(page, text_of("Adapters of %s%s%s", host_name(host).s, rack ? ", rack " : "",
                            rack ? rack : "")
                        .s);
    FOR_EACH_OTHER_SUBNET (other, view_state) {
        const struct host *rest = fabric_similar_host(other->fabric, host);
        if (!rest)
            continue;
        page_line(page);
        page_put(page, STYLE_DIM, " on %s:", view_state_label(other));
        FOR_EACH_HOST_CABLE (link, rest) {
            struct error_summary trouble = link_error_summary(link);
            page_put(page, STYLE_PLAIN, " %s, %s ", port_label(link).s, link_rate_text(link).s);
            page_put(page, trouble.style, "%s ", trouble.title);
        }
    }
}

static double indicator(const struct view_state *view_state, const struct row *row)
{
    return link_error_summary(row->port).rank;
}

static void print_indicator(const struct view_state *view_state, const struct row *row,
                            struct cell *cell)
{
    struct error_summary trouble = link_error_summary(row->port);
    cell->text = text_of("%s", trouble.title);
    cell->style = trouble.style;
    note_plane(row->port, cell);
}

static const struct column adapter_column = {
    "ADAPTER", 10, NAME_WIDTH, ALIGN_PORT, .value = port_rank, .print = print_port};
static const struct column note_column = {
    "NOTE", 15, 20, ALIGN_LEFT, true, .value = indicator, .print = print_indicator};

const struct view adapters_view = {
    .title = "Adapters",
    .columns = {{&adapter_column},
                {&to_column},
                {&rate_column},
                {&tx_column},
                {&rx_column},
                {&sent_column, 1},
                {&received_column},
                {&load_column, 2},
                {&load_history_column, 3},
                {&note_column}},
    .order = &note_column,
    .collect = collect,
    .empty_text = "None of its adapters has had a link.",
    .caption = caption,
    .parent = &map_view,
};
