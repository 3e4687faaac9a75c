/*
 * A fabric in memory: its cables, its traffic and its faults. Traffic is prescribed, not simulated.
 * Changes take effect at the model's `now`. The first node added is the one we look from.
 */
#pragma once

#include "probe/mad/pma.h"
#include "probe/mad/smp.h"
#include "probe/mad/transport.h"

/* Every packet is this long, and a tick of waiting is the time to send this many bytes. */
enum { MODEL_PACKET_BYTES = 4096, MODEL_TICK_BYTES = 8, NO_ROUTE = 255 };

enum fault {
    IGNORES_SMPS = 1,
    IGNORES_COUNTER_QUERIES = 2,
    ANSWERS_ONLY_NODE_INFO = 4,
    ANSWERS_GARBAGE = 8,
    IS_HUNG = IGNORES_SMPS | IGNORES_COUNTER_QUERIES,
};

enum generation { COUNTS_IN_32_BITS, COUNTS_TRAFFIC_IN_64_BITS, COUNTS_ALL_IN_64_BITS };

/* How a node takes NVIDIA's vendor class. */
enum vendor_mode {
    SERVES_VENDOR_CLASS,
    REFUSES_VENDOR_CLASS,
    IGNORES_VENDOR_CLASS,
    REFUSES_IB_PORT_NUMBERS
};

/* What ails a cable, as one end sees it. All zeros is sound. */
struct cable_fault {
    micros since;
    float effective_ber, symbol_ber, retries_a_second;
    uint8_t dim_lane, fading_lane; /* from 1 */
    float lost_decibels;           /* of the fading lane's light */
    bool is_hot;
    uint8_t replacements;             /* how many cables came before this one */
    bool is_pulled_out;               /* The cage is empty. */
    bool is_co_packaged;              /* This is no fault. */
    bool refuses_registers;           /* with the status of one that the device lacks */
    uint8_t down_reason, down_intent; /* NVIDIA's codes; a reason of 0 means "unplugged" */
};

/* What a switch's sensors read. All zeros is sound, with four fans. */
struct model_sensors {
    float chip_degrees, board_degrees;
    uint8_t fans;
    uint16_t stopped_fans; /* a bit for each tachometer, which count from 1 */
    bool has_lost_supply;
    uint64_t reads;
};

struct model_port {
    struct model_node *node;
    struct model_port *peer;
    struct lanes lanes[LINK_PROPERTY_COUNT];
    uint16_t cable_carries[LINK_PROPERTY_COUNT];
    uint16_t lid;
    uint8_t number;
    bool unplugged, disabled;
    micros inactive_until; /* it stays in Initialize */

    micros since; /* when the sums below were true */
    double words, waits, words_a_second, waits_a_second;
    uint32_t errors[ERROR_COUNTER_COUNT];
    struct cable_fault cable_fault;
    const char *serial;                /* of its cable; NULL for one that is made from its place */
    struct counter_sample *cleared_at; /* NULL until someone clears a counter */
};

struct model_node {
    struct model *model;
    struct identity identity;
    size_t index;
    char description[DESCRIPTION_SIZE];
    enum generation generation;
    unsigned faults;
    enum vendor_mode vendor_mode;
    uint64_t vs_key, vendor_mads;
    bool is_limited;     /* in the default partition */
    uint32_t violations; /* MADs that it dropped for their M_Key or P_Key */
    uint8_t pcie_links, pcie_width, pcie_max_width;      /* each link's; 0 for one of 16 lanes */
    uint8_t pcie_speed, pcie_max_speed, pcie_slot_speed; /* as MPEIN has them; 0 for Gen4 */
    bool ignores_pcie_index;
    uint8_t ports_a_module; /* that share its eight lanes; 0 if each has a module of four */
    uint16_t lacks_register;
    struct model_sensors sensors;
    bool has_old_firmware;
    bool has_planes; /* It is an adapter whose ports are the planes of one cable, with one LID. */
    uint8_t plane;   /* of a switch that is one chip of a chassis, from 1; else 0 */
    micros busy_until;
    micros slowness; /* that it takes over each MAD, on top of the usual */
    uint8_t *hops;   /* from each switch to this one, plus one; NULL until needed */
    struct model_port ports[];
};

struct model {
    VECTOR(struct model_node *) nodes;
    struct model_port **by_lid;
    unsigned top_lid;
    micros began, now, last_step;
    uint64_t random;
    const char *label;
    uint64_t first_guid; /* added to all of them, so that two models differ */

    struct model_node *manager; /* NULL if none is running */
    unsigned sm_lid;
    bool configured; /* a manager has assigned LIDs at some time */
    bool has_routes; /* some node's `hops` are there to be forgotten */
    bool administrator_unresponsive;
    struct group group; /* rate 0 if there is none */
    struct pcie_status pcie;
    uint64_t m_key;
    bool has_port_keys; /* each port then has its own, derived from that one */
    int pkey_index;     /* of the default partition, in our own port's table */
    double loss;
    micros rerouted_at;     /* until then, every fourth LID cannot be reached */
    uint64_t sets, smps;    /* how many were received */
    uint64_t clearing_gets; /* the same, of register reads with a bit that clears */

    /* Called every `step_period` with the seconds since the model began. */
    void (*step)(struct model *model, double seconds);
    micros step_period;
};

struct model *model_new(micros now);
void model_free(struct model *model);
void model_advance(struct model *model, micros now);
/* From 0 up to 1; the same sequence on every run. */
double model_random(struct model *model);

/* Its ports support up to 4X and `speed`. */
struct model_node *model_add(struct model *model, enum node_type type, int port_count,
                             unsigned speed, const char *description);

/* A switch's ports all go by its port 0. A key of 0 protects nothing. */
uint64_t model_port_guid(const struct model_port *port);
uint64_t model_m_key(const struct model_port *port);

struct model_port *model_base_port(struct model_port *port);
void model_set_lid(struct model_port *port, unsigned lid);

void model_cable(struct model_port *a, struct model_port *b);
/* Takes the link down and up again, at the best that its ends enable and its cable carries. */
void model_train(struct model_port *port);
/* Swaps in a cable that carries only this much. */
void model_limit(struct model_port *port, unsigned width, unsigned speed);
void model_plug(struct model_port *port, bool plugged);
void model_disable(struct model_port *port, bool disabled);
bool model_is_up(const struct model_port *port);

/* The port sends at `load` of its link's rate, and waits `ratio` ticks a packet. */
void model_send(struct model_port *port, double load, double ratio);

/* The ratio of a port that waits for the share `stall` of the time. */
static inline double model_ratio(double load, double stall)
{
    return stall * MODEL_PACKET_BYTES / MODEL_TICK_BYTES / load;
}

struct pma_capabilities model_pma_capabilities(const struct model_node *node);
void model_read(const struct model_port *port, struct counter_sample *sample);
void model_clear(struct model_port *port, counter_set narrow, counter_set wide);

/* NULL if no MAD could get there. */
struct model_port *model_at_lid(struct model *model, unsigned lid);
struct model_port *model_at_path(const struct model *model, const struct path *path);
/* The port out of which a switch sends a LID, or NO_ROUTE. */
int model_exit(struct model_node *node, unsigned lid);
