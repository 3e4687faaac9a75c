/* Which jobs run where, by Slurm's squeue. The loop never waits for it. */
#pragma once

#include "core/base/hostlist.h"
#include "core/base/u64_map.h"

#include <ev.h>

struct job_table {
    struct u64_map by_host; /* from a `name_digest` to text in the form of core/model/host.h */
    hostlist wanted_hosts;  /* of the one job that was asked about */
    size_t left_out;        /* jobs, past the limit on their hosts */
};

/* Lines of "ID|USER|NODELIST", which it spoils; others are passed over. `wanted` may be NULL. */
void job_table_parse(struct job_table *table, char *text, const char *wanted);
void job_table_release(struct job_table *table);

struct squeue {
    struct ev_loop *loop;
    /* The text is NULL if squeue is absent, failed or took too long, and then there is a reason. */
    void (*answered)(struct squeue *squeue, char *text, const char *reason);
    /* This is called when squeue begins to fail or works again, unless the host never had it. */
    void (*changed)(struct squeue *squeue, const char *message);
    const char *job; /* the only one to ask about; NULL for all */
    VECTOR(char) output;
    struct text complaint; /* the start of its standard error */
    ev_timer due;
    ev_io readable, complains;
    ev_child child;
    bool is_running, is_failing, was_found;
};

/* Set the first four members before. It asks at once, and then once a minute. */
void squeue_start(struct squeue *squeue);
/* Takes one that was never started. */
void squeue_stop(struct squeue *squeue);
