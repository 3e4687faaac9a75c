/* Turns what sysfs says of this host's ports into readings. */
#pragma once

#include "core/reading.h"

struct own_port {
    char adapter[DESCRIPTION_SIZE];
    struct port_key key;
    struct port_info emitted;
};

typedef VECTOR(struct own_port) own_port_list;
typedef VECTOR(char *) adapter_names;

/* Adds and announces those that the list lacks, of the adapters in `wanted`, or else of all. */
void own_ports_find(const char *root, const adapter_names *wanted, own_port_list *ports,
                    const struct sink *sink);
void own_port_read(const char *root, struct own_port *port, const struct sink *sink);
/* Reads the facts of the port's adapter and of the host, which change slowly. */
void own_port_read_surroundings(const char *root, const struct own_port *port,
                                const struct sink *sink);
/* Says which of `wanted` had no link when last read: "mlx5_1 is down, mlx5_9 is absent". */
struct text own_ports_missing(const char *root, const adapter_names *wanted,
                              const own_port_list *ports);
