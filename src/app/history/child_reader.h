/* A large history takes most of a second to read and assess, so a child does that. */
#pragma once

#include "core/base/base.h"

#include <stdio.h>
#include <sys/types.h>

/* It runs in the child. It returns false if it has no answer to write. */
typedef bool child_task(const void *context, FILE *answer);

/* All zeros is idle. */
struct child_reader {
    pid_t child;
    int descriptor; /* it is readable when there is something for `child_reader_continue` */
    VECTOR(char) bytes;
};

/* The least pause after a task that took so long, which keeps tasks to a twentieth of the time. */
static inline micros child_reader_pause(micros duration)
{
    return 20 * duration;
}

bool child_reader_begin(struct child_reader *reader, child_task *task, const void *context);
/* Takes what has arrived, without waiting. It returns false once that is all. */
bool child_reader_continue(struct child_reader *reader);
/* Stops the child. It returns the answer for the caller to free, or NULL unless that is whole. */
char *child_reader_end(struct child_reader *reader, size_t *size);
