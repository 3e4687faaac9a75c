/* What one file of a recording holds, found by hopping from label to label. */
#pragma once

#include "core/source.h"

struct key_frame_place {
    micros wall; /* of the sweep that it follows */
    long offset;
    size_t sweeps_before; /* in this file */
};

/* All zeros is a file that has not been looked at. */
struct contents {
    long scanned; /* bytes */
    VECTOR(micros) sweeps;
    VECTOR(struct key_frame_place) key_frames;
    VECTOR(struct event) events;
};

/* Goes on from where it last stopped, so that it can follow a file that grows. */
void contents_scan(struct contents *contents, const char *path);
/* The same for a file from before there were labels, by decoding all of it. */
void contents_decode(struct contents *contents, const char *path);
/*
 * The time of the file's last sweep, or of the one so many before it; 0 if there is none. It reads
 * only the end of the file.
 */
micros contents_late_sweep(const char *path, int before_last);
void contents_release(struct contents *contents);
