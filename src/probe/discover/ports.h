/* Reads what nodes say of themselves and their ports, and updates the topology and the core. */
#pragma once

#include "probe/discover/paths.h"

/* What a PortInfo means for the other end of the link. */
enum port_change {
    PORT_AS_BEFORE,
    PORT_FIRST_SEEN,
    PORT_AS_BEFORE_BUT_DOUBTED, /* somebody has asked for the peer to be read again */
    PORT_CHANGED,
};

struct ports_listener {
    void (*port_is_up)(void *context, struct topo_port *port, enum port_change change);
    /* The endpoint has returned the PortInfo of its base port. */
    void (*endpoint_answered)(void *context, struct endpoint *endpoint, bool new_lid);
    /* The endpoint has failed to return a PortInfo. */
    void (*endpoint_failed)(void *context, struct endpoint *endpoint);
    /* The link of an adapter or a router has gone down. */
    void (*endpoint_unplugged)(void *context, struct endpoint *endpoint);
    void *context;
};

struct ports {
    struct probe_context *probe;
    struct unresponsive_peers *unresponsive_peers;
    struct paths *paths;
    struct ports_listener listener;
    int pending;                  /* requests */
    struct channel local_channel; /* these two serve until our own node is on the map */
    struct address local_address;
};

/* Reads our own node and port, from which all else follows. */
void ports_start(struct ports *ports);

/* Reads its PortInfo, unless that is under way or the port is out of reach. */
void ports_read(struct ports *ports, struct topo_port *port);
/* Reads the port's PortInfo, and then identifies the other end of its link. */
void ports_read_link(struct ports *ports, struct topo_port *port);
/* Reads every port on a direct path. */
void ports_read_path(struct ports *ports, struct topo_port *last_hop);

/* Returns the node that gave this NodeInfo, adding it if it is new, or NULL if there is no room. */
struct topo_node *ports_handle_node(struct ports *ports, const struct identity *identity);
/* Handles the PortInfo of the endpoint's base port. It returns false if the data is invalid. */
bool ports_handle_base_port(struct ports *ports, struct endpoint *endpoint, struct topo_port *via,
                            uint8_t *port_info);
void ports_link(struct ports *ports, struct topo_port *port, struct topo_port *peer);
/* Notes a loopback: the port has answered a query that left through it. */
void ports_loop_back(struct ports *ports, struct topo_port *port);
