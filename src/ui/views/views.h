/* The views. Each is defined in a file here, and has a line in the list below. */
#pragma once

#include "ui/table.h"

/* The first is shown first. Those with no parent have a tab, in this order. */
// clang-format off
#define ALL_VIEWS(VIEW) \
    VIEW(overview)      \
    VIEW(congestion)    \
    VIEW(errors)        \
    VIEW(unresponsive)  \
    VIEW(links)         \
    VIEW(map)           \
    VIEW(events)        \
    VIEW(history)       \
    VIEW(silences)      \
    VIEW(jobs)          \
    VIEW(switches)      \
    VIEW(hosts)         \
    VIEW(route)         \
    VIEW(pinned)        \
    VIEW(job_links)     \
    VIEW(node_ports)    \
    VIEW(adapters)
// clang-format on

#define DECLARE_VIEW(name) extern const struct view name##_view;
#define NUMBER_VIEW(name) VIEW_##name,
ALL_VIEWS(DECLARE_VIEW)
enum { ALL_VIEWS(NUMBER_VIEW) VIEW_COUNT };

extern const struct view *const all_views[VIEW_COUNT];

/* hosts.c: sorts the hosts by how much they move. */
extern const struct column host_share_column;

/* open.c: shows the port among its node's. */
void open_node(struct ui_state *ui, const struct port *port);
void open_host(struct ui_state *ui, const struct host *host);
/* What Enter does unless a view says otherwise: opens the row's link, or its switch. */
key_action open_port;

/* findings.c: a finding in a few lines: its severity, its sentence, and perhaps the next step. */
void print_finding(const struct fabric *fabric, const struct finding *finding, bool with_advice,
                   struct page *page);
/* The same without its severity. */
void print_explanation(const struct fabric *fabric, const struct finding *finding, bool with_advice,
                       struct page *page);
/* Of a finding in its fabric's list: the incident that it is part of, and what to do about that. */
struct text incident_text(const struct fabric *fabric, const struct finding *part);
struct text incident_advice(const struct fabric *fabric, const struct finding *finding);
/* Every finding in that form, for reports. */
extern const struct view findings_view;
