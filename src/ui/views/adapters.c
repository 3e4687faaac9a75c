/* The adapters of one host, the sick ones first. */
#include "core/model/host.h"
#include "core/model/names.h"
#include "ui/browser.h"
#include "ui/format.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

static const struct host *opened_host(const struct viewing *viewing)
{
    const struct node *node = fabric_node(viewing->fabric, viewing->opened_node);
    return node ? node->host : NULL;
}

static void collect(const struct viewing *viewing, struct table *table)
{
    const struct host *host = opened_host(viewing);
    if (!host)
        return;
    FOR_EACH_ADAPTER (adapter, host)
        FOR_EACH_PORT (port, adapter)
            if (port->was_up)
                table_add(table, (struct row){port});
}

/* Above the table come its adapters on the other subnets. */
static void caption(const struct viewing *viewing, struct page *page)
{
    const struct host *host = opened_host(viewing);
    if (!host)
        return;
    const char *rack = node_location(viewing->fabric, host->adapters);
    page_rule(page, text_of("Adapters of %s%s%s", host_name(host).s, rack ? ", rack " : "",
                            rack ? rack : "")
                        .s);
    FOR_EACH_OTHER_SUBNET (other, viewing) {
        const struct host *rest = fabric_host_like(other->fabric, host);
        if (!rest)
            continue;
        page_line(page);
        page_put(page, TONE_DIM, " on %s:", viewing_label(other));
        FOR_EACH_HOST_LINK (link, rest) {
            struct trouble trouble = link_trouble(link);
            page_put(page, TONE_PLAIN, " %s, %s ", port_label(link).s, link_rate_text(link).s);
            page_put(page, trouble.tone, "%s ", trouble.title);
        }
    }
}

static double sickness(const struct viewing *viewing, const struct row *row)
{
    return link_trouble(row->port).rank;
}

static void print_sickness(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    struct trouble trouble = link_trouble(row->port);
    cell->text = text_of("%s", trouble.title);
    cell->tone = trouble.tone;
}

static const struct column adapter_column = {
    "ADAPTER", 10, NAME_WIDTH, ALIGN_PORT, .value = port_rank, .print = print_port};
static const struct column note_column = {
    "NOTE", 15, 20, ALIGN_LEFT, true, .value = sickness, .print = print_sickness};

static const char *when_empty(const struct viewing *viewing)
{
    return "None of its adapters has had a link.";
}

void open_host(struct browser *browser, const struct host *host)
{
    browser->viewing->opened_node = host->adapters->guid;
    browser_show(browser, &adapters_view);
    browser->table->anchored = false;
}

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
    .when_empty = when_empty,
    .caption = caption,
    .parent = &map_view,
};
