/*
 * Passes signals on to a command, but only those that it did not get itself. Nothing tells a
 * process whether a signal was sent to it alone or to its whole group, so a witness is kept in the
 * group: what reaches the witness has reached the command too.
 */
#pragma once

#include <ev.h>
#include <stdbool.h>
#include <sys/types.h>

enum { RELAYED_SIGNALS = 6 };

struct relay {
    struct ev_loop *loop;
    pid_t command;
    ev_signal signals[RELAYED_SIGNALS];
    ev_timer pause;
    ev_child witness;
    int lifeline;                 /* the witness ends when this closes */
    unsigned received, witnessed; /* a bit for each signal's number */
};

/* It must stay put. `command` is to be set before the loop runs again. */
void relay_start(struct relay *relay, struct ev_loop *loop);
void relay_stop(struct relay *relay);
