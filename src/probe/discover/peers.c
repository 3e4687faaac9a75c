#include "probe/discover/peers.h"

#include "probe/discover/states.h"

/* This many answers in a row from a port which is cabled elsewhere prove a duplicate GUID. */
enum { CONFLICTS_TO_PROVE = 3 };

static const unsigned query_moves[] = {
    [PEER_QUERY_IDLE] = TO(PEER_QUERY_AWAITED) | TO(PEER_QUERY_UNAWAITED),
    [PEER_QUERY_AWAITED] = TO(PEER_QUERY_IDLE),
    [PEER_QUERY_UNAWAITED] = TO(PEER_QUERY_IDLE),
};

static bool leads_on(const struct map_port *facing)
{
    return map_is_up(facing) && is_reachable(facing->endpoint);
}

static void fall_silent(struct peers *peers, struct map_port *facing, enum silence_reason reason)
{
    struct map_port *peer = facing->peer;
    bool is_news = !faces_silence(facing);
    silence_confirm(peers->silences, facing, reason);
    if (!is_news || !peer)
        return;
    paths_note_break(peers->paths, facing);
    /* Try a switch's other links at once, not one timeout after another. */
    const struct map_port *last = last_port(peer->endpoint);
    for (struct map_port *port = first_port(peer->endpoint); port <= last; port++)
        if (port->peer && !faces_silence(port->peer))
            peers_identify(peers, port->peer);
}

static void fail(struct peers *peers, struct map_port *facing, const struct answer *answer,
                 enum silence_reason unanswered)
{
    enum silence_reason reason = answer->outcome == TIMED_OUT ? unanswered : SILENCE_GARBLED;
    if (probe_is_closing(peers->probe) || !leads_on(facing))
        return;
    if (answer->outcome == CANCELLED) {
        silence_retry_later(peers->silences, facing);
    } else if (faces_silence(facing)) {
        fall_silent(peers, facing, reason);
    } else {
        silence_suspect(facing, reason);
        ports_read_path(peers->ports, facing);
    }
}

static void ask_beyond(struct peers *peers, struct map_port *facing, struct channel *channel,
                       struct query query, answer_handler *done)
{
    enum peer_query_state next = faces_silence(facing) ? PEER_QUERY_UNAWAITED : PEER_QUERY_AWAITED;
    assert(facing->standing.state != PEER_FAILED);
    MOVE(facing->peer_query.state, next, query_moves);
    peers->awaited += next == PEER_QUERY_AWAITED;
    query.beyond = facing->number;
    query.pace = channel == &peers->frontier ? &facing->peer_query.pace : NULL;
    engine_ask(peers->probe->engine, channel, &facing->endpoint->address, &query, done, peers,
               facing);
}

static bool answered(struct peers *peers, struct map_port *facing, const struct answer *answer)
{
    peers->awaited -= facing->peer_query.state == PEER_QUERY_AWAITED;
    MOVE(facing->peer_query.state, PEER_QUERY_IDLE, query_moves);
    return answer->outcome == ANSWERED;
}

static void on_home_port_info(void *context, void *subject, const struct answer *answer)
{
    struct peers *peers = context;
    struct map_port *facing = subject;
    bool ok = answered(peers, facing, answer);
    if (!facing->peer || !is_reachable(facing->endpoint))
        return; /* the link has gone meanwhile */
    if (!ok || !ports_take_home(peers->ports, facing->peer->endpoint, facing, answer->data)) {
        fail(peers, facing, answer, SILENCE_NO_PORT_INFO);
        return;
    }
    silence_clear(peers->silences, facing);
    if (facing->peer && facing->peer != facing->peer->endpoint->home)
        ports_read(peers->ports, facing->peer);
}

/* Whether the map says that this port cannot be the one at the other end of `facing`. */
static bool is_taken(const struct map_port *arrival, const struct map_port *facing)
{
    const struct map_port *other = arrival->peer;
    if (!is_reachable(arrival->endpoint))
        return false;
    if (other)
        return other != facing && !faces_silence(other) && is_reachable(other->endpoint);
    return map_is_switch(arrival->node) && arrival->info.state == STATE_DOWN;
}

/* Either a cable has moved and the map is behind, or two nodes share a GUID. */
static void conflict(struct peers *peers, struct map_port *facing, const struct map_node *node,
                     struct map_port *arrival)
{
    facing->standing.claimed_guid = node->guid;
    if (arrival)
        ports_read_link(peers->ports, arrival);
    if (!arrival || facing->standing.conflicts >= CONFLICTS_TO_PROVE - 1) {
        /* If the port has stopped answering, the map is merely old. */
        bool is_old = arrival && arrival->query.misses;
        fall_silent(peers, facing, is_old ? SILENCE_NO_PORT_INFO : SILENCE_DUPLICATE_GUID);
        return;
    }
    facing->standing.conflicts++;
    silence_retry_later(peers->silences, facing);
}

static void on_node_info(void *context, void *subject, const struct answer *answer)
{
    struct peers *peers = context;
    struct map_port *facing = subject;
    struct identity identity;
    struct map_node *node = NULL;
    if (answered(peers, facing, answer) && node_info_decode(answer->data, &identity) &&
        identity.arrival_port)
        node = ports_take_node(peers->ports, &identity);
    if (!node) {
        fail(peers, facing, answer, SILENCE_NO_NODE_INFO);
        return;
    }
    node->channel.pace = GREATER(node->channel.pace, facing->peer_query.pace);
    if (!leads_on(facing))
        return;

    if (node->info.type != identity.info.type ||
        node->info.port_count != identity.info.port_count) {
        conflict(peers, facing, node, NULL);
        return;
    }

    struct endpoint *endpoint = map_endpoint(&peers->probe->map, node, &identity);
    struct map_port *arrival = &node->ports[identity.arrival_port];
    if (arrival == facing) {
        silence_clear(peers->silences, facing);
        ports_loop_back(peers->ports, facing);
        return;
    }
    if (is_taken(arrival, facing)) {
        conflict(peers, facing, node, arrival);
        return;
    }
    bool is_new_link = facing->peer != arrival;
    ports_link(peers->ports, facing, arrival);

    if (is_reachable(endpoint) && endpoint->via != facing && !faces_silence(facing)) {
        /* Just another way to a node that we know. */
        silence_clear(peers->silences, facing);
        if (!is_new_link || !map_is_up(arrival))
            ports_read(peers->ports, arrival);
        return;
    }
    struct query query = {SMP_BY_PATH, SMP_PORT_INFO,
                          port_info_modifier(endpoint->capabilities, endpoint->home->number)};
    ask_beyond(peers, facing, &node->channel, query, on_home_port_info);
}

static bool can_identify(const struct peers *peers, const struct map_port *facing)
{
    return facing->peer_query.state == PEER_QUERY_IDLE &&
           map_forwards(&peers->probe->map, facing) && leads_on(facing);
}

void peers_identify(struct peers *peers, struct map_port *facing)
{
    const struct endpoint *endpoint = facing->endpoint;
    bool is_silent = faces_silence(facing);
    if (!can_identify(peers, facing) || probe_is_closing(peers->probe))
        return;
    silence_withdraw_suspicion(facing);
    if (!is_silent)
        facing->peer_query.path_epoch = endpoint->path_epoch;
    if (endpoint->address.path.hops == MAX_HOPS) {
        /* The way back is no new way; and the walk may not have come the shortest way. */
        if (!is_silent)
            paths_note_stale(peers->paths);
        if (!facing->peer)
            fall_silent(peers, facing, SILENCE_TOO_DEEP);
        return;
    }
    if (facing->peer)
        facing->peer_query.pace =
            GREATER(facing->peer_query.pace, facing->peer->node->channel.pace);
    struct query query = {SMP_BY_PATH, SMP_NODE_INFO};
    if (is_silent)
        query.tries = 1;
    else
        query.priority = PRIORITY_URGENT; /* which spares the other end from asking about us */
    ask_beyond(peers, facing, &peers->frontier, query, on_node_info);
}

void peers_follow(struct peers *peers, struct map_port *facing, enum port_news news)
{
    bool as_before = news == PORT_AS_BEFORE || news == PORT_AS_BEFORE_BUT_DOUBTED;
    bool same_path = facing->peer_query.path_epoch == facing->endpoint->path_epoch;
    bool has_failed = facing->standing.state == PEER_FAILED;
    bool is_unexplored = !facing->peer && facing->standing.state == PEER_SETTLED;
    if (has_failed && as_before && same_path)
        fall_silent(peers, facing, facing->standing.reason);
    else if (has_failed || is_unexplored || news == PORT_CHANGED ||
             news == PORT_AS_BEFORE_BUT_DOUBTED)
        peers_identify(peers, facing);
}

void peers_retry_due(struct peers *peers, micros now)
{
    struct silences *silences = peers->silences;
    /* By index, since asking may add to the list. */
    for (size_t i = 0, count = silences->retries.count; i < count; i++)
        if (silence_retry_time(silences->retries.items[i]) <= now)
            peers_identify(peers, silences->retries.items[i]);
    silences_prune(silences);
}

micros peers_next_retry(const struct peers *peers)
{
    micros next = NEVER;
    FOR_EACH (facing, &peers->silences->retries)
        if (can_identify(peers, *facing))
            next = LESSER(next, silence_retry_time(*facing));
    return next;
}
