/* A presenter shows the fabric until it is done: on the screen, in reports, or round a command. */
#pragma once

#include "core/model/event_queue.h"
#include "core/period/period.h"
#include "core/query/unmatched_rules.h"
#include "core/source.h"
#include "ui/view_state.h"

#include <ev.h>

enum report_format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_PROMETHEUS,
    FORMAT_CABLES,
    FORMAT_HTML, /* only for --history */
    FORMAT_COUNT
};

/* What the command line asked to be shown. Strings are NULL where it did not say. */
struct show_options {
    enum report_format format;
    const char *output;
    uint64_t count, top; /* 0 for no limit */
    micros duration;     /* 0 for no limit */
    bool check;          /* one report, at the end */
    bool gives_verdict;  /* the exit status is the verdict */
    bool mouse, lean_metrics;
    micros metrics_period; /* between two writes of metrics; 0 for after every sweep */
    bool is_unattended;    /* a file that cannot be written does not end the run */
    bool summary;          /* one report on a whole recording */
    const char *ignore_file;
    bool awaits_routes;  /* no report comes before the forwarding tables are judged */
    bool awaits_modules; /* a single verdict waits a while for every module to be read */
    bool lacks_health;   /* the devices' own health data is not asked for */
    bool whole_run;      /* the check covers more than one interval */
    const char *link, *route;
    char **command;
};

/* These exit statuses are the same as a shell's. */
enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };
enum { MAX_SUBNETS = 32 };

/* How the run ends. */
struct run_outcome {
    int status;        /* to exit with */
    struct text error; /* it is printed once the presenter has closed */
    bool is_final;     /* the status is settled, and the loop has been told to stop */
    bool gave_verdict, has_run_command;
    int stop_signal; /* the one that has asked the program to stop, or 0 */
};

/* One subnet as a presenter sees it. Its monitor owns it. */
struct subnet_view {
    struct display *display;
    size_t index; /* it is below MAX_SUBNETS, and never changes */
    const struct fabric *fabric;
    struct source *source;
    struct sink sink; /* takes the readings that the operator makes, such as marks */
    struct view_state view_state;
    struct period *period;         /* NULL unless the report is on a period */
    micros began;                  /* by `subnet_time`: when the first interval that it saw began */
    struct event_queue unreported; /* the events since the last report, if reports list them */
    struct event_queue notices;    /* those that the user has yet to be told of */
    struct command_run run;        /* the last that a recording told of */
    bool is_listed;   /* it is no duplicate of another subnet, and cannot prove to be one */
    bool is_recorder; /* it keeps a folder of recordings */
    bool is_done;     /* nothing more is wanted of this subnet */
};

struct silence_request {
    bool in_file; /* or else only for this run */
    micros span;  /* NEVER for no end */
    const char *reason;
};

/* All that a presenter may ask of the run. */
struct display_commands {
    /* Returns the subnet with that index, listed or not, or NULL past the last. */
    struct subnet_view *(*subnet_at)(const struct display *display, size_t index);
    bool (*silence)(struct display *display, const struct finding *incident,
                    const struct silence_request *request, struct text *error);
    /* Lifts the silences that have these values of `silence_id`. */
    bool (*lift)(struct display *display, const uint64_t *ids, size_t count, struct text *error);
    /* Begins to monitor this host's other subnets. */
    void (*add_subnets)(struct display *display);
};

/* What a presenter works with, for all the subnets together. The run owns it. */
struct display {
    const struct display_commands *commands;
    void *owner; /* only the commands know its type */
    const struct show_options *show;
    struct ev_loop *loop;
    struct text warning;           /* it is told once, at the start */
    struct text open_errors;       /* the subnets that could not be opened, and why */
    struct subnet_view *on_screen; /* at the start, the first */
    const char *history_metrics;   /* lines that every report of metrics ends with, or NULL */
    struct run_outcome outcome;
    rule_match_list rule_matches; /* what the ignore file's rules name, on all the subnets */
};

/* One presenter serves all the subnets. It must have the first two functions. */
struct presenter {
    /* It is called at the start, and after each sweep, change of phase, or note. */
    void (*update)(struct presenter *presenter, struct subnet_view *subnet);
    void (*close)(struct presenter *presenter);
    /* A signal has asked the program to end. Without this, the run leaves signals alone. */
    void (*stop)(struct presenter *presenter);
    /* A seek has passed a sweep that is close to the one it is heading for. */
    void (*pass_close)(struct presenter *presenter, struct subnet_view *subnet);
    /* SIGHUP has asked for files to be opened again. */
    void (*reopen)(struct presenter *presenter);
    /* A subnet has turned up, or has proved to be the same as another. */
    void (*add)(struct presenter *presenter, struct subnet_view *subnet);
    void (*remove)(struct presenter *presenter, struct subnet_view *subnet);
};

/* On failure it returns NULL, with the outcome's error set. */
typedef struct presenter *presenter_opener(struct display *display);

presenter_opener screen_open, batch_open, summary_open;

/* Returns the next listed subnet: the first when given NULL, and NULL after the last. */
static inline struct subnet_view *display_next(const struct display *display,
                                               const struct subnet_view *previous)
{
    struct subnet_view *subnet;
    size_t index = previous ? previous->index + 1 : 0;
    do
        subnet = display->commands->subnet_at(display, index++);
    while (subnet && !subnet->is_listed);
    return subnet;
}

#define FOR_EACH_SUBNET(each, display)                                 \
    for (struct subnet_view *each = display_next(display, NULL); each; \
         (each) = display_next(display, each))

/* There is always one, and it stays the first. */
static inline struct subnet_view *display_first(const struct display *display)
{
    return display->commands->subnet_at(display, 0);
}

static inline bool display_has_several(const struct display *display)
{
    return display_next(display, display_first(display));
}

/* Returns the next listed subnet, and the first after the last. */
static inline struct subnet_view *subnet_next_in_turn(const struct subnet_view *subnet)
{
    struct subnet_view *next = display_next(subnet->display, subnet);
    return next ? next : display_first(subnet->display);
}

/* Returns the next subnet's, going round them all, or NULL if there is only this one. */
const struct view_state *view_state_next(const struct view_state *view_state);

#define FOR_EACH_OTHER_SUBNET(each, view_state)                       \
    for (const struct view_state *each = view_state_next(view_state); \
         (each) && (each) != (view_state); (each) = view_state_next(each))

/* These two end the whole run. */
void display_finish(struct display *display, int status);
PRINTF_LIKE(2) void display_fail(struct display *display, const char *format, ...);

void subnet_mark(struct subnet_view *subnet);
/* From then on, the view state shows the whole period in place of the last sweep. */
void subnet_end_period(struct subnet_view *subnet, bool judges_traffic);
void subnet_end_run(struct subnet_view *subnet, const struct command_run *run);
/* Notes that nothing more is wanted of this subnet, and returns whether it was the last. */
bool subnet_conclude(struct subnet_view *subnet);
/* A recording may span restarts, across which only the time of day runs on. */
micros subnet_time(const struct subnet_view *subnet);
/* Whether -n or --for is fulfilled, after so many reports. */
bool subnet_has_reached_limit(const struct subnet_view *subnet, uint64_t reports);
/* Returns "mlx5_0/1: " where there are several subnets, and else nothing. */
struct text subnet_prefix(const struct subnet_view *subnet);
/* Goes to a time in a recording. The other subnets go there too, as far as they can. */
bool subnet_go_to(struct subnet_view *subnet, const char *time, struct text *error);
/* Finds the route and the link that the command line names, once the fabric is known. */
bool subnet_find_named(struct subnet_view *subnet, const struct port **link, struct text *error);
/* Tells the source which links and which route are being looked at. `link` may be NULL. */
void subnet_focus(struct subnet_view *subnet, const struct port *link);
