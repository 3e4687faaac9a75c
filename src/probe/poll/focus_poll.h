/* Reads the counters and PortInfo of watched ports often, apart from the sweeps. */
#pragma once

#include "core/source.h"
#include "probe/discover/ports.h"

struct focus_poll {
    struct probe_context *probe;
    struct ports *ports;
    struct focused_port {
        struct port_key key;
        micros port_info_due;
    } watched[MAX_WATCHED_PORTS];
    size_t count;
    micros due;
};

void focus_poll_set_ports(struct focus_poll *focus_poll, const struct port_key *ports,
                          size_t count);
void focus_poll_step(struct focus_poll *focus_poll, micros now);
micros focus_poll_next_deadline(const struct focus_poll *focus_poll);
