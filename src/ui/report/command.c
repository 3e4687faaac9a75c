/* The presenter that takes a baseline, runs a command, and reports once on its whole run. */
#include "ui/report/output.h"
#include "ui/report/relay.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* As a shell has them. */
enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

enum progress { AWAITING_BASELINE, RUNNING, AWAITING_LAST_SWEEP };

struct command {
    struct presenter base;
    struct output output;
    enum progress progress;
    struct run run;
    ev_tstamp began;
    ev_child child;
    struct relay relay;
};

static void report(struct command *command)
{
    struct session *session = command->output.session;
    session->viewing.scope = SCOPE_MARK;
    session->viewing.past = PAST_SHOWN; /* a cause that came and went is part of the run */
    session_mark(session, READING_RUN_END);
    command->run.is_complete = session->fabric->phase == PHASE_RUNNING;
    if (!command->run.is_complete)
        output_tell(&command->output, "%s, so the report covers only a part of the run",
                    session->fabric->phase_text);
    output_report(&command->output, &command->run);
    /* Whatever became of the report, the status is the command's. */
    session_finish(session, 0);
    session->status = command->run.status;
}

static void on_exit_of_child(struct ev_loop *loop, ev_child *watcher, int events)
{
    struct command *command = watcher->data;
    struct session *session = command->output.session;
    int status = watcher->rstatus;
    ev_child_stop(loop, watcher);
    relay_stop(&command->relay);
    command->run.status =
        WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    command->run.duration = (micros)((ev_time() - command->began) * SECOND);
    command->progress = AWAITING_LAST_SWEEP;
    if (session->fabric->phase == PHASE_RUNNING)
        session->source->sweep_now(session->source);
    else
        report(command);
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
    struct session *session = command->output.session;
    pid_t pid;
    session_mark(session, READING_MARK);
    command->began = ev_time();
    relay_start(&command->relay, session->loop);
    int error = spawn(command->run.command, &pid);
    if (error) {
        session_fail(session, "cannot run %s: %s", command->run.command[0], strerror(error));
        session->status = error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
        return;
    }
    command->relay.command = pid;
    command->progress = RUNNING;
    ev_child_init(&command->child, on_exit_of_child, pid, 0);
    command->child.data = command;
    ev_child_start(session->loop, &command->child);
}

static void update(struct presenter *base)
{
    struct command *command = CONTAINER_OF(base, struct command, base);
    struct session *session = command->output.session;
    const struct fabric *fabric = session->fabric;
    output_pass_on_notices(&command->output);
    /* Once the command runs, nothing that befalls us may stop it. */
    if (command->progress == AWAITING_BASELINE && fabric->phase == PHASE_LOST)
        session_fail(session, "%s", fabric->phase_text);
    else if (command->progress == AWAITING_BASELINE && fabric->sweeps &&
             output_narrow(&command->output))
        start(command);
    else if (command->progress == AWAITING_LAST_SWEEP &&
             (fabric->sweep.requested || fabric->phase == PHASE_LOST))
        report(command);
}

static void close_command(struct presenter *base)
{
    struct command *command = CONTAINER_OF(base, struct command, base);
    relay_stop(&command->relay);
    output_close(&command->output);
    free(command);
}

struct presenter *command_open(struct session *session)
{
    struct command *command = NEW(struct command);
    command->base = (struct presenter){update, close_command};
    command->run.command = session->show.command;
    if (output_open(&command->output, session, STDERR_FILENO))
        return &command->base;
    free(command);
    return NULL;
}
