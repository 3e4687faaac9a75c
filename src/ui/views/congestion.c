/* Every transmitting port and its peer, the most congested first. */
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
    .when_empty = when_empty,
    .counted = FINDING_BIT(FINDING_CONGESTED),
};
