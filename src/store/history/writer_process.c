#include "store/history/writer_process.h"

#include "base/clock.h"
#include "base/priority.h"
#include "store/history/backlog.h"
#include "store/history/entry_queue.h"
#include "store/history/writer.h"

#include <dirent.h>
#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* When the recorder stops, the backlog gets this much more of the processor. */
#define LAST_EFFORT (5 * SECOND)
/* After this long, a failed write is tried again, and a file that was removed is noticed. */
enum { WAIT_MILLISECONDS = 1000 };
enum { STEPS_BETWEEN_LOOKS = 100000 };

struct writer_process {
    const struct writer_request *request;
    int socket;
    struct history_writer writer;
    struct entry_queue present, past;
    struct backlog *backlog;
    bool has_backlog; /* It is on the disk until the last of `past` has been written. */
    bool is_paused;
    micros deadline; /* in time of the processor; 0 until the recorder stops */
};

static void receive(struct writer_process *process, int milliseconds)
{
    uint8_t bytes[1 << 16];
    if (process->deadline || poll(&(struct pollfd){process->socket, POLLIN}, 1, milliseconds) <= 0)
        return;
    ssize_t size = 1;
    while (size > 0 && entry_queue_size(&process->present) <= MOST_QUEUED_BYTES)
        if ((size = recv(process->socket, bytes, sizeof bytes, MSG_DONTWAIT)) > 0)
            entry_queue_add_bytes(&process->present, bytes, size);
    if (!size || (size < 0 && errno != EAGAIN && errno != EINTR))
        process->deadline = clock_read(CLOCK_PROCESS_CPUTIME_ID) + LAST_EFFORT;
}

static bool write_queue(struct writer_process *process, struct entry_queue *queue)
{
    process->writer.is_of_past = queue == &process->past;
    size_t size = entry_queue_give(queue, history_writer_sink(&process->writer));
    if (!size)
        return true;
    if (!history_writer_commit(&process->writer))
        return false;
    entry_queue_drop(queue, size);
    return true;
}

static bool take_in_backlog(struct writer_process *process)
{
    if (!process->is_paused && process->backlog && !backlog_continue(process->backlog)) {
        backlog_close(process->backlog);
        process->backlog = NULL;
    }
    if (!write_queue(process, &process->past))
        return false;
    if (!process->backlog) {
        backlog_remove(process->request->folder);
        process->has_backlog = false;
        malloc_trim(0);
    }
    return true;
}

static bool has_moved(const struct database *database)
{
    int moved = 0;
    sqlite3_file_control(database->connection, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved;
}

static void note_outcome(struct writer_process *process, bool is_written)
{
    const struct database *database = &process->writer.database;
    if (!is_written && !process->is_paused && database->state == DATABASE_FAILED)
        dprintf(process->socket, "The history cannot be written for now. %s.\n", database->error.s);
    else if (is_written && process->is_paused)
        dprintf(process->socket, "The history is being written again.\n");
    process->is_paused = !is_written;
    if (process->is_paused && process->has_backlog)
        backlog_give_up_pruned(process->request->folder);
}

/* It returns false when the process is to end. */
static bool take_turn(struct writer_process *process)
{
    struct database *database = &process->writer.database;
    bool has_work = process->has_backlog && !process->is_paused;
    receive(process, has_work ? 0 : WAIT_MILLISECONDS);
    if (has_moved(database)) {
        dprintf(process->socket, "%s was removed, and is built again from the recordings.\n",
                database->path.s);
        /* Closing it could touch the files of the one that takes its place. */
        _exit(EXIT_FAILURE);
    }
    note_outcome(process, write_queue(process, &process->present) &&
                              (!process->has_backlog || take_in_backlog(process)));
    /* A failure to prune can wait for the next day. */
    if (!process->is_paused && !process->has_backlog)
        history_writer_prune(&process->writer);
    if (database->state == DATABASE_DAMAGED ||
        entry_queue_size(&process->present) > MOST_QUEUED_BYTES)
        return false;
    return !process->deadline || (process->has_backlog && !process->is_paused &&
                                  clock_read(CLOCK_PROCESS_CPUTIME_ID) < process->deadline);
}

/* Checking a large file takes seconds, and gives way if the recorder stops. */
static int must_stop_checking(void *context)
{
    struct writer_process *process = context;
    receive(process, 0);
    return process->deadline != 0;
}

static void check_pages(struct writer_process *process)
{
    struct database *database = &process->writer.database;
    sqlite3_progress_handler(database->connection, STEPS_BETWEEN_LOOKS, must_stop_checking,
                             process);
    if (database_check(database))
        database->state = DATABASE_SOUND;
    sqlite3_progress_handler(database->connection, 0, NULL, NULL);
}

static void serve(const struct writer_request *request, int socket)
{
    struct writer_process process = {request, socket};
    struct database *database = &process.writer.database;
    struct text message;
    if (history_writer_open(&process.writer, request->folder)) {
        if (request->checks_pages)
            check_pages(&process);
        process.backlog = backlog_open(request->folder, request->policy, request->reference,
                                       entry_queue_sink(&process.past));
        process.has_backlog = process.backlog;
        while (database->state != DATABASE_DAMAGED && take_turn(&process))
            continue;
    } else if (database->state != DATABASE_DAMAGED) {
        dprintf(socket, "The history cannot be written for now. %s.\n", database->error.s);
    }
    if (database->state == DATABASE_DAMAGED) {
        database_set_aside(database, &message);
        dprintf(socket, "%s\n", message.s);
    }
    history_writer_close(&process.writer);
}

/* The child must not keep an adapter open, or the lock on the folder. */
static void close_all_but(int kept)
{
    DIR *directory = opendir("/proc/self/fd");
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > STDERR_FILENO && descriptor != kept && descriptor != dirfd(directory))
            close(descriptor);
    }
    closedir(directory);
}

pid_t writer_process_start(const struct writer_request *request, int *socket)
{
    /* These go to a whole group of processes, and the child has yet to get the last entries. */
    static const int ignored[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH, SIGPIPE};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    pid_t child = fork();
    if (child == 0) {
        /* It must not write on behind the back of a recorder that has been started anew. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (size_t i = 0; i < COUNT_OF(ignored); i++)
            signal(ignored[i], SIG_IGN);
        priority_lower();
        close(ends[0]);
        close_all_but(ends[1]);
        serve(request, ends[1]);
        _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    if (child < 0)
        close(ends[0]);
    *socket = ends[0];
    return child;
}
