/*
 * Another process's requests wait in a file of the folder until its recorder takes them. So a
 * command works alike whether or not a recorder is running. A request is one line.
 */
#pragma once

#include "core/base/text.h"
#include "core/reading.h"

struct request_file {
    const char *folder, *name;
};

typedef VECTOR(struct text) request_list;

/* The recorder takes all of these lines at once, or none of them yet. This frees the list. */
bool request_file_add(struct request_file file, request_list lines, struct text *error);
/*
 * Gives each waiting line to `take`, and returns a descriptor that holds them, or -1 if there are
 * none. Pass it to `request_file_finish` once they are in the recording.
 */
int request_file_take(struct request_file file, void (*take)(void *context, char *line),
                      void *context);
void request_file_finish(struct request_file file, int descriptor);

/* A request names a port as GUID/PORT. Parsing changes the word, which may be NULL. */
struct text request_port_text(struct port_key port);
bool request_port_parse(char *word, struct port_key *port);
