/* Opens the source of readings that the options ask for. */
#pragma once

#include "app/monitor/subnet_plan.h"
#include "core/model/fabric.h"

struct source_request {
    const struct config *config;
    struct subnet_plan *plan; /* Opening an adapter fills in its port. */
    const struct fabric *fabric;
    const port_key_list *polled_ports; /* With --verify, no others are read. */
    struct ev_loop *loop;
    struct sink sink;
    struct mad_trace trace;
    bool on_screen, is_recorded, keeps_history;
};

/* The request must outlive the source. It returns NULL on failure. */
struct source *source_open(struct source_request *request, struct text *error);
