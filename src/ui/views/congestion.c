/* Every transmitting port and its peer, the most congested first. */
#include "ui/browser.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

static void collect(const struct viewing *viewing, struct table *table)
{
    FOR_EACH_PORT_IN (port, &viewing->fabric->listed) {
        bool wanted =
            !viewing->facing_hosts_only || (node_is_switch(port->node) && port_faces_host(port));
        if (wanted && selection_has_link(&viewing->selection, port))
            table_add(table, (struct row){port});
    }
}

static const char *when_empty(const struct viewing *viewing)
{
    return viewing->facing_hosts_only ? "No switch port faces a host." : "No link is up.";
}

static void toggle_host_ports(struct browser *browser, int unused)
{
    bool *only = &browser->viewing->facing_hosts_only;
    *only = !*only || browser->table->view != &congestion_view;
    browser_show(browser, &congestion_view);
}

static const struct binding bindings[] = {
    // clang-format off
    {{'f'}, toggle_host_ports, 0, TABLES | FROM_ANY_VIEW,
     "f", "congestion of the switch ports that face hosts only", "host ports"},
    {{0}},
    // clang-format on
};

static const char *badge(const struct viewing *viewing)
{
    return viewing->facing_hosts_only ? "ports that face hosts" : NULL;
}

static size_t rows_marked(const struct finding *finding)
{
    return 1;
}

const struct view congestion_view = {
    .title = "Congestion",
    .help = "every transmitting port and its peer",
    .key = '1',
    .columns = {{&from_column},
                {&to_column},
                {&ratio_column},
                {&peak_ratio_column},
                {&stall_column, 4},
                {&tx_column},
                {&peak_tx_column, 1},
                {&rx_column, 6},
                {&sent_column},
                {&received_column},
                {&load_column, 2},
                {&ratio_history_column, 3},
                {&alarm_column, 1}},
    .order = &ratio_column,
    .collect = collect,
    .rows_marked = rows_marked,
    .when_empty = when_empty,
    .counted = FINDING_BIT(FINDING_CONGESTED),
    .bindings = bindings,
    .shows_ratios = true,
    .badge = badge,
};
