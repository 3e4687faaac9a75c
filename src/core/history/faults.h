/* A link's real trouble in order of time, without its trickles, reboots and planned work. */
#pragma once

#include "core/history/records.h"

/* A link that somebody took down for this long was out of service, and not just being reset. */
#define LONG_OUTAGE HOUR

/* These are faults of the node at one end, and so say nothing of a cable or a port. */
#define NODE_FAULTS (KIND(UNRESPONSIVE) | KIND(PCIE_DEGRADED))

struct fault {
    micros since, until;
    enum finding_kind kind; /* FINDING_LINK_DOWN for every outage */
    int end;
    uint32_t drops;
    uint32_t times; /* its drops or episodes; 0 if it only goes with another fault */
    bool lasts;     /* it was an incident when the link was last watched */
};

typedef VECTOR(struct fault) fault_list;

/* `now` is when the link was last watched. The caller frees the list. */
fault_list link_faults(const struct link_records *link, micros now);

/* Whether it is a fault of the cable that was plugged in at `plugged`, or of a later one. */
bool fault_is_after(const struct fault *fault, micros plugged);

/* Whether a fault that a cable or a port can cause began before that time. */
bool has_link_fault_before(const fault_list *faults, micros time);

struct fault_sum {
    uint32_t drops, times;
    finding_set kinds;
    const struct fault *last;    /* the one that ended last; NULL if there is none */
    const struct fault *lasting; /* the gravest that lasts, or NULL */
};

/* Adds up those that reach into the period, of the cables that the link had in `tenure`. */
struct fault_sum faults_sum(const fault_list *faults, micros since, struct stretch tenure);

#define ANY_CABLE ((struct stretch){0, NEVER})
