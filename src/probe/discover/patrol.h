/*
 * Rereads PortInfo in rotation, for the changes that no counter or timeout hints at: a link that
 * comes up, a new Enabled value, a new name. Ports that are down, and those that wait to be made
 * Active, have laps of their own, so that they are seen soon however many others there are.
 */
#pragma once

#include "probe/discover/ports.h"

enum lap_kind { LAP_INACTIVE, LAP_DOWN, LAP_UP, LAP_KIND_COUNT };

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
    struct patrol_lap laps[LAP_KIND_COUNT];
    micros due;
    unsigned halvings; /* of its pace, for MADs that were lost */
    uint64_t lost;     /* the engine's total when the pace was last set */
    micros paced;
};

/* A step sends what its pace allows in one CHORE_SPACING. */
void patrol_step(struct patrol *patrol, micros now);
micros patrol_next_deadline(const struct patrol *patrol);
