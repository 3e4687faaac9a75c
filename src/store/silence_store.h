/* The one owner of a run's silences: those of the --ignore file, and those made for this run. */
#pragma once

#include "store/ignore_file.h"

#include <sys/stat.h>

/* The caller sets the first three members, leaves the rest zero, and points the policy at `list`.
 */
struct silence_store {
    const char *path;   /* of the --ignore file; NULL if there is none */
    bool may_be_absent; /* at the start too; later it always may */
    bool keeps_ended;   /* a recording goes back to when they were in force */
    silence_list list;  /* those that match by key are this run's, and the rest are the file's */
    bool has_read;
    struct stat status;  /* of the file, when it was last read; all zero if there was none */
    struct stat pending; /* the same, when it was last looked at */
};

enum silences_change {
    SILENCES_UNCHANGED,
    SILENCES_SETTLING, /* The file has just changed. It is read if it stays so until the next call.
                        */
    SILENCES_CHANGED,
    SILENCES_REMOVED,    /* The file has gone, and its rules with it. */
    SILENCES_UNREADABLE, /* This is reported once, and the former rules stay. */
};

/* Reads the file if it is new or has changed. `now` is the wall time. */
enum silences_change silence_store_refresh(struct silence_store *store, micros now,
                                           struct text *error);

/* Silences an incident for this run. */
void silence_store_add(struct silence_store *store, const struct finding *incident,
                       const struct silence_terms *terms);
/* Adds rules for an incident to the end of the file, and reads the file again. */
bool silence_store_append(struct silence_store *store, const struct finding *incident,
                          const struct silence_terms *terms, struct text *error);
/* Lifts the silence with this `silence_id`, whether it is this run's or the file's. */
bool silence_store_lift(struct silence_store *store, uint64_t id, micros now, struct text *error);
void silence_store_release(struct silence_store *store);
