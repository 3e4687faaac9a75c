#include "core/query/summary_stats.h"

#include "core/findings/incidents.h"
#include "core/model/planes.h"

#include <math.h>

/* A history is added this many hosts after it has been fetched. */
enum { HOSTS_AHEAD = 4 };

static void rank_by_load(struct summary_stats *stats, const struct port *port)
{
    const struct port **place = stats->busiest + BUSIEST_LINKS - 1;
    if (!(port->latest.load > 0) || (*place && (*place)->smoothed.load >= port->smoothed.load))
        return;
    for (; place > stats->busiest && (!place[-1] || place[-1]->smoothed.load < port->smoothed.load);
         place--)
        *place = place[-1];
    *place = port;
}

static void add_history(struct summary_stats *stats, const struct fabric *fabric,
                        const struct port *port)
{
    if (!port)
        return;
    double capacity =
        link_bytes_per_second(port->info.lanes[WIDTH].active, port->info.lanes[SPEED].active);
    if (!(capacity > 0))
        return;
    stats->host_capacity += capacity;
    history_add_loads(&port->activity->history, fabric->sweeps, capacity, stats->traffic,
                      TRAFFIC_LENGTH);
}

void summary_stats_measure(struct summary_stats *stats, const struct fabric *fabric,
                           const struct selection *selection)
{
    *stats = (struct summary_stats){.worst_stall = NAN};
    const port_list *ports = selection_ports(selection, fabric);
    const struct port *hosts[HOSTS_AHEAD] = {0};
    size_t host_count = 0;
    FOR_EACH_PORT_IN (port, ports) {
        if (port->activity && selection_has_host(selection, port)) {
            prefetch(&port->activity->history, sizeof(struct history));
            add_history(stats, fabric, hosts[host_count % HOSTS_AHEAD]);
            hosts[host_count++ % HOSTS_AHEAD] = port;
        }
        if (!port_has_link(port))
            continue;
        stats->ports++;
        if (port->sampled < fabric->sweeps) {
            stats->unread += source_traits(fabric)->has_sweeps && !port_hides_counters(port) &&
                             !port_is_ignored(fabric, port, FINDING_NO_COUNTERS) &&
                             !port_is_ignored(fabric, port, FINDING_UNRESPONSIVE);
        } else if (port->activity) {
            if (port->latest.stall > stats->worst_stall || isnan(stats->worst_stall))
                stats->worst_stall = port->latest.stall;
            if (port_stands_for_cable(port))
                rank_by_load(stats, port);
        }
    }
    for (int i = 0; i < HOSTS_AHEAD; i++)
        add_history(stats, fabric, hosts[i]);
    for (uint64_t age = 0; age < TRAFFIC_LENGTH; age++)
        if (age + MAX(fabric->resumed, 1) >= fabric->sweeps || !(stats->host_capacity > 0))
            stats->traffic[age] = NAN;
}
