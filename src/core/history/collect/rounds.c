/* Visits every link for its names and totals, a part at each sweep, so that none is delayed. */
#include "core/history/collect/state.h"

#define ROUND_PERIOD (5 * MINUTE)
#define TOTALS_PERIOD HOUR

static void visit(struct collector *collector, const struct port *port, bool is_first_round)
{
    if (!port->number || port->replaced || port->is_later_plane || (port->recabled && !port->peer))
        return;
    if (port->peer && !port->is_primary_end)
        return;
    struct tracked_link *link = tracked_link_of(collector, port);
    tracked_link_describe(collector, link, port);
    faults_note_found_down(collector, link);
    if (collector->round.takes_totals)
        totals_put(collector, link);
    /* A recording may begin with serials that were read before it. */
    const struct port *ends[] = {port, port->peer};
    for (size_t i = 0; collector->is_of_past && is_first_round && i < 2 && ends[i]; i++)
        gauges_take_serial(collector, ends[i]);
}

static void begin_if_due(struct collector *collector)
{
    const struct fabric *fabric = collector->fabric;
    struct round *round = &collector->round;
    bool wants_totals = !round->count || fabric->now - round->totals_taken >= TOTALS_PERIOD;
    bool has_changed =
        fabric_layout(fabric) != round->layout && fabric->now - round->began >= ROUND_PERIOD;
    if (round->is_running || (!wants_totals && !has_changed))
        return;
    *round = (struct round){.is_running = true,
                            .takes_totals = wants_totals,
                            .count = round->count + 1,
                            .layout = fabric_layout(fabric),
                            .began = fabric->now,
                            .totals_taken = wants_totals ? fabric->now : round->totals_taken};
}

void round_continue(struct collector *collector, size_t ports)
{
    const port_list *all = &collector->fabric->ports;
    struct round *round = &collector->round;
    begin_if_due(collector);
    for (; round->is_running && round->next < all->count && ports; ports--) {
        const struct port *port = all->items[round->next++];
        if (port->was_up)
            visit(collector, port, round->count == 1);
    }
    round->is_running &= round->next < all->count;
}
