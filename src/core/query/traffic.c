#include "core/query/traffic.h"

#include "core/base/sort_list.h"

#include <stdlib.h>

/* A host straggles below this share of the median, if the median host is doing anything. */
#define STRAGGLER_SHARE 0.7
#define IDLE_LOAD 0.01

static const struct throughput unknown = {NAN, NAN, NAN, NAN};

static void add(double *sum, double value)
{
    if (!isnan(value))
        *sum = isnan(*sum) ? value : *sum + value;
}

static double first_known(double first, double second, double third)
{
    if (!isnan(first))
        return first;
    return !isnan(second) ? second : third;
}

/* What one end sends the other receives, so either can tell. A link that is down moves nothing. */
static struct throughput link_throughput(const struct fabric *fabric, const struct port *port,
                                         const struct rates *far, enum scope scope)
{
    struct rates own = port_rates(fabric, port, scope);
    double none = port_has_link(port) ? NAN : 0;
    return (struct throughput){first_known(own.tx, far->rx, none),
                               first_known(own.rx, far->tx, none),
                               first_known(own.tx_bytes, far->rx_bytes, none),
                               first_known(own.rx_bytes, far->tx_bytes, none)};
}

static void add_known(struct throughput *sum, const struct throughput *more)
{
    add(&sum->tx, more->tx);
    add(&sum->rx, more->rx);
    add(&sum->tx_bytes, more->tx_bytes);
    add(&sum->rx_bytes, more->rx_bytes);
}

/* One unknown link makes a host's sum unknown. */
static void add_all(struct throughput *sum, const struct throughput *more)
{
    *sum = (struct throughput){sum->tx + more->tx, sum->rx + more->rx,
                               sum->tx_bytes + more->tx_bytes, sum->rx_bytes + more->rx_bytes};
}

static struct host_traffic *host_of(struct host_summary *summary, const struct port *port)
{
    size_t count = summary->hosts.count;
    if (!count || summary->hosts.items[count - 1].host != port->node->host)
        VECTOR_ADD(&summary->hosts, (struct host_traffic){port->node->host, port, .capacity = NAN,
                                                          .inbound_ratio = NAN, .share = NAN});
    return &summary->hosts.items[summary->hosts.count - 1];
}

static double traffic(const struct host_summary *summary, const struct host_traffic *host)
{
    const struct throughput *moved = &host->moved;
    return summary->moved.tx > 0 ? moved->tx + moved->rx : moved->tx_bytes + moved->rx_bytes;
}

/* A host that Slurm has given no job is idle, and no straggler. */
static void compare(struct host_summary *summary, bool knows_jobs)
{
    sort_list order = {0};
    FOR_EACH (host, &summary->hosts)
        if (!isnan(traffic(summary, host)))
            VECTOR_ADD(&order, (struct sort_item){sort_key(traffic(summary, host), false), host});
    sort_list_sort(&order);
    const struct host_traffic *median = order.count ? order.items[order.count / 2].item : NULL;
    free(order.items);
    if (!median || !(traffic(summary, median) > 0))
        return;

    bool busy = median->moved.tx + median->moved.rx > IDLE_LOAD * median->capacity;
    FOR_EACH (host, &summary->hosts) {
        host->share = traffic(summary, host) / traffic(summary, median);
        host->straggles =
            busy && host->share < STRAGGLER_SHARE && (!knows_jobs || host_jobs(host->host).length);
        summary->stragglers += host->straggles;
    }
}

void hosts_summarise(struct host_summary *summary, const struct fabric *fabric,
                     const struct selection *selection, enum scope scope)
{
    summary->hosts.count = summary->stragglers = summary->unknown_links = 0;
    summary->moved = unknown;
    FOR_EACH_LINK_END_IN (port, &fabric->host_ports) {
        if (!selection_has_host_link(selection, port))
            continue;
        struct host_traffic *host = host_of(summary, port);
        struct rates far = port->peer ? port_rates(fabric, port->peer, scope) : UNKNOWN_RATES;
        struct throughput moved = link_throughput(fabric, port, &far, scope);
        double inbound = far.ratio;
        host->links += !port->is_later_plane;
        add(&host->capacity, link_capacity(port));
        add_all(&host->moved, &moved);
        add_known(&summary->moved, &moved);
        summary->unknown_links += isnan(moved.tx_bytes + moved.rx_bytes);
        if (inbound > host->inbound_ratio || (isnan(host->inbound_ratio) && !isnan(inbound))) {
            host->inbound_ratio = inbound;
            host->port = port;
        }
    }
    compare(summary, fabric->has_jobs && !selection->hosts.count);
}
