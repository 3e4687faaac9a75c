/* What the files that change a fabric share. Nothing outside the core includes this. */
#pragma once

#include "core/model/fabric.h"

/* update.c. The `ensure` functions give NULL for GUID 0 and past MAX_NODES. */
struct node *fabric_ensure_node(struct fabric *fabric, uint64_t guid);
struct port *fabric_ensure_port(struct fabric *fabric, struct port_key key);
/* The caller adds the amounts of its kind, and emits it. `port` and `finding` may be NULL. */
struct event event_about(const struct fabric *fabric, enum event_kind kind, const struct port *port,
                         const char *subject);
void fabric_emit(struct fabric *fabric, const struct event *event, const struct finding *finding);
/* Emits free text, as an EVENT_NOTE or an EVENT_NOTICE. */
PRINTF_LIKE(4)
void fabric_note(struct fabric *fabric, enum event_kind kind, const struct port *port,
                 const char *format, ...);
struct reachability *port_reachability(struct port *port);
struct outages *port_ensure_outages(struct port *port);

/* fabric_index.c. The rest of the core says what has changed, and the index follows. */
enum staleness {
    STALE_ORDER = 1,    /* A name, a cable or the set of ports has changed. */
    STALE_STATUSES = 2, /* Some port may have gone out of reach, or some node been replaced. */
};
void index_mark_stale(struct fabric *fabric, unsigned staleness);
void index_port_added(struct fabric *fabric, struct port *port);
void index_node_identified(struct fabric *fabric, const struct node *node);
void index_link_added(struct fabric *fabric);
void index_link_changed(struct port *port);
/* Call this before a sample is stored, and `index_counters_changed` after. */
void index_port_sampled(struct fabric *fabric, struct port *port);
void index_counters_changed(struct port *port);
void index_attribute_changed(struct port *port, const struct attribute_value *value);
void index_phy_changed(struct port *port);
void index_health_dropped(struct port *port);
/* The samples so far belong to a sweep that will never end. */
void index_abandon_sweep(struct fabric *fabric);
static inline void index_layout_changed(struct fabric *fabric)
{
    fabric->index.layout++;
}
/* The caller must work the ports' statuses out again if this returns true. */
bool index_take_stale_statuses(struct fabric *fabric);
/* Puts ports and hosts in order of name, unless they still are. */
void index_update_order(struct fabric *fabric);
/* Counts nodes and links, and fills `selected[i]` for each `triggers[i]` that has a test. */
void index_end_sweep(struct fabric *fabric, const struct port_trigger *triggers, size_t count);
bool index_has_layout_findings(const struct fabric *fabric);
/* The index takes the list over. */
void index_keep_layout_findings(struct fabric *fabric, finding_list findings);
void index_clear_alarms(struct fabric *fabric);
void index_add_alarm(struct fabric *fabric, const struct port *port, uint64_t kind_bit,
                     uint8_t severity);
void index_add_congestion(struct fabric *fabric, const struct port *port,
                          enum congestion_role role);
/* `copy` has nodes and ports of its own, and its index is still the original's, byte for byte. */
void index_unshare(struct fabric *copy);
/* Gives the copy its own list, of its own ports. */
static inline void unshare_port_list(const struct fabric *copy, port_list *list)
{
    VECTOR_UNSHARE(list);
    FOR_EACH (port, list)
        *port = copy->ports.items[(*port)->index];
}
/* Frees the index's lists, and leaves a layout that no earlier `fabric_layout` matches. */
void index_clear(struct fabric *fabric);

/* names.c */
void node_rename(const struct fabric *fabric, struct node *node);
/* The caller frees the array, which has every node. */
struct node **nodes_by_name(const struct fabric *fabric);
/* Sets each node's `guid_digits`. It takes the result of `nodes_by_name`, and reorders it. */
void disambiguate_names(struct node **nodes, size_t count);

/* host.c */
void measure_host_name(struct node *node);
void gather_hosts(struct fabric *fabric, struct node *const *nodes_by_name);

/* plane_join.c. Only the index calls it. */
void join_planes(struct fabric *fabric);

/* tiers.c */
void measure_tiers(struct fabric *fabric);

/* downtime.c */
void update_switch_downtimes(struct fabric *fabric);

/* drops.c. Call `begin_outages` at each end before its `last` moves. */
void begin_outages(struct outages *outages, micros time, uint32_t count);
void count_latest_drop(struct outages *outages);
void note_down_reason(struct port *port, uint64_t code);
/* Call it after each sample. */
void detect_reboot(const struct fabric *fabric, struct port *port);
/* Call it while the port still has the peer that it is about to lose. */
void note_recabling(const struct fabric *fabric, struct port *port);

/* repairs.c */
void note_verified_link(struct fabric *fabric, const struct reading *reading);
/* Call it before the serial is stored. */
void note_cable_serial(struct port *port, const char *serial);

/* port_status.c */
void update_path(struct fabric *fabric, struct port *port, const struct reading *reading);
void update_port_statuses(struct fabric *fabric);

/* link_state.c */
void update_port_info(struct fabric *fabric, struct port *port, const struct port_info *info);
void update_link(struct fabric *fabric, struct port *a, struct port *b);
/* The port is cabled to its peer no longer, and another will be or has been. */
void displace_port(struct fabric *fabric, struct port *port);
void update_unresponsive(struct fabric *fabric, struct port *port, const struct reading *reading);
void count_outages(struct fabric *fabric, struct port *port);
void log_pending_link_ups(struct fabric *fabric);
void plan_retraining(struct fabric *fabric, struct port *port, const struct reading *reading);
void end_retrainings(struct fabric *fabric);

/* activity.c */
void update_counters(struct fabric *fabric, struct port *port, const struct reading *reading);
/* The port answered, but its sample was not kept, so its last rates stand for this sweep too. */
void hold_rates(struct fabric *fabric, struct port *port, const struct reading *reading);
void update_trace(struct fabric *fabric, struct port *port, const struct reading *reading);
/* Starts the tallies and peaks "since the mark" afresh. */
void fabric_mark(struct fabric *fabric);

/* fabric_copy.c. This forgets all that was read. */
void fabric_clear(struct fabric *fabric);
