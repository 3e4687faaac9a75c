#include "app/monitor/history_recorder.h"

#include "store/history/backlog.h"
#include "store/history/database.h"
#include "store/history/entry_queue.h"
#include "store/history/reader.h"
#include "store/history/writer_process.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A larger file takes too long to check before the first sweep, so the child does it. */
enum { MOST_BYTES_TO_CHECK = 16 << 20, CLOSE_MILLISECONDS = 20000 };
#define FIRST_RETRY (10 * SECOND)
#define LONGEST_RETRY HOUR

struct history_recorder {
    struct history_recorder_request request;
    struct collector *collector; /* NULL while no history is kept */
    struct entry_queue queue;
    pid_t child;
    ev_io socket;
    struct text message;
    struct text failure; /* why the last start failed, until that has been told */
    bool is_new, has_swept, has_warned, is_restarting;
    micros started, retry_at, retry_delay; /* by the fabric's clock */
};

static void add_message(struct history_recorder *recorder, const char *message)
{
    text_join(&recorder->message, " ", message);
}

static void send_queue(struct history_recorder *recorder)
{
    struct entry_queue *queue = &recorder->queue;
    ssize_t sent = 0;
    if (entry_queue_size(queue))
        sent = send(recorder->socket.fd, queue->bytes.items + queue->first, entry_queue_size(queue),
                    MSG_DONTWAIT | MSG_NOSIGNAL);
    /* A child that has gone takes no more, and the next sweep finds that out. */
    bool is_broken = sent < 0 && errno != EAGAIN && errno != EINTR;
    entry_queue_drop(queue, is_broken ? entry_queue_size(queue) : (size_t)MAX(sent, 0));
    if (entry_queue_size(queue))
        ev_io_start(recorder->request.loop, &recorder->socket);
    else
        ev_io_stop(recorder->request.loop, &recorder->socket);
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    send_queue(watcher->data);
}

/* It returns false once the child has ended. */
static bool receive_messages(struct history_recorder *recorder)
{
    char lines[sizeof recorder->message.s];
    ssize_t size;
    while ((size = recv(recorder->socket.fd, lines, sizeof lines - 1, MSG_DONTWAIT)) > 0) {
        lines[size] = '\0';
        for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
            if (*line)
                add_message(recorder, line);
    }
    return size < 0 && (errno == EAGAIN || errno == EINTR);
}

static bool is_large(const char *folder)
{
    struct stat status;
    return stat(database_path(folder).s, &status) == 0 && status.st_size > MOST_BYTES_TO_CHECK;
}

/* The backlog is made before the tables, so that a kill between the two does not lose it. */
static bool load(struct history_recorder *recorder, struct database *database)
{
    const char *folder = recorder->request.folder;
    if (!history_exists(folder))
        database_remove(folder); /* Its log may have been left behind. */
    if (!database_open_to_write(database, folder) ||
        (!is_large(folder) && !database_check(database)))
        return false;
    recorder->is_new = !database->version;
    if ((recorder->is_new && !backlog_make(folder, &database->error)) ||
        !database_upgrade(database))
        return false;
    collector_close(recorder->collector);
    recorder->collector =
        collector_new(recorder->request.fabric, entry_queue_sink(&recorder->queue), false);
    return history_read_last_state(database, collector_restoring_sink(recorder->collector));
}

static bool load_or_replace(struct history_recorder *recorder, struct text *error)
{
    struct database database;
    bool is_loaded = load(recorder, &database);
    *error = database.error;
    if (database.state == DATABASE_DAMAGED && database_set_aside(&database, error)) {
        add_message(recorder, error->s);
        is_loaded = load(recorder, &database);
        *error = database.error;
    }
    if (database.state == DATABASE_TOO_NEW)
        recorder->retry_at = NEVER;
    database_close(&database);
    malloc_trim(0);
    return is_loaded;
}

static bool start_child(struct history_recorder *recorder, struct text *error)
{
    const struct history_recorder_request *own = &recorder->request;
    struct writer_request request = {own->folder, own->fabric->policy, own->fabric->reference,
                                     is_large(own->folder)};
    int socket;
    if ((recorder->child = writer_process_start(&request, &socket)) < 0)
        return fail_with(error, "Its writer cannot be started: %s", strerror(errno));
    ev_io_init(&recorder->socket, on_writable, socket, EV_WRITE);
    recorder->socket.data = recorder;
    return true;
}

static void drop_collector(struct history_recorder *recorder)
{
    collector_close(recorder->collector);
    recorder->collector = NULL;
    entry_queue_drop(&recorder->queue, entry_queue_size(&recorder->queue));
}

static void plan_retry(struct history_recorder *recorder)
{
    micros now = recorder->request.fabric->now;
    if (now - recorder->started > LONGEST_RETRY)
        recorder->retry_delay = 0;
    recorder->retry_at = MAX(recorder->retry_at, now + recorder->retry_delay);
    recorder->retry_delay = CLAMP(2 * recorder->retry_delay, FIRST_RETRY, LONGEST_RETRY);
}

static void start(struct history_recorder *recorder)
{
    struct text error;
    /* The disk is full, and the folder may not even be ours. */
    if (archive_writer_is_paused(recorder->request.archive))
        return;
    recorder->started = recorder->request.fabric->now;
    if (load_or_replace(recorder, &error) && start_child(recorder, &error)) {
        if (recorder->has_warned)
            add_message(recorder, "The history is being written again.");
        recorder->has_warned = false;
        return;
    }
    drop_collector(recorder);
    backlog_give_up_pruned(recorder->request.folder);
    plan_retry(recorder);
    recorder->failure = error;
}

/* A full disk is told once, by the recording, and the history is tried again when that goes on. */
static void tell_of_failure(struct history_recorder *recorder)
{
    const char *failure = recorder->failure.s;
    if (archive_writer_is_paused(recorder->request.archive) && recorder->retry_at != NEVER) {
        recorder->retry_at = 0;
    } else if (!recorder->has_warned) {
        add_message(recorder, text_of("No history is kept, and recording goes on. %s.", failure).s);
        recorder->has_warned = true;
    }
    recorder->failure = (struct text){0};
}

static void stop(struct history_recorder *recorder)
{
    drop_collector(recorder);
    ev_io_stop(recorder->request.loop, &recorder->socket);
    close(recorder->socket.fd);
    /* The loop may have reaped it already, and will if it is slow to die. */
    if (waitpid(recorder->child, NULL, WNOHANG) == 0)
        kill(recorder->child, SIGKILL);
}

struct history_recorder *history_recorder_open(const struct history_recorder_request *request)
{
    struct history_recorder *recorder = NEW(struct history_recorder);
    recorder->request = *request;
    start(recorder);
    return recorder;
}

void history_recorder_before_reading(struct history_recorder *recorder,
                                     const struct reading *reading)
{
    if (recorder->collector)
        collector_before_reading(recorder->collector, reading);
}

/* A new history takes in every file but the newest, so that one must begin just when it does. */
static void end_sweep(struct history_recorder *recorder)
{
    recorder->has_swept = true;
    if (recorder->is_restarting) {
        recorder->is_restarting = false;
        start(recorder);
    } else if (recorder->collector && (!receive_messages(recorder) ||
                                       entry_queue_size(&recorder->queue) > MOST_QUEUED_BYTES)) {
        stop(recorder);
        plan_retry(recorder);
    }
    if (recorder->failure.length)
        tell_of_failure(recorder);
    if (!recorder->collector && recorder->request.fabric->now >= recorder->retry_at &&
        !archive_writer_is_paused(recorder->request.archive)) {
        archive_writer_rotate(recorder->request.archive);
        recorder->is_restarting = true;
    }
}

static bool take_message(struct history_recorder *recorder, struct text *message)
{
    *message = recorder->message;
    recorder->message = (struct text){0};
    return message->length;
}

bool history_recorder_after_reading(struct history_recorder *recorder,
                                    const struct reading *reading, struct text *message)
{
    if (recorder->collector)
        collector_after_reading(recorder->collector, reading);
    if (reading->kind != READING_SWEEP && reading->kind != READING_PHASE)
        return false;
    if (recorder->collector)
        send_queue(recorder);
    if (reading->kind != READING_SWEEP)
        return false;
    end_sweep(recorder);
    return take_message(recorder, message);
}

static void accept_event(void *context, const struct event *event, const struct finding *finding)
{
    struct history_recorder *recorder = context;
    if (!recorder->collector)
        return;
    struct event_sink sink = collector_event_sink(recorder->collector);
    sink.accept(sink.context, event, finding);
}

struct event_sink history_recorder_event_sink(struct history_recorder *recorder)
{
    return (struct event_sink){accept_event, recorder};
}

static bool wait_for(const struct history_recorder *recorder, short events)
{
    int ready;
    do
        ready = poll(&(struct pollfd){recorder->socket.fd, events}, 1, CLOSE_MILLISECONDS);
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

static void finish(struct history_recorder *recorder)
{
    collector_close(recorder->collector);
    recorder->collector = NULL;
    bool is_answering = true;
    while (entry_queue_size(&recorder->queue) && (is_answering = wait_for(recorder, POLLOUT)))
        send_queue(recorder);
    shutdown(recorder->socket.fd, SHUT_WR);
    while (is_answering && receive_messages(recorder))
        is_answering = wait_for(recorder, POLLIN);
    if (is_answering)
        waitpid(recorder->child, NULL, 0);
    else
        add_message(recorder, "The disk does not answer, so the history lacks its last entries.");
    stop(recorder);
}

bool history_recorder_close(struct history_recorder *recorder, struct text *message)
{
    if (!recorder)
        return false;
    if (recorder->collector)
        finish(recorder);
    /* A run that never got as far as a sweep leaves nothing behind. */
    if (recorder->is_new && !recorder->has_swept) {
        database_remove(recorder->request.folder);
        backlog_remove(recorder->request.folder);
    }
    bool has_message = take_message(recorder, message);
    free(recorder);
    return has_message;
}
