/* A folder of recordings that follow one another. Our own files are known by their names. */
#pragma once

#include "core/base/base.h"
#include "core/base/text.h"

#include <sys/types.h>

#define SERVICE_FOLDER "/var/lib/ibfabtop"

enum segment_form { SEGMENT_WHOLE, SEGMENT_THINNED, SEGMENT_BEING_THINNED };

struct segment {
    micros begins; /* since 1970, in whole milliseconds */
    enum segment_form form;
    off_t size;
};

typedef VECTOR(struct segment) segment_list;

struct text segment_path(const char *folder, const struct segment *segment);
/* The oldest first, in place of what the list held. False, with errno set, if it cannot be read. */
bool archive_list(const char *folder, segment_list *segments);

/* How much to keep; 0 for no limit of that kind. */
struct keeping {
    micros age;
    uint64_t bytes;
};

/* "7d", or "20GB". It sets that limit and leaves the other alone. */
bool keeping_parse(const char *text, struct keeping *keeping);
/* Deletes the oldest segments, and never the newest, until the rest are within the limits. */
void archive_prune(const char *folder, segment_list *segments, const struct keeping *keeping,
                   micros now);
