/* Sums a log's events by place in bounded memory, and learns what its LIDs and paths stand for. */
#pragma once

#include "core/ib/sm_log.h"
#include "probe/import/import.h"

/* All zeros is empty. */
struct log_sums {
    VECTOR(struct log_entry *) entries;
    struct u64_map by_key;    /* the same entries */
    struct u64_map lids;      /* to a `struct lid_owner` */
    struct u64_map names;     /* from a GUID */
    struct u64_map switches;  /* from a path's digest to a GUID */
    struct log_place manager; /* the subnet manager's port */
    struct log_entry spare;   /* It takes what comes past the limit. */
};

/* The entry lasts as long as the sums. */
struct log_entry *log_sums_entry(struct log_sums *sums, enum log_event event, unsigned code,
                                 struct log_place place);
void log_sums_learn_lid(struct log_sums *sums, unsigned lid, uint64_t guid);
void log_sums_learn_name(struct log_sums *sums, uint64_t guid, const char *name, size_t length);
void log_sums_learn_path(struct log_sums *sums, const struct path *path, uint64_t guid);
/* Adds the entries to the snapshot, and releases the sums. */
void log_sums_finish(struct log_sums *sums, struct import *import, struct snapshot *snapshot);
