#include "probe/discover/ports.h"

#include "probe/discover/states.h"

#include <string.h>

/* After this many misses in a row, a port is left to the refresh, or our own port counts as
 * lost. */
enum { MISSES_TO_STOP_OWING = 2, MISSES_TO_LOSE_LOCAL = 3 };

static const unsigned query_moves[] = {
    [PORT_QUERY_IDLE] = TO(PORT_QUERY_SENT),
    [PORT_QUERY_SENT] = TO(PORT_QUERY_IDLE) | TO(PORT_QUERY_OWED),
    [PORT_QUERY_OWED] = TO(PORT_QUERY_SENT) | TO(PORT_QUERY_IDLE),
};

static void ask(struct ports *ports, struct topo_port *port, unsigned attribute, unsigned modifier,
                answer_handler *done)
{
    ports->pending++;
    probe_ask(ports->probe, port->endpoint, &(struct query){SMP_BY_PATH, attribute, modifier}, done,
              ports, port);
}

/* Every request of this file passes here when it ends. */
static bool answered(struct ports *ports, const struct answer *answer)
{
    assert(ports->pending > 0);
    ports->pending--;
    return answer->outcome == ANSWERED;
}

static void emit_port(struct ports *ports, const struct topo_port *port)
{
    struct reading reading = {READING_PORT, 0, topo_key(port), .port = port->info};
    lanes_merge(&reading.port.lanes[SPEED], &port->fdr10);
    probe_emit(ports->probe, &reading);
}

static void on_fdr10(void *context, void *subject, const struct answer *answer)
{
    struct topo_port *port = subject;
    if (answered(context, answer))
        port->fdr10 = fdr10_decode(answer->data);
    if (port->info.lanes[SPEED].active != SPEED_QDR)
        port->fdr10 = (struct lanes){0};
    emit_port(context, port);
}

static void on_description(void *context, void *subject, const struct answer *answer)
{
    struct ports *ports = context;
    struct topo_node *node = ((struct topo_port *)subject)->node;
    if (!answered(ports, answer))
        return;
    struct reading reading = {READING_DESCRIPTION, 0, {node->guid}, .description = ""};
    uint64_t digest = digest_of(answer->data, DESCRIPTION_SIZE - 1);
    memcpy(reading.description, answer->data, DESCRIPTION_SIZE - 1);
    if (digest != node->description_digest)
        probe_emit(ports->probe, &reading);
    node->description_digest = digest;
}

static void emit_node(struct ports *ports, const struct topo_node *node)
{
    probe_emit(ports->probe, &(struct reading){READING_NODE, 0, {node->guid}, .node = node->info});
}

static void on_switch_info(void *context, void *subject, const struct answer *answer)
{
    struct topo_node *node = ((struct topo_port *)subject)->node;
    node->info.enhanced_port0 =
        answered(context, answer) && switch_info_has_enhanced_port0(answer->data);
    if (node->info.enhanced_port0)
        emit_node(context, node);
}

struct topo_node *ports_handle_node(struct ports *ports, const struct identity *identity)
{
    struct topology *topology = &ports->probe->topology;
    struct topo_node *node = u64_map_get(&topology->by_guid, identity->guid);
    if (!node && (node = topology_add_node(topology, identity)))
        emit_node(ports, node);
    return node;
}

static void unlink_port(struct ports *ports, struct topo_port *port)
{
    struct topo_port *peer = port->peer;
    if (!peer)
        return;
    paths_note_break(ports->paths, port);
    port->peer = peer->peer = NULL;
    peer->info.state = STATE_DOWN; /* as the core now assumes, until the port says otherwise */
    unresponsive_clear(ports->unresponsive_peers, peer);
    if (topo_forwards(&ports->probe->topology, peer))
        ports_read(ports, peer);
}

void ports_link(struct ports *ports, struct topo_port *port, struct topo_port *peer)
{
    assert(port != peer && port->endpoint && peer->endpoint);
    if (port->peer == peer)
        return;
    unlink_port(ports, port);
    unlink_port(ports, peer);
    port->peer = peer;
    peer->peer = port;
    probe_emit(ports->probe,
               &(struct reading){READING_LINK, 0, topo_key(port), .peer = topo_key(peer)});
}

void ports_loop_back(struct ports *ports, struct topo_port *port)
{
    unlink_port(ports, port);
    probe_emit(ports->probe,
               &(struct reading){READING_LINK, 0, topo_key(port), .peer = topo_key(port)});
}

static enum port_change change_of(const struct topo_port *port, const struct port_info *info)
{
    if (port_info_equal(info, &port->info))
        return port->query.peer_too ? PORT_AS_BEFORE_BUT_DOUBTED : PORT_AS_BEFORE;
    return port->info.state == STATE_UNKNOWN && !port->query.peer_too ? PORT_FIRST_SEEN
                                                                      : PORT_CHANGED;
}

static void handle_port_info(struct ports *ports, struct topo_port *port,
                             const struct port_info *info)
{
    enum port_change change = change_of(port, info);
    port->info = *info;
    port->was_up |= topo_is_up(port);
    port->query.peer_too = false;
    port->query.misses = 0;
    if (port->query.state == PORT_QUERY_OWED)
        MOVE(port->query.state, PORT_QUERY_IDLE, query_moves);

    if (change != PORT_AS_BEFORE && ports->probe->config.ask_fdr10 &&
        may_be_fdr10(&port->node->info, info)) {
        ask(ports, port, SMP_MELLANOX_PORT_INFO, port->number, on_fdr10);
    } else if (change == PORT_FIRST_SEEN || change == PORT_CHANGED) {
        port->fdr10 = (struct lanes){0};
        emit_port(ports, port);
    } else if (awaits_activation(port) && ports->probe->has_master) {
        emit_port(ports, port); /* only a fresh reading shows that it has been left so */
    }

    if (topo_is_up(port)) {
        ports->listener.port_is_up(ports->listener.context, port, change);
    } else {
        if (port->peer && !topo_is_switch(port->peer->node))
            ports->listener.endpoint_unplugged(ports->listener.context, port->peer->endpoint);
        unresponsive_clear(ports->unresponsive_peers, port);
        unlink_port(ports, port);
    }
}

static bool decode(const struct topo_port *port, uint8_t *data, struct port_info *info)
{
    enum port_role role = port_role(port->node->info.type, port->number);
    struct capabilities capabilities =
        role == ROLE_SWITCH_EXTERNAL ? port->endpoint->capabilities : port_info_capabilities(data);
    bool sound = port_info_decode(data, role, capabilities, info);
    info->guid = port->info.guid;
    return sound;
}

bool ports_handle_base_port(struct ports *ports, struct endpoint *endpoint, struct topo_port *via,
                            uint8_t *port_info)
{
    struct topo_port *base_port = endpoint->base_port;
    struct port_info info;
    if (!decode(base_port, port_info, &info))
        return false;

    enum reach before = endpoint->reach;
    bool new_lid = info.lid != endpoint->address.lid;
    endpoint->capabilities = port_info_capabilities(port_info);
    endpoint->is_protected = port_info_is_protected(
        port_info, engine_m_key(&ports->probe->config.engine, endpoint->address.guid));
    if (new_lid)
        endpoint->address =
            (struct address){endpoint->address.path, info.lid, .guid = endpoint->address.guid};
    if (before != REACH_BY_PATH)
        paths_adopt(ports->paths, endpoint, via);
    if (before == REACH_CUT_OFF && topo_is_switch(base_port->node))
        paths_note_stale(ports->paths); /* more may lie behind it */
    handle_port_info(ports, base_port, &info);
    ask(ports, base_port, SMP_NODE_DESCRIPTION, 0, on_description);
    if (before == REACH_UNPROVEN && topo_is_switch(base_port->node))
        ask(ports, base_port, SMP_SWITCH_INFO, 0, on_switch_info);

    for (struct topo_port *port = base_port + 1; port <= last_port(endpoint); port++) {
        port->query.peer_too |= before == REACH_CUT_OFF;
        if (before != REACH_BY_PATH || port->query.state == PORT_QUERY_OWED)
            ports_read(ports, port);
    }
    ports->listener.endpoint_answered(ports->listener.context, endpoint, new_lid);
    return true;
}

static void lose_local(struct probe_context *probe)
{
    const struct endpoint *local = probe->topology.local;
    probe_enter(probe, STAGE_LOST);
    probe->transport->may_want_key = !local || local->is_protected;
    fail_with(&probe->transport->error,
              "%s does not answer its own management queries. A virtual function or an SMP "
              "firewall forbids them; a protected fabric needs its M_Key (-y), or the subnet "
              "manager's keys (--sm-cache)",
              probe->transport->local.label);
}

static void miss(struct ports *ports, struct topo_port *port, const struct answer *answer)
{
    struct probe_context *probe = ports->probe;
    struct port_query *query = &port->query;
    struct channel *channel = &port->node->channel;
    query->misses += answer->outcome != CANCELLED && query->misses < UINT8_MAX;
    enum port_query_state next =
        query->misses < MISSES_TO_STOP_OWING ? PORT_QUERY_OWED : PORT_QUERY_IDLE;
    MOVE(query->state, next, query_moves);
    if (answer->outcome == CANCELLED)
        return;
    if (port == probe->topology.local->base_port &&
        (port->endpoint->reach == REACH_UNPROVEN || query->misses >= MISSES_TO_LOSE_LOCAL))
        lose_local(probe);
    /* A switch that has stopped answering would otherwise take a timeout for each of its ports. */
    if (answer->outcome == TIMED_OUT && channel->last_answer[SMP_QUEUE] < answer->first_sent)
        engine_cancel(probe->engine, channel, SMP_QUEUE);
    ports->listener.endpoint_failed(ports->listener.context, port->endpoint);
}

/* Garbage can pass for a PortInfo, but is unlikely to give the same one twice. */
static bool is_confirmed(struct topo_port *port, const uint8_t *data)
{
    uint64_t before = port->query.unconfirmed;
    port->query.unconfirmed = digest_of(data, mad_classes[SMP_BY_PATH].data_size);
    return port->info.state == STATE_UNKNOWN || port->query.unconfirmed == before;
}

static void on_port_info(void *context, void *subject, const struct answer *answer)
{
    struct ports *ports = context;
    struct topo_port *port = subject;
    struct endpoint *endpoint = port->endpoint;
    struct port_info info;
    if (!answered(ports, answer) || !decode(port, answer->data, &info)) {
        miss(ports, port, answer);
        return;
    }

    MOVE(port->query.state, PORT_QUERY_IDLE, query_moves);
    bool changed = !port_info_equal(&info, &port->info);
    if (changed && !is_confirmed(port, answer->data))
        ports_read(ports, port);
    else if (port != endpoint->base_port || (!changed && endpoint->reach != REACH_UNPROVEN))
        handle_port_info(ports, port, &info);
    else if (endpoint == ports->probe->topology.local)
        ports_handle_base_port(ports, endpoint, NULL, answer->data);
    else if (endpoint->via)
        ports_read_link(ports, endpoint->via); /* it may be another node that answers there now */
}

static void ask_port_info(struct ports *ports, struct topo_port *port)
{
    MOVE(port->query.state, PORT_QUERY_SENT, query_moves);
    ask(ports, port, SMP_PORT_INFO, port_info_modifier(port->endpoint->capabilities, port->number),
        on_port_info);
}

void ports_read(struct ports *ports, struct topo_port *port)
{
    if (port->query.state != PORT_QUERY_SENT && port->endpoint && is_reachable(port->endpoint) &&
        !probe_is_closing(ports->probe))
        ask_port_info(ports, port);
}

void ports_read_link(struct ports *ports, struct topo_port *port)
{
    if (!topo_forwards(&ports->probe->topology, port) && port->endpoint->via)
        port = port->endpoint->via;
    port->query.peer_too = true;
    ports_read(ports, port);
}

void ports_read_path(struct ports *ports, struct topo_port *last_hop)
{
    struct topo_port *hop = last_hop;
    for (int hops = 0; hop && hops <= MAX_HOPS; hops++, hop = hop->endpoint->via)
        ports_read(ports, hop);
}

static void on_local_node_info(void *context, void *subject, const struct answer *answer)
{
    struct ports *ports = context;
    struct probe_context *probe = ports->probe;
    struct identity identity;
    if (!answered(ports, answer) || !node_info_decode(answer->data, &identity)) {
        if (!probe_is_closing(probe))
            lose_local(probe);
        return;
    }
    sink_put_phase(&probe->sink, probe_now(probe), PHASE_DISCOVERING, "");
    probe->topology.local =
        topo_endpoint(&probe->topology, ports_handle_node(ports, &identity), &identity);
    probe_emit(probe,
               &(struct reading){READING_LOCAL, 0, topo_key(probe->topology.local->base_port)});
    ask_port_info(ports, probe->topology.local->base_port);
}

void ports_start(struct ports *ports)
{
    struct query query = {SMP_BY_PATH, SMP_NODE_INFO, .tries = ports->probe->config.first_tries};
    ports->pending++;
    ports->local_address.guid = ports->probe->transport->local.guid;
    engine_ask(ports->probe->engine, &ports->local_channel, &ports->local_address, &query,
               on_local_node_info, ports, NULL);
}
