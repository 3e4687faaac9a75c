#include "core/ib/module_lanes.h"

/* A switch from before Quantum-2 has more ports than this only if they are split. */
enum { MOST_UNSPLIT_PORTS = 41, LAST_SWITCH_DEVICE = 0xD2FF, MOST_ADAPTER_PORTS = 2 };

static struct lane_map lanes_from(unsigned first)
{
    struct lane_map map = {MODULE_LANES};
    for (unsigned lane = 0; lane < MODULE_LANES; lane++)
        map.rx[lane] = map.tx[lane] = first + lane;
    return map;
}

struct lane_map usual_lane_map(const struct node_info *node, unsigned port)
{
    if (node->device == QUANTUM_2 && node->port_count <= QUANTUM_2_PORTS + 1)
        return lanes_from(port % 2 ? 0 : MODULE_LANES);
    bool has_twin_cages = node->device >= QUANTUM_2 && node->device <= LAST_SWITCH_DEVICE;
    /* An adapter has more ports only if they are the planes of one cable. */
    unsigned most_ports = node->type == NODE_SWITCH ? MOST_UNSPLIT_PORTS : MOST_ADAPTER_PORTS;
    if (has_twin_cages || node->port_count > most_ports)
        return (struct lane_map){0};
    return lanes_from(0);
}
