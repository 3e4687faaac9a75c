#include "app/incidents/incident_command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WAITING = 64 << 20 };

const struct incident_timing usual_incident_timing = {.gather = 200 * MILLISECOND,
                                                      .limit = MINUTE,
                                                      .limit_at_exit = 10 * SECOND,
                                                      .first_pause = 2 * SECOND,
                                                      .longest_pause = 30 * SECOND,
                                                      .first_retry = 10 * SECOND,
                                                      .longest_retry = 5 * MINUTE};

struct incident_command {
    struct incident_command_request request;
    char_list waiting;     /* the running call's lines come first */
    struct path_name path; /* of a copy of those, if there is a folder */
    size_t saved;          /* so many of their bytes are in that file */
    struct call call;
    ev_timer due;
    micros pause, retry; /* the last of each; 0 after a quiet time, and after a success */
    bool is_closing;
    bool is_given_up; /* no last call is to be made */
};

static size_t count_lines(const char *bytes, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += bytes[i] == '\n';
    return count;
}

static struct text waiting_text(const struct incident_command *command)
{
    return text_count(count_lines(command->waiting.items, command->waiting.count), "line");
}

static void log_that(const struct incident_command *command, struct text what)
{
    command->request.log(command->request.context,
                         text_of("The --on-incident command %s.", what.s).s);
}

static void delete_saved(struct incident_command *command)
{
    if (command->path.length)
        unlink(command->path.s);
    command->saved = 0;
}

/* On a full disk the lines wait only in memory, and the next change tries again. */
static void save(struct incident_command *command)
{
    size_t size = command->waiting.count - command->saved;
    if (!command->path.length || !size)
        return;
    int descriptor = open(command->path.s, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return;
    ssize_t written =
        pwrite(descriptor, command->waiting.items + command->saved, size, (off_t)command->saved);
    command->saved += MAX(written, 0);
    close(descriptor);
}

static void append(struct incident_command *command, const char *bytes, size_t size)
{
    char_list *waiting = &command->waiting;
    memcpy(VECTOR_RESERVE(waiting, waiting->count + size) + waiting->count, bytes, size);
    waiting->count += size;
}

/* A line that a crash cut short is dropped. */
static void load(struct incident_command *command)
{
    FILE *file = fopen(command->path.s, "re");
    if (!file)
        return;
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, file)) > 0;)
        if (*line == '{' && line[size - 1] == '\n' && strlen(line) == (size_t)size)
            append(command, line, size);
    free(line);
    fclose(file);
    delete_saved(command);
    save(command);
}

static void wake_in(struct incident_command *command, micros wait)
{
    if (command->is_closing)
        return;
    ev_timer_set(&command->due, to_seconds(wait), 0);
    ev_timer_start(command->request.loop, &command->due);
}

static void note_failure(struct incident_command *command, struct text what)
{
    const struct incident_timing *timing = command->request.timing;
    command->retry = CLAMP(2 * command->retry, timing->first_retry, timing->longest_retry);
    if (!command->is_closing)
        text_add(&what, "; it gets its %s again in %s", waiting_text(command).s,
                 text_duration(command->retry).s);
    wake_in(command, command->retry);
    log_that(command, what);
}

static void drop_delivered(struct incident_command *command, size_t size)
{
    char_list *waiting = &command->waiting;
    char_list rest = {waiting->items + size, waiting->count - size};
    VECTOR_UNSHARE(&rest);
    free(waiting->items);
    *waiting = rest;
    delete_saved(command);
    save(command);
}

/* A command may have no use for its input, so one that leaves some is not called again for it. */
static void note_success(struct incident_command *command, size_t size, size_t unread)
{
    const struct incident_timing *timing = command->request.timing;
    unread = MIN(unread, size);
    size_t unread_lines = count_lines(command->waiting.items + size - unread, unread);
    bool had_failed = command->retry;
    drop_delivered(command, size);
    command->retry = 0;
    command->pause = CLAMP(2 * command->pause, timing->first_pause, timing->longest_pause);
    wake_in(command, command->pause);
    if (had_failed)
        log_that(command, text_of("works again"));
    if (unread_lines)
        log_that(command, text_of("ended without reading %s", text_count(unread_lines, "line").s));
}

static void on_call_ended(struct call *call, const struct call_result *result)
{
    struct incident_command *command = CONTAINER_OF(call, struct incident_command, call);
    /* The exit does not wait twice for a command that hangs on the same lines. */
    if (command->is_closing && result->timed_out && call->size == command->waiting.count)
        command->is_given_up = true;
    if (result->failure.length)
        note_failure(command, result->failure);
    else
        note_success(command, call->size, result->unread);
}

static void start_call(struct incident_command *command, micros limit)
{
    int error = call_start(&command->call, command->request.command, limit);
    if (error)
        note_failure(command, text_of("could not be started (%s)", strerror(error)));
}

static void on_due(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct incident_command *command = watcher->data;
    if (command->waiting.count)
        start_call(command, command->request.timing->limit);
    else
        command->pause = 0;
}

struct incident_command *incident_command_open(const struct incident_command_request *request)
{
    struct incident_command *command = NEW(struct incident_command);
    command->request = *request;
    command->call = (struct call){request->loop, &command->waiting, on_call_ended};
    ev_timer_init(&command->due, on_due, 0, 0);
    command->due.data = command;
    if (request->folder) {
        command->path = path_name_of("%s/incidents-to-tell", request->folder);
        load(command);
    }
    if (command->waiting.count)
        wake_in(command, request->timing->gather);
    return command;
}

bool incident_command_has_room(const struct incident_command *command)
{
    return command->waiting.count < MOST_WAITING;
}

void incident_command_add(struct incident_command *command, const char *lines, size_t size)
{
    assert(size && lines[size - 1] == '\n');
    append(command, lines, size);
    save(command);
    if (!command->call.is_running && !ev_is_active(&command->due) && !ev_is_pending(&command->due))
        wake_in(command, command->request.timing->gather);
}

static void on_interrupt(struct ev_loop *loop, ev_signal *watcher, int events)
{
    struct incident_command *command = watcher->data;
    command->is_given_up = true;
    if (command->call.is_running)
        call_abandon(&command->call);
}

static void await_call(struct incident_command *command)
{
    static const int numbers[] = {SIGINT, SIGTERM};
    struct ev_loop *loop = command->request.loop;
    ev_signal interrupts[COUNT_OF(numbers)];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        ev_signal_init(&interrupts[i], on_interrupt, numbers[i]);
        interrupts[i].data = command;
        ev_signal_start(loop, &interrupts[i]);
    }
    while (command->call.is_running)
        ev_run(loop, EVRUN_ONCE);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        ev_signal_stop(loop, &interrupts[i]);
}

void incident_command_close(struct incident_command *command)
{
    micros limit = command->request.timing->limit_at_exit;
    command->is_closing = true;
    ev_timer_stop(command->request.loop, &command->due);
    if (command->call.is_running) {
        call_set_limit(&command->call, limit);
        await_call(command);
    }
    if (command->waiting.count && !command->is_given_up) {
        start_call(command, limit);
        await_call(command);
    }
    save(command);
    if (command->waiting.count && command->saved == command->waiting.count)
        log_that(command, text_of("gets its %s at the next start", waiting_text(command).s));
    else if (command->waiting.count)
        log_that(command, text_of("did not take %s before the exit", waiting_text(command).s));
    free(command->waiting.items);
    free(command);
}
