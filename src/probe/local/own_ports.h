/* Turns what sysfs says of this host's ports into readings. */
#pragma once

#include "core/reading.h"

struct own_port {
    char adapter[DESCRIPTION_SIZE];
    struct port_key key;
    struct port_info told;
};

typedef VECTOR(struct own_port) own_port_list;

/* Adds and announces those that the list lacks. `wanted` is as in `struct local_request`. */
void own_ports_find(const char *root, const char *wanted, own_port_list *ports,
                    const struct sink *sink);
void own_port_read(const char *root, struct own_port *port, const struct sink *sink);
/* What changes slowly: of its adapter, and of the host. */
void own_port_read_surroundings(const char *root, const struct own_port *port,
                                const struct sink *sink);
