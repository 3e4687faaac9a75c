/* Turns what sysfs says of one of this host's ports into readings. */
#pragma once

#include "core/reading.h"

struct own_port {
    char adapter[DESCRIPTION_SIZE]; /* its present name; empty while it is absent */
    struct port_key key;
    unsigned card_ports;
    struct port_info emitted;
    bool hides_counters, has_told_of_counters;
};

/* Tells of its node, under the adapter's present name. */
void own_port_announce(const char *root, const struct own_port *port, const char *host,
                       const struct sink *sink);
/* Reads its state and counters. A port whose adapter is absent is down. */
void own_port_read(const char *root, struct own_port *port, const struct sink *sink);
/* Reads the facts of the port's adapter and of the host, which change slowly. */
void own_port_read_surroundings(const char *root, const struct own_port *port,
                                const struct sink *sink);
