/*
 * Rereads PortInfo in rotation, for the changes that no counter or timeout hints at: a link that
 * comes up, a new Enabled value, a new name. Ports that are down have a lap of their own, so that a
 * new link is seen soon however many are up.
 */
#pragma once

#include "probe/discover/ports.h"

/* One pass after another over some of the ports. */
struct patrol_lap {
    size_t node;
    int port;
    unsigned count;
    micros began;
};

struct patrol {
    struct probe *probe;
    struct ports *ports;
    struct patrol_lap up_lap, down_lap;
    micros due;
};

/* To be called every CHORE_PERIOD. */
void patrol_step(struct patrol *patrol, micros now);
