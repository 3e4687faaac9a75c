#include "ui/async_writer.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A terminal that says it has room may have no more than this. */
enum { TERMINAL_CHUNK = 256 };

static bool has_room(const struct async_writer *writer)
{
    return poll(&(struct pollfd){writer->writable.fd, POLLOUT}, 1, 0) > 0;
}

/* The descriptor is shared with other programs, so it is left blocking and given only what fits. */
static size_t send_what_fits(struct async_writer *writer, const char *bytes, size_t size)
{
    size_t sent = 0, chunk = size;
    if (!writer->is_file)
        chunk = isatty(writer->writable.fd) ? TERMINAL_CHUNK : PIPE_BUF;
    while (sent < size && !writer->error && (writer->is_file || has_room(writer))) {
        ssize_t written = write(writer->writable.fd, bytes + sent, MIN(size - sent, chunk));
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            writer->error = errno;
        sent += MAX(written, 0);
    }
    return writer->error ? size : sent;
}

static void send_waiting(struct async_writer *writer)
{
    writer->sent +=
        send_what_fits(writer, writer->waiting.items + writer->sent, async_writer_backlog(writer));
    if (writer->sent < async_writer_backlog(writer))
        return;
    writer->waiting.count = async_writer_backlog(writer);
    memmove(writer->waiting.items, writer->waiting.items + writer->sent, writer->waiting.count);
    writer->sent = 0;
    if (!writer->waiting.count)
        ev_io_stop(writer->loop, &writer->writable);
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    send_waiting(watcher->data);
}

static ssize_t take(void *cookie, const char *bytes, size_t size)
{
    struct async_writer *writer = cookie;
    if (async_writer_backlog(writer))
        send_waiting(writer);
    size_t sent = async_writer_backlog(writer) ? 0 : send_what_fits(writer, bytes, size);
    if (sent < size) {
        VECTOR_RESERVE(&writer->waiting, writer->waiting.count + size - sent);
        memcpy(writer->waiting.items + writer->waiting.count, bytes + sent, size - sent);
        writer->waiting.count += size - sent;
        ev_io_start(writer->loop, &writer->writable);
    }
    return (ssize_t)size;
}

void async_writer_open(struct async_writer *writer, struct ev_loop *loop, int descriptor)
{
    struct stat status;
    *writer = (struct async_writer){
        .loop = loop, .is_file = fstat(descriptor, &status) != 0 || S_ISREG(status.st_mode)};
    ev_io_init(&writer->writable, on_writable, descriptor, EV_WRITE);
    writer->writable.data = writer;
    writer->stream = fopencookie(writer, "w", (cookie_io_functions_t){.write = take});
    assert(writer->stream);
}

void async_writer_close(struct async_writer *writer)
{
    if (!writer->stream)
        return;
    fclose(writer->stream);
    ev_io_stop(writer->loop, &writer->writable);
    free(writer->waiting.items);
    writer->stream = NULL;
}

bool async_writer_drain(struct async_writer *writer)
{
    /* A child that ends must not cut a report short, as a request to stop may. */
    sigset_t held;
    sigprocmask(SIG_SETMASK, NULL, &held);
    sigaddset(&held, SIGCHLD);
    fflush(writer->stream);
    while (async_writer_backlog(writer) &&
           ppoll(&(struct pollfd){writer->writable.fd, POLLOUT}, 1, NULL, &held) > 0)
        send_waiting(writer);
    return !async_writer_backlog(writer) && !writer->error;
}
