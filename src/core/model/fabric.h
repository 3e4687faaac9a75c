/*
 * Everything known about the fabric. Readings go in through `fabric_apply`; every view and report
 * reads the structures here and changes nothing.
 *
 * Pointers into it hold until `version` changes. Nodes and ports stay longer: until a source
 * starts afresh.
 */
#pragma once

#include "core/base/base.h"
#include "core/metrics/history.h"
#include "core/metrics/phy.h"
#include "core/model/events.h"
#include "core/model/policy.h"

enum { NAME_SIZE = 128, MAX_NODES = 250000, MAX_TRACES = 16, NO_EXIT = 255 };

/* A host is a set of adapters, which host.h describes. */
struct host {
    struct node *adapters; /* in order of name, through `next_of_host`; replaced ones have left */
    size_t index;          /* in the fabric's `hosts` */
};

/* The last time that a switch was gone. */
struct downtime {
    micros since; /* 0 if it never was */
    micros until; /* 0 while it is */
};

/* What a host has sent since it got its present jobs. Times are in seconds that were watched. */
struct sending {
    uint32_t jobs_digest; /* 0 until it has had a job */
    float busy;           /* in all */
    float quiet;          /* since it last sent; 0 if it never has */
    float longest_pause;  /* after which it sent again */
};

struct node {
    uint64_t guid;
    size_t index; /* in the fabric's `nodes` */
    struct node_info info;
    struct port **ports; /* by number; NULL where nothing was heard of one */
    int port_slots;
    struct attributes attributes;
    struct host *host; /* of an adapter, from the end of the sweep that found it; else NULL */
    struct node *next_of_host;
    struct node *chassis, *next_chip; /* if it is one plane of a switch; see planes.h */
    micros first_seen;
    struct downtime downtime;
    struct sending sending;     /* of a host, in its first adapter */
    uint8_t tier;               /* of a switch: 1 for a leaf, 2 above that; 0 if not known */
    uint8_t uplinks, downlinks; /* of a switch: those ever seen, to a higher tier and to the rest */
    uint8_t host_length;        /* of the part of `name` that is its host's */
    uint8_t guid_digits;        /* that tell it from others of its name; 0 if there are none */
    uint8_t plane;              /* of such a chip, from 1; else 0 */
    bool replaced;
    bool has_unread_routes; /* the last check of routes met a gap in its `forwarding` */
    bool is_aggregation;    /* the SHARP engine inside a switch: an adapter, but no host */
    VECTOR(uint8_t)
    forwarding; /* a switch's exit by LID, as far as read: 0 if not, NO_EXIT if it has none */
    char name[NAME_SIZE];
    char description[DESCRIPTION_SIZE];
};

/* NaN means not known. rates.h works them out. */
struct rates {
    double tx, rx;             /* bytes a second */
    double tx_bytes, rx_bytes; /* in all */
    double load;               /* 1 is the link's data rate */
    double ratio;              /* ticks waited a packet sent */
    double waiting;            /* ticks a second; in all where no interval is known */
    double stall;              /* an estimate of the share of time spent waiting, up to 1 */
};

/* The shares of time spent sending and waiting. They are guessed if unknown, so are never NaN. */
struct time_shares {
    float load, stall;
};

/* The highest values in any interval since the mark; NaN if there was none. */
struct peaks {
    float tx, rx, ratio;
};

/* No more errors than this on a link within an hour are a trickle. */
enum { TRICKLE = 5 };

struct recent_errors {
    micros times[TRICKLE + 1]; /* of this port's latest errors, the newest first; 0 for none */
    micros over_trickle;       /* when its link last counted an error past a trickle, or 0 */
};

/* What a port has once its counters have been read. */
struct activity {
    struct peaks peaks;
    struct counter_state counter_state;
    struct history history;
    struct recent_errors *recent_errors; /* NULL until it has counted an error */
};

/* A port whose link is up and leads nowhere. */
struct unresponsive {
    enum unresponsive_reason reason;
    micros since;
    bool from_start;
    struct path path;
    uint64_t claimed_guid;
    bool is_unconfirmed; /* by the walk that is under way */
};

/* A series of drops, each within FLAP_MEMORY of the one before. drops.h says what a drop is. */
struct drops {
    micros first, last;
    uint32_t count;
};

/* Why an outage is no drop. */
enum excuse { EXCUSE_NONE, EXCUSE_MEANT, EXCUSE_REBOOT };

/* The times a link went down, kept alike at both its ends. */
struct outages {
    micros last, before; /* 0 for never */
    micros planned;      /* when we asked for it to retrain, until that is over; else 0 */
    uint32_t since_mark;
    uint32_t uncounted;         /* those that this end's LinkDownedCounter has yet to show */
    bool only_counted : 1;      /* the last one is known from a counter alone */
    bool is_judged : 1;         /* the last one is no drop, or is in `drops` already */
    bool was_reloaded : 1;      /* its driver was loaded anew after its counters were read */
    uint8_t excuse;             /* enum excuse: of the last one, as far as this run has seen */
    uint16_t unwatched_minutes; /* the last one may have come this much earlier, in a gap */
    uint32_t pulled_serial;     /* a digest of this end's last serial, while its cage is empty */
    struct drops drops;

    /* These are of this end alone, and are 0 for never. */
    micros cleared;  /* when its counters were cleared, while that may still prove a reboot */
    micros recabled; /* when it lost `former_peer` to another port */
    struct port_key former_peer;
};

/* How a switch's port 0, or another node's port, is reached. */
struct reachability {
    bool has_path, reachable;
    struct path path;
    micros pma_timeout_since; /* since when counter queries go unanswered, or 0 */
};

/* What the last diagnosis made of a port's waiting. */
enum congestion_role { CONGESTION_NONE, CONGESTION_VICTIM, CONGESTION_FULL, CONGESTION_SLOW_HOST };

/* A link that has come up is logged once it is known who is at its other end. */
enum pending_link_up { LINK_UP_NOT_PENDING, LINK_UP_AWAITS_PEER, LINK_UP_HAS_PEER };

/*
 * What a pass over all ports needs is kept here, so that it need not follow a pointer for each.
 * Only fabric_index.c derives the members that are marked as the index's.
 */
struct port {
    struct node *node;
    struct port *peer; /* the last seen; it stays when the link goes down */
    struct activity *activity;
    struct unresponsive *unresponsive;
    struct reachability *reachability;
    uint64_t sampled; /* the sweep in which its counters were last read */

    /* These are the index's. */
    uint64_t alarms;      /* FINDING_BITs above info that hold now */
    uint32_t rank;        /* in order of name and number */
    uint32_t sweep_order; /* how many ports were read before it, in the sweep that last read it */
    uint8_t congestion;   /* enum congestion_role */
    uint8_t max_severity; /* enum severity: the worst of its `alarms` */
    bool is_primary_end;  /* one end of each link is, a switch's before a host's */
    bool of_host;
    bool is_as_in_reference; /* its link was found so, and has not been read since */
    bool has_errors;         /* some error counter is, or was, not zero, or some counter is stuck */
    bool has_phy_errors;     /* its effective errors, symbol errors or retransmissions have grown */
    bool has_module_fault;
    uint8_t plane;        /* from 1; 0 if its cable has no planes */
    uint8_t cable_planes; /* the PLANE_BITs that its cable should have */
    bool is_later_plane;  /* a port of a lower plane stands for its cable */
    bool is_internal;     /* its link stays within a chassis, and so is no cable */

    uint32_t index; /* in the fabric's `ports` */
    uint8_t number;
    bool was_up;
    bool out_of_reach, replaced; /* see `port_status` */
    bool recabled;               /* its cable now leads to another port */
    bool looped;                 /* a plug leads it back to itself */
    bool left_inactive;      /* it was read to be short of Active, long after its link came up */
    uint8_t pending_link_up; /* enum pending_link_up */
    uint8_t discard_reason;  /* the attribute that last grew with its discards; 0 if none has */
    struct port_info info;
    struct outages *outages;     /* NULL until there is anything to tell; see `port_outages` */
    struct rates latest;         /* of the interval that ended with that sample */
    struct time_shares smoothed; /* the last few intervals', the newest counting half */
    struct phy *phy;             /* once its bit errors have been read */
    struct trace *trace;         /* once it has been watched */
    struct attributes attributes;
    micros state_since;   /* 0 if it was so from the start */
    micros answers_since; /* when it ceased to be `unresponsive`; 0 if it never was */

    struct port *next_plane; /* The index makes a ring of the planes at one end of a cable. */
};

struct fabric_counts {
    size_t switches, adapters, routers, links;
    size_t aggregation_nodes; /* among the adapters */
    size_t chassis, cables;   /* These count the planes of a switch or of a cable once. */
};

typedef VECTOR(struct port *) port_list;
typedef VECTOR(struct finding) finding_list;

/* The last check of the forwarding tables. */
struct routing {
    uint32_t read, total; /* switches, while one is under way; else both 0 */
    micros checked;       /* 0 if none has ended */
    finding_list findings;
    VECTOR(uint32_t) routes; /* by port index: the hosts' LIDs that are routed out of it */
};

struct fabric;

/* A trigger says which ports a rule must visit. The index keeps a list of them for each rule. */
struct port_trigger {
    bool (*holds)(const struct fabric *fabric, const struct port *port);
    enum {
        ASK_AT_EVERY_SWEEP, /* It is asked of `linked_ports`, and may read anything. */
        ASK_ON_NEW_LAYOUT,  /* It is asked of those too, and reads no counter, attribute or time. */
        ASK_ALL_ON_NEW_LAYOUT, /* It reads as little, and is asked of all `ports`. */
    } when;
};

enum { MAX_TRIGGERS = 64 };

/* The index holds what is derived only to save time. Only fabric_index.c writes it. */
struct fabric_index {
    bool is_off;     /* Tests set this. Nothing is then kept, and every rule visits every port. */
    unsigned stale;  /* enum staleness */
    uint64_t layout; /* grows when a node, a link, a path or the state of a port may have changed */

    uint64_t counted_layout; /* the `fabric_layout` that the counts and `selected` are of */
    size_t cables;           /* links whose both ends are known, up or not */
    size_t links_as_in_reference;
    bool has_pending_link_ups;
    port_list selected[MAX_TRIGGERS]; /* for each trigger, as of the last sweep's end */

    uint64_t checked_layout;      /* the `fabric_layout` that `layout_findings` are of */
    finding_list layout_findings; /* as the rules that rest on the layout raised them */

    port_list alarmed_ports;  /* any that has alarms or a role in congestion */
    port_list in_sweep_order; /* by `sweep_order`: this sweep's so far, and then the last one's */
    size_t ports_swept;
};

struct fabric {
    const struct policy *policy;
    const struct fabric *reference; /* as it should be, or NULL; it must outlive this one */
    uint64_t version;

    struct origin origin;
    enum phase phase;
    char phase_text[NOTE_SIZE];
    micros now;          /* of the latest reading */
    micros started;      /* when the first sweep ended */
    micros marked;       /* when the mark was set; the start until then */
    micros restarted;    /* when a recorder last resumed this state, or 0 */
    micros rediscovered; /* when a new walk last began on this state, or 0 */
    micros wall_offset;  /* add to a reading's time for the time of day; see `fabric_wall` */
    micros clock_step;   /* by which the time of day jumped before the last sweep; mostly 0 */
    uint64_t sweeps;     /* finished */
    struct sweep sweep;  /* the last of them */
    struct downtime adapter_outage; /* when our own adapter was last gone */
    micros previous_sweep;          /* when the one before ended */
    bool has_counters, has_jobs;
    bool is_rediscovering; /* that walk has not had its first sweep yet */
    bool is_retraining;    /* some link is, at our wish */
    bool has_interval;     /* some port's growth is known */

    struct named_adapter named_adapters[MAX_NAMED_ADAPTERS];
    VECTOR(struct unjudged) unjudged;
    VECTOR(struct log_entry) log; /* of the subnet manager, if one was loaded */

    struct u64_map by_guid;
    VECTOR(struct node *) nodes;
    port_list ports;
    VECTOR(struct unresponsive) unplaced; /* unresponsive paths that resolve to no known port */
    port_list traced;

    /* These are the index's too, and are for every layer to read. */
    port_list linked_ports;    /* the ends of links that are or were up, in order of rank */
    port_list host_ports;      /* those of them that are `of_host` */
    VECTOR(struct host) hosts; /* in order of name */
    int longest_label;         /* of `linked_ports`, in bytes */
    uint8_t planes;            /* the PLANE_BITs of all that are seen; mostly 0 */
    struct fabric_counts counts;
    struct fabric_index index;

    const struct port *local;
    const struct port *master; /* the subnet manager's port, as last seen */
    enum sm_state sm;
    micros sm_since; /* 0 if it was so from the start */
    struct groups groups;
    micros reroute_began; /* when counter queries began to fail in bulk, or 0 */

    finding_list findings; /* the most harmful first, each followed by its parts */
    struct routing routing;
    struct shares *shares;        /* NULL until a trunk has been full; see core/shares/shares.h */
    uint64_t resumed;             /* the sweep whose key frame it was built from, or 0 */
    finding_list restored;        /* while a key frame is being read */
    struct event_log *events;     /* the latest, for the screen */
    struct event_sink event_sink; /* takes every event, if it is set */
};

/* The policy must outlive the fabric. */
struct fabric *fabric_new(const struct policy *policy);
void fabric_free(struct fabric *fabric);
/* A copy that later readings leave alone. */
struct fabric *fabric_snapshot(const struct fabric *fabric);

/* Findings follow at the next sweep. Until then they may point into the former two. */
void fabric_change_policy(struct fabric *fabric, const struct policy *policy,
                          const struct fabric *reference);

void fabric_apply(struct fabric *fabric, const struct reading *reading);
struct sink fabric_sink(struct fabric *fabric);

/* These give NULL if the fabric has no such node or port. */
struct node *fabric_node(const struct fabric *fabric, uint64_t guid);
struct port *fabric_port(const struct fabric *fabric, struct port_key key);
/* While this stays the same, so does all that rests on the layout and the reference alone. */
uint64_t fabric_layout(const struct fabric *fabric);
/* The result is in microseconds since 1970, or 0 if the source has no time of day. */
micros fabric_wall(const struct fabric *fabric, micros time);

static inline const struct source_traits *source_traits(const struct fabric *fabric)
{
    /* A damaged recording may name any kind. */
    bool is_known = fabric->origin.kind < ORIGIN_KIND_COUNT;
    return &traits_by_origin[is_known ? fabric->origin.kind : ORIGIN_FABRIC];
}

static inline struct port *node_port(const struct node *node, int number)
{
    return number >= 0 && number < node->port_slots ? node->ports[number] : NULL;
}

/* Each port heard of, but a switch's port 0. */
#define FOR_EACH_PORT(each, owner)                            \
    for (struct port *each = node_port_after(owner, 0); each; \
         (each) = node_port_after(owner, (each)->number))

static inline struct port *node_port_after(const struct node *node, int number)
{
    while (++number < node->port_slots)
        if (node->ports[number])
            return node->ports[number];
    return NULL;
}

static inline struct port *port_in_pass(struct port *const *ports, size_t at, size_t count,
                                        bool with_links)
{
    const struct port *soon =
        with_links && at + PORTS_AHEAD / 2 < count ? ports[at + PORTS_AHEAD / 2] : NULL;
    if (soon) {
        prefetch(soon->peer, offsetof(struct port, phy));
        prefetch(soon->node, offsetof(struct node, name) + NAME_SIZE / 4);
    }
    if (at + PORTS_AHEAD < count)
        prefetch(ports[at + PORTS_AHEAD], offsetof(struct port, trace));
    return at < count ? ports[at] : NULL;
}

/* Each port of a port_list. The second is for a pass that looks at peers and nodes too. */
#define FOR_EACH_PORT_IN(each, vector) PASS_OVER(each, vector, false)
#define FOR_EACH_LINK_END_IN(each, vector) PASS_OVER(each, vector, true)
#define PASS_OVER(each, vector, with_links)                                                \
    for (struct port * each, *const *each##_at = (vector)->items;                          \
         each##_at && ((each) = port_in_pass((vector)->items, each##_at - (vector)->items, \
                                             (vector)->count, with_links));                \
         each##_at++)

static inline bool node_is_switch(const struct node *node)
{
    return node->info.type == NODE_SWITCH;
}

static inline bool node_is_host(const struct node *node)
{
    return node->info.type == NODE_CA && !node->is_aggregation;
}

/* It answers by direct path, but not about its counters. */
static inline bool port_has_pma_timeout(const struct port *port)
{
    return port->reachability && port->reachability->reachable &&
           port->reachability->pma_timeout_since;
}

static inline const struct outages *port_outages(const struct port *port)
{
    static const struct outages none;
    return port->outages ? port->outages : &none;
}

static inline struct port_key port_key(const struct port *port)
{
    return (struct port_key){port->node->guid, port->number};
}

enum port_status {
    PORT_UP,
    PORT_DOWN,
    PORT_UNREACHABLE, /* it was up when last seen, and no path leads to it now */
    PORT_REPLACED, /* another node has taken its node's place; it is listed and counted nowhere */
};

/* This goes by what was last read of the port. A file may name a link and give no state. */
static inline bool port_has_link(const struct port *port)
{
    return port->info.state > STATE_DOWN || (port->info.state == STATE_UNKNOWN && port->was_up);
}

/* The kernel shows a container no counters, so their lack is no fault there. */
static inline bool port_hides_counters(const struct port *port)
{
    return attributes_number(&port->attributes, COUNTERS_HIDDEN) > 0;
}

/* Its own host has told of it, through --local or a pasted ibstat, and does not know its peers. */
static inline bool node_is_own(const struct fabric *fabric, const struct node *node)
{
    const struct source_traits *traits = source_traits(fabric);
    return traits->sees_own_host ||
           (traits->is_imported && attributes_number(&node->attributes, CARD_PORTS) > 0);
}

static inline bool port_is_own(const struct fabric *fabric, const struct port *port)
{
    return !port->peer && node_is_own(fabric, port->node);
}

static inline enum port_status port_status(const struct port *port)
{
    if (port->replaced)
        return PORT_REPLACED;
    if (!port_has_link(port))
        return PORT_DOWN;
    return port->out_of_reach ? PORT_UNREACHABLE : PORT_UP;
}

static inline bool port_is_up(const struct port *port)
{
    return port_status(port) == PORT_UP;
}

/* What was last read of a port that cannot be reached says nothing of it now. */
static inline enum port_state port_state(const struct port *port)
{
    return port_status(port) == PORT_UNREACHABLE ? STATE_UNKNOWN : port->info.state;
}

static inline enum physical_state port_physical_state(const struct port *port)
{
    return port->out_of_reach ? PHYSICAL_UNKNOWN : port->info.physical;
}

/* A link is up if both its ends are known and can be reached. */
static inline bool link_is_up(const struct port *port)
{
    return port->peer && port_is_up(port) && port_status(port->peer) != PORT_UNREACHABLE;
}

static inline bool port_faces_host(const struct port *port)
{
    return port->peer ? node_is_host(port->peer->node) : port->info.faces_host;
}

static inline bool port_is_trunk(const struct port *port)
{
    return port->peer && node_is_switch(port->node) && node_is_switch(port->peer->node);
}

/* The port that holds this one's LID and path: a switch's port 0, if that was heard of. */
const struct port *port_base(const struct port *port);
static inline unsigned node_exit(const struct node *node, unsigned lid)
{
    return lid < node->forwarding.count ? node->forwarding.items[lid] : 0;
}

/* The LID is 0 if the port has none. */
unsigned port_lid(const struct port *port);

/* Where an attribute is kept: with the port, or with its node. */
static inline const struct attributes *port_attributes(const struct port *port, enum attribute id)
{
    return attribute_specs[id].owner == OF_NODE ? &port->node->attributes : &port->attributes;
}

/* The value is NaN if it is not known. */
static inline double port_attribute(const struct port *port, enum attribute id)
{
    return attributes_number(port_attributes(port, id), id);
}

/* The width or speed that the link runs at; 0 if it is down or that is not known. */
unsigned link_active(const struct port *port, enum link_property property);
struct rate link_rate(const struct port *port);
/* Gives the node's first port that has or had a link, or NULL. */
const struct port *node_first_link(const struct node *node);
/* The capacity is in bytes a second, or NaN. */
double link_capacity(const struct port *port);

/* Both give the same result from either end. `peer` may be NULL. */
struct link_id link_id_of(const struct port *port, const struct port *peer);
struct cable_id cable_id_of(const struct port *port, const struct port *peer);
