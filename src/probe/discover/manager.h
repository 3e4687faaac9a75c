/* Finds the master subnet manager, and asks its administrator about the IPoIB broadcast groups. */
#pragma once

#include "probe/discover/ports.h"

struct manager {
    struct probe_context *probe;
    struct ports *ports;
    enum sm_state state;
    struct endpoint *master, *found;
    int pending, misses, asked;
    micros due, groups_due, local_facts_due;
    struct channel channel; /* the manager is a process, and slower than its node */
    struct address administrator;
    struct groups groups, gathered;
};

void manager_step(struct manager *manager, micros now);
micros manager_next_deadline(const struct manager *manager);
/* The search is done once it has found a master, or that there is none, and no query is open. */
bool manager_is_done(const struct manager *manager);
