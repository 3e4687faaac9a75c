#include "ui/report/report.h"

static void sort_and_cut(sort_list *ports, size_t top)
{
    sort_list_sort(ports);
    if (top)
        ports->count = MIN(ports->count, top);
}

/* With --top the list is cut as it grows, so that a large fabric is never sorted whole. */
sort_list report_ports(const struct report *report)
{
    enum { LEAST_TO_CUT = 256 };
    const struct view_state *view_state = report->view_state;
    sort_list ports = {0};
    size_t top = report->top;
    bool is_cut = false;
    const port_list *selected = view_state_ports(view_state);
    FOR_EACH_PORT_IN (port, selected) {
        uint64_t key = sort_key(view_state_rates(view_state, port).ratio, true);
        if (is_cut && key >= ports.items[top - 1].key)
            continue;
        VECTOR_ADD(&ports, (struct sort_item){key, port});
        if (top && ports.count / 2 >= top && ports.count >= LEAST_TO_CUT) {
            sort_and_cut(&ports, top);
            is_cut = true;
        }
    }
    sort_and_cut(&ports, top);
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
