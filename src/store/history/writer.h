/* Writes entries to a history. Its calls wait for the disk, so a recorder makes them in a child. */
#pragma once

#include "store/history/database.h"

struct history_writer {
    struct database database;
    bool is_of_past; /* The entries come from old recordings, and must not undo later ones. */

    bool is_in_transaction;
    micros now; /* the end of the last stretch of watching that it was given */
    micros pruned_day;
    struct u64_map links; /* by the digest of a link_id */
    VECTOR(struct written_link *) changed_days;
};

/* It creates the database if there is none. The caller closes the writer even if this fails. */
bool history_writer_open(struct history_writer *writer, const char *folder);
struct entry_sink history_writer_sink(struct history_writer *writer);
/*
 * Keeps all the entries since the last call, or none of them. After a failure the database's
 * `state` and `error` say why, and the entries may be given again.
 */
bool history_writer_commit(struct history_writer *writer);
/* Deletes what is too old, at most once a day. Call it between transactions. */
bool history_writer_prune(struct history_writer *writer);
void history_writer_close(struct history_writer *writer);
