#include "core/model/planes.h"

#include <math.h>

const struct port *cable_first_up(const struct port *port)
{
    FOR_EACH_PLANE (plane, port)
        if (port_is_up(plane))
            return plane;
    return NULL;
}

static int trouble_rank(const struct port *port)
{
    int severity = MAX(port->max_severity, port->peer ? port->peer->max_severity : 0);
    /* A cable that is narrow is so because of the plane that is down. */
    return (!port_is_up(port) * 16 + severity) * 16 + port->congestion;
}

const struct port *cable_worst(const struct port *port)
{
    if (!port->plane)
        return port;
    const struct port *worst = cable_first(port);
    FOR_EACH_PLANE (plane, port)
        if (trouble_rank(plane) > trouble_rank(worst))
            worst = plane;
    return worst;
}

unsigned cable_missing_planes(const struct port *port)
{
    unsigned missing = port->cable_planes;
    FOR_EACH_PLANE (plane, port)
        if (port_has_link(plane))
            missing &= ~PLANE_BIT(plane->plane);
    return missing;
}

int cable_lanes(const struct port *port)
{
    int lanes = 0;
    FOR_EACH_PLANE (plane, port)
        lanes += width_lane_count(link_active(plane, WIDTH));
    return lanes;
}

double cable_capacity(const struct port *port)
{
    if (!port->plane)
        return link_capacity(port);
    double capacity = 0;
    FOR_EACH_PLANE (plane, port)
        if (port_is_up(plane))
            capacity += link_capacity(plane);
    return capacity > 0 ? capacity : NAN;
}

unsigned cable_speed(const struct port *port)
{
    unsigned speeds = 0;
    FOR_EACH_PLANE (plane, port)
        speeds |= link_active(plane, SPEED);
    return speeds & -speeds;
}

double cable_gbps(const struct port *port)
{
    double gbps = 0;
    FOR_EACH_PLANE (plane, port)
        if (port_is_up(plane))
            gbps += link_nominal_gbps(link_active(plane, WIDTH), link_active(plane, SPEED));
    if (isnan(gbps) && !port->plane)
        return port_attribute(port, STATED_RATE);
    return gbps > 0 ? gbps : NAN;
}

uint64_t cable_end_digest(const struct port *port)
{
    if (!port->plane)
        return key_digest(port_key(port));
    if (port->node->chassis)
        return key_digest((struct port_key){port->node->chassis->guid, port->number});
    /* The planes of one node have consecutive numbers, and the first may never have been seen. */
    const struct port *first = cable_first(port);
    return key_digest(
        (struct port_key){first->node->guid, (uint8_t)(first->number - first->plane)});
}

struct text planes_text(unsigned planes)
{
    int left = __builtin_popcount(planes);
    struct text text = text_of("%s", left > 1 ? "planes " : "plane ");
    for (int plane = 1; plane <= MAX_PLANES; plane++) {
        if (!(planes & PLANE_BIT(plane)))
            continue;
        text_add(&text, "%d", plane);
        if (--left)
            text_add(&text, "%s", left > 1 ? ", " : " and ");
    }
    return text;
}
