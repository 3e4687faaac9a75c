/* A thread quotes earlier mail, and two commands may print the same lines. Those count once. */
#pragma once

#include "core/base/u64_map.h"

/* paste.c puts this line between the mails of a thread. */
#define NEXT_MAIL "-----Original Message-----"

/* All zeros is empty. */
struct passages {
    size_t current;            /* The reader counts them. */
    struct u64_map first_seen; /* from a digest to its passage */
};

/* A prompt, or the line with which a mail begins to quote another, begins a passage. */
bool line_begins_passage(char *line);
/* Tells whether an earlier passage had the same. Only as much as a mail holds is remembered. */
bool passages_repeat(struct passages *passages, uint64_t digest);
void passages_release(struct passages *passages);
