/* What is being looked at, and how. The screen and the reports share this. */
#pragma once

#include "core/query/route.h"
#include "core/query/shown.h"
#include "core/query/traffic.h"
#include "core/query/vitals.h"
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

struct viewing {
    const struct fabric *fabric; /* the live one, or a frozen copy */
    const char *label;           /* the operator's name for the subnet, or NULL */
    struct viewing *next;        /* round the subnets; NULL if there is only this one */
    struct text elsewhere;       /* this host's ports to subnets that are not watched */
    struct selection selection;
    enum scope scope;
    bool facing_hosts_only;
    bool awaits_reference;
    struct route_ends routes;
    uint64_t opened_node; /* whose ports are shown */
    struct port_key pins[MAX_PINS];
    size_t pin_count;
    struct map_state map;
    const struct timeline *timeline; /* of a recording, on the screen; else NULL */
    bool unfold_alarms;              /* a report has no keys to open a fold with */
    enum past past;
    struct text cut_short;          /* why a check ended before its time, if it did */
    VECTOR(uint64_t) toggled_folds; /* the findings' folds that are not as they start */

    /* Worked out by `viewing_refresh`. */
    struct shown shown;
    struct host_summary hosts;
    struct text unmatched_hosts;
    struct sections *sections; /* the map's, once it has asked for them */
    struct vitals vitals;      /* only for the screen, which measures them itself */
};

#define FOR_EACH_OTHER_SUBNET(each, viewing)                                          \
    for (const struct viewing *each = (viewing)->next; (each) && (each) != (viewing); \
         (each) = (each)->next)

static inline const char *viewing_label(const struct viewing *viewing)
{
    return viewing->label ? viewing->label : viewing->fabric->origin.label;
}

static inline const port_list *viewing_ports(const struct viewing *viewing)
{
    return selection_ports(&viewing->selection, viewing->fabric);
}

/* Call it after the fabric or anything above has changed. */
void viewing_refresh(struct viewing *viewing);
void viewing_release(struct viewing *viewing);

struct figures viewing_figures(const struct viewing *viewing, const struct port *port);
/* "last interval", "since the mark (12 s)" or "lifetime totals". */
struct text viewing_scope_text(const struct viewing *viewing);
/* Sets the route's ends from "FROM,TO". */
bool viewing_set_route(struct viewing *viewing, const char *ends, struct text *problem);
/* False past the last. */
bool viewing_route(const struct viewing *viewing, size_t rail, struct route *route);
bool viewing_shows_finding(const struct viewing *viewing, const struct finding *finding);
