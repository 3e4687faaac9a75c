/*
 * XDR runs a cable as several links, one in each plane, and a Q3400 as one switch chip for each
 * plane. These functions speak of the whole cable and the whole chassis. Where there are no planes,
 * a link is its own cable and a switch is its own chassis.
 */
#pragma once

#include "core/model/fabric.h"

enum { MAX_PLANES = 4 };

#define PLANE_BIT(plane) (1U << (plane) >> 1) /* 0 for no plane */

/* The first chip stands for the chassis. */
static inline const struct node *node_chassis(const struct node *node)
{
    return node->chassis ? node->chassis : node;
}

#define FOR_EACH_CHIP(each, chip) \
    for (const struct node *each = node_chassis(chip); each; (each) = (each)->next_chip)

/* The port of the lowest plane stands for this end of the cable. */
static inline const struct port *cable_first(const struct port *port)
{
    while (port->is_later_plane)
        port = port->next_plane;
    return port;
}

static inline const struct port *plane_after(const struct port *port)
{
    return port->plane && port->next_plane->is_later_plane ? port->next_plane : NULL;
}

/* Each port at this end of the cable that has or had a link. */
#define FOR_EACH_PLANE(each, end) \
    for (const struct port *each = cable_first(end); each; (each) = plane_after(each))

/* One port at each end of a cable passes this test, and no port of a link within a chassis. */
static inline bool port_stands_for_cable(const struct port *port)
{
    return !port->is_later_plane && !port->is_internal;
}

/* A table of cables shows a link within a chassis only while something is wrong with it. */
static inline bool port_has_row(const struct port *port)
{
    return port_stands_for_cable(port) || (port->is_internal && port->alarms);
}

static inline bool share_a_cable_end(const struct port *a, const struct port *b)
{
    return cable_first(a) == cable_first(b);
}

/* Gives the lowest plane that is up, or NULL. */
const struct port *cable_first_up(const struct port *port);
/* Gives the plane that is in the most trouble, or else the first. */
const struct port *cable_worst(const struct port *port);
/* The PLANE_BITs of the planes that the cable should have, and that are not up. */
unsigned cable_missing_planes(const struct port *port);
/* These add up the planes that are up. The capacity is in bytes a second, or NaN. */
int cable_lanes(const struct port *port);
double cable_capacity(const struct port *port);
/* This is the speed of its slowest plane that is up, or 0. */
unsigned cable_speed(const struct port *port);
/* This is the nominal rate of the planes that are up, as ibstat prints it, or NaN. */
double cable_gbps(const struct port *port);
/* This is the same for every plane of a cable's end, in the fabric and in its reference. */
uint64_t cable_end_digest(const struct port *port);
/* "plane 3", or "planes 1, 2 and 4". */
struct text planes_text(unsigned planes);
