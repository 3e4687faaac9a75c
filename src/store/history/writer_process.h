/*
 * The child process that writes a recorder's history, so that no sweep waits for the disk. It takes
 * the bytes of an entry queue from a socket, and sends back lines that the operator should see.
 */
#pragma once

#include "core/model/fabric.h"

#include <sys/types.h>

struct writer_request {
    const char *folder;
    const struct policy *policy;    /* by which the backlog is judged */
    const struct fabric *reference; /* the same; it may be NULL */
    bool checks_pages;
};

/* Returns the process and sets its socket, or returns -1. It ends when the socket is shut down. */
pid_t writer_process_start(const struct writer_request *request, int *socket);
