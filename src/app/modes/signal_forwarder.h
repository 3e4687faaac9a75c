/*
 * Passes signals on to a command, but only those that it did not get itself. Nothing tells a
 * process whether a signal was sent to it alone or to its whole group, so a sentinel is kept in the
 * group: what reaches the sentinel has reached the command too.
 */
#pragma once

#include <ev.h>
#include <sys/types.h>

enum { FORWARDED_SIGNALS = 6 };

struct signal_forwarder {
    struct ev_loop *loop;
    pid_t command;
    ev_signal signals[FORWARDED_SIGNALS];
    ev_timer pause;
    ev_child sentinel;
    int sentinel_pipe;                   /* the sentinel ends when this closes */
    unsigned received, seen_by_sentinel; /* a bit for each signal's number */
};

/* It must stay put. `command` is to be set before the loop runs again. */
void signal_forwarder_start(struct signal_forwarder *forwarder, struct ev_loop *loop);
/* This does nothing unless it has been started. */
void signal_forwarder_stop(struct signal_forwarder *forwarder);
