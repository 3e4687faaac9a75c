/* A folder of recordings that follow one another. Our own files are known by their names. */
#pragma once

#include "base/path_name.h"
#include "core/base/base.h"
#include "core/base/text.h"

#include <sys/types.h>

#define SERVICE_FOLDER "/var/lib/ibfabtop"

enum segment_form { SEGMENT_WHOLE, SEGMENT_DOWNSAMPLED, SEGMENT_BEING_DOWNSAMPLED };

struct segment {
    micros begins; /* since 1970, in whole milliseconds */
    enum segment_form form;
    off_t size;
    /* How often the clock had been set back by then. It keeps the files in the order recorded. */
    unsigned setbacks;
    micros length; /* how long it recorded for; 0 until somebody has measured that */
};

typedef VECTOR(struct segment) segment_list;

struct path_name segment_path(const char *folder, const struct segment *segment);
/* Returns the same stretch of the recording in another form. */
struct segment segment_as(const struct segment *segment, enum segment_form form);
/* Returns less than 0 if `a` was recorded before `b`, and 0 if they are forms of one stretch. */
int segment_compare(const struct segment *a, const struct segment *b);

/*
 * Replaces the list by the folder's files, the oldest first. Lengths that it held are kept.
 * False, with errno set, if the folder cannot be read.
 */
bool archive_list(const char *folder, segment_list *segments);
/* The same with symbolic links to files, which are read but never thinned or pruned. */
bool archive_list_with_links(const char *folder, segment_list *segments);
