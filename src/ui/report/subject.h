/* The port that a report is describing, with what several of its fields need worked out once. */
#pragma once

#include "ui/report/report.h"
#include "ui/report/value.h"

enum { MAX_LIST_ITEMS = 64 };

struct subject {
    const struct report *report;
    struct text time; /* of the sweep, in UTC; empty if the source has no clock */

    const struct port *port;
    const struct meter *meter; /* empty if its counters were never read */
    const struct tally *tally;
    struct figures figures;
    struct phy_figures phy;
    bool stale;

    /* Where a field keeps what its value points to, until the next field is read. */
    struct text text;
    struct value items[MAX_LIST_ITEMS];
};

/* It has no port until it is turned to one. */
struct subject subject_of(const struct report *report);
void subject_turn_to(struct subject *subject, const struct port *port);
/* For a pass over `ports`: false once `at` is past the last. */
bool subject_turn_in_pass(struct subject *subject, const ranking *ports, size_t at);
