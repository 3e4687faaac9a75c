/* The figures that go with a cluster's acceptance: its versions, its rates and its worst links. */
#pragma once

#include "core/query/selection.h"

enum { FIRMWARE_EXAMPLES = 3, WORST_PORTS = 3 };

/* The nodes of one board that run one version. */
struct firmware_group {
    char psid[ATTRIBUTE_TEXT_SIZE], version[ATTRIBUTE_TEXT_SIZE]; /* The PSID may be empty. */
    size_t count;
    const struct node *examples[FIRMWARE_EXAMPLES]; /* the first of them, by name */
};

struct rate_group {
    int lanes; /* of a whole cable */
    unsigned speed;
    size_t count;
};

/* One reading of the port that receives. */
struct port_figure {
    const struct port *port;
    double value;
    double seconds; /* that a ratio is over; NaN if that is not known */
    int lane;       /* of light, from 1 */
    double limit;   /* of light: the module's own low one, or NaN */
};

struct worst_ports {
    size_t count;
    struct port_figure figures[WORST_PORTS]; /* the worst first */
};

struct inventory {
    VECTOR(struct firmware_group) firmware; /* by PSID, and then the newest first */
    VECTOR(struct rate_group) rates;        /* the commonest first */
    struct worst_ports raw_ratios, light;
};

/* It is of the selected links and nodes, and points into the fabric. */
struct inventory inventory_of(const struct fabric *fabric, const struct selection *selection);
void inventory_release(struct inventory *inventory);
