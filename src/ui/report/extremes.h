/*
 * Metrics may be written less often than the fabric is swept. This keeps the worst of the sweeps
 * between two writes, so that a fault which came and went is still reported once.
 */
#pragma once

#include "ui/report/fields.h"

struct port_finding {
    const struct port *port;
    enum finding_kind kind;
    enum severity severity;
};

/* All zeros has seen no sweep. */
struct extremes {
    uint64_t sweeps;
    struct sweep sweep; /* the longest duration, and the most MADs and timeouts */
    size_t fewest_links;
    size_t holding[FINDING_KIND_COUNT][SEVERITY_COUNT], incidents[SEVERITY_COUNT];
    VECTOR(struct port_finding) findings; /* each warning or error that has held at a port, once */
    struct u64_map finding_keys;
    VECTOR(const struct field *) fields; /* the gauges that have a worse end */
    VECTOR(double) values;               /* by port index and then field; NaN while unknown */
};

/* Takes in the findings as they stand. The view state must be fresh. */
void extremes_add_findings(struct extremes *extremes, const struct view_state *view_state);
/* Takes in the ports' gauges too. */
void extremes_add_gauges(struct extremes *extremes, const struct report *report);
/* The worse of `now` and what the port's gauge has been. */
struct value extremes_value(const struct extremes *extremes, const struct field *field,
                            const struct port *port, struct value now);
/* Leaves it all zeros. It must be called before the fabric starts afresh. */
void extremes_clear(struct extremes *extremes);
