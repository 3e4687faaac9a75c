/*
 * Lets a check of this host go on from the checks before it, so that the usual rules judge all that
 * has happened in between. It stands between the source and the monitor, as a resumer does.
 */
#pragma once

#include "store/adapter_state.h"
#include "ui/view_state.h"

struct check_memory_request {
    const char *folder;           /* NULL for the user's usual place */
    const struct fabric *fabric;  /* empty */
    struct sink sink;             /* gives a reading to that fabric */
    struct last_check *outcome;   /* is kept up to date for the report */
    struct moment (*clock)(void); /* such as `moment_now` */
};

struct check_memory;

struct moment moment_now(void);

/* It never fails. What it cannot read or write is told as a notice. */
struct check_memory *check_memory_open(const struct check_memory_request *request);
/* The source is to send its readings here. */
struct sink check_memory_sink(struct check_memory *memory);
/* The memory may be NULL. The fabric must still exist. */
void check_memory_close(struct check_memory *memory);

/*
 * Adds what a state says of the `present` nodes and their ports to `past`, as of `gap` before
 * `now`, which is by the clock of `past`. Returns whether there was any.
 */
bool check_memory_restore(struct fabric *past, const struct adapter_state *state,
                          const reading_list *present, micros now, micros gap);
