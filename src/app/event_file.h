/* This sink writes each event as a line: to the --log file, and to the journal under systemd. */
#pragma once

#include "core/model/event_queue.h"

struct event_file {
    const char *path; /* may be NULL */
    int descriptor;   /* -1 while the file is not open */
    bool to_journal, has_failed;
    struct event_queue queue; /* events that are not lines yet */
    VECTOR(char) waiting;     /* lines that the file has yet to take */
    size_t dropped;           /* events for which there was no room among those */
};

/* The log must be closed even if this fails. */
bool event_file_open(struct event_file *log, const char *path, bool in_batch, struct text *error);
struct event_sink event_file_sink(struct event_file *log);
/* Writes the queued events. If the file fails, this says so once, and the lines wait for it. */
bool event_file_flush(struct event_file *log, const struct fabric *fabric, const char *prefix,
                      struct text *error);
/* If this fails, the old file stays in use. */
bool event_file_reopen(struct event_file *log, struct text *error);
void event_file_close(struct event_file *log);
