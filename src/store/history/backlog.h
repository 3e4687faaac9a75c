/*
 * The recordings that a new history has yet to take in. They wait as links in a hidden folder, so
 * that neither a kill nor the pruning of recordings loses them.
 */
#pragma once

#include "core/history/collect/collector.h"

struct backlog;

/* Takes every recording of the folder but the newest, which the recorder has just begun. */
bool backlog_make(const char *folder, struct text *error);
/* Returns NULL if there is none. The reference may be NULL. */
struct backlog *backlog_open(const char *folder, const struct policy *policy,
                             const struct fabric *reference, struct entry_sink sink);
/* Replays a part of it. It returns false when all has been handed to the sink. */
bool backlog_continue(struct backlog *backlog);
/* The backlog may be NULL. Unless it is removed too, the next start takes it in from its start. */
void backlog_close(struct backlog *backlog);
/* Frees the room of the files that the recorder has deleted meanwhile, as a full disk needs. */
void backlog_give_up_pruned(const char *folder);
void backlog_remove(const char *folder);
