/* A recording as a source: at its own pace, or faster, paused, or a step at a time. */
#pragma once

#include "core/source.h"
#include "store/recording/job_search.h"

#include <ev.h>

struct play_request {
    const char *path; /* of a file, or of a folder */
    /*
     * Where to begin, as typed. With NULL, what is followed begins at the present, a folder that is
     * paced at its end, and all else at its start.
     */
    const char *at;
    struct job_span job; /* It begins there unless `at` is given, and if unpaced, ends there. */
    bool follows;        /* it is still being written */
    bool is_unpaced;     /* it does not wait between readings, and has no timeline */
};

struct source *player_open(struct ev_loop *loop, const struct play_request *request,
                           struct sink sink, struct text *error);
/* Whether the folder can be read, and is being recorded to. */
bool recording_is_fresh(const char *folder);
