/*
 * Under --local and in a pasted ibstat, a port is seen from its own host, and its far end is not.
 * It is judged against similar ports.
 */
#pragma once

#include "core/findings/rules/rules.h"

/* A comparison needs at least this many ports. */
enum { LEAST_LIKE_PORTS = 4 };

/* Similar ports are of one model and board, on cards with as many ports. */
enum likeness {
    ON_ITS_HOST,
    ON_LIKE_HOSTS, /* They have its name too, on hosts whose names differ only in digits. */
    ON_ANY_HOST,   /* They have its name too. */
    LIKENESS_COUNT
};

/* How a port stands among similar ones, itself included, by some value. */
struct standing {
    const struct port *usual; /* It has the most that three quarters of them reach. */
    const struct port *best;
    uint32_t count, as_usual, as_best, same; /* all; those that reach each; those that equal it */
    bool is_first;                           /* among those that equal it */
};

/* The result is in the order of the list, and the caller frees it. */
struct standing *rank_among_like(const port_list *ports, enum likeness likeness,
                                 uint16_t (*value)(const struct port *port));

/*
 * Gives the remark that `firsts` has under the key, or else adds one at the port, so that what is
 * the same on many hosts is told once. The caller frees the map, with its values.
 */
struct finding *add_folded(struct diagnosis *diagnosis, struct u64_map *firsts, uint64_t key,
                           enum finding_kind kind, const struct port *port);

/* own_down_ports.c and odd_rate.c are each given all the ports that their hosts have told of. */
void find_own_down_ports(struct diagnosis *diagnosis, const port_list *ports);
void find_odd_rates(struct diagnosis *diagnosis, const port_list *ports);
