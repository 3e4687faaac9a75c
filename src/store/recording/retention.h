/*
 * Decides how long a folder's files are, and deletes those that are past their age, past the size
 * limit, or in the way on a full disk.
 *
 * A file's age is the time that has been recorded since. The time of day plays no part, since a
 * clock that is wrong at start-up cannot be told from a recorder that was stopped for long.
 */
#pragma once

#include "store/recording/archive.h"
#include "store/recording/high_water.h"

/* How much to keep; 0 for no limit of that kind. */
struct retention_limits {
    micros age;
    uint64_t bytes;
};

/* "7d", or "20GB". It sets that limit and leaves the other alone. */
bool retention_limits_parse(const char *text, struct retention_limits *limits);

/* The folder of a subnet that nobody records any more. */
struct former_folder {
    struct path_name path;
    segment_list segments;
};

struct retention {
    const char *folder;
    const char *root; /* holds the other subnets' folders; it may be `folder` itself */
    struct retention_limits limits;
    segment_list segments; /* the writer keeps the last one's size and length up to date */
    VECTOR(struct former_folder) former;
    struct amount high_water;
    uint64_t disk_budget;   /* the bytes that the disk could spare us at the last look; 0 before */
    bool was_short_of_room; /* files have been given up to keep the disk from filling */
};

/* Looks at the folders again. The caller holds the lock on its own. */
void retention_refresh(struct retention *retention);
/* Whether the last segment is as long or as large as one should be. */
bool retention_wants_new_segment(const struct retention *retention);
/* How many of the oldest segments have had more than `age` recorded after them. */
size_t retention_count_older(struct retention *retention, micros age);
/* Deletes what the limits do not allow, and never the newest file. */
void retention_prune(struct retention *retention, bool write_found_no_room);
void retention_release(struct retention *retention);
