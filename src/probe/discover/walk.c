#include "probe/discover/walk.h"

/* The endpoint may have changed in any way while it was out of reach. */
static void on_regained(void *context, struct endpoint *endpoint)
{
    struct walk *walk = context;
    peers_identify(&walk->peers, endpoint->via);
    for (struct topo_port *port = endpoint->base_port + 1; port <= last_port(endpoint); port++)
        ports_read_link(&walk->ports, port);
}

static void on_port_is_up(void *context, struct topo_port *port, enum port_change change)
{
    struct walk *walk = context;
    peers_follow(&walk->peers, port, change);
}

static void on_endpoint_answered(void *context, struct endpoint *endpoint, bool new_lid)
{
    const struct walk *walk = context;
    walk->listener.endpoint_answered(walk->listener.context, endpoint, new_lid);
}

static void on_endpoint_failed(void *context, struct endpoint *endpoint)
{
    walk_recheck(context, endpoint);
}

static void on_endpoint_unplugged(void *context, struct endpoint *endpoint)
{
    const struct walk *walk = context;
    walk->listener.endpoint_unplugged(walk->listener.context, endpoint);
}

void walk_start(struct walk *walk, struct probe_context *probe, struct walk_listener listener)
{
    struct ports_listener of_ports = {on_port_is_up, on_endpoint_answered, on_endpoint_failed,
                                      on_endpoint_unplugged, walk};
    walk->listener = listener;
    walk->unresponsive_peers = (struct unresponsive_peers){probe};
    walk->paths = (struct paths){probe, &walk->unresponsive_peers, {on_regained, walk}};
    walk->ports = (struct ports){probe, &walk->unresponsive_peers, &walk->paths, of_ports};
    walk->peers = (struct peers){probe, &walk->unresponsive_peers, &walk->paths, &walk->ports};
    walk->peers.keys.probe = probe;
    walk->peers.discovery_channel.unlimited = true;
    ports_start(&walk->ports);
}

void walk_release(struct walk *walk)
{
    unresponsive_peers_release(&walk->unresponsive_peers);
    peer_keys_release(&walk->peers.keys);
}

void walk_step(struct walk *walk, micros now)
{
    if (walk->paths.state != PATHS_CURRENT)
        paths_recompute(&walk->paths);
    peers_retry_due(&walk->peers, now);
}

micros walk_next_deadline(const struct walk *walk)
{
    if (walk->paths.state != PATHS_CURRENT)
        return 0;
    return peers_next_retry(&walk->peers);
}

void walk_recheck(struct walk *walk, struct endpoint *endpoint)
{
    if (!endpoint->via || !is_reachable(endpoint))
        return;
    ports_read_path(&walk->ports, endpoint->via);
    peers_identify(&walk->peers, endpoint->via);
}

bool walk_is_done(const struct walk *walk)
{
    return !walk->ports.pending && !walk->peers.awaited && walk->paths.state == PATHS_CURRENT &&
           unresponsive_peers_are_confirmed(&walk->unresponsive_peers);
}
