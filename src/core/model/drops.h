/*
 * A drop is an outage that nobody meant: not a reboot, a command or a change of cabling. What an
 * outage was is learnt only after it, so the latest is kept apart from those before it.
 */
#pragma once

#include "core/model/fabric.h"

/* Two drops within this time are a flap, which then stays for as long. */
#define FLAP_MEMORY (6 * HOUR)

/* The ends of a link are read at different moments, and may learn of one outage this far apart. */
micros link_skew(const struct fabric *fabric);
/* Gives the link's drops, with its latest outage unless that may yet prove to be no drop. */
struct drops link_drops(const struct fabric *fabric, const struct port *port);
bool link_is_flapping(const struct fabric *fabric, const struct port *port);
/* Gives the port with which this one exchanged cables in its latest outage, or NULL. */
const struct port *port_swapped_with(const struct fabric *fabric, const struct port *port);
/* Gives the total of the port's LinkDownedCounter, as it was last read. */
uint64_t port_link_downs(const struct port *port);
