/* A direct path: the port to leave by at each hop, starting from the local node. */
#pragma once

#include "core/base/text.h"

enum { MAX_HOPS = 63 };

struct path {
    uint8_t hops;
    uint8_t exit[MAX_HOPS];
};

/* False, and no change, if the path is as long as a path can be. */
bool path_extend(struct path *path, unsigned port);
bool path_equal(const struct path *a, const struct path *b);
/* "0,1,18", as infiniband-diags write it. */
struct text path_text(const struct path *path);
/* Reads such a path from the start of `text`. */
bool path_parse(const char *text, struct path *path);
