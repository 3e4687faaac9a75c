/* Finds the GUIDs, LIDs and direct paths of a subnet manager's log in the fabric. */
#pragma once

#include "core/model/fabric.h"

struct log_finder {
    const struct fabric *fabric;
    struct u64_map by_guid, by_lid; /* ports */
    const struct port *manager;     /* as the other files have it; NULL if they do not say */
    bool is_foreign; /* The fabric has none of the switches and managers that the log names. */
};

/* The node is NULL if the place was not found. A topology may lack the port, if that is down. */
struct found_place {
    const struct node *node;
    uint8_t port;
};

struct log_finder log_finder_of(const struct fabric *fabric);
void log_finder_release(struct log_finder *finder);
/* For a path, it gives the port that the path leaves by at its last hop. */
struct found_place log_find(const struct log_finder *finder, const struct log_place *place);
/* For a path whose start is not known: its last port, if it starts where the topology was made. */
const struct port *log_guess(const struct log_finder *finder, const struct log_place *place);

/* Gives the messages and the times of all the logs; its count is 0 if none was loaded. */
struct log_tally fabric_log_period(const struct fabric *fabric);
