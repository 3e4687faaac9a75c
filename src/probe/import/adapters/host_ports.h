/* Gathers what several tools said of the same ports, and tells one host's from the next one's. */
#pragma once

#include "probe/import/import.h"

enum link_layer { LAYER_NOT_GIVEN, LAYER_INFINIBAND, LAYER_ETHERNET, LAYER_OTHER };

/* Zero in any member means that it was not given. */
struct pasted_port {
    const struct adapter_dialect *dialect;
    long line;

    /* These are of its adapter. */
    char adapter[32], firmware[32], board[32];
    uint64_t node_guid;
    struct node_info node;

    /* The rest is the port's own. */
    struct port_info info;
    uint8_t number;
    enum link_layer layer;
    uint32_t capabilities;
    bool has_lid_zero;
    double gbps; /* as ibstat states it */
};

typedef VECTOR(struct pasted_port) pasted_port_list;

struct pasted_hosts {
    VECTOR(pasted_port_list *) hosts;
    pasted_port_list *current;
    struct u64_map by_adapter; /* to its host, from an adapter's name and one of its GUIDs */
};

/* It fails, with the error set, past the limit on a host's ports. */
bool pasted_hosts_add(struct pasted_hosts *hosts, struct import *import,
                      const struct pasted_port *port);
void pasted_hosts_release(struct pasted_hosts *hosts);
/* The result is 0 if the port has no link, or its rate was not given. */
double pasted_port_gbps(const struct pasted_port *port);

/* host_readings.c. It fails, with the cause, if no host has a port that can be judged. */
bool pasted_hosts_emit(struct pasted_hosts *hosts, struct import *import);
