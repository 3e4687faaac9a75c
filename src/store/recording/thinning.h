/* Makes a recording's old files small: one sweep a minute, every event, and all round incidents. */
#pragma once

#include "store/recording/archive.h"

/* A segment is thinned once so much has been recorded after it. */
#define WHOLE_FOR DAY

/* Writes the thinned form of one segment, and deletes the whole. `after` may be NULL, as may
 * `before`. */
bool thin_segment(const char *folder, const struct segment *segment, const struct segment *before,
                  const struct segment *after);

/* That takes a while, so a child process does it. All zeros is idle. */
struct thinner {
    pid_t child;
    struct segment tried; /* the last that it took on */
};

/* Starts on one of the `old_count` oldest segments if it is idle. True when one has just ended. */
bool thinner_step(struct thinner *thinner, const char *folder, const segment_list *segments,
                  size_t old_count);
void thinner_stop(struct thinner *thinner);
/* Deletes what a thinner that was killed has left half done, or twice. */
void thinner_tidy(const char *folder, const segment_list *segments);
