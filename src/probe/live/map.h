/*
 * The prober's own map: just what it takes to address every port and to notice change. Nodes and
 * ports stay until the map goes, so requests may point at them.
 */
#pragma once

#include "core/base/guid_map.h"
#include "probe/mad/engine.h"
#include "probe/mad/pma.h"
#include "probe/mad/smp.h"

/* Asking again after 0.4 s, then ever less often, but with its own try every 4 s at least. */
struct backoff {
    micros due;
    uint8_t failures;
};

void backoff_fail(struct backoff *backoff, micros now);

/* Whatever has a LID and a path of its own: a switch, or one port of another node. */
struct endpoint {
    struct map_port *home; /* the port itself, or the switch's port 0 */
    struct map_port *via;  /* the last hop of its path; NULL for the local one */
    struct address address;
    struct capabilities capabilities;
    uint32_t path_epoch; /* grows when a break in the fabric changes its path */
    uint32_t visit;      /* of the last search for paths that found it */
    bool introduced;     /* it has answered PortInfo at some time */
    bool reachable;

    struct poll {
        struct offer offer;
        struct backoff backoff;
        bool offer_known, asking_offer;
        bool vouched; /* it has answered SMPs since its counters last failed */
        bool mute;    /* and we have said so */
        bool failed;  /* in the current round */
        bool tick_asked;
        uint64_t sweep; /* that the current round belongs to */
        int next_port, reading, read;
    } poll;
};

struct map_port {
    struct map_node *node;
    struct map_port *peer;     /* while the link is up */
    struct endpoint *endpoint; /* NULL for an adapter's port that was never reached */
    struct port_info info;     /* as PortInfo has it, without FDR10 */
    struct lanes fdr10;
    struct backoff backoff;
    uint32_t greeted_epoch; /* of the path that the last greeting took */
    uint32_t link_hint;     /* a digest of the counters that move when a link retrains */
    micros sampled;         /* when its counters were last read in a sweep */
    uint64_t unconfirmed;   /* the digest of a changed PortInfo that has been read only once */
    uint64_t claimed_guid;
    uint8_t number;
    uint8_t strike; /* enum silence_reason: why the last greeting failed, until that is confirmed */
    uint8_t silence; /* enum silence_reason: as reported */
    uint8_t contests, misses;
    bool inspecting, greeting, zooming;
    bool awaited; /* its greeting counts among the walk's pending requests */
    bool suspect; /* greet its peer at the next inspection, even if nothing has changed */
    bool wanted;  /* an inspection failed, and is owed */
    bool troubled, was_up, relieved;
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
