/* A recording as one run of readings, whether it is a file or a folder of them. */
#pragma once

#include "store/recording/archive.h"
#include "store/recording/contents.h"
#include "store/recording/tape.h"

struct reel_file {
    struct segment segment; /* in a folder */
    struct contents contents;
    bool is_scanned; /* to its end, and it will grow no more */
};

struct reel {
    const char *path;
    bool is_folder, is_followed;
    VECTOR(struct reel_file) files;
    struct tape tape;
    struct segment open_file; /* the tape's */
    uint64_t block;           /* of the tape */
    bool skips_block;         /* a key frame that says nothing new */
    micros last_sweep;        /* its time of day; 0 after a seek */
    struct text trouble;      /* the last that any file had */
    bool has_lost_some;       /* to damage; the caller clears it */
};

/* It is to be closed even if this fails. */
bool reel_open(struct reel *reel, const char *path, bool is_followed, struct text *problem);
/* False at the end; of one that is followed, for now. */
bool reel_next(struct reel *reel, struct reading *reading);
/* Goes to the last key frame before that time, unless reading on is the quicker way there. */
void reel_head_for(struct reel *reel, micros wall);
void reel_close(struct reel *reel);

/* The time of the first sweep at or after that time; 0 if there is none. */
micros reel_find(struct reel *reel, micros wall);
/* The time of the sweep that is so many after the one at `wall`, or before it, as far as there are
 * any. */
micros reel_step(struct reel *reel, micros wall, int sweeps);
/* Of the first sweep that was recorded and of the last; 0 if there is none. */
micros reel_beginning(struct reel *reel);
micros reel_end(struct reel *reel);
/* Looks through one more file, and brings the timeline up to date. False once all have been. */
bool reel_survey(struct reel *reel, struct timeline *timeline);
