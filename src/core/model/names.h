/* How ports are named to people, and found again from what people type. */
#pragma once

#include "core/model/fabric.h"

/* Managed switches say "MF0;leaf05:MQM8700/U1", or "MF0;core:CS7500/L05/U1" in a chassis. */
struct text description_short_name(const char *description);
/* "leaf05/7"; an adapter's only port is just "node071 mlx5_0". */
struct text port_label(const struct port *port);
/* "leaf05/7 <-> node071 mlx5_0", or the port alone if its peer is not known. */
struct text link_label(const struct port *port);
/* "4X HDR", with "?" for what is not known. */
struct text rate_text(unsigned width, unsigned speed);
struct text link_rate_text(const struct port *port);
/* The same port in the reference, or NULL. */
const struct port *port_in_reference(const struct fabric *fabric, const struct port *port);
/* The node that is, or was, or should be at the other end: from the reference if need be. */
const struct port *port_expected_peer(const struct fabric *fabric, const struct port *port);

/* The length of the host's own name in a node's: the first word of "node071 mlx5_0". */
size_t node_host_length(const struct node *node);

/* NAME/PORT, GUID/PORT or LID/PORT; "/PORT" may be left out where a node has one link. */
const struct port *fabric_find_port(const struct fabric *fabric, const char *wanted,
                                    struct text *problem);
