/* Each event as a line: in the --log file, and in the journal when systemd runs us. */
#pragma once

#include "core/model/fabric.h"

struct event_file {
    const char *path; /* may be NULL */
    int descriptor;   /* -1 while the file is not open */
    bool to_journal, has_failed;
    uint64_t written;     /* the serial of the last event */
    VECTOR(char) waiting; /* lines that the file has yet to take */
    size_t dropped;       /* events for which there was no room among those */
};

/* It is to be closed even if this fails. */
bool event_file_open(struct event_file *log, const char *path, bool in_batch, struct text *error);
/* False, once, when the file cannot be written. The lines then wait, and are tried again. */
bool event_file_catch_up(struct event_file *log, const struct fabric *fabric, const char *prefix,
                         struct text *error);
/* If that fails, the old file stays in use. */
bool event_file_reopen(struct event_file *log, struct text *error);
void event_file_close(struct event_file *log);
