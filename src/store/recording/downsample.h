/* Shrinks old files to one sweep a minute, every event, and every sweep around an incident. */
#pragma once

#include "store/recording/archive.h"

/* How a fabric's recording is downsampled. */
struct downsampling_rule {
    micros age;       /* A segment is downsampled once so much has been recorded after it. */
    bool omits_ports; /* Around an incident, every sample is kept only of the ports it concerns. */
};

struct downsampling_rule downsampling_rule_for(size_t linked_ports);

/*
 * Writes the downsampled form of one segment, and deletes the whole. `before` and `after` may be
 * NULL.
 */
bool downsample_segment(const char *folder, const struct segment *segment,
                        const struct segment *before, const struct segment *after,
                        bool omits_ports);

/* Downsampling is slow, so a child process does it. A downsampler of all zeros is idle. */
struct downsampler {
    pid_t child;
    struct segment tried; /* the last that it took on */
};

/* If idle, starts on one of the `old_count` oldest segments. It returns true when one has ended. */
bool downsampler_step(struct downsampler *downsampler, const char *folder,
                      const segment_list *segments, size_t old_count, bool omits_ports);
void downsampler_stop(struct downsampler *downsampler);
/* Deletes what a downsampler that was killed has left half done, or twice. */
void downsampler_tidy(const char *folder, const segment_list *segments);
