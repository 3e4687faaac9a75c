/* The presenter that takes a baseline, runs a command, and reports once on its whole run. */
#include "app/modes/modes.h"
#include "core/base/text.h"
#include "ui/report/output.h"

#include <errno.h>
#include <ev.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * Passes signals on to a command, but only those that it did not get itself. Nothing tells a
 * process whether a signal was sent to it alone or to its whole group, so a sentinel is kept in the
 * group: what reaches the sentinel has reached the command too.
 */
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

/* The sentinel has this long to say that it got the signal too. */
#define PAUSE_SECONDS 0.15

static const int forwarded[FORWARDED_SIGNALS] = {SIGINT, SIGQUIT, SIGTERM,
                                                 SIGHUP, SIGUSR1, SIGUSR2};

static void start_sentinel(struct signal_forwarder *forwarder)
{
    char shell[] = "/bin/sh", option[] = "-c";
    struct text script = {0};
    posix_spawn_file_actions_t actions;
    int ends[2];
    pid_t pid;
    for (size_t i = 0; i < FORWARDED_SIGNALS; i++)
        text_add(&script, "trap 'exit %d' %d; ", forwarded[i], forwarded[i]);
    text_add(&script, "read _; exit 0");
    forwarder->sentinel_pipe = -1;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawn_file_actions_addclose(&actions, STDOUT_FILENO);
    posix_spawn_file_actions_addclose(&actions, STDERR_FILENO);
    if (posix_spawn(&pid, shell, &actions, NULL, (char *[]){shell, option, script.s, NULL},
                    (char *[]){NULL}) == 0) {
        ev_child_set(&forwarder->sentinel, pid, 0);
        ev_child_start(forwarder->loop, &forwarder->sentinel);
    }
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    forwarder->sentinel_pipe = ends[1];
}

static void pause_briefly(struct signal_forwarder *forwarder)
{
    if (!ev_is_active(&forwarder->pause)) {
        ev_timer_set(&forwarder->pause, PAUSE_SECONDS, 0);
        ev_timer_start(forwarder->loop, &forwarder->pause);
    }
}

static void on_sentinel_ended(struct ev_loop *loop, ev_child *watcher, int events)
{
    struct signal_forwarder *forwarder = watcher->data;
    int number =
        WIFSIGNALED(watcher->rstatus) ? WTERMSIG(watcher->rstatus) : WEXITSTATUS(watcher->rstatus);
    ev_child_stop(loop, watcher);
    close(forwarder->sentinel_pipe);
    forwarder->sentinel_pipe = -1;
    if (number < 1 || number > SIGTERM)
        return; /* it cannot run, so everything is passed on */
    forwarder->seen_by_sentinel |= 1U << number;
    pause_briefly(forwarder);
    start_sentinel(forwarder);
}

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    struct signal_forwarder *forwarder = watcher->data;
    forwarder->received |= 1U << watcher->signum;
    pause_briefly(forwarder);
}

static void on_pause_over(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct signal_forwarder *forwarder = watcher->data;
    for (size_t i = 0; i < FORWARDED_SIGNALS; i++)
        if (forwarder->received & ~forwarder->seen_by_sentinel & 1U << forwarded[i])
            kill(forwarder->command, forwarded[i]);
    forwarder->received = forwarder->seen_by_sentinel = 0;
}

/* It must stay put. `command` is to be set before the loop runs again. */
static void signal_forwarder_start(struct signal_forwarder *forwarder, struct ev_loop *loop)
{
    *forwarder = (struct signal_forwarder){.loop = loop};
    ev_init(&forwarder->pause, on_pause_over);
    ev_init(&forwarder->sentinel, on_sentinel_ended);
    ev_set_priority(&forwarder->sentinel, EV_MAXPRI);
    forwarder->pause.data = forwarder->sentinel.data = forwarder;
    start_sentinel(forwarder);
    for (size_t i = 0; i < FORWARDED_SIGNALS; i++) {
        struct sigaction inherited;
        sigaction(forwarded[i], NULL, &inherited);
        ev_signal_init(&forwarder->signals[i], on_signal, forwarded[i]);
        forwarder->signals[i].data = forwarder;
        if (inherited.sa_handler != SIG_IGN) /* as under nohup, and then for the command too */
            ev_signal_start(loop, &forwarder->signals[i]);
    }
}

static void signal_forwarder_stop(struct signal_forwarder *forwarder)
{
    if (!forwarder->loop)
        return;
    for (size_t i = 0; i < FORWARDED_SIGNALS; i++)
        ev_signal_stop(forwarder->loop, &forwarder->signals[i]);
    ev_timer_stop(forwarder->loop, &forwarder->pause);
    ev_child_stop(forwarder->loop, &forwarder->sentinel);
    close(forwarder->sentinel_pipe);
    forwarder->loop = NULL;
}

enum command_stage { AWAITING_BASELINE, RUNNING, AWAITING_LAST_SWEEP };

struct command {
    struct presenter base;
    struct output output;
    enum command_stage stage;
    struct command_run run;
    ev_tstamp began;
    ev_child child;
    struct signal_forwarder forwarder;
};

static void report(struct command *command, struct subnet_view *subnet)
{
    command->run.is_complete = subnet->fabric->phase == PHASE_RUNNING;
    subnet_end_run(subnet, &command->run);
    if (!command->run.is_complete)
        output_warn(&command->output, "%s%s, so the report covers only a part of the run",
                    subnet_prefix(subnet).s, subnet->fabric->phase_text);
    output_report(&command->output, subnet, &command->run);
    if (subnet_conclude(subnet) && output_write_combined(&command->output))
        display_finish(subnet->display, 0);
    /* Whatever became of the report, the status is the command's. */
    subnet->display->outcome.status = command->run.status;
}

static void on_exit_of_child(struct ev_loop *loop, ev_child *watcher, int events)
{
    struct command *command = watcher->data;
    int status = watcher->rstatus;
    ev_child_stop(loop, watcher);
    signal_forwarder_stop(&command->forwarder);
    command->run.status =
        WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    command->run.duration = (micros)((ev_time() - command->began) * SECOND);
    command->stage = AWAITING_LAST_SWEEP;
    FOR_EACH_SUBNET (subnet, command->output.display) {
        if (subnet->fabric->phase == PHASE_RUNNING)
            subnet->source->sweep_now(subnet->source);
        else
            report(command, subnet);
    }
}

static int spawn(char **words, pid_t *pid)
{
    posix_spawnattr_t attributes;
    sigset_t ignored_by_us;
    sigemptyset(&ignored_by_us);
    sigaddset(&ignored_by_us, SIGPIPE);
    sigaddset(&ignored_by_us, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_by_us);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    int error = posix_spawnp(pid, words[0], NULL, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static void start(struct command *command)
{
    struct display *display = command->output.display;
    pid_t pid;
    FOR_EACH_SUBNET (each, display)
        subnet_mark(each);
    display->outcome.has_run_command = true;
    command->began = ev_time();
    signal_forwarder_start(&command->forwarder, display->loop);
    int error = spawn(display->show->command, &pid);
    if (error) {
        display_fail(display, "cannot run %s: %s", display->show->command[0], strerror(error));
        display->outcome.status = error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
        return;
    }
    command->forwarder.command = pid;
    command->stage = RUNNING;
    ev_child_init(&command->child, on_exit_of_child, pid, 0);
    command->child.data = command;
    ev_child_start(display->loop, &command->child);
}

/* A subnet that is lost does not hold up the start, if another has its baseline. */
static void await_baseline(struct command *command)
{
    const struct fabric *lost = NULL;
    bool has_baseline = false;
    FOR_EACH_SUBNET (subnet, command->output.display) {
        if (subnet->fabric->phase == PHASE_LOST)
            lost = subnet->fabric;
        else if (subnet->fabric->sweeps && output_narrow(&command->output, subnet))
            has_baseline = true;
        else
            return;
    }
    if (has_baseline)
        start(command);
    else if (lost)
        display_fail(command->output.display, "%s", lost->phase_text);
}

/* Once the command runs, nothing that befalls us may stop it. */
static void update(struct presenter *base, struct subnet_view *subnet)
{
    struct command *command = CONTAINER_OF(base, struct command, base);
    output_pass_on_notices(&command->output);
    if (command->stage == AWAITING_BASELINE)
        await_baseline(command);
    else if (command->stage == AWAITING_LAST_SWEEP &&
             (subnet->fabric->sweep.requested || subnet->fabric->phase == PHASE_LOST))
        report(command, subnet);
}

static void close_command(struct presenter *base)
{
    struct command *command = CONTAINER_OF(base, struct command, base);
    signal_forwarder_stop(&command->forwarder);
    output_close(&command->output);
    free(command);
}

struct presenter *command_open(struct display *display)
{
    struct command *command = NEW(struct command);
    command->base = (struct presenter){update, close_command};
    struct text words = {0};
    for (char **word = display->show->command; *word; word++)
        text_join(&words, " ", *word);
    text_clean(command->run.command, sizeof command->run.command, words.s);
    if (output_open(&command->output, display, STDERR_FILENO))
        return &command->base;
    free(command);
    return NULL;
}
