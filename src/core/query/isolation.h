/* What taking a trunk out of routing would do, and how to address the port that does it. */
#pragma once

#include "core/findings/findings.h"
#include "core/model/planes.h"

enum isolation_verdict {
    ISOLATION_SAFE,
    ISOLATION_RISKY,    /* nothing is cut off, but what is left may not carry the traffic */
    ISOLATION_CUTS_OFF, /* hosts, or the subnet manager, have no other way */
    ISOLATION_DONE,     /* the port is disabled already */
};

/* A GUID means the same switch from any host and on any day, but only the SM can resolve it. */
enum addressing { BY_GUID, BY_DIRECT_PATH, BY_SWITCH_LID };

struct isolation {
    enum isolation_verdict verdict;
    const struct port *end;  /* to act on: it stays in our reach while the cable is disabled */
    const struct node *base; /* the switch whose cables are counted: the lower of the two */
    bool are_uplinks;        /* Otherwise the two are of one tier, and all its trunks count. */
    size_t remaining;        /* the others of those cables that are up */
    size_t bad, down;        /* of the remaining ones; and those that are down as it is */
    size_t parallel;         /* of the remaining ones, those between the same two switches */
    size_t leaves_apart;     /* leaves with which `base` would no longer share a spine */
    bool lacks_sm;           /* Nobody would route round the cable. */

    /* These are of the side with fewer hosts, if the cable is all that joins two sides. */
    const struct node *cut_switch; /* the one at this cable; NULL if nothing is cut off */
    size_t cut_hosts;
    size_t hosts_with_other_links; /* of the cut hosts */
    bool cuts_off_sm, cuts_off_us;
};

/* Whether the finding is a reason to disable a trunk, or is about one that has been disabled. */
bool finding_calls_for_isolation(const struct finding *finding);
/* The port is either end of a trunk. It looks no further into the fabric than it must. */
struct isolation isolation_of(const struct fabric *fabric, const struct port *port);
/* The port is a plane of the isolation's `end`. */
enum addressing isolation_addressing(const struct fabric *fabric, const struct isolation *isolation,
                                     const struct port *plane);
