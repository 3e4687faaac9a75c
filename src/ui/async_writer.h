/*
 * Bytes on their way to a pipe or a terminal, which may stop taking them. What does not fit waits
 * here and goes when there is room, so that sampling never waits for a reader.
 */
#pragma once

#include "core/base/base.h"

#include <ev.h>
#include <stdio.h>

struct async_writer {
    struct ev_loop *loop;
    ev_io writable;
    VECTOR(char) waiting;
    size_t sent;  /* of `waiting` */
    int error;    /* of a write that failed; everything after it is dropped */
    bool is_file; /* it never makes anybody wait */
    FILE *stream; /* writes to the writer */
};

/* It must stay put. The descriptor stays its owner's. */
void async_writer_open(struct async_writer *writer, struct ev_loop *loop, int descriptor);
/* Drops what still waits. */
void async_writer_close(struct async_writer *writer);

static inline size_t async_writer_backlog(const struct async_writer *writer)
{
    return writer->waiting.count - writer->sent;
}

/* Waits until all has gone. False if a stop signal came first, or a write failed. */
bool async_writer_drain(struct async_writer *writer);
