/* A host that goes down does so on every subnet that it is on, and that is one fault. */
#pragma once

#include "core/query/shown.h"

struct down_host {
    uint64_t host; /* its `node_host_key` */
    bool is_down;  /* else it lost a single link, which may be all that it had on that subnet */
};

typedef VECTOR(struct down_host) down_host_list;

/* Adds one for each warning of one subnet that tells of a host's lost links. */
void down_hosts_add(down_host_list *down_hosts, const struct shown *shown,
                    const struct fabric *fabric);
/* How many of those warnings only repeat another subnet's. */
size_t down_hosts_repeated(const down_host_list *down_hosts);
