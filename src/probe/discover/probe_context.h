/* Every part of the prober shares this context: the engine, the topology and the reading sink. */
#pragma once

#include "probe/discover/topology.h"

/* How much of NVIDIA's own health data is read. */
enum health_mode { HEALTH_OFF, HEALTH_LINKS, HEALTH_CABLES };

/* Rereads the files behind the keys, if they have changed. It may be NULL. */
struct key_files {
    bool (*refresh)(void *context, struct text *error);
    void *context;
};

struct probe_config {
    struct engine_config engine;
    micros delay;   /* from one sweep's start to the next's */
    bool ask_fdr10; /* ibdiag.conf's MLX_EPI */
    enum health_mode health;
    bool reads_modules_hourly;
    const struct u64_map *vendor_keys; /* by port GUID; may be NULL */
    struct key_files key_files;
    uint8_t first_tries; /* of the first query of our own port; 0 for the engine's number */
    bool check_routes;
    bool checks_bit_errors; /* every port's are read before the second sweep */
    bool allow_writes, clear_saturated;
    /* If set, only these ports' counters are read. It is first asked when the walk is done. */
    struct {
        bool (*includes)(void *context, struct port_key key);
        void *context;
        bool limits_port_info; /* The other ports' PortInfo is not refreshed either. */
    } only;
    micros (*wall)(void);                    /* the time of day; NULL if there is none */
    const struct attribute_spec *attributes; /* whose periods to keep; NULL for `attribute_specs` */
};

enum stage {
    STAGE_WALKING,
    STAGE_SEEKING_SM,
    STAGE_SWEEPING,
    STAGE_LOST,    /* our own port does not answer */
    STAGE_CLOSING, /* requests are being cancelled, and nothing more is emitted */
};

/* Periodic parts wake the prober no more often than this, so that their work is batched. */
#define PERIODIC_INTERVAL (50 * MILLISECOND)

struct probe_context {
    struct transport *transport;
    struct engine *engine;
    struct probe_config config;
    struct sink sink;
    struct topology topology;
    enum stage stage;
    micros began;
    uint32_t sweeps;             /* that have ended */
    int surveys;                 /* of vendor capabilities, that are under way */
    bool has_changes_for_passes; /* more ports can be asked than when the scheduler last looked */
    bool is_in_bit_error_pass;   /* see bit_error_pass.h */
    bool has_master;             /* a subnet manager answers */
};

void probe_init(struct probe_context *probe, struct transport *transport,
                const struct probe_config *config, struct sink sink);
/* Cancels every request, so the requests' owners must still exist. The topology stays. */
void probe_close(struct probe_context *probe);
void probe_enter(struct probe_context *probe, enum stage stage);

static inline bool probe_is_closing(const struct probe_context *probe)
{
    return probe->stage == STAGE_CLOSING;
}

/* A file that cannot be reread gets a note. */
void probe_refresh_keys(const struct probe_config *config, const struct sink *sink, micros now);
bool probe_reads_counters_of(const struct probe_context *probe, const struct topo_port *port);
micros probe_now(const struct probe_context *probe);
/* Stamps the reading with the time, unless it has one. */
void probe_emit(struct probe_context *probe, struct reading *reading);
void probe_note(struct probe_context *probe, const struct topo_port *port, bool important,
                const char *text);
void probe_ask(struct probe_context *probe, struct endpoint *endpoint, const struct query *query,
               answer_handler *done, void *context, void *subject);
