/*
 * The prober's own map: just what it takes to address every port and to notice change. Nodes and
 * ports stay until the map goes, so requests may point at them.
 */
#pragma once

#include "core/base/guid_map.h"
#include "probe/mad/engine.h"
#include "probe/mad/smp.h"

/* Asking again after 0.4 s, then ever less often, but with its own try every 4 s at least. */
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

/* Whatever has a LID and a path of its own: a switch, or one port of another node. */
struct endpoint {
    struct map_port *home; /* the port itself, or the switch's port 0 */
    struct map_port *via;  /* the last hop of its path; NULL for the local one */
    struct address address;
    struct capabilities capabilities;
    enum reach reach;
    uint32_t path_epoch; /* grows when a break in the fabric changes its path */
    uint32_t visit;      /* of the last search for paths that found it */
    struct agent *agent; /* polling's own record of it; NULL until that has one */
};

enum port_query_state {
    PORT_QUERY_IDLE,
    PORT_QUERY_SENT,
    PORT_QUERY_OWED, /* it failed, and is sent again as soon as the node answers */
};

/* Reading a port's own PortInfo. ports.c changes this. */
struct port_query {
    uint64_t unconfirmed; /* the digest of a changed PortInfo that has been read only once */
    enum port_query_state state;
    uint8_t misses; /* in a row */
    bool peer_too;  /* the next answer leads on to the peer, even if nothing has changed */
};

enum peer_query_state {
    PEER_QUERY_IDLE,
    PEER_QUERY_AWAITED,
    PEER_QUERY_UNAWAITED, /* of a silent peer: among many, one is always being asked */
};

/* Reading NodeInfo and PortInfo from the other end of a port's link. peers.c changes this. */
struct peer_query {
    enum peer_query_state state;
    uint32_t path_epoch; /* of the path that it last took */
    micros pace;         /* of the peer, which has no channel until it has said who it is */
};

enum peer_state {
    PEER_SETTLED,  /* it has answered, or there is nobody to ask */
    PEER_RETRYING, /* nothing is proven, and it will be asked again */
    PEER_FAILED,   /* it gave no good answer, but the fault may lie on the way */
    PEER_SILENT,   /* the way is sound and it is at fault, as we have reported */
};

/* What has come of those queries. silence.c changes this. */
struct peer_standing {
    struct backoff backoff;
    uint64_t claimed_guid;
    enum peer_state state;
    uint8_t reason;    /* enum silence_reason: why it has failed, or is silent */
    uint8_t conflicts; /* answers in a row from a port that the map has cabled elsewhere */
    bool listed;       /* among the retries */
};

struct map_port {
    struct map_node *node;
    struct map_port *peer;     /* while the link is up */
    struct endpoint *endpoint; /* NULL for an adapter's port that was never reached */
    struct port_info info;     /* as PortInfo has it, without FDR10 */
    struct lanes fdr10;
    uint8_t number;
    bool was_up;
    struct port_query query;
    struct peer_query peer_query;
    struct peer_standing standing;
};

struct map_node {
    uint64_t guid;
    struct node_info info;
    struct channel channel;
    uint64_t description_digest;
    struct map_port ports[]; /* 0 to port_count */
};

struct map {
    struct guid_map by_guid;
    VECTOR(struct map_node *) nodes;
    VECTOR(struct endpoint *) endpoints;
    struct endpoint *local;
};

/* NULL once the map is larger than any subnet. */
struct map_node *map_add_node(struct map *map, const struct identity *identity);
/* The endpoint at which a request arrived, made if need be. */
struct endpoint *map_endpoint(struct map *map, struct map_node *node,
                              const struct identity *identity);
/* NULL if there is none such, or it was never reached. */
struct map_port *map_find(const struct map *map, struct port_key key);
void map_release(struct map *map);

static inline bool map_is_switch(const struct map_node *node)
{
    return node->info.type == NODE_SWITCH;
}

static inline bool map_is_up(const struct map_port *port)
{
    return port->info.state > STATE_DOWN;
}

/* It has a link, and the subnet manager has yet to make it usable. */
static inline bool awaits_activation(const struct map_port *port)
{
    return map_is_up(port) &&
           (port->info.state != STATE_ACTIVE || (port == port->endpoint->home && !port->info.lid));
}

static inline bool is_reachable(const struct endpoint *endpoint)
{
    return endpoint->reach == REACH_BY_PATH;
}

static inline bool faces_silence(const struct map_port *port)
{
    return port->standing.state == PEER_SILENT;
}

static inline struct port_key map_key(const struct map_port *port)
{
    return (struct port_key){port->node->guid, port->number};
}

/* The ports whose links an endpoint answers for. */
static inline struct map_port *first_port(const struct endpoint *endpoint)
{
    return endpoint->home->number ? endpoint->home : endpoint->home + 1;
}

static inline struct map_port *last_port(const struct endpoint *endpoint)
{
    return endpoint->home->number ? endpoint->home
                                  : endpoint->home + endpoint->home->node->info.port_count;
}

/* Only switches pass a direct path on, and our own port starts one. */
static inline bool map_forwards(const struct map *map, const struct map_port *port)
{
    return port->number && (map_is_switch(port->node) || port == map->local->home);
}
