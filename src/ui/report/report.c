#include "ui/report/report.h"

#include <time.h>

sort_list report_ports(const struct report *report)
{
    const struct view_state *view_state = report->view_state;
    sort_list ports = {0};
    const port_list *selected = view_state_ports(view_state);
    FOR_EACH_PORT_IN (port, selected)
        VECTOR_ADD(&ports, (struct sort_item){
                               sort_key(view_state_rates(view_state, port).ratio, true), port});
    sort_list_sort(&ports);
    if (report->top)
        ports.count = MIN(ports.count, report->top);
    return ports;
}

const struct counter_deltas *report_deltas(const struct report *report, const struct port *port)
{
    const struct view_state *view_state = report->view_state;
    return port_deltas(view_state->fabric, port,
                       view_state->scope == SCOPE_MARK ? SCOPE_MARK : SCOPE_INTERVAL, NULL);
}

bool report_has_delta(const struct report *report, const struct counter_deltas *deltas,
                      enum counter counter)
{
    return deltas->known & COUNTER_BIT(counter) || (report->run && deltas->count[counter]);
}

const struct event *report_next_event(const struct report *report, size_t *at)
{
    while (report->events && *at < report->events->events.count) {
        const struct event *event = &report->events->events.items[(*at)++];
        const struct port *port = fabric_port(report->view_state->fabric, event->key);
        if (!port || selection_has_link(&report->view_state->selection, port))
            return event;
    }
    return NULL;
}

struct text csv_time(micros wall)
{
    struct text text = {0};
    struct tm parts;
    time_t seconds = wall / SECOND;
    if (wall > 0 && gmtime_r(&seconds, &parts)) {
        text.length = strftime(text.s, sizeof text.s, "%FT%T", &parts);
        text_add(&text, ".%03dZ", (int)(wall % SECOND / MILLISECOND));
    }
    return text;
}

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
    row->deltas = report_deltas(row->report, port);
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
        prefetch(near->peer, offsetof(struct port, outages));
        prefetch(next->peer ? next->peer->node : NULL, offsetof(struct node, description));
    }
    port_row_set(row, ports->items[at].item);
    return true;
}
