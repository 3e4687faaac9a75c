#include "ui/report/report.h"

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
