/* Makes a recording's old files small: one sweep a minute, every event, and all round incidents. */
#pragma once

#include "probe/record/archive.h"

/* Writes the thinned form of one segment, and deletes the whole. `after` may be NULL, as may
 * `before`. */
bool thin_segment(const char *folder, const struct segment *segment, const struct segment *before,
                  const struct segment *after);

/* That takes a while, so a child process does it. All zeros is idle. */
struct thinner {
    pid_t child;
    micros tried; /* the beginning of the last segment that it took on */
};

/* Starts on a segment that is a day old, if it is idle. True when a child has just finished. */
bool thinner_step(struct thinner *thinner, const char *folder, const segment_list *segments,
                  micros now);
void thinner_stop(struct thinner *thinner);
/* Deletes what a thinner that was killed has left half done, or twice. */
void thinner_tidy(const char *folder, const segment_list *segments);
