#include "probe/slurm/squeue.h"

#include "base/path_name.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PERIOD_SECONDS 60.0
#define TIMEOUT_SECONDS 10.0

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
    ev_io_stop(squeue->loop, &squeue->complains);
    close(squeue->complains.fd);
    squeue->is_running = false;
}

static void report_change(struct squeue *squeue, const char *failure)
{
    bool is_failing = failure && squeue->was_found;
    if (is_failing == squeue->is_failing)
        return;
    squeue->is_failing = is_failing;
    if (is_failing)
        squeue->changed(squeue, text_of("Slurm's jobs are unknown: %s", failure).s);
    else
        squeue->changed(squeue, "Slurm's jobs are known again: squeue answers");
}

static void finish(struct squeue *squeue, const char *failure)
{
    hang_up(squeue);
    wake_in(squeue, PERIOD_SECONDS);
    VECTOR_ADD(&squeue->output, '\0');
    report_change(squeue, failure);
    squeue->answered(squeue, failure ? NULL : squeue->output.items, failure);
}

/* What does not fit is read and dropped, or squeue would wait for us. */
static void read_complaint(struct squeue *squeue)
{
    char bytes[4096];
    ssize_t got = read(squeue->complains.fd, bytes, sizeof bytes);
    if (got > 0)
        text_add(&squeue->complaint, "%.*s", (int)got, bytes);
    else if (got == 0)
        ev_io_stop(squeue->loop, &squeue->complains);
}

static void on_complaint(struct ev_loop *loop, ev_io *watcher, int events)
{
    read_complaint(watcher->data);
}

/* The message gains the first line of squeue's standard error. */
static void fail(struct squeue *squeue, struct text reason)
{
    read_complaint(squeue);
    const char *line = squeue->complaint.s + strspn(squeue->complaint.s, "\r\n");
    if (*line)
        text_add(&reason, ": %.*s", (int)strcspn(line, "\r\n"), line);
    text_clean(reason.s, sizeof reason.s, reason.s);
    finish(squeue, reason.s);
}

static void finish_if_done(struct squeue *squeue)
{
    int status = squeue->child.rstatus;
    if (ev_is_active(&squeue->readable) || ev_is_active(&squeue->child))
        return;
    if (WIFSIGNALED(status))
        fail(squeue, text_of("squeue failed with signal %d", WTERMSIG(status)));
    else if (status)
        fail(squeue, text_of("squeue failed with status %d", WEXITSTATUS(status)));
    else
        finish(squeue, NULL);
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct squeue *squeue = watcher->data;
    size_t count = squeue->output.count;
    ssize_t got = read(watcher->fd, VECTOR_RESERVE(&squeue->output, count + CHUNK) + count, CHUNK);
    squeue->output.count += MAX(got, 0);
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

/* A user's SQUEUE_USERS, SQUEUE_PARTITION and the like would hide jobs. The caller frees this. */
static char **environment_without_filters(void)
{
    VECTOR(char *) kept = {0};
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, "SQUEUE_", strlen("SQUEUE_")) != 0)
            VECTOR_ADD(&kept, *variable);
    VECTOR_ADD(&kept, NULL);
    return kept.items;
}

/* squeue gets its own process group, so that a wrapper script is killed with its children. */
static int spawn(const char *job, int output, int errors, pid_t *pid)
{
    static char words[][24] = {"squeue", "--noheader", "--all", "--states=RUNNING",
                               "--format=%A|%u|%N"};
    char *arguments[] = {words[0], words[1], words[2], words[3], words[4], NULL, NULL};
    char **environment = environment_without_filters();
    struct text only_job;
    /* Given one job, squeue asks the controller for that alone. */
    if (job) {
        only_job = text_of("--jobs=%s", job);
        arguments[COUNT_OF(words)] = only_job.s;
    }
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int error = posix_spawnp(pid, *arguments, &files, &attributes, arguments, environment);
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

/* A failure to spawn does not say: a closed folder in PATH and a closed squeue are both EACCES. */
static bool is_installed(void)
{
    const char *folders = getenv("PATH");
    while (folders && *folders) {
        int length = (int)strcspn(folders, ":");
        if (access(path_name_of("%.*s/squeue", length, folders).s, F_OK) == 0)
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

static void close_if_open(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}

static void ask(struct squeue *squeue)
{
    int output[2] = {-1, -1}, errors[2] = {-1, -1};
    pid_t pid = 0;
    squeue->output.count = 0;
    squeue->complaint = (struct text){0};
    bool has_pipes = pipe2(output, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0;
    int error = has_pipes ? spawn(squeue->job, output[1], errors[1], &pid) : errno;
    close_if_open(output[1]);
    close_if_open(errors[1]);
    squeue->was_found = squeue->was_found || !error || is_installed();
    if (error) {
        close_if_open(output[0]);
        close_if_open(errors[0]);
        finish(squeue, text_of("cannot run squeue: %s", strerror(error)).s);
        return;
    }
    fcntl(errors[0], F_SETFL, O_NONBLOCK);
    ev_io_init(&squeue->readable, on_readable, output[0], EV_READ);
    ev_io_init(&squeue->complains, on_complaint, errors[0], EV_READ);
    ev_child_init(&squeue->child, on_exit_of_child, pid, 0);
    squeue->readable.data = squeue->complains.data = squeue->child.data = squeue;
    ev_io_start(squeue->loop, &squeue->readable);
    ev_io_start(squeue->loop, &squeue->complains);
    ev_child_start(squeue->loop, &squeue->child);
    squeue->is_running = true;
    wake_in(squeue, TIMEOUT_SECONDS);
}

static void on_due(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct squeue *squeue = watcher->data;
    if (squeue->is_running)
        fail(squeue, text_of("squeue did not answer in 10 s"));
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
