/* Each endpoint's performance management agent (PMA): what it can count, and whether it answers. */
#pragma once

#include "core/ib/fans.h"
#include "core/ib/module_lanes.h"
#include "probe/discover/credentials.h"
#include "probe/discover/walk.h"
#include "probe/mad/pma.h"
#include "probe/poll/error_watch.h"

/* This says how far the query for the agent's ClassPortInfo has come. */
enum class_info_state { CLASS_INFO_UNKNOWN, CLASS_INFO_ASKED, CLASS_INFO_KNOWN };

enum agent_state {
    AGENT_TRUSTED,      /* if it fails, the node or the route may be at fault */
    AGENT_SUSPECT,      /* the node answers SMPs at this LID, so a failure now is the agent's own */
    AGENT_UNRESPONSIVE, /* as we have reported */
};

enum round_state {
    ROUND_IDLE,
    ROUND_READING,
    ROUND_CONFIRMING, /* samples are held until the node at the LID has said who it is */
    ROUND_ABANDONED,  /* no more ports are asked for, but some requests are still out */
};

/* A round is one sweep's pass over an agent's ports. sweep.c changes it. */
struct round {
    enum round_state state;
    uint64_t sweep; /* that waits for it; 0 if none does */
    int next_port, reading, read;
    VECTOR(struct reading) held;
};

/* When a port's health data is due, in sweeps. vendor.c changes this. */
struct port_health {
    uint32_t statistics_due, retries_due;
    uint32_t errors_until;    /* the sweep until which recent errors count */
    uint32_t suspect_until;   /* it has a finding */
    uint32_t module_due;      /* in seconds of the prober's clock */
    uint32_t refused_until;   /* the same: when what it has refused is tried again */
    uint16_t errors, retries; /* the low bits of their totals */
    uint16_t local_port;      /* the chip's own number for it, if that is needed and known */
    uint8_t rounds;
    uint8_t refused;        /* a bit for each query of vendor.c */
    uint8_t downs;          /* the low bits of LinkDownedCounter */
    bool has_dropped : 1;   /* and the reason has yet to be read */
    bool awaits_lanes : 1;  /* its module was read, but its light could not be told from others' */
    bool has_own_lanes : 1; /* `lanes` is the device's word. lane_maps.c changes both. */
    bool read_module_while_down : 1;
    struct lane_map lanes;
};

enum vendor_state {
    VENDOR_UNASKED,
    VENDOR_SURVEYING, /* GeneralInfo and what follows from it are being read */
    VENDOR_READY,
    VENDOR_CLOSED, /* it refuses, or has no registers */
    VENDOR_UNRESPONSIVE,
};

/* This says how far the search for the ports' lanes has come. lane_maps.c changes it. */
struct lane_search {
    uint16_t tried, found; /* of the chip's own port numbers */
    uint8_t misses;        /* in a row */
    bool is_running, is_done;
};

enum { SENSOR_REGISTERS = 8 };

/* What lasts from one round of a switch's sensors to the next. switch_sensors.c changes it. */
struct sensor_agent {
    micros due, passed_over_until;
    struct fans fans;
    uint16_t slow_fans, fast_fans;
    uint8_t last_fan;                 /* that was read */
    uint8_t hot_sensor;               /* on the board; 0 if there is none */
    uint8_t passed_over;              /* a bit for each register that it refuses or ignores */
    uint8_t misses[SENSOR_REGISTERS]; /* in a row */
    bool is_reading, has_read_warnings;
};

/* A node's agent for NVIDIA's class. vendor_capabilities.c changes this. */
struct vendor_agent {
    enum vendor_state state;
    uint8_t misses;            /* MADs in a row that it has not answered */
    uint8_t statistics_misses; /* the same, of those that ask for bit errors */
    bool took_ib_port, needs_local_ports, lacks_effective_errors, gave_pcie;
    micros due, response_time;
    struct lane_search lanes;
    struct sensor_agent *sensors; /* of a switch; else NULL */
};

/* What polling remembers of a port. */
struct polled_port {
    micros sampled;                  /* when its counters were last read in a sweep */
    uint64_t sent, received, waited; /* its counters then */
    uint32_t error_digest;
    uint32_t link_hint;  /* a digest of the counters that move when a link retrains */
    uint32_t asked_once; /* the scheduler's: a set of the queries that are not to be repeated */
    struct port_health health;
    uint16_t discards;
    bool is_dropping;         /* PortXmitDiscards grew in the last sweep */
    bool awaits_focus_sample; /* a sample between sweeps is on its way */
    bool was_cleared;         /* by --clear-saturated */
};

struct agent {
    struct pma_capabilities capabilities;
    enum class_info_state class_info;
    enum agent_state state;
    struct backoff backoff;
    struct round round;
    struct vendor_agent vendor;
    struct error_watch *watches; /* for each of `ports`; NULL until the bit-error pass */
    uint64_t vendor_key;         /* as of the last change of the key files */
    struct polled_port ports[];  /* from the endpoint's base port to its last */
};

struct agents {
    struct probe_context *probe;
    struct walk *walk;
    int pending; /* ClassPortInfo requests */
    struct credentials credentials;
};

struct agent *agent_new(const struct endpoint *endpoint);

/* Returns the endpoint's agent, which is created on first use. */
static inline struct agent *agent_of(struct endpoint *endpoint)
{
    if (!endpoint->agent)
        endpoint->agent = agent_new(endpoint);
    return endpoint->agent;
}

static inline struct polled_port *polled(const struct topo_port *port)
{
    return &agent_of(port->endpoint)->ports[port->number - port->endpoint->base_port->number];
}

struct error_watch *error_watch_of(const struct topo_port *port);
void agents_release(struct agents *agents);

bool agent_is_readable(const struct probe_context *probe, struct endpoint *endpoint);
/* ibsim hands any query that it does not know, for the SM's own port, to OpenSM, which crashes. */
bool agent_is_ibsim_sm_port(const struct probe_context *probe, const struct endpoint *endpoint);
/* Returns whether the agent is readable, and may be asked for optional attributes. */
bool agent_takes_optional(const struct probe_context *probe, struct endpoint *endpoint);

/* The endpoint has just answered an SMP, with its LID. */
void agents_note_endpoint(struct agents *agents, struct endpoint *endpoint, bool new_lid);
/* Asks for ClassPortInfo, if that is not known and the back-off is over. */
void agents_retry_if_due(struct agents *agents, struct endpoint *endpoint, micros now);
/* Follows changes of the keys and of the P_Key table, after which unresponsive agents may answer.
 */
void agents_step(struct agents *agents);
void agents_note_success(struct agents *agents, struct endpoint *endpoint);
void agents_note_failure(struct agents *agents, struct endpoint *endpoint);
