/* The topology that the fabric should have, in the form of `ibnetdiscover --cache`. */
#pragma once

#include "core/model/fabric.h"

/* Takes ibnetdiscover's text, or an ibdiagnet database, as well. NULL on failure. */
struct fabric *read_reference(const char *path, const struct policy *policy, struct text *problem);
/* On failure, whatever was at `path` is still there. */
bool write_reference(const char *path, const struct fabric *fabric, struct text *problem);
