#include "ui/outlet.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A terminal that says it has room may have no more than this. */
enum { TERMINAL_CHUNK = 256 };

static int await_room(const struct outlet *outlet, int timeout_ms)
{
    return poll(&(struct pollfd){outlet->writable.fd, POLLOUT}, 1, timeout_ms);
}

/* The descriptor is shared with other programs, so it is left blocking and given only what fits. */
static size_t send_what_fits(struct outlet *outlet, const char *bytes, size_t size)
{
    size_t sent = 0, chunk = outlet->is_file               ? size
                             : isatty(outlet->writable.fd) ? TERMINAL_CHUNK
                                                           : PIPE_BUF;
    while (sent < size && !outlet->error && (outlet->is_file || await_room(outlet, 0) > 0)) {
        ssize_t written = write(outlet->writable.fd, bytes + sent, LESSER(size - sent, chunk));
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            outlet->error = errno;
        sent += GREATER(written, 0);
    }
    return outlet->error ? size : sent;
}

static void send_waiting(struct outlet *outlet)
{
    outlet->sent +=
        send_what_fits(outlet, outlet->waiting.items + outlet->sent, outlet_backlog(outlet));
    if (outlet->sent < outlet_backlog(outlet))
        return;
    outlet->waiting.count = outlet_backlog(outlet);
    memmove(outlet->waiting.items, outlet->waiting.items + outlet->sent, outlet->waiting.count);
    outlet->sent = 0;
    if (!outlet->waiting.count)
        ev_io_stop(outlet->loop, &outlet->writable);
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    send_waiting(watcher->data);
}

static ssize_t take(void *cookie, const char *bytes, size_t size)
{
    struct outlet *outlet = cookie;
    if (outlet_backlog(outlet))
        send_waiting(outlet);
    size_t sent = outlet_backlog(outlet) ? 0 : send_what_fits(outlet, bytes, size);
    if (sent < size) {
        VECTOR_RESERVE(&outlet->waiting, outlet->waiting.count + size - sent);
        memcpy(outlet->waiting.items + outlet->waiting.count, bytes + sent, size - sent);
        outlet->waiting.count += size - sent;
        ev_io_start(outlet->loop, &outlet->writable);
    }
    return (ssize_t)size;
}

void outlet_open(struct outlet *outlet, struct ev_loop *loop, int descriptor)
{
    struct stat status;
    *outlet = (struct outlet){
        .loop = loop, .is_file = fstat(descriptor, &status) != 0 || S_ISREG(status.st_mode)};
    ev_io_init(&outlet->writable, on_writable, descriptor, EV_WRITE);
    outlet->writable.data = outlet;
    outlet->stream = fopencookie(outlet, "w", (cookie_io_functions_t){.write = take});
    assert(outlet->stream);
}

void outlet_close(struct outlet *outlet)
{
    if (!outlet->stream)
        return;
    fclose(outlet->stream);
    ev_io_stop(outlet->loop, &outlet->writable);
    free(outlet->waiting.items);
    outlet->stream = NULL;
}

bool outlet_drain(struct outlet *outlet)
{
    fflush(outlet->stream);
    while (outlet_backlog(outlet) && await_room(outlet, -1) > 0)
        send_waiting(outlet);
    return !outlet_backlog(outlet) && !outlet->error;
}
