/* One run of a shell command with some bytes on its standard input. Nothing in it blocks. */
#pragma once

#include "core/base/text.h"

#include <ev.h>

typedef VECTOR(char) char_list;

struct call_result {
    struct text failure; /* it goes on from "The command", and is empty after a success */
    size_t unread;       /* bytes of its input */
    bool timed_out;
};

/* Its owner sets the first three members, and the rest to zero. It must stay put. */
struct call {
    struct ev_loop *loop;
    const char_list *input; /* it may grow during a call, which is given only what it held before */
    void (*ended)(struct call *call, const struct call_result *result);

    bool is_running;
    size_t size, written; /* of the input */
    micros limit;
    int input_end; /* the pipe's other end, which tells how much the command left unread */
    ev_io writable, readable, overdue;
    ev_child child;
    char output[256]; /* the last that it printed */
};

/* Returns 0, and calls `ended` later, or else returns an errno. */
int call_start(struct call *call, const char *command, micros limit);
/* Gives the running command so long from now, after which it is killed with its children. */
void call_set_limit(struct call *call, micros limit);
/* Kills the running command with its children, and calls `ended`. */
void call_abandon(struct call *call);
