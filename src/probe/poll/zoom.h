/* Reads the counters and the PortInfo of watched ports closely, while the rest keeps its pace. */
#pragma once

#include "core/source.h"
#include "probe/discover/ports.h"

struct zoom {
    struct probe *probe;
    struct ports *ports;
    struct zoomed_port {
        struct port_key key;
        micros port_info_due;
    } watched[MAX_WATCHED_PORTS];
    size_t count;
    micros due;
};

void zoom_watch(struct zoom *zoom, const struct port_key *ports, size_t count);
void zoom_step(struct zoom *zoom, micros now);
micros zoom_next_deadline(const struct zoom *zoom);
