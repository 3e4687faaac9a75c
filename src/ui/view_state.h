/* What is being looked at, and how. The screen and the reports share this. */
#pragma once

#include "core/model/host.h"
#include "core/query/route.h"
#include "core/query/shown.h"
#include "core/query/summary_stats.h"
#include "core/query/traffic.h"
#include "core/source.h"

enum { MAX_PINS = 4 };

/* Where the map's cursor is, and what its cells show. */
struct map_state {
    int mode;
    int line, column; /* once it has been moved; until then it is on the worst cell */
    bool has_moved;
    int width, height; /* as last drawn */
    struct port_key subject;
};

/* What a check of this host knows of the one before it. */
struct last_check {
    bool is_sought;   /* This run keeps state at all. */
    bool cannot_save; /* The next check will not know of this one. */
    micros age;       /* at this one's start, for the adapter checked longest ago; 0 for none */
};

struct view_state {
    const struct fabric *fabric;      /* the live one, or a frozen copy */
    const struct period *period;      /* that the fabric is the conclusion of, or NULL */
    const char *label;                /* the operator's name for the subnet, or NULL */
    const struct subnet_view *subnet; /* that this is part of, or NULL */
    struct text unmonitored_ports;    /* this host's ports to subnets that are not watched */
    struct selection selection;
    enum scope scope;
    bool facing_hosts_only;
    bool awaits_reference;
    struct route_ends routes;
    uint64_t opened_node;       /* whose ports are shown */
    struct job_name opened_job; /* whose links are shown */
    struct port_key pins[MAX_PINS];
    size_t pin_count;
    const struct history_sheet *history; /* NULL if there is none; see `history_shown` */
    struct map_state map;
    const struct timeline *timeline; /* of a recording, on the screen; else NULL */
    bool unfold_alarms;              /* a report has no keys to open a fold with */
    enum ended_mode ended_mode;
    struct text cut_short; /* why a check ended before its time, if it did */
    struct last_check last_check;
    VECTOR(uint64_t) toggled_folds; /* the findings' folds that are not as they start */

    /* Worked out by `view_state_refresh`. */
    struct shown shown;
    struct host_summary hosts;
    struct text unmatched_hosts;
    struct sections *sections;  /* the map's, once it has asked for them */
    struct summary_stats stats; /* only for the screen, which measures them itself */
    struct text sharing;        /* the same; see `jobs_sharing_text` */
};

static inline const char *view_state_label(const struct view_state *view_state)
{
    return view_state->label ? view_state->label : view_state->fabric->origin.label;
}

static inline const port_list *view_state_ports(const struct view_state *view_state)
{
    return selection_ports(&view_state->selection, view_state->fabric);
}

static inline size_t view_state_incidents(const struct view_state *view_state)
{
    return view_state->shown.incidents[SEVERITY_ERROR] +
           view_state->shown.incidents[SEVERITY_WARNING];
}

/* Call it after the fabric or anything above has changed. */
void view_state_refresh(struct view_state *view_state);
void view_state_release(struct view_state *view_state);

struct rates view_state_rates(const struct view_state *view_state, const struct port *port);
/* These are of all the planes of its cable. */
struct rates view_state_cable_rates(const struct view_state *view_state, const struct port *port);
/* "last interval", "since the mark (12 s)" or "lifetime totals". */
struct text view_state_scope_text(const struct view_state *view_state);
/* Sets the route's ends from "FROM,TO". */
bool view_state_set_route(struct view_state *view_state, const char *ends, struct text *error);
/* False past the last. */
bool view_state_route(const struct view_state *view_state, size_t rail, struct route *route);
bool view_state_shows_finding(const struct view_state *view_state, const struct finding *finding);
