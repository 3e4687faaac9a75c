#include "probe/slurm/squeue.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PERIOD_SECONDS 60.0
#define PATIENCE_SECONDS 10.0

enum { CHUNK = 65536, LONGEST_OUTPUT = 32 << 20 };

static void wake_in(struct squeue *squeue, double seconds)
{
    squeue->due.repeat = seconds;
    ev_timer_again(squeue->loop, &squeue->due);
}

static void hang_up(struct squeue *squeue)
{
    if (!squeue->is_running)
        return;
    if (ev_is_active(&squeue->child))
        kill(-squeue->child.pid, SIGKILL);
    ev_child_stop(squeue->loop, &squeue->child);
    ev_io_stop(squeue->loop, &squeue->readable);
    close(squeue->readable.fd);
    squeue->is_running = false;
}

static void finish(struct squeue *squeue, const char *failure)
{
    hang_up(squeue);
    wake_in(squeue, PERIOD_SECONDS);
    VECTOR_ADD(&squeue->output, '\0');
    squeue->answered(squeue, failure ? NULL : squeue->output.items, failure);
}

static void finish_if_done(struct squeue *squeue)
{
    if (!ev_is_active(&squeue->readable) && !ev_is_active(&squeue->child))
        finish(squeue, squeue->child.rstatus ? "squeue failed" : NULL);
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct squeue *squeue = watcher->data;
    size_t count = squeue->output.count;
    ssize_t got = read(watcher->fd, VECTOR_RESERVE(&squeue->output, count + CHUNK) + count, CHUNK);
    squeue->output.count += GREATER(got, 0);
    if (squeue->output.count > LONGEST_OUTPUT) {
        finish(squeue, "squeue printed more than 32 MiB");
    } else if (got == 0 || (got < 0 && errno != EINTR)) {
        ev_io_stop(loop, watcher);
        finish_if_done(squeue);
    }
}

static void on_exit_of_child(struct ev_loop *loop, ev_child *watcher, int events)
{
    ev_child_stop(loop, watcher);
    finish_if_done(watcher->data);
}

/* In a process group of its own, so that a wrapper script is killed with all that it started. */
static int spawn(int output, pid_t *pid)
{
    static char words[][24] = {"squeue", "--noheader", "--all", "--states=RUNNING",
                               "--format=%A|%u|%N"};
    char *arguments[] = {words[0], words[1], words[2], words[3], words[4], NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int error = posix_spawnp(pid, *arguments, &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

static void ask(struct squeue *squeue)
{
    int ends[2];
    pid_t pid;
    squeue->output.count = 0;
    if (pipe2(ends, O_CLOEXEC) != 0) {
        finish(squeue, strerror(errno));
        return;
    }
    int error = spawn(ends[1], &pid);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        finish(squeue, text_of("cannot run squeue: %s", strerror(error)).s);
        return;
    }
    ev_io_init(&squeue->readable, on_readable, ends[0], EV_READ);
    ev_child_init(&squeue->child, on_exit_of_child, pid, 0);
    squeue->readable.data = squeue->child.data = squeue;
    ev_io_start(squeue->loop, &squeue->readable);
    ev_child_start(squeue->loop, &squeue->child);
    squeue->is_running = true;
    wake_in(squeue, PATIENCE_SECONDS);
}

static void on_due(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct squeue *squeue = watcher->data;
    if (squeue->is_running)
        finish(squeue, "squeue did not answer in 10 s");
    else
        ask(squeue);
}

void squeue_start(struct squeue *squeue)
{
    ev_timer_init(&squeue->due, on_due, 0, PERIOD_SECONDS);
    squeue->due.data = squeue;
    ev_timer_start(squeue->loop, &squeue->due);
}

void squeue_stop(struct squeue *squeue)
{
    if (!squeue->loop)
        return;
    hang_up(squeue);
    ev_timer_stop(squeue->loop, &squeue->due);
    free(squeue->output.items);
}
