#include "probe/discover/walk.h"

/* Anything may have happened to it while it was out of reach. */
static void on_regained(void *context, struct endpoint *endpoint)
{
    struct walk *walk = context;
    peers_identify(&walk->peers, endpoint->via);
    for (struct map_port *port = endpoint->home + 1; port <= last_port(endpoint); port++)
        ports_read_link(&walk->ports, port);
}

static void on_port_is_up(void *context, struct map_port *port, enum port_news news)
{
    struct walk *walk = context;
    peers_follow(&walk->peers, port, news);
}

static void on_endpoint_answered(void *context, struct endpoint *endpoint, bool new_lid)
{
    const struct walk *walk = context;
    walk->listener.endpoint_answered(walk->listener.context, endpoint, new_lid);
}

static void on_endpoint_failed(void *context, struct endpoint *endpoint)
{
    walk_doubt(context, endpoint);
}

void walk_start(struct walk *walk, struct probe *probe, struct walk_listener listener)
{
    struct ports_listener of_ports = {on_port_is_up, on_endpoint_answered, on_endpoint_failed,
                                      walk};
    walk->listener = listener;
    walk->silences = (struct silences){probe};
    walk->paths = (struct paths){probe, &walk->silences, {on_regained, walk}};
    walk->ports = (struct ports){probe, &walk->silences, &walk->paths, of_ports};
    walk->peers = (struct peers){probe, &walk->silences, &walk->paths, &walk->ports};
    walk->peers.frontier.unlimited = true;
    ports_start(&walk->ports);
}

void walk_release(struct walk *walk)
{
    silences_release(&walk->silences);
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

void walk_doubt(struct walk *walk, struct endpoint *endpoint)
{
    if (!endpoint->via || !is_reachable(endpoint))
        return;
    ports_read_path(&walk->ports, endpoint->via);
    peers_identify(&walk->peers, endpoint->via);
}

bool walk_is_settled(const struct walk *walk)
{
    return !walk->ports.pending && !walk->peers.awaited && walk->paths.state == PATHS_CURRENT &&
           silences_are_settled(&walk->silences);
}
