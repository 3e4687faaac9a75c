/*
 * Rereads PortInfo in rotation, for the changes that no counter or timeout hints at: a link that
 * comes up, a new Enabled value, a new name. Ports that are down, and those that wait to be made
 * Active, have passes of their own, so that they are seen soon however many others there are.
 */
#pragma once

#include "probe/discover/ports.h"

enum pass_kind { PASS_INACTIVE, PASS_DOWN, PASS_UP, PASS_KIND_COUNT };

/* A pass visits one class of ports in turn, and then begins again. */
struct refresh_pass {
    size_t node;
    int port;
    unsigned count;
    micros began;
};

struct portinfo_refresh {
    struct probe_context *probe;
    struct ports *ports;
    struct refresh_pass passes[PASS_KIND_COUNT];
    micros due;
    unsigned halvings; /* of its pace, for MADs that were lost */
    uint64_t lost;     /* the engine's total when the pace was last set */
    micros paced;
    micros next_loan; /* when `portinfo_refresh_lend` may next give some */
};

/* A step sends as many SMPs as the send rate allows in one PERIODIC_INTERVAL. */
void portinfo_refresh_step(struct portinfo_refresh *refresh, micros now);
/* Lends up to `wanted` SMPs of its budget to other reads, and at most half in the long run. */
int portinfo_refresh_lend(struct portinfo_refresh *refresh, int wanted, micros now);
micros portinfo_refresh_next_deadline(const struct portinfo_refresh *refresh);
