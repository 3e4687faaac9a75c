#include "core/query/hosts.h"

#include "core/base/order.h"
#include "core/model/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

/* An adapter that still bears its maker's description says nothing of which host it is in. */
static bool is_anonymous(const struct node *node)
{
    return strstr(node->name, "Mellanox Technologies");
}

static struct host *host_of(struct host_summary *summary, const struct port *port)
{
    struct host *last =
        summary->hosts.count ? &summary->hosts.items[summary->hosts.count - 1] : NULL;
    const struct node *node = port->node;
    size_t length = is_anonymous(node) ? strlen(node->name) : node_host_length(node);
    if (last &&
        (last->port->node == node || (!is_anonymous(node) && last->name_length == length &&
                                      !strncmp(last->port->node->name, node->name, length))))
        return last;
    VECTOR_ADD(&summary->hosts, (struct host){port, length, .moved = unknown, .capacity = NAN,
                                              .inbound_ratio = NAN, .share = NAN});
    return &summary->hosts.items[summary->hosts.count - 1];
}

static double traffic(const struct host *host)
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
    const struct host *median = order.count ? order.items[order.count / 2].item : NULL;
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
        if (!selection_has_link(selection, port) || !selection_has_host(selection, port))
            continue;
        prefetch(port->peer, offsetof(struct port, trace));
        struct host *host = host_of(summary, port);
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
