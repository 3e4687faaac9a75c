/*
 * The directed-route walk has two steps. Inspecting a port reads its PortInfo, here; greeting reads
 * who is at its other end, in greeting.c. Each leads to the other only when something has changed,
 * so the same two steps discover the fabric and follow it ever after.
 */
#include "probe/live/parts.h"

#include <string.h>

static void ask(struct prober *prober, struct map_port *port, unsigned attribute, unsigned modifier,
                answer_handler *done)
{
    prober->walk.pending++;
    prober_ask(prober, port->endpoint, &(struct query){SMP_BY_PATH, attribute, modifier}, done,
               port);
}

/* Every request of the walk ends here. */
static bool answered(struct prober *prober, const struct answer *answer)
{
    prober->walk.pending--;
    return answer->outcome == ANSWERED;
}

static void emit_port(struct prober *prober, const struct map_port *port)
{
    struct reading reading = {READING_PORT, 0, map_key(port), .port = port->info};
    lanes_merge(&reading.port.lanes[SPEED], &port->fdr10);
    prober_emit(prober, &reading);
}

static void on_fdr10(void *context, void *subject, const struct answer *answer)
{
    struct map_port *port = subject;
    if (answered(context, answer))
        port->fdr10 = fdr10_decode(answer->data);
    if (port->info.lanes[SPEED].active != SPEED_QDR)
        port->fdr10 = (struct lanes){0};
    emit_port(context, port);
}

static void on_description(void *context, void *subject, const struct answer *answer)
{
    struct map_node *node = ((struct map_port *)subject)->node;
    if (!answered(context, answer))
        return;
    struct reading reading = {READING_DESCRIPTION, 0, {node->guid}, .description = ""};
    uint64_t digest = digest_of(answer->data, DESCRIPTION_SIZE - 1);
    memcpy(reading.description, answer->data, DESCRIPTION_SIZE - 1);
    if (digest != node->description_digest)
        prober_emit(context, &reading);
    node->description_digest = digest;
}

static void emit_node(struct prober *prober, const struct map_node *node)
{
    prober_emit(prober, &(struct reading){READING_NODE, 0, {node->guid}, .node = node->info});
}

static void on_switch_info(void *context, void *subject, const struct answer *answer)
{
    struct map_node *node = ((struct map_port *)subject)->node;
    node->info.enhanced_port0 =
        answered(context, answer) && switch_info_has_enhanced_port0(answer->data);
    if (node->info.enhanced_port0)
        emit_node(context, node);
}

struct map_node *walk_meet(struct prober *prober, const struct identity *identity)
{
    struct map_node *node = guid_map_get(&prober->map.by_guid, identity->guid);
    if (!node && (node = map_add_node(&prober->map, identity)))
        emit_node(prober, node);
    return node;
}

void walk_unlink(struct prober *prober, struct map_port *port)
{
    struct map_port *peer = port->peer;
    if (!peer)
        return;
    paths_note_break(prober, port);
    port->peer = peer->peer = NULL;
    peer->info.state = STATE_DOWN; /* as the core now assumes, until the port says otherwise */
    greeting_forget(prober, peer);
    if (map_forwards(&prober->map, peer))
        walk_inspect(prober, peer);
}

static void take_port_info(struct prober *prober, struct map_port *port, struct port_info *info)
{
    info->guid = port->info.guid;
    bool was_known = port->info.state != STATE_UNKNOWN,
         changed = !port_info_equal(info, &port->info);
    bool suspect = port->suspect || (changed && was_known);
    port->info = *info;
    port->was_up |= map_is_up(port);
    port->suspect = port->wanted = false;
    port->misses = 0;

    if (prober->config.ask_fdr10 && may_be_fdr10(&port->node->info, info) && (changed || suspect)) {
        ask(prober, port, SMP_MELLANOX_PORT_INFO, port->number, on_fdr10);
    } else if (changed) {
        port->fdr10 = (struct lanes){0};
        emit_port(prober, port);
    }

    if (!map_is_up(port)) {
        greeting_forget(prober, port);
        walk_unlink(prober, port);
    } else if (port->strike && !changed) {
        greeting_confirm_strike(prober, port);
    } else if (suspect || (!port->peer && !port->troubled)) {
        greet(prober, port);
    }
}

static bool decode(const struct map_port *port, uint8_t *data, struct port_info *info)
{
    enum port_role role = port_role(port->node->info.type, port->number);
    return port_info_decode(data, role,
                            role == ROLE_SWITCH_EXTERNAL ? port->endpoint->capabilities
                                                         : port_info_capabilities(data),
                            info);
}

bool walk_welcome(struct prober *prober, struct endpoint *endpoint, struct map_port *via,
                  uint8_t *port_info)
{
    struct map_port *home = endpoint->home;
    struct port_info info;
    if (!decode(home, port_info, &info))
        return false;

    bool is_new = !endpoint->introduced, returns = !endpoint->reachable,
         new_lid = info.lid != endpoint->address.lid;
    endpoint->introduced = true;
    endpoint->capabilities = port_info_capabilities(port_info);
    if (new_lid)
        endpoint->address = (struct address){endpoint->address.path, info.lid};
    if (returns) {
        paths_adopt(prober, endpoint, via);
        prober->paths.stale |= !is_new && map_is_switch(home->node); /* more may lie behind it */
    }
    take_port_info(prober, home, &info);
    ask(prober, home, SMP_NODE_DESCRIPTION, 0, on_description);
    if (is_new && map_is_switch(home->node))
        ask(prober, home, SMP_SWITCH_INFO, 0, on_switch_info);

    for (struct map_port *port = home + 1; port <= last_port(endpoint); port++) {
        port->suspect |= returns && !is_new;
        if (returns || port->wanted)
            walk_inspect(prober, port);
    }
    sweep_endpoint_greeted(prober, endpoint, new_lid);
    return true;
}

static void lose_local(struct prober *prober)
{
    prober->failed = true;
    fail_with(&prober->transport->problem,
              "%s does not answer its own management queries. A virtual function or an SMP "
              "firewall forbids them; a protected fabric needs its M_Key (-y)",
              prober->transport->local.label);
}

static void miss(struct prober *prober, struct map_port *port, const struct answer *answer)
{
    struct channel *channel = &port->node->channel;
    port->misses += answer->outcome != CANCELLED && port->misses < UINT8_MAX;
    port->wanted = port->misses < 2; /* after that, the patrol's own pace will do */
    if (answer->outcome == CANCELLED)
        return;
    if (port == prober->map.local->home && (!port->endpoint->introduced || port->misses > 2))
        lose_local(prober);
    /* A switch that has fallen silent would otherwise take a timeout for each of its ports. */
    if (answer->outcome == TIMED_OUT && channel->last_answer[SMP_LANE] < answer->first_sent)
        engine_cancel(prober->engine, channel, SMP_LANE);
    walk_doubt(prober, port->endpoint);
}

/* Nonsense can pass for a PortInfo, but not for the same one twice. */
static bool is_confirmed(struct map_port *port, const uint8_t *data)
{
    uint64_t before = port->unconfirmed;
    port->unconfirmed = digest_of(data, mad_classes[SMP_BY_PATH].data_size);
    return port->info.state == STATE_UNKNOWN || port->unconfirmed == before;
}

static void on_port_info(void *context, void *subject, const struct answer *answer)
{
    struct prober *prober = context;
    struct map_port *port = subject;
    struct endpoint *endpoint = port->endpoint;
    struct port_info info;
    port->inspecting = false;
    if (!answered(prober, answer) || !decode(port, answer->data, &info)) {
        miss(prober, port, answer);
        return;
    }

    info.guid = port->info.guid;
    bool changed = !port_info_equal(&info, &port->info);
    if (changed && !is_confirmed(port, answer->data))
        walk_inspect(prober, port);
    else if (port != endpoint->home || (!changed && endpoint->introduced))
        take_port_info(prober, port, &info);
    else if (endpoint == prober->map.local)
        walk_welcome(prober, endpoint, NULL, answer->data);
    else if (endpoint->via)
        walk_recheck(prober, endpoint->via); /* it may be another node that answers there now */
}

void walk_inspect(struct prober *prober, struct map_port *port)
{
    if (port->inspecting || !port->endpoint || !port->endpoint->reachable || prober->closing)
        return;
    port->inspecting = true;
    ask(prober, port, SMP_PORT_INFO, port->number, on_port_info);
}

void walk_recheck(struct prober *prober, struct map_port *port)
{
    if (!map_forwards(&prober->map, port) && port->endpoint->via)
        port = port->endpoint->via;
    port->suspect = true;
    walk_inspect(prober, port);
}

void walk_inspect_path(struct prober *prober, struct map_port *last_hop)
{
    struct map_port *hop = last_hop;
    for (int hops = 0; hop && hops <= MAX_HOPS; hops++, hop = hop->endpoint->via)
        walk_inspect(prober, hop);
}

void walk_doubt(struct prober *prober, struct endpoint *endpoint)
{
    if (!endpoint->via || !endpoint->reachable)
        return;
    walk_inspect_path(prober, endpoint->via);
    greet(prober, endpoint->via);
}

static void on_local_identity(void *context, void *subject, const struct answer *answer)
{
    struct prober *prober = context;
    struct identity identity;
    if (!answered(prober, answer) || !node_info_decode(answer->data, &identity)) {
        if (!prober->closing)
            lose_local(prober);
        return;
    }
    sink_put_phase(&prober->sink, prober_now(prober), PHASE_DISCOVERING, "");
    struct endpoint *local = map_endpoint(&prober->map, walk_meet(prober, &identity), &identity);
    prober->map.local = local;
    prober_emit(prober, &(struct reading){READING_LOCAL, 0, map_key(local->home)});
    local->home->inspecting = true;
    ask(prober, local->home, SMP_PORT_INFO, local->home->number, on_port_info);
}

void walk_start(struct prober *prober)
{
    struct walk *walk = &prober->walk;
    walk->frontier.unlimited = true;
    walk->pending++;
    engine_ask(prober->engine, &walk->frontier, &walk->here,
               &(struct query){SMP_BY_PATH, SMP_NODE_INFO}, on_local_identity, prober, NULL);
}

bool walk_is_settled(const struct prober *prober)
{
    if (prober->walk.pending || prober->paths.stale)
        return false;
    FOR_EACH (port, &prober->walk.troubled)
        if ((*port)->troubled && !(*port)->silence)
            return false;
    return true;
}
