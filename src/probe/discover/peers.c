#include "probe/discover/peers.h"

#include "probe/discover/states.h"

/* This many answers in a row from a port which is cabled elsewhere prove a duplicate GUID. */
enum { CONFLICTS_TO_PROVE = 3 };

static const unsigned query_moves[] = {
    [PEER_QUERY_IDLE] = TO(PEER_QUERY_AWAITED) | TO(PEER_QUERY_UNAWAITED),
    [PEER_QUERY_AWAITED] = TO(PEER_QUERY_IDLE),
    [PEER_QUERY_UNAWAITED] = TO(PEER_QUERY_IDLE),
};

static bool leads_on(const struct topo_port *facing)
{
    return topo_is_up(facing) && is_reachable(facing->endpoint);
}

static void become_unresponsive(struct peers *peers, struct topo_port *facing,
                                enum unresponsive_reason reason)
{
    struct topo_port *peer = facing->peer;
    bool is_new = !faces_unresponsive(facing);
    if (reason == UNRESPONSIVE_NO_NODE_INFO && peer_keys_are_lacking(&peers->keys, facing))
        reason = UNRESPONSIVE_NEEDS_KEY;
    unresponsive_confirm(peers->unresponsive_peers, facing, reason);
    if (!is_new || !peer)
        return;
    paths_note_break(peers->paths, facing);
    /* A switch's other links are tried at once, rather than one timeout after another. */
    const struct topo_port *last = last_port(peer->endpoint);
    for (struct topo_port *port = first_port(peer->endpoint); port <= last; port++)
        if (port->peer && !faces_unresponsive(port->peer))
            peers_identify(peers, port->peer);
}

static void fail(struct peers *peers, struct topo_port *facing, const struct answer *answer,
                 enum unresponsive_reason unanswered)
{
    enum unresponsive_reason reason =
        answer->outcome == TIMED_OUT ? unanswered : UNRESPONSIVE_GARBLED;
    if (probe_is_closing(peers->probe) || !leads_on(facing))
        return;
    if (answer->outcome == CANCELLED) {
        unresponsive_retry_later(peers->unresponsive_peers, facing);
    } else if (faces_unresponsive(facing)) {
        become_unresponsive(peers, facing, reason);
    } else {
        unresponsive_suspect(facing, reason);
        ports_read_path(peers->ports, facing);
    }
}

static void ask_beyond(struct peers *peers, struct topo_port *facing, struct channel *channel,
                       struct query query, answer_handler *done)
{
    enum peer_query_state next =
        faces_unresponsive(facing) ? PEER_QUERY_UNAWAITED : PEER_QUERY_AWAITED;
    assert(facing->status.state != PEER_FAILED);
    MOVE(facing->peer_query.state, next, query_moves);
    peers->awaited += next == PEER_QUERY_AWAITED;
    query.beyond = facing->number;
    query.response_time =
        channel == &peers->discovery_channel ? &facing->peer_query.response_time : NULL;
    engine_ask(peers->probe->engine, channel, &facing->endpoint->address, &query, done, peers,
               facing);
}

static bool answered(struct peers *peers, struct topo_port *facing, const struct answer *answer)
{
    peers->awaited -= facing->peer_query.state == PEER_QUERY_AWAITED;
    MOVE(facing->peer_query.state, PEER_QUERY_IDLE, query_moves);
    return answer->outcome == ANSWERED;
}

static void on_base_port_info(void *context, void *subject, const struct answer *answer)
{
    struct peers *peers = context;
    struct topo_port *facing = subject;
    bool ok = answered(peers, facing, answer);
    if (!facing->peer || !is_reachable(facing->endpoint))
        return; /* the link has gone meanwhile */
    if (!ok ||
        !ports_handle_base_port(peers->ports, facing->peer->endpoint, facing, answer->data)) {
        fail(peers, facing, answer, UNRESPONSIVE_NO_PORT_INFO);
        return;
    }
    unresponsive_clear(peers->unresponsive_peers, facing);
    if (facing->peer && facing->peer != facing->peer->endpoint->base_port)
        ports_read(peers->ports, facing->peer);
}

/* Returns whether the topology rules out this port as the other end of `facing`. */
static bool is_taken(const struct topo_port *arrival, const struct topo_port *facing)
{
    const struct topo_port *other = arrival->peer;
    if (!is_reachable(arrival->endpoint))
        return false;
    if (other)
        return other != facing && !faces_unresponsive(other) && is_reachable(other->endpoint);
    return topo_is_switch(arrival->node) && arrival->info.state == STATE_DOWN;
}

/* Either a cable has moved and the topology is out of date, or two nodes share a GUID. */
static void conflict(struct peers *peers, struct topo_port *facing, const struct topo_node *node,
                     struct topo_port *arrival)
{
    facing->status.claimed_guid = node->guid;
    if (arrival)
        ports_read_link(peers->ports, arrival);
    if (!arrival || facing->status.conflicts >= CONFLICTS_TO_PROVE - 1) {
        /* If the port has stopped answering, the topology is only out of date. */
        bool is_old = arrival && arrival->query.misses;
        enum unresponsive_reason reason =
            is_old ? UNRESPONSIVE_NO_PORT_INFO : UNRESPONSIVE_DUPLICATE_GUID;
        become_unresponsive(peers, facing, reason);
        return;
    }
    facing->status.conflicts++;
    unresponsive_retry_later(peers->unresponsive_peers, facing);
}

static void on_node_info(void *context, void *subject, const struct answer *answer)
{
    struct peers *peers = context;
    struct topo_port *facing = subject;
    struct identity identity;
    struct topo_node *node = NULL;
    if (answered(peers, facing, answer) && node_info_decode(answer->data, &identity) &&
        identity.arrival_port)
        node = ports_handle_node(peers->ports, &identity);
    peer_keys_settle(&peers->keys, facing, answer, node ? &identity : NULL);
    if (!node) {
        fail(peers, facing, answer, UNRESPONSIVE_NO_NODE_INFO);
        return;
    }
    node->channel.response_time =
        MAX(node->channel.response_time, facing->peer_query.response_time);
    if (!leads_on(facing))
        return;

    if (node->info.type != identity.info.type ||
        node->info.port_count != identity.info.port_count) {
        conflict(peers, facing, node, NULL);
        return;
    }

    struct endpoint *endpoint = topo_endpoint(&peers->probe->topology, node, &identity);
    struct topo_port *arrival = &node->ports[identity.arrival_port];
    if (arrival == facing) {
        unresponsive_clear(peers->unresponsive_peers, facing);
        ports_loop_back(peers->ports, facing);
        return;
    }
    if (is_taken(arrival, facing)) {
        conflict(peers, facing, node, arrival);
        return;
    }
    bool is_new_link = facing->peer != arrival;
    ports_link(peers->ports, facing, arrival);

    if (is_reachable(endpoint) && endpoint->via != facing && !faces_unresponsive(facing)) {
        /* This link is only another way to a node that we know. */
        unresponsive_clear(peers->unresponsive_peers, facing);
        if (!is_new_link || !topo_is_up(arrival))
            ports_read(peers->ports, arrival);
        return;
    }
    struct query query = {SMP_BY_PATH, SMP_PORT_INFO,
                          port_info_modifier(endpoint->capabilities, endpoint->base_port->number)};
    query.beyond_guid = identity.port_guid;
    ask_beyond(peers, facing, &node->channel, query, on_base_port_info);
}

static bool can_identify(const struct peers *peers, const struct topo_port *facing)
{
    return facing->peer_query.state == PEER_QUERY_IDLE &&
           topo_forwards(&peers->probe->topology, facing) && leads_on(facing);
}

/* No query is sent now. A node whose budget is spent has not answered on its other links. */
static void hold_back(struct peers *peers, struct topo_port *facing, enum peer_permit permit)
{
    if (permit == PEER_MUST_REST && !faces_unresponsive(facing)) {
        become_unresponsive(peers, facing, UNRESPONSIVE_NO_NODE_INFO);
        return;
    }
    unresponsive_retry_later(peers->unresponsive_peers, facing);
    if (permit == PEER_MUST_WAIT)
        facing->status.backoff.due = probe_now(peers->probe) + PERIODIC_INTERVAL;
}

void peers_identify(struct peers *peers, struct topo_port *facing)
{
    const struct endpoint *endpoint = facing->endpoint;
    bool is_unresponsive = faces_unresponsive(facing);
    if (!can_identify(peers, facing) || probe_is_closing(peers->probe))
        return;
    unresponsive_withdraw_suspicion(facing);
    if (!is_unresponsive)
        facing->peer_query.path_epoch = endpoint->path_epoch;
    if (endpoint->address.path.hops == MAX_HOPS) {
        /* The link back gives no new path, and the walk may not have come by the shortest one. */
        if (!is_unresponsive)
            paths_note_stale(peers->paths);
        if (!facing->peer)
            become_unresponsive(peers, facing, UNRESPONSIVE_TOO_DEEP);
        return;
    }
    if (facing->peer)
        facing->peer_query.response_time =
            MAX(facing->peer_query.response_time, facing->peer->node->channel.response_time);
    struct query query = {SMP_BY_PATH, SMP_NODE_INFO};
    if (is_unresponsive)
        query.tries = 1;
    else
        query.priority = PRIORITY_URGENT; /* which spares the other end from asking about us */
    enum peer_permit permit = peer_keys_permit(&peers->keys, facing, &query);
    if (permit == PEER_MAY_ASK)
        ask_beyond(peers, facing, &peers->discovery_channel, query, on_node_info);
    else
        hold_back(peers, facing, permit);
}

void peers_follow(struct peers *peers, struct topo_port *facing, enum port_change change)
{
    bool as_before = change == PORT_AS_BEFORE || change == PORT_AS_BEFORE_BUT_DOUBTED;
    bool same_path = facing->peer_query.path_epoch == facing->endpoint->path_epoch;
    bool has_failed = facing->status.state == PEER_FAILED;
    bool is_unexplored = !facing->peer && facing->status.state == PEER_RESOLVED;
    if (change == PORT_CHANGED)
        peer_keys_renew(&peers->keys, facing);
    if (has_failed && as_before && same_path)
        become_unresponsive(peers, facing, facing->status.reason);
    else if (has_failed || is_unexplored || change == PORT_CHANGED ||
             change == PORT_AS_BEFORE_BUT_DOUBTED)
        peers_identify(peers, facing);
}

void peers_retry_due(struct peers *peers, micros now)
{
    struct unresponsive_peers *unresponsive_peers = peers->unresponsive_peers;
    /* The loop uses an index, since a query may add to the list and move it. */
    for (size_t i = 0, count = unresponsive_peers->retries.count; i < count; i++)
        if (unresponsive_retry_time(unresponsive_peers->retries.items[i]) <= now)
            peers_identify(peers, unresponsive_peers->retries.items[i]);
    unresponsive_peers_prune(unresponsive_peers);
}

micros peers_next_retry(const struct peers *peers)
{
    micros next = NEVER;
    FOR_EACH (facing, &peers->unresponsive_peers->retries)
        if (can_identify(peers, *facing))
            next = MIN(next, unresponsive_retry_time(*facing));
    return next;
}
