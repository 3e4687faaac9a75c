#include "app/modes/signal_forwarder.h"

#include "core/base/text.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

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

void signal_forwarder_start(struct signal_forwarder *forwarder, struct ev_loop *loop)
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

void signal_forwarder_stop(struct signal_forwarder *forwarder)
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
