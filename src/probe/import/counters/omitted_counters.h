/*
 * ibqueryerrors leaves out each counter that is zero, and each port that has no other. To tell
 * growth, a run must be given those zeros, but only where it proves them.
 */
#pragma once

#include "probe/import/identities.h"

/* `earlier` and `later` are the readings of counters next to this one, or NULL. */
void fill_omitted_counters(struct import *import, const struct identities *identities,
                           const struct snapshot *earlier, struct snapshot *snapshot,
                           const struct snapshot *later);
