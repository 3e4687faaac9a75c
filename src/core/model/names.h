/* How ports are named to people. */
#pragma once

#include "core/model/fabric.h"

/* Managed switches say "MF0;leaf05:MQM8700/U1", or "MF0;core:CS7500/L05/U1" in a chassis. */
struct text description_short_name(const char *description);
/* Its name, and the end of its GUID if others have that name too: "Quantum #a3c0". */
struct text node_label(const struct node *node);
/* The same, but of the whole switch if the node is one of its chips. */
struct text chassis_label(const struct node *node);
/* "leaf05/7"; an adapter's only port is just "node071 mlx5_0". A cable's planes have one label. */
struct text port_label(const struct port *port);
/* This adds the port's plane, if it has one: "leaf05/7 (plane 3)". */
struct text plane_label(const struct port *port);
int port_label_length(const struct port *port);
/* "leaf05/7 <-> node071 mlx5_0", or the port alone if its peer is not known. */
struct text cable_label(const struct port *port);
/* This adds the plane too. */
struct text link_label(const struct port *port);
struct text ends_label(const struct port *port, const struct port *peer);
/* "4X HDR", with "?" for what is not known. */
struct text rate_text(struct rate rate);
/* The width is that of the whole cable. */
struct text link_rate_text(const struct port *port);
/* Its rack, by --locations; NULL if that is not known. */
const char *node_location(const struct fabric *fabric, const struct node *node);
