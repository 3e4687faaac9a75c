/*
 * A greeting asks whoever is at the other end of a link for NodeInfo, and then for PortInfo. One
 * that fails is a strike. It becomes a silence only when the facing port then answers, by the same
 * path, that its link is up: until then the fault may lie anywhere on the way.
 */
#include "probe/live/parts.h"

/* This many greetings in a row that reach a port which is cabled elsewhere prove a duplicate. */
enum { CONTESTS_TO_PROVE = 3 };

static void retry_later(struct prober *prober, struct map_port *facing)
{
    backoff_fail(&facing->backoff, prober_now(prober));
    if (!facing->troubled)
        VECTOR_ADD(&prober->walk.troubled, facing);
    facing->troubled = true;
}

static void report(struct prober *prober, struct map_port *facing, enum silence_reason reason)
{
    struct reading reading = {
        READING_SILENCE, 0, map_key(facing),
        .silence = {reason, facing->endpoint->address.path, facing->claimed_guid}};
    path_extend(&reading.silence.path, facing->number);
    facing->silence = reason;
    prober_emit(prober, &reading);
}

void greeting_forget(struct prober *prober, struct map_port *facing)
{
    if (facing->silence)
        report(prober, facing, SILENCE_NONE);
    facing->strike = SILENCE_NONE;
    facing->contests = 0;
    facing->backoff = (struct backoff){0};
    facing->troubled = false;
}

static void fall_silent(struct prober *prober, struct map_port *facing, enum silence_reason reason)
{
    struct map_port *peer = facing->peer;
    bool is_news = !facing->silence;
    facing->strike = SILENCE_NONE;
    if (is_news || facing->silence != reason ||
        facing->greeted_epoch != facing->endpoint->path_epoch)
        report(prober, facing, reason);
    retry_later(prober, facing);
    if (!is_news || !peer)
        return;
    paths_note_break(prober, facing);
    /* Try a switch's other links at once, not one timeout after another. */
    for (struct map_port *port = first_port(peer->endpoint); port <= last_port(peer->endpoint);
         port++)
        if (port->peer && !port->peer->silence)
            greet(prober, port->peer);
}

void greeting_confirm_strike(struct prober *prober, struct map_port *facing)
{
    if (facing->greeted_epoch == facing->endpoint->path_epoch)
        fall_silent(prober, facing, facing->strike);
    else
        greet(prober, facing);
}

static void strike(struct prober *prober, struct map_port *facing, const struct answer *answer,
                   enum silence_reason unanswered)
{
    enum silence_reason reason = answer->outcome == TIMED_OUT ? unanswered : SILENCE_GARBLED;
    if (prober->closing || !map_is_up(facing) || !facing->endpoint->reachable)
        return;
    if (answer->outcome == CANCELLED) {
        retry_later(prober, facing);
    } else if (facing->silence) {
        fall_silent(prober, facing, reason);
    } else {
        facing->strike = reason;
        walk_inspect_path(prober, facing);
    }
}

static void ask_beyond(struct prober *prober, struct map_port *facing, struct channel *channel,
                       struct query query, answer_handler *done)
{
    query.beyond = facing->number;
    facing->greeting = true;
    /* Discovery does not wait for what is known to be silent: among many, one is always being
     * asked. */
    facing->awaited = !facing->silence;
    prober->walk.pending += facing->awaited;
    engine_ask(prober->engine, channel, &facing->endpoint->address, &query, done, prober, facing);
}

static bool answered(struct prober *prober, struct map_port *facing, const struct answer *answer)
{
    facing->greeting = false;
    prober->walk.pending -= facing->awaited;
    return answer->outcome == ANSWERED;
}

static void on_home_info(void *context, void *subject, const struct answer *answer)
{
    struct prober *prober = context;
    struct map_port *facing = subject;
    bool ok = answered(prober, facing, answer);
    if (!facing->peer || !facing->endpoint->reachable)
        return; /* the link has gone meanwhile */
    if (!ok || !walk_welcome(prober, facing->peer->endpoint, facing, answer->data)) {
        strike(prober, facing, answer, SILENCE_NO_PORT_INFO);
        return;
    }
    greeting_forget(prober, facing);
    if (facing->peer && facing->peer != facing->peer->endpoint->home)
        walk_inspect(prober, facing->peer);
}

/* Whether the map says that this port cannot be the one at the other end of `facing`. */
static bool is_taken(const struct map_port *arrival, const struct map_port *facing)
{
    const struct map_port *other = arrival->peer;
    if (other)
        return other != facing && !other->silence && other->endpoint->reachable &&
               arrival->endpoint->reachable;
    return map_is_switch(arrival->node) && arrival->endpoint->reachable &&
           arrival->info.state == STATE_DOWN;
}

/* Either a cable has moved and the map is behind, or two nodes share a GUID. */
static void contest(struct prober *prober, struct map_port *facing, struct map_node *node,
                    struct map_port *arrival)
{
    facing->claimed_guid = node->guid;
    if (arrival)
        walk_recheck(prober, arrival);
    if (!arrival || facing->contests >= CONTESTS_TO_PROVE - 1) {
        /* If the port has stopped answering, the map is merely old. */
        fall_silent(prober, facing,
                    arrival && arrival->misses ? SILENCE_NO_PORT_INFO : SILENCE_DUPLICATE_GUID);
        return;
    }
    facing->contests++;
    retry_later(prober, facing);
}

static void link(struct prober *prober, struct map_port *facing, struct map_port *arrival)
{
    if (facing->peer == arrival)
        return;
    walk_unlink(prober, facing);
    walk_unlink(prober, arrival);
    facing->peer = arrival;
    arrival->peer = facing;
    prober_emit(prober,
                &(struct reading){READING_LINK, 0, map_key(facing), .peer = map_key(arrival)});
}

static void on_node_info(void *context, void *subject, const struct answer *answer)
{
    struct prober *prober = context;
    struct map_port *facing = subject;
    struct identity identity;
    struct map_node *node = NULL;
    if (!answered(prober, facing, answer) || !node_info_decode(answer->data, &identity) ||
        !identity.arrival_port || !(node = walk_meet(prober, &identity))) {
        strike(prober, facing, answer, SILENCE_NO_NODE_INFO);
        return;
    }
    if (!map_is_up(facing) || !facing->endpoint->reachable)
        return;
    if (node->info.type != identity.info.type ||
        node->info.port_count != identity.info.port_count) {
        contest(prober, facing, node, NULL);
        return;
    }

    struct endpoint *endpoint = map_endpoint(&prober->map, node, &identity);
    struct map_port *arrival = &node->ports[identity.arrival_port];
    if (arrival == facing || is_taken(arrival, facing)) {
        contest(prober, facing, node, arrival == facing ? NULL : arrival);
        return;
    }
    bool is_new_link = facing->peer != arrival;
    link(prober, facing, arrival);

    if (endpoint->reachable && endpoint->via != facing && !facing->silence) {
        /* Just another way to a node that we know. */
        greeting_forget(prober, facing);
        if (!is_new_link || !map_is_up(arrival))
            walk_inspect(prober, arrival);
        return;
    }
    ask_beyond(prober, facing, &node->channel,
               (struct query){SMP_BY_PATH, SMP_PORT_INFO, endpoint->home->number}, on_home_info);
}

void greet(struct prober *prober, struct map_port *facing)
{
    struct endpoint *endpoint = facing->endpoint;
    if (facing->greeting || !map_forwards(&prober->map, facing) || !map_is_up(facing) ||
        !endpoint->reachable || prober->closing)
        return;
    facing->strike = SILENCE_NONE;
    if (!facing->silence)
        facing->greeted_epoch = endpoint->path_epoch;
    if (endpoint->address.path.hops == MAX_HOPS) {
        /* The way back is no new way; and the walk may not have come the shortest way. */
        prober->paths.stale |= !facing->silence;
        if (!facing->peer)
            fall_silent(prober, facing, SILENCE_TOO_DEEP);
        return;
    }
    /* Greeting at once spares the other end of a link from greeting us as well. */
    struct query query = {SMP_BY_PATH, SMP_NODE_INFO, .tries = facing->silence ? 1 : 0,
                          .priority = facing->silence ? PRIORITY_NORMAL : PRIORITY_URGENT};
    ask_beyond(prober, facing, &prober->walk.frontier, query, on_node_info);
}

void greeting_retry_due(struct prober *prober, micros now)
{
    size_t kept = 0, count = prober->walk.troubled.count;
    for (size_t i = 0; i < count; i++) {
        struct map_port *port = prober->walk.troubled.items[i];
        if (port->troubled && port->backoff.due <= now && !port->strike)
            greet(prober, port);
    }
    /* A port that recovered and fell silent again is there twice. */
    FOR_EACH (port, &prober->walk.troubled) {
        if ((*port)->troubled)
            prober->walk.troubled.items[kept++] = *port;
        (*port)->troubled = false;
    }
    prober->walk.troubled.count = kept;
    FOR_EACH (port, &prober->walk.troubled)
        (*port)->troubled = true;
}
