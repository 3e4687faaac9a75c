/* A recording as a source: at its own pace, or faster, paused, or a step at a time. */
#pragma once

#include "core/source.h"

#include <ev.h>

/* An `eager` player does not wait between readings. */
struct source *player_open(struct ev_loop *loop, const char *path, bool eager, struct sink sink,
                           struct text *problem);
