#include "core/query/traffic.h"

#include "core/base/order.h"

#include <math.h>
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

static void add_figures(struct throughput *sum, const struct figures *figures)
{
    add(&sum->tx, figures->tx);
    add(&sum->rx, figures->rx);
    add(&sum->tx_bytes, figures->tx_bytes);
    add(&sum->rx_bytes, figures->rx_bytes);
}

static struct host_traffic *host_of(struct host_summary *summary, const struct port *port)
{
    size_t count = summary->hosts.count;
    if (!count || summary->hosts.items[count - 1].host != port->node->host)
        VECTOR_ADD(&summary->hosts,
                   (struct host_traffic){port->node->host, port, .moved = unknown, .capacity = NAN,
                                         .inbound_ratio = NAN, .share = NAN});
    return &summary->hosts.items[summary->hosts.count - 1];
}

static double traffic(const struct host_traffic *host)
{
    const struct throughput *moved = &host->moved;
    return isnan(moved->tx + moved->rx) ? moved->tx_bytes + moved->rx_bytes : moved->tx + moved->rx;
}

static void compare(struct host_summary *summary)
{
    ranking order = {0};
    FOR_EACH (host, &summary->hosts)
        if (!isnan(traffic(host)))
            VECTOR_ADD(&order, (struct ranked){order_key(traffic(host), false), host});
    order_sort(&order);
    const struct host_traffic *median = order.count ? order.items[order.count / 2].item : NULL;
    free(order.items);
    if (!median || !(traffic(median) > 0))
        return;

    bool busy = median->moved.tx + median->moved.rx > IDLE_LOAD * median->capacity;
    FOR_EACH (host, &summary->hosts) {
        host->share = traffic(host) / traffic(median);
        host->straggles = busy && host->share < STRAGGLER_SHARE;
        summary->stragglers += host->straggles;
    }
}

void hosts_summarise(struct host_summary *summary, const struct fabric *fabric,
                     const struct selection *selection, enum scope scope)
{
    summary->hosts.count = summary->stragglers = 0;
    summary->moved = unknown;
    FOR_EACH_PORT_IN (port, &fabric->listed) {
        if (!selection_has_link(selection, port) || !selection_has_host(selection, port) ||
            !port->node->host)
            continue;
        prefetch(port->peer, offsetof(struct port, trace));
        struct host_traffic *host = host_of(summary, port);
        struct figures figures = port_figures(fabric, port, scope);
        double inbound = port->peer ? port_figures(fabric, port->peer, scope).ratio : NAN;
        host->links++;
        add(&host->capacity, link_capacity(port));
        add_figures(&host->moved, &figures);
        add_figures(&summary->moved, &figures);
        if (inbound > host->inbound_ratio || (isnan(host->inbound_ratio) && !isnan(inbound))) {
            host->inbound_ratio = inbound;
            host->port = port;
        }
    }
    compare(summary);
}
