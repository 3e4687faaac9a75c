/* The port that a report is describing, with what several of its fields need worked out once. */
#pragma once

#include "ui/report/report.h"
#include "ui/report/value.h"

enum { MAX_LIST_ITEMS = 64 };

struct port_row {
    const struct report *report;
    struct text time; /* of the sweep, in UTC; empty if the source has no clock */

    const struct port *port;
    const struct counter_state *counter_state; /* empty if its counters were never read */
    const struct counter_deltas *deltas;
    struct counter_deltas spare_deltas; /* where `deltas` may point */
    struct rates rates;
    struct phy_rates phy;
    bool stale;

    /* Where a field keeps what its value points to, until the next field is read. */
    struct text text;
    struct value items[MAX_LIST_ITEMS];
};

/* It has no port until it is turned to one. */
struct port_row port_row_of(const struct report *report);
void port_row_set(struct port_row *row, const struct port *port);
/* For a pass over `ports`: false once `at` is past the last. */
bool port_row_set_in_pass(struct port_row *row, const sort_list *ports, size_t at);
/* Over a whole run, what a counter held before it was reset or stuck is still worth giving. */
bool port_row_has_delta(const struct port_row *row, enum counter counter);
