/*
 * The prober's own topology holds only what it needs to address every port and to notice change.
 * Nodes and ports last as long as the topology, so requests may point at them.
 */
#pragma once

#include "core/base/u64_map.h"
#include "probe/mad/engine.h"
#include "probe/mad/smp.h"

/* A retry comes after 0.4 s and then ever less often, but at least once every 4 s. */
struct backoff {
    micros due;
    uint8_t failures;
};

void backoff_fail(struct backoff *backoff, micros now);

enum reach {
    REACH_UNPROVEN, /* it has answered NodeInfo, but never PortInfo */
    REACH_BY_PATH,
    REACH_CUT_OFF,
};

/* An endpoint has a LID and a path of its own. It is a switch, or one port of another node. */
struct endpoint {
    struct topo_port *base_port; /* the port itself, or the switch's port 0 */
    struct topo_port *via;       /* the last hop of its path; NULL for the local one */
    struct address address;
    struct capabilities capabilities;
    enum reach reach;
    bool is_protected;   /* it answers no SMP without its M_Key */
    uint32_t path_epoch; /* grows when a break in the fabric changes its path */
    uint32_t visit;      /* of the last search for paths that found it */
    struct agent *agent; /* polling's own record of it; NULL until that has one */
};

enum port_query_state {
    PORT_QUERY_IDLE,
    PORT_QUERY_SENT,
    PORT_QUERY_OWED, /* it failed, and is sent again as soon as the node answers */
};

/* This is the state of reading a port's own PortInfo. Only ports.c changes it. */
struct port_query {
    uint64_t unconfirmed; /* the digest of a changed PortInfo that has been read only once */
    enum port_query_state state;
    uint8_t misses; /* in a row */
    bool peer_too;  /* the next answer leads on to the peer, even if nothing has changed */
};

enum peer_query_state {
    PEER_QUERY_IDLE,
    PEER_QUERY_AWAITED,
    PEER_QUERY_UNAWAITED, /* of an unresponsive peer, which the walk does not wait for */
};

/* This is the state of reading NodeInfo and PortInfo from a port's peer. peers.c changes it. */
struct peer_query {
    enum peer_query_state state;
    uint32_t path_epoch;         /* of the path that it last took */
    micros response_time;        /* of the peer, which has no channel until it has said who it is */
    struct key_account *account; /* that pays for the NodeInfo under way, on a protected fabric */
};

enum peer_state {
    PEER_RESOLVED,     /* it has answered, or there is nobody to ask */
    PEER_RETRYING,     /* nothing is proven, and it will be asked again */
    PEER_FAILED,       /* it gave no good answer, but the fault may lie on the way */
    PEER_UNRESPONSIVE, /* the way is sound and it is at fault, as we have reported */
};

/* This is what the queries of the peer have shown. unresponsive.c changes it. */
struct peer_status {
    struct backoff backoff;
    uint64_t claimed_guid;
    enum peer_state state;
    uint8_t reason;    /* enum unresponsive_reason, while it has failed or is so */
    uint8_t conflicts; /* answers in a row from a port that the map has cabled elsewhere */
    bool listed;       /* among the retries */
};

struct topo_port {
    struct topo_node *node;
    struct topo_port *peer;    /* while the link is up */
    struct endpoint *endpoint; /* NULL for an adapter's port that was never reached */
    struct port_info info;     /* as PortInfo has it, without FDR10 */
    struct lanes fdr10;
    uint8_t number;
    bool was_up;
    struct port_query query;
    struct peer_query peer_query;
    struct peer_status status;
};

struct topo_node {
    uint64_t guid;
    struct node_info info;
    struct channel channel;
    uint64_t description_digest;
    struct topo_port ports[]; /* 0 to port_count */
};

struct topology {
    struct u64_map by_guid;
    VECTOR(struct topo_node *) nodes;
    VECTOR(struct endpoint *) endpoints;
    struct endpoint *local;
};

/* Returns NULL once the topology is larger than any real subnet. */
struct topo_node *topology_add_node(struct topology *topology, const struct identity *identity);
/* Returns the endpoint at which a request arrived, and creates it if it is new. */
struct endpoint *topo_endpoint(struct topology *topology, struct topo_node *node,
                               const struct identity *identity);
/* Returns NULL if there is no such port, or it was never reached. */
struct topo_port *topology_find(const struct topology *topology, struct port_key key);
void topology_release(struct topology *topology);

static inline bool topo_is_switch(const struct topo_node *node)
{
    return node->info.type == NODE_SWITCH;
}

static inline bool topo_is_up(const struct topo_port *port)
{
    return port->info.state > STATE_DOWN;
}

/* The port has a link, which the subnet manager has yet to make Active. */
static inline bool awaits_activation(const struct topo_port *port)
{
    return topo_is_up(port) && (port->info.state != STATE_ACTIVE ||
                                (port == port->endpoint->base_port && !port->info.lid));
}

static inline bool is_reachable(const struct endpoint *endpoint)
{
    return endpoint->reach == REACH_BY_PATH;
}

static inline bool faces_unresponsive(const struct topo_port *port)
{
    return port->status.state == PEER_UNRESPONSIVE;
}

static inline struct port_key topo_key(const struct topo_port *port)
{
    return (struct port_key){port->node->guid, port->number};
}

/* These two bound the ports whose links an endpoint answers for. */
static inline struct topo_port *first_port(const struct endpoint *endpoint)
{
    return endpoint->base_port->number ? endpoint->base_port : endpoint->base_port + 1;
}

static inline struct topo_port *last_port(const struct endpoint *endpoint)
{
    return endpoint->base_port->number
               ? endpoint->base_port
               : endpoint->base_port + endpoint->base_port->node->info.port_count;
}

/* Only switches pass a direct path on, and our own port starts one. */
static inline bool topo_forwards(const struct topology *topology, const struct topo_port *port)
{
    return port->number && (topo_is_switch(port->node) || port == topology->local->base_port);
}
