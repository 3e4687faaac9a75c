#include "app/incidents/call.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHUNK = 65536 };

static void close_if_open(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}

static void close_watcher(struct ev_loop *loop, ev_io *watcher)
{
    if (!ev_is_active(watcher))
        return;
    ev_io_stop(loop, watcher);
    close(watcher->fd);
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct call *call = watcher->data;
    ssize_t written =
        write(watcher->fd, call->input->items + call->written, call->size - call->written);
    call->written += MAX(written, 0);
    if (call->written == call->size)
        close_watcher(loop, watcher);
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct call *call = watcher->data;
    char bytes[sizeof call->output + CHUNK];
    size_t length = strlen(call->output);
    memcpy(bytes, call->output, length);
    ssize_t got = read(watcher->fd, bytes + length, CHUNK);
    if (got == 0)
        close_watcher(loop, watcher);
    length += MAX(got, 0);
    size_t kept = MIN(length, sizeof call->output - 1);
    memcpy(call->output, bytes + length - kept, kept);
    call->output[kept] = '\0';
}

/* A program that fails says why in its last line. */
static void add_last_line(struct text *failure, char *output)
{
    size_t length = strlen(output);
    while (length && strchr(" \r\n", output[length - 1]))
        output[--length] = '\0';
    const char *newline = strrchr(output, '\n');
    if (length)
        text_add(failure, " (%s)", newline ? newline + 1 : output);
    text_clean(failure->s, sizeof failure->s, failure->s);
}

static void finish(struct call *call, struct call_result result)
{
    int in_pipe = 0;
    ioctl(call->input_end, FIONREAD, &in_pipe);
    result.unread = call->size - call->written + in_pipe;
    if (ev_is_active(&call->readable))
        on_readable(call->loop, &call->readable, EV_READ);
    if (result.failure.length)
        add_last_line(&result.failure, call->output);
    ev_child_stop(call->loop, &call->child);
    close_watcher(call->loop, &call->writable);
    close_watcher(call->loop, &call->readable);
    close_watcher(call->loop, &call->overdue);
    close(call->input_end);
    call->is_running = false;
    call->ended(call, &result);
}

static void on_exit_of_child(struct ev_loop *loop, ev_child *watcher, int events)
{
    struct call_result result = {0};
    if (WIFSIGNALED(watcher->rstatus))
        result.failure = text_of("ended on signal %d", WTERMSIG(watcher->rstatus));
    else if (watcher->rstatus)
        result.failure = text_of("failed with status %d", WEXITSTATUS(watcher->rstatus));
    finish(watcher->data, result);
}

/* libev collects every child, so nobody need wait for this one. */
static void kill_group(struct call *call, struct text why)
{
    assert(call->is_running);
    if (ev_is_pending(&call->child)) {
        on_exit_of_child(call->loop, &call->child, EV_CHILD);
        return;
    }
    kill(-call->child.pid, SIGKILL);
    finish(call, (struct call_result){why, .timed_out = true});
}

static void on_overdue(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct call *call = watcher->data;
    kill_group(call, text_of("did not end within %s and was killed", text_duration(call->limit).s));
}

void call_abandon(struct call *call)
{
    kill_group(call, text_of("was interrupted"));
}

void call_set_limit(struct call *call, micros limit)
{
    assert(call->is_running && limit > 0);
    struct itimerspec due = {.it_value = {limit / SECOND, limit % SECOND * 1000}};
    timerfd_settime(call->overdue.fd, 0, &due, NULL);
    call->limit = limit;
}

/* The service's $OPTIONS may hold keys, and the command's output does not go to the journal. */
static char **environment_for_command(void)
{
    VECTOR(char *) kept = {0};
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, "OPTIONS=", strlen("OPTIONS=")) != 0 &&
            strncmp(*variable, "JOURNAL_STREAM=", strlen("JOURNAL_STREAM=")) != 0)
            VECTOR_ADD(&kept, *variable);
    VECTOR_ADD(&kept, NULL);
    return kept.items;
}

/* libibumad leaves the MAD device open across an exec, and so may whoever started us. */
static int close_others(posix_spawn_file_actions_t *files)
{
    DIR *directory = opendir("/proc/self/fd");
    if (!directory)
        return errno;
    uint64_t descriptor;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (parse_unsigned(entry->d_name, &descriptor) && descriptor > STDERR_FILENO)
            posix_spawn_file_actions_addclose(files, (int)descriptor);
    closedir(directory);
    return 0;
}

/* In a session of its own the command has no terminal, and can be killed with its children. */
static void init_attributes(posix_spawnattr_t *attributes)
{
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(attributes);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setflags(attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
}

static int spawn(const char *command, int input, int output, pid_t *pid)
{
    char shell[] = "sh", option[] = "-c";
    char *arguments[] = {shell, option, duplicate(command, strlen(command) + 1), NULL};
    char **environment = environment_for_command();
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    init_attributes(&attributes);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
    int error = close_others(&files);
    if (!error)
        error = posix_spawn(pid, "/bin/sh", &files, &attributes, arguments, environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    free(environment);
    free(arguments[2]);
    return error;
}

static void watch(struct call *call, ev_io *watcher, int descriptor, int events,
                  void (*handle)(struct ev_loop *, ev_io *, int))
{
    fcntl(descriptor, F_SETFL, O_NONBLOCK);
    ev_io_init(watcher, handle, descriptor, events);
    watcher->data = call;
    ev_io_start(call->loop, watcher);
}

int call_start(struct call *call, const char *command, micros limit)
{
    assert(!call->is_running && call->input->count);
    int input[2] = {-1, -1}, output[2] = {-1, -1};
    pid_t pid = 0;
    /* The kernel keeps the limit, since the loop's own time stands still while it is busy. */
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    bool is_ready = timer >= 0 && pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0;
    int error = is_ready ? spawn(command, input[0], output[1], &pid) : errno;
    close_if_open(output[1]);
    if (error) {
        const int opened[] = {timer, input[0], input[1], output[0]};
        for (size_t i = 0; i < COUNT_OF(opened); i++)
            close_if_open(opened[i]);
        return error;
    }
    *call = (struct call){call->loop,
                          call->input,
                          call->ended,
                          .is_running = true,
                          .size = call->input->count,
                          .input_end = input[0]};
    watch(call, &call->writable, input[1], EV_WRITE, on_writable);
    watch(call, &call->readable, output[0], EV_READ, on_readable);
    watch(call, &call->overdue, timer, EV_READ, on_overdue);
    ev_child_init(&call->child, on_exit_of_child, pid, 0);
    call->child.data = call;
    ev_child_start(call->loop, &call->child);
    call_set_limit(call, limit);
    return 0;
}
