/* The one owner of a run's silences: those of the --ignore file, and those made for this run. */
#pragma once

#include "core/findings/findings.h"
#include "core/model/policy.h"

#include <sys/stat.h>

/* The caller sets `path`, leaves the rest zero, and points the policy at `list`. */
struct silence_store {
    const char *path;  /* of the --ignore file; NULL if there is none */
    silence_list list; /* those that match by key are this run's, and the rest are the file's */
    bool has_read;
    struct stat status; /* of the file, when it was last read */
};

enum silences_change { SILENCES_UNCHANGED, SILENCES_CHANGED, SILENCES_UNREADABLE };

/*
 * Reads the file if it is new or has changed, and drops the silences that have ended by the wall
 * time `now`. A file that cannot be read is reported once, and its former rules stay.
 */
enum silences_change silence_store_refresh(struct silence_store *store, micros now,
                                           struct text *error);

/* Silences an incident for this run, or lifts that silence. It fails if the file silences it. */
bool silence_store_toggle(struct silence_store *store, const struct finding *incident,
                          struct text *error);
/* Adds rules for an incident to the end of the file, and reads the file again. */
bool silence_store_append(struct silence_store *store, const struct finding *incident,
                          const char *reason, micros now, struct text *error);
void silence_store_release(struct silence_store *store);
