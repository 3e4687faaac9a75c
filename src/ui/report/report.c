#include "ui/report/report.h"

ranking report_ports(const struct report *report)
{
    const struct viewing *viewing = report->viewing;
    ranking ports = {0};
    const port_list *selected = viewing_ports(viewing);
    FOR_EACH_PORT_IN (port, selected)
        VECTOR_ADD(&ports,
                   (struct ranked){order_key(viewing_figures(viewing, port).ratio, true), port});
    order_sort(&ports);
    if (report->top)
        ports.count = LESSER(ports.count, report->top);
    return ports;
}

const struct tally *report_tally(const struct report *report, const struct port *port)
{
    const struct viewing *viewing = report->viewing;
    return port_tally(viewing->fabric, port,
                      viewing->scope == SCOPE_MARK ? SCOPE_MARK : SCOPE_INTERVAL, NULL);
}

bool report_has_delta(const struct report *report, const struct tally *tally, enum counter counter)
{
    return tally->known & COUNTER_BIT(counter) || (report->run && tally->count[counter]);
}

const struct event *report_next_event(const struct report *report, uint64_t *at)
{
    const struct fabric *fabric = report->viewing->fabric;
    const struct event_log *log = fabric->events;
    for (*at = GREATER(*at, GREATER(report->first_event, 1)); *at <= log->count;) {
        const struct event *event = events_get(log, log->count - (*at)++);
        const struct port *port = event ? fabric_port(fabric, event->key) : NULL;
        if (event && (!port || selection_has_link(&report->viewing->selection, port)))
            return event;
    }
    return NULL;
}
