#include "app/trace_file.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MOST_BACKLOG = 16 << 20, LAST_WAIT_MS = 1000 };

static int open_descriptor(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == ENXIO) /* a named pipe whose reader has yet to come */
        return open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    return descriptor;
}

bool trace_file_open(struct trace_file *trace, struct ev_loop *loop,
                     const struct trace_request *request, struct text *error)
{
    int descriptor = open_descriptor(request->path);
    if (descriptor < 0)
        return fail_with(error, "cannot write %s: %s", request->path, strerror(errno));
    *trace = (struct trace_file){*request, .start = clock_steady()};
    async_writer_open(&trace->writer, loop, descriptor);
    struct statvfs disk;
    if (trace->writer.is_file && fstatvfs(descriptor, &disk) == 0 && disk.f_blocks)
        trace->request.most_bytes =
            MIN(request->most_bytes, (uint64_t)disk.f_bavail * disk.f_frsize / 2);
    fputs("# ibfabtop " IBFABTOP_VERSION " trace. Keys read as zeros.\n# " TRACE_COLUMNS "\n",
          trace->writer.stream);
    if (request->most_of_a_kind)
        fprintf(trace->writer.stream, "# It has only the first %u lines of each kind.\n",
                request->most_of_a_kind);
    return true;
}

static bool is_wanted(struct trace_file *trace, const struct traced_try *traced)
{
    if (!trace->request.most_of_a_kind)
        return true;
    uint64_t kind = trace_kind(traced);
    unsigned *lines = u64_map_get(&trace->lines_by_kind, kind);
    if (!lines)
        u64_map_put(&trace->lines_by_kind, kind, lines = NEW(unsigned));
    if (*lines == trace->request.most_of_a_kind)
        return false;
    ++*lines;
    return true;
}

static void mark_gap(struct trace_file *trace)
{
    if (trace->dropped)
        fprintf(trace->writer.stream, "# Missing here: %s.\n",
                text_count(trace->dropped, "line").s);
    trace->dropped = 0;
}

void trace_file_add(struct trace_file *trace, const struct traced_try *traced)
{
    if (!trace->writer.stream || trace->writer.error || trace->is_full || !is_wanted(trace, traced))
        return;
    if (async_writer_backlog(&trace->writer) > MOST_BACKLOG) {
        trace->dropped++;
        trace->has_dropped = true;
        return;
    }
    mark_gap(trace);
    char line[TRACE_LINE_SIZE];
    size_t length = trace_line(line, traced, trace->start);
    trace->is_full = trace->writer.is_file && trace->bytes + length > trace->request.most_bytes;
    if (trace->is_full) {
        fputs("# The trace has reached its limit, and ends here.\n", trace->writer.stream);
        return;
    }
    trace->bytes += fwrite(line, 1, length, trace->writer.stream);
}

bool trace_file_flush(struct trace_file *trace, struct text *warning)
{
    const char *path = trace->request.path;
    if (!trace->writer.stream)
        return true;
    fflush(trace->writer.stream);
    if (!trace->told_of_end && (trace->writer.error || trace->is_full)) {
        trace->told_of_end = true;
        if (trace->writer.error)
            return fail_with(warning, "The trace has ended, since %s cannot be written: %s.", path,
                             strerror(trace->writer.error));
        return fail_with(warning, "The trace in %s has ended at its limit of %llu MiB.", path,
                         (unsigned long long)(trace->request.most_bytes >> 20));
    }
    if (trace->told_of_drops || !trace->has_dropped)
        return true;
    trace->told_of_drops = true;
    return fail_with(warning, "The reader of %s is too slow, so the trace lacks some lines.", path);
}

bool trace_file_close(struct trace_file *trace, struct text *warning)
{
    struct async_writer *writer = &trace->writer;
    if (!writer->stream)
        return true;
    mark_gap(trace);
    fflush(writer->stream);
    /* A reader that has stopped must not keep the program from ending. */
    while (async_writer_backlog(writer) &&
           poll(&(struct pollfd){writer->writable.fd, POLLOUT}, 1, LAST_WAIT_MS) > 0)
        ev_invoke(writer->loop, &writer->writable, EV_WRITE);
    trace->has_dropped |= async_writer_backlog(writer) > 0;
    bool is_whole = trace_file_flush(trace, warning);
    async_writer_close(writer);
    close(writer->writable.fd);
    u64_map_free_with_values(&trace->lines_by_kind);
    return is_whole;
}
