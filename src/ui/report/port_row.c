#include "ui/report/port_row.h"

#include "ui/report/csv_cell.h"

struct port_row port_row_of(const struct report *report)
{
    return (struct port_row){report, csv_time(report->view_state->fabric->sweep.wall)};
}

void port_row_set(struct port_row *row, const struct port *port)
{
    static const struct counter_state unread;
    const struct view_state *view_state = row->report->view_state;
    row->port = port;
    row->counter_state = port->activity ? &port->activity->counter_state : &unread;
    /* Lifetime figures have no growth of their own, so they go with the last interval's. */
    enum scope scope = view_state->scope == SCOPE_MARK ? SCOPE_MARK : SCOPE_INTERVAL;
    row->deltas = port_deltas(view_state->fabric, port, scope, &row->spare_deltas);
    row->rates = view_state_rates(view_state, port);
    row->phy = port_phy(port);
    row->stale = port_is_stale(view_state->fabric, port);
}

bool port_row_set_in_pass(struct port_row *row, const sort_list *ports, size_t at)
{
    if (at >= ports->count)
        return false;
    /* Ranked ports lie all over memory. Each step asks for what the one before has made known. */
    if (at + PORTS_AHEAD < ports->count) {
        const struct port *far = ports->items[at + PORTS_AHEAD].item,
                          *near = ports->items[at + PORTS_AHEAD / 2].item,
                          *next = ports->items[at + 1].item;
        prefetch(far, sizeof *far);
        prefetch(near->activity, offsetof(struct activity, history));
        prefetch(near->node, sizeof *near->node);
        prefetch(near->peer, offsetof(struct port, latest));
        prefetch(next->peer ? next->peer->node : NULL, offsetof(struct node, description));
    }
    port_row_set(row, ports->items[at].item);
    return true;
}

bool port_row_has_delta(const struct port_row *row, enum counter counter)
{
    return row->deltas->known & COUNTER_BIT(counter) ||
           (row->report->run && row->deltas->count[counter]);
}
