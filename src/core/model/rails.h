/*
 * Where hosts are cabled by rail, each has one adapter on each switch of a set, and mostly at the
 * same port of each. That tells whose a port is when its peer does not say.
 */
#pragma once

#include "core/model/host.h"

/* The same for hosts, or switches, that are cabled to the same set of switches. */
uint64_t host_switch_set(const struct host *host);
uint64_t switch_uplink_set(const struct node *node);

/* Of the hosts on a switch, the one with the most links; NULL if none has several. */
const struct host *node_fullest_host(const struct node *node);
/* The same for the switch ports that one host would have; 0 if this switch is on no rail. */
uint64_t port_rail_position(const struct port *port);
/* The host that has adapters on this switch's fellows and none here, if only one fits; or NULL. */
const struct host *port_likely_host(const struct port *port);
/* The switch port at which a host like its neighbours would have one more link, or NULL. */
const struct port *host_likely_gap(const struct host *host);
