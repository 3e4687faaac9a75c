/* What identifies a link and its cable, for as long as either is remembered. */
#pragma once

#include "core/reading.h"

struct port;

/* A link is a pair of ports. The lower key comes first, and an unknown end is last, with GUID 0. */
struct link_id {
    struct port_key ends[2];
};

/* A cable is a serial number, which may move to another link. It is empty until it is read. */
struct cable_id {
    char serial[ATTRIBUTE_TEXT_SIZE];
};

/* Both give the same result from either end. `peer` may be NULL. */
struct link_id link_id_of(const struct port *port, const struct port *peer);
struct cable_id cable_id_of(const struct port *port, const struct port *peer);

static inline bool link_id_equal(struct link_id a, struct link_id b)
{
    return key_equal(a.ends[0], b.ends[0]) && key_equal(a.ends[1], b.ends[1]);
}
