/* What the parts of the prober share. Nothing outside this folder includes it. */
#pragma once

#include "probe/live/map.h"
#include "probe/live/prober.h"

enum stage { STAGE_WALKING, STAGE_MEETING_MANAGER, STAGE_SWEEPING };

struct walk {
    struct channel frontier; /* for NodeInfo, which cannot know whom it will reach */
    struct address here;
    int pending;
    VECTOR(struct map_port *) troubled; /* to be greeted again when their time comes */
};

struct paths {
    bool stale, broken;
    uint32_t visit;
};

/* One pass after another over some of the ports. */
struct lap {
    size_t node;
    int port;
    unsigned count;
    micros began;
};

struct sweeper {
    uint64_t number;
    bool running, requested, wanted_now;
    int endpoints_left, offers_pending;
    micros started, due;
    struct engine_totals before;
};

struct manager {
    enum sm_state state;
    struct endpoint *master, *found;
    int pending, misses, asked;
    micros due, groups_due;
    struct channel channel;
    struct address administrator;
    struct groups groups, gathered;
};

struct focus {
    struct watched {
        struct port_key key;
        micros checkup_due;
    } watched[MAX_WATCHED_PORTS];
    size_t count;
    int checkups;
    micros due;
    struct port_key from, to;
    unsigned traced_lid;
    micros trace_due;
    int trace_hops;
    bool tracing;
};

struct prober {
    struct transport *transport;
    struct engine *engine;
    struct probe_config config;
    struct sink sink;
    struct map map;
    enum stage stage;
    bool failed, closing;
    micros chores_due;

    struct walk walk;
    struct paths paths;
    struct lap up_lap, down_lap;
    micros patrol_due;
    struct sweeper sweeper;
    struct manager manager;
    struct focus focus;
};

/* How often the parts that work by the clock get a turn. */
#define CHORE_PERIOD (50 * MILLISECOND)

/* prober.c */
micros prober_now(const struct prober *prober);
/* Stamps the reading with the time, unless it has one. */
void prober_emit(struct prober *prober, struct reading *reading);
void prober_emit_attribute(struct prober *prober, const struct map_port *port,
                           struct attribute_value value);
void prober_ask(struct prober *prober, struct endpoint *endpoint, const struct query *query,
                answer_handler *done, void *subject);

/* walk.c: what each port's PortInfo says. */
void walk_start(struct prober *prober);
void walk_inspect(struct prober *prober, struct map_port *port);
/* Inspects the port and greets its peer. */
void walk_recheck(struct prober *prober, struct map_port *port);
/* Something went unanswered: finds out whether the endpoint, or the way to it, is at fault. */
void walk_doubt(struct prober *prober, struct endpoint *endpoint);
void walk_inspect_path(struct prober *prober, struct map_port *last_hop);
/* The endpoint has just given this PortInfo of its home port; false if that is nonsense. */
bool walk_welcome(struct prober *prober, struct endpoint *endpoint, struct map_port *via,
                  uint8_t *port_info);
struct map_node *walk_meet(struct prober *prober, const struct identity *identity);
void walk_unlink(struct prober *prober, struct map_port *port);
bool walk_is_settled(const struct prober *prober);

/* greeting.c: who is at the other end of each link. */
void greet(struct prober *prober, struct map_port *facing);
/* The facing port is still up, so its strike may stand. */
void greeting_confirm_strike(struct prober *prober, struct map_port *facing);
void greeting_forget(struct prober *prober, struct map_port *facing);
void greeting_retry_due(struct prober *prober, micros now);

/* paths.c: the way to each endpoint. */
void paths_adopt(struct prober *prober, struct endpoint *endpoint, struct map_port *via);
void paths_note_break(struct prober *prober, const struct map_port *port);
void paths_recompute(struct prober *prober);

/* patrol.c: the slow rotation that finds changes nothing hints at. */
void patrol_step(struct prober *prober, micros now);

/* sampler.c: one port's counters, from one attribute or two. */
enum sample_outcome { SAMPLE_READ, SAMPLE_REFUSED, SAMPLE_UNANSWERED };
typedef void sample_handler(struct prober *prober, struct map_port *port,
                            enum sample_outcome outcome, const struct reading *reading,
                            micros began);
void sampler_read(struct prober *prober, struct map_port *port, enum reading_kind kind,
                  sample_handler *done);
/* ibsim hands such a query for the SM's own port to OpenSM, which crashes. */
bool sampler_may_ask_optional(const struct prober *prober, const struct endpoint *endpoint);

/* sweep.c: every port's counters, once an interval. */
void sweep_step(struct prober *prober, micros now);
micros sweep_next_deadline(const struct prober *prober);
void sweep_endpoint_greeted(struct prober *prober, struct endpoint *endpoint, bool new_lid);
void sweep_port_done(struct prober *prober, struct map_port *port);
bool sweep_can_read(const struct prober *prober, const struct endpoint *endpoint);

/* manager.c: the subnet manager and its broadcast groups. */
void manager_step(struct prober *prober, micros now);
bool manager_is_settled(const struct prober *prober);

/* focus.c: the ports and the route that the operator is looking at. */
void focus_step(struct prober *prober, micros now);

/* writes.c: --clear-saturated. If it returns true, it calls `sweep_port_done` at its end. */
bool writes_relieve(struct prober *prober, struct map_port *port,
                    const struct counter_sample *sample);
