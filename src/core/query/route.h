/* The way from one port to another, by the forwarding entries that have been read. */
#pragma once

#include "core/model/fabric.h"

enum route_end {
    ROUTE_ARRIVES,
    ROUTE_UNREAD, /* the next switch's table has not been read, or not yet */
    ROUTE_NO_LID,
    ROUTE_NO_ENTRY,
    ROUTE_LINK_DOWN,
    ROUTE_ASTRAY, /* it reaches some other host */
    ROUTE_LOOPS,
};

struct route {
    const struct port *from, *to;
    enum route_end end;
    const struct node *last; /* where it arrived or stopped */
    size_t length;
    const struct port *hops[MAX_HOPS + 1]; /* the transmitting ports, in order */
};

struct route route_find(const struct port *from, const struct port *to);
/* One sentence on how it ends. */
struct text route_verdict(const struct route *route);
