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

/* names.c */
void node_rename(struct fabric *fabric, struct node *node);

/* port_order.c */
void fabric_rank_ports(struct fabric *fabric);

/* host.c */
void measure_host_name(struct node *node);
void gather_hosts(struct fabric *fabric, struct node *const *nodes_by_name);

/* tiers.c */
void measure_tiers(struct fabric *fabric);

/* downtime.c */
void watch_switches(struct fabric *fabric);

/* notable.c */
void count_node(struct fabric_counts *counts, const struct node *node);
/* Counts nodes and links too, and closes the interval of each port that was not read. */
void survey_fabric(struct fabric *fabric);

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
void watch_retraining(struct fabric *fabric);

/* activity.c */
void update_counters(struct fabric *fabric, struct port *port, const struct reading *reading);
void update_trace(struct fabric *fabric, struct port *port, const struct reading *reading);
/* Starts the tallies and peaks "since the mark" afresh. */
void fabric_mark(struct fabric *fabric);
