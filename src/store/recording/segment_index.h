/* This lists what one file of a recording holds, by reading only its index blocks. */
#pragma once

#include "core/model/events.h"
#include "core/source.h"
#include "store/recording/job_tally.h"

struct key_frame_place {
    micros wall; /* of the sweep that it follows */
    long offset;
    size_t sweeps_before; /* in this file */
};

/* All zeros is a file that has not been looked at. */
struct segment_index {
    long scanned; /* bytes */
    VECTOR(micros) sweeps;
    VECTOR(struct key_frame_place) key_frames;
    VECTOR(struct event) events; /* for the screen, so floods are folded */
    job_change_list jobs;
    struct event_fold fold;
    micros fold_began;
};

/* Goes on from where it last stopped, so that it can follow a file that grows. */
void segment_index_scan(struct segment_index *index, const char *path);
/* A version 1 file has no index blocks, so this decodes all of it. */
void segment_index_decode(struct segment_index *index, const char *path);
/* A file older than version 3 has no index blocks for jobs, so this decodes all of such a file. */
void segment_index_decode_jobs(struct segment_index *index, const char *path);
/*
 * The time of the file's last sweep, or of the one so many before it; 0 if there is none. It reads
 * only the end of the file.
 */
micros segment_index_late_sweep(const char *path, int before_last);
void segment_index_release(struct segment_index *index);
