/*
 * The format wants each metric's series together, whichever subnet they are of. So each subnet's
 * are collected by family, and then the families are written over all the subnets.
 */
#pragma once

#include "ui/report/buffer.h"
#include "ui/report/fields.h"

struct metric_family {
    const char *name, *help;
    enum metric_type type;
    const struct field *field; /* NULL unless the family may have a series for every port */
    /* Whole lines; or with a field, a string a port: what follows its labels, or "" for nothing. */
    struct buffer series;
};

/* One subnet's. They no longer depend on its fabric, and all zeros is empty. */
struct metrics {
    VECTOR(struct metric_family) families;
    struct buffer port_labels; /* a string a port */
};

void metrics_collect(struct metrics *metrics, const struct report *report);
/* All must have been collected with the same options, so that they have the same families. */
void metrics_write(const struct metrics *const *subnets, size_t count, FILE *out);
void metrics_release(struct metrics *metrics);
