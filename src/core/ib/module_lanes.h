/* A module has up to eight lanes, which several ports may share. These are the ones of one port. */
#pragma once

#include "core/reading.h"

enum { QUANTUM_2 = 0xD2F2, QUANTUM_2_PORTS = 64, LANES_OF_A_MODULE = 8 };

/* For each of a port's lanes, the module's lane, from 0. The count is 0 if they are not known. */
struct lane_map {
    uint8_t count;
    uint8_t rx[MODULE_LANES], tx[MODULE_LANES];
};

/* Gives what the model and the port's number tell, for a device that does not say. */
struct lane_map usual_lane_map(const struct node_info *node, unsigned port);
