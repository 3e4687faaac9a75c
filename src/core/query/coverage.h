/* How much of the fabric a verdict rests on. */
#pragma once

#include "core/query/selection.h"

struct coverage {
    size_t links;           /* the selected cables that have a link */
    size_t bit_errors_read; /* those of which it is known, at both ends, whether errors grow */
};

/* Files and this host's own ports give no bit errors over time, so nothing is said of them. */
bool coverage_applies(const struct fabric *fabric);
struct coverage coverage_of(const struct fabric *fabric, const struct selection *selection);
