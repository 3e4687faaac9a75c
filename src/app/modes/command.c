/* The presenter that takes a baseline, runs a command, and reports once on its whole run. */
#include "app/modes/modes.h"
#include "app/modes/signal_forwarder.h"
#include "ui/report/output.h"

#include <errno.h>
#include <ev.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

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
