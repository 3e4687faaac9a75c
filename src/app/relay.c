#include "app/relay.h"

#include "core/base/text.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* Time for the witness to say that it got the signal too. */
#define PAUSE_SECONDS 0.15

static const int relayed[RELAYED_SIGNALS] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};

static void summon_witness(struct relay *relay)
{
    char shell[] = "/bin/sh", option[] = "-c";
    struct text script = {0};
    posix_spawn_file_actions_t actions;
    int ends[2];
    pid_t pid;
    for (size_t i = 0; i < RELAYED_SIGNALS; i++)
        text_add(&script, "trap 'exit %d' %d; ", relayed[i], relayed[i]);
    text_add(&script, "read _; exit 0");
    relay->lifeline = -1;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawn_file_actions_addclose(&actions, STDOUT_FILENO);
    posix_spawn_file_actions_addclose(&actions, STDERR_FILENO);
    if (posix_spawn(&pid, shell, &actions, NULL, (char *[]){shell, option, script.s, NULL},
                    (char *[]){NULL}) == 0) {
        ev_child_set(&relay->witness, pid, 0);
        ev_child_start(relay->loop, &relay->witness);
    }
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    relay->lifeline = ends[1];
}

static void pause_briefly(struct relay *relay)
{
    if (!ev_is_active(&relay->pause)) {
        ev_timer_set(&relay->pause, PAUSE_SECONDS, 0);
        ev_timer_start(relay->loop, &relay->pause);
    }
}

static void on_witness_ended(struct ev_loop *loop, ev_child *watcher, int events)
{
    struct relay *relay = watcher->data;
    int number =
        WIFSIGNALED(watcher->rstatus) ? WTERMSIG(watcher->rstatus) : WEXITSTATUS(watcher->rstatus);
    ev_child_stop(loop, watcher);
    close(relay->lifeline);
    relay->lifeline = -1;
    if (number < 1 || number > SIGTERM)
        return; /* it cannot run, so everything is passed on */
    relay->witnessed |= 1U << number;
    pause_briefly(relay);
    summon_witness(relay);
}

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    struct relay *relay = watcher->data;
    relay->received |= 1U << watcher->signum;
    pause_briefly(relay);
}

static void on_pause_over(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct relay *relay = watcher->data;
    for (size_t i = 0; i < RELAYED_SIGNALS; i++)
        if (relay->received & ~relay->witnessed & 1U << relayed[i])
            kill(relay->command, relayed[i]);
    relay->received = relay->witnessed = 0;
}

void relay_start(struct relay *relay, struct ev_loop *loop)
{
    *relay = (struct relay){.loop = loop};
    ev_init(&relay->pause, on_pause_over);
    ev_init(&relay->witness, on_witness_ended);
    ev_set_priority(&relay->witness, EV_MAXPRI);
    relay->pause.data = relay->witness.data = relay;
    summon_witness(relay);
    for (size_t i = 0; i < RELAYED_SIGNALS; i++) {
        struct sigaction inherited;
        sigaction(relayed[i], NULL, &inherited);
        ev_signal_init(&relay->signals[i], on_signal, relayed[i]);
        relay->signals[i].data = relay;
        if (inherited.sa_handler != SIG_IGN) /* as under nohup, and then for the command too */
            ev_signal_start(loop, &relay->signals[i]);
    }
}

void relay_stop(struct relay *relay)
{
    if (!relay->loop)
        return;
    for (size_t i = 0; i < RELAYED_SIGNALS; i++)
        ev_signal_stop(relay->loop, &relay->signals[i]);
    ev_timer_stop(relay->loop, &relay->pause);
    ev_child_stop(relay->loop, &relay->witness);
    close(relay->lifeline);
    relay->loop = NULL;
}
