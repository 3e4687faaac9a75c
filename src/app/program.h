/* The running program: a watch on each subnet, and what they share. */
#pragma once

#include "app/event_file.h"
#include "app/subnet.h"
#include "probe/slurm/squeue.h"
#include "store/silence_store.h"

/* A subnet, and what shows it. */
struct watch {
    struct program *program;
    struct subnet subnet;
    struct session session;
    struct event_file log;
    bool is_duplicate_subnet; /* another watch sees the same subnet, so this one is out of use */
    bool has_swept;
    bool has_seen_subnet;  /* a sweep has ended with a link, so we know where its port leads */
    int claim;             /* see `recorded_subnet_claim`; -1 if there is none */
    uint64_t jobs_emitted; /* the answer of squeue that its hosts bear */
    size_t hosts_emitted;
};

/* The search for subnets that were not there at the start. */
struct rescan {
    ev_timer due;
    uint64_t port_states; /* their digest, when the ports were last listed; 0 to list them anyway */
    int skipped;          /* turns since then */
};

struct program {
    struct config config;
    struct ev_loop *loop;
    bool on_screen;
    VECTOR(struct watch *) watches;
    struct session *first; /* NULL until a subnet is open */
    struct silence_store silences;
    ev_timer close_timer;
    struct rescan rescan;
    struct squeue squeue;
    struct job_table jobs;
    uint64_t answers; /* of squeue */
};

static inline struct watch *watch_of(struct session *session)
{
    return CONTAINER_OF(session, struct watch, session);
}

/* watch.c */
bool watch_open(struct program *program, const struct subnet_plan *plan, struct text *error);
void watch_present(struct watch *watch);
void watch_close(struct watch *watch);

/* company.c: the subnets together. It opens what it can, and fails only if that is nothing. */
bool company_open(struct program *program, const plan_list *plans, struct text *error);
/* Opens one more while the program runs. */
bool company_add(struct program *program, const struct subnet_plan *plan, struct text *error);
/* Whether the port is open, or is known to lead to a subnet that is watched. */
bool company_covers(const struct program *program, const struct adapter_port *own);
/* Notices that two ports lead to one subnet, and which subnets nobody watches. */
void company_observe(struct watch *watch, const struct reading *reading);
void company_close(struct program *program);

/* rescan.c: opens the subnets that turn up later, if the options ask for them. */
void rescan_start(struct program *program);
void rescan_stop(struct program *program);

/* job_watch.c */
void jobs_start(struct program *program);
/* After a sweep: tells the fabric its hosts' jobs. */
void jobs_emit(struct watch *watch);
/* Whether --job has yet to say which hosts are meant. */
bool jobs_are_awaited(struct watch *watch);
void jobs_stop(struct program *program);

/* comparing.c: all that --compare does. It returns the exit status. */
int compare_recordings(struct config *config, struct text *error);
