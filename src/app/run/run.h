/* A run owns the monitors, the presenter and the outcome, and drives the loop until it ends. */
#pragma once

#include "app/history/screen_history.h"
#include "app/incidents/told_incidents.h"
#include "app/monitor/monitor.h"
#include "app/trace_file.h"
#include "probe/slurm/squeue.h"
#include "store/silence_store.h"

/* The search for subnets that were not there at the start. */
struct rescan {
    ev_timer due;
    uint64_t port_states; /* their digest, when the ports were last listed; 0 to list them anyway */
    int skipped;          /* rescans since then */
};

struct slurm_jobs {
    struct squeue squeue;
    struct job_table table;
    uint64_t answers; /* of squeue */
};

struct silence_watch {
    ev_timer look;    /* at the ignore file */
    size_t next_rule; /* to be judged */
    struct text user; /* at the screen */
};

struct run {
    const struct config *config;
    struct ev_loop *loop;
    struct silence_store *silences;
    hostlist hosts;            /* those of --hosts, or of --job once they are known */
    struct fabric_set fabrics; /* the monitors, as core sees them */
    struct policy policy;      /* the config's, but pointing at the three members above */
    struct monitor_context context;
    VECTOR(struct monitor *) monitors; /* by their views' index */
    struct display display;
    struct presenter *presenter;                   /* NULL until it is open */
    struct screen_history *histories[MAX_SUBNETS]; /* by index; NULL where there is none */
    ev_signal stop_signals[4];
    ev_timer stop_duplicates;
    struct rescan rescan;
    struct slurm_jobs jobs;
    struct incident_command *incident_command;          /* NULL without --on-incident */
    struct told_incidents *told_incidents[MAX_SUBNETS]; /* by index */
    struct silence_watch silence_watch;
    struct trace_file trace, bundled_trace;
};

static inline struct run *run_of(const struct monitor *monitor)
{
    return monitor->view.display->owner;
}

/* run.c. The run must stay put, and is to be released whatever becomes of it. */
void run_init(struct run *run, const struct config *config, struct silence_store *silences,
              struct ev_loop *loop);
/* Opens the subnets and the presenter, and returns when `display.outcome` is final. */
void run_execute(struct run *run);
void run_release(struct run *run);

/* traces.c. They are opened before the monitors, and closed after them. */
bool traces_open(struct run *run, struct text *error);
void traces_flush(struct monitor *monitor);
void traces_close(struct run *run);

/* monitors.c */
void monitors_init(struct run *run);
/* Opens what it can, and fails only if that is nothing. */
bool monitors_open(struct run *run, const plan_list *plans);
bool monitors_add(struct run *run, const struct subnet_plan *plan, struct text *error);
/* Opens this host's ports that lead to no monitored subnet. */
void monitors_add_other_ports(struct run *run);
/* Whether the port is open, or is known to lead to a subnet that is monitored. */
bool monitors_cover(const struct run *run, const struct adapter_port *own);
/* Notices that two ports lead to one subnet, and which subnets nobody monitors. */
void monitors_observe(struct monitor *monitor, const struct reading *reading);
void monitors_close(struct run *run);

/* rescan.c opens the subnets that turn up later, if the options ask for them. */
void rescan_start(struct run *run);
void rescan_stop(struct run *run);

/* incident_calls.c */
void incident_calls_start(struct run *run);
void incident_calls_update(struct monitor *monitor);
/* Ends what was told of a subnet that has proved to be the same as another. */
void incident_calls_withdraw(struct monitor *monitor);
/* Stops the monitors, and waits a bounded time for the command to take its last lines. */
void incident_calls_finish(struct run *run);

/* silences.c watches the ignore file, and carries out the screen's two commands. */
void silences_start(struct run *run);
/* Looks for rules that match nothing. It costs little unless the rules or the layout are new. */
void silences_judge_rules(struct run *run);
bool silences_add(struct display *display, const struct finding *incident,
                  const struct silence_request *request, struct text *error);
bool silences_lift(struct display *display, const uint64_t *ids, size_t count, struct text *error);
void silences_stop(struct run *run);

/* slurm_jobs.c */
void jobs_start(struct run *run);
/* Tells the fabric its hosts' jobs, after a sweep. */
void jobs_emit(struct monitor *monitor);
/* Whether --job has yet to say which hosts are meant. */
bool jobs_are_awaited(struct monitor *monitor);
void jobs_stop(struct run *run);
