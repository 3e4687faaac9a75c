/* A recording as one run of readings, whether it is a file or a folder of them. */
#pragma once

#include "store/recording/archive.h"
#include "store/recording/segment_index.h"
#include "store/recording/segment_reader.h"

struct archive_file {
    struct segment segment; /* in a folder */
    struct segment_index index;
    bool is_scanned; /* to its end, and it will grow no more */
};

struct archive_reader {
    const char *path;
    bool is_folder, is_followed;
    VECTOR(struct archive_file) files;
    struct segment_reader reader;
    struct segment open_file; /* the segment reader's */
    uint64_t block;           /* of the segment reader */
    bool skips_block;         /* a key frame that says nothing new */
    micros last_sweep;        /* its time of day; 0 after a seek */
    struct text warning;      /* the last that any file had */
    bool has_lost_some;       /* to damage; the caller clears it */
};

/* The caller closes the reader even if this fails. */
bool archive_reader_open(struct archive_reader *archive, const char *path, bool is_followed,
                         struct text *error);
/* Returns false at the end. A recording that is followed may have more later. */
bool archive_reader_next(struct archive_reader *archive, struct reading *reading);
/* Goes to the last key frame before that time, unless reading on is the quicker way there. */
void archive_reader_seek(struct archive_reader *archive, micros wall);
void archive_reader_close(struct archive_reader *archive);

/* Returns the time of the first sweep at or after `wall`, or 0 if there is none. */
micros archive_reader_find(struct archive_reader *archive, micros wall);
/* Returns the time of the sweep so many steps after or before `wall`, stopping at either end. */
micros archive_reader_step(struct archive_reader *archive, micros wall, int sweeps);
/* These return the times of the first and the last sweep, or 0 if there is none. */
micros archive_reader_start(struct archive_reader *archive);
micros archive_reader_end(struct archive_reader *archive);
/* Whether it has read the sweep at `wall`, or a later one if damage may have taken that. */
bool archive_reader_has_reached(const struct archive_reader *archive, micros wall);
/* Gives the index of one of its `files` with the jobs in it. Ask only once for each file. */
const struct segment_index *archive_reader_job_index(struct archive_reader *archive, size_t file);
/* Scans one more file and updates the timeline. It returns false once all are scanned. */
bool archive_reader_scan(struct archive_reader *archive, struct timeline *timeline);
