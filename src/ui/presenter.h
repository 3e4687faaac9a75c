/* A presenter shows the fabric until it is done: on the screen, in reports, or round a command. */
#pragma once

#include "core/source.h"
#include "ui/view_state.h"

#include <ev.h>

enum report_format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_PROMETHEUS,
    FORMAT_CABLES,
    FORMAT_COUNT
};

/* What the command line asked to be shown. Strings are NULL where it did not say. */
struct show_options {
    enum report_format format;
    const char *output;
    uint64_t count, top; /* 0 for no limit */
    micros duration;     /* the same */
    bool check;          /* one report, at the end */
    bool gives_verdict;  /* by its exit status */
    bool mouse, lean_metrics;
    micros metrics_period; /* between two writes of metrics; 0 for after every sweep */
    bool is_unattended;    /* a file that cannot be written does not end the run */
    bool summary;          /* one report on a whole recording */
    const char *ignore_file;
    bool awaits_routes; /* no report comes before the forwarding tables are judged */
    bool whole_run;     /* the check covers more than one interval */
    const char *link, *route;
    char **command;
};

/* As a shell has them. */
enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };
enum { MAX_SUBNETS = 32 };

/* What a presenter works with, one for each subnet. */
struct session {
    struct session *first, *next;
    size_t index; /* below MAX_SUBNETS, and its own for good */
    struct ev_loop *loop;
    const struct fabric *fabric;
    struct source *source;
    struct presenter *presenter;
    micros began;     /* by `session_time`: when the first interval that it saw began */
    struct sink sink; /* for the readings that the operator makes: marks */
    struct view_state view_state;
    /* With a reason it goes into the --ignore file. With NULL it is for this run, or is undone. */
    bool (*silence)(struct session *session, const struct finding *incident, const char *reason,
                    struct text *error);
    struct show_options show;

    uint64_t
        events_reported;    /* the serial of the last event that `session_next_notice` has passed */
    uint64_t events_passed; /* the same, of those that a seek has */
    struct command_run run; /* the last that a recording told of */
    bool is_recorder;       /* it keeps a folder of recordings */
    bool is_done;           /* nothing more is wanted of this subnet */

    /* The rest, and the presenter, count only in the first. */
    /* If set, SIGHUP calls this and does not end a batch run. */
    void (*reopen)(struct session *session);
    /* Begins to watch this host's other subnets. NULL if that cannot be done. */
    void (*add_subnets)(struct session *session);
    struct session *on_screen;
    struct text open_errors; /* the subnets that could not be opened, and why */
    bool has_run_command;
    struct text warning; /* to be told once, at the start */
    bool finished;
    bool gave_verdict;
    int stop_signal;   /* the one that has asked it to stop, or 0 */
    int status;        /* to exit with */
    struct text error; /* printed once the presenter has closed */
};

#define FOR_EACH_SESSION(each, any) \
    for (struct session *each = (any)->first; each; (each) = (each)->next)

/* One serves all the subnets. */
struct presenter {
    /* Called at the start, and after each sweep, change of phase, or note. */
    void (*update)(struct presenter *presenter, struct session *session);
    void (*close)(struct presenter *presenter);
    /* A signal has asked it to end. May be NULL. */
    void (*stop)(struct presenter *presenter);
    /* The fabric is about to start afresh, as where a recording has a restart or a gap. May be
     * NULL. */
    void (*before_restart)(struct presenter *presenter, struct session *session);
    /* A seek has passed a sweep that is close to the one it is heading for. May be NULL. */
    void (*pass_close)(struct presenter *presenter, struct session *session);
    /* SIGHUP has asked for files to be opened again. May be NULL. */
    void (*reopen)(struct presenter *presenter);
    /* A subnet has turned up, or has proved to be the same as another. Both may be NULL. */
    void (*add)(struct presenter *presenter, struct session *session);
    void (*remove)(struct presenter *presenter, struct session *session);
};

/* They take the first session. NULL, with its `error` set, on failure. */
struct presenter *screen_open(struct session *session);
struct presenter *batch_open(struct session *session);
struct presenter *command_open(struct session *session);
struct presenter *summary_open(struct session *session);

void session_mark(struct session *session);
void session_end_run(struct session *session, const struct command_run *run);
/* Nothing more is wanted of this subnet. True if it was the last. */
bool session_conclude(struct session *session);
/* A recording may span restarts, across which only the time of day runs on. */
micros session_time(const struct session *session);
/* Whether -n or --for is fulfilled, after so many reports. */
bool session_has_run_its_course(const struct session *session, uint64_t reports);
/* These two end the whole program. */
void session_finish(struct session *session, int status);
PRINTF_LIKE(2) void session_fail(struct session *session, const char *format, ...);

/* "mlx5_0/1: " where there are several subnets; else empty. */
struct text session_prefix(const struct session *session);
/* In a recording: all the subnets go there, as far as they can. */
bool session_go_to(struct session *session, const char *time, struct text *error);

/* The next event that the user should be told of at once, or NULL. */
const char *session_next_notice(struct session *session);

/* Once the fabric is known: finds the route and the link that the command line names. */
bool session_find_named(struct session *session, const struct port **link, struct text *error);
/* Tells the source which links and which route are being looked at. `link` may be NULL. */
void session_focus(struct session *session, const struct port *link);

/* Ends the session on the signals that ask a program to stop. */
struct stop_signals {
    ev_signal watchers[4];
};

void stop_signals_start(struct stop_signals *signals, struct session *session);
void stop_signals_stop(struct stop_signals *signals, struct session *session);
