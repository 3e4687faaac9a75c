/* Keeps the policy's rules for ignoring as the --ignore file has them now. */
#pragma once

#include "core/base/text.h"
#include "core/findings/findings.h"
#include "core/model/policy.h"

#include <sys/stat.h>

struct ignore_watch {
    const char *path; /* NULL if there is no such file */
    struct policy *policy;
    struct stat status; /* when it was last read */
    micros next_expiry;
};

enum ignore_status { IGNORE_AS_BEFORE, IGNORE_CHANGED, IGNORE_UNREADABLE };

/* Reads it if it has changed, or a rule has expired. If that fails, the old rules stay. */
enum ignore_status ignore_watch_check(struct ignore_watch *watch, struct text *error);

/* Silences an incident for this run, or undoes that. False if a rule of the file covers it. */
bool ignore_for_this_run(struct ignore_watch *watch, const struct finding *incident,
                         struct text *error);
/* Adds rules for it to the end of the file, and reads that again. */
bool ignore_in_file(struct ignore_watch *watch, const struct finding *incident, const char *reason,
                    struct text *error);
