#include "app/event_file.h"

#include "core/findings/findings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

enum { MOST_WAITING = 64 << 20 };

/* A child may inherit JOURNAL_STREAM without the stream, so it is compared with standard error. */
static bool journal_listens(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    return stream && fstat(STDERR_FILENO, &status) == 0 &&
           !strcmp(stream, text_of("%llu:%llu", (unsigned long long)status.st_dev,
                                   (unsigned long long)status.st_ino)
                               .s);
}

bool event_file_reopen(struct event_file *log, struct text *error)
{
    if (!log->path)
        return true;
    int descriptor = open(log->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return fail_with(error, "cannot append to %s: %s", log->path, strerror(errno));
    if (log->descriptor >= 0)
        close(log->descriptor);
    log->descriptor = descriptor;
    return true;
}

bool event_file_open(struct event_file *log, const char *path, bool in_batch, struct text *error)
{
    struct text why;
    *log = (struct event_file){path, -1, .to_journal = in_batch && journal_listens()};
    /* A full disk may clear, and the first event tries again. */
    return event_file_reopen(log, &why) || errno == ENOSPC || errno == EDQUOT ||
           fail_with(error, "%s", why.s);
}

static void accept_event(void *context, const struct event *event, const struct finding *finding)
{
    struct event_file *log = context;
    if (log->path || log->to_journal)
        event_queue_add(&log->queue, event);
}

struct event_sink event_file_sink(struct event_file *log)
{
    return (struct event_sink){accept_event, log};
}

/* The line ending is added here, so that a text which was cut short still has one. */
static void add_line(struct event_file *log, struct text line)
{
    if (log->waiting.count + line.length >= MOST_WAITING) {
        log->dropped++;
        return;
    }
    char *waiting = VECTOR_RESERVE(&log->waiting, log->waiting.count + line.length + 1);
    memcpy(waiting + log->waiting.count, line.s, line.length);
    log->waiting.count += line.length;
    waiting[log->waiting.count++] = '\n';
}

/* An incident's end bears the incident's severity, but is no reason to wake anybody. */
static enum severity logged_severity(const struct event *event)
{
    return event->kind == EVENT_FINDING_ENDED ? SEVERITY_INFO : event->severity;
}

static void add_event(struct event_file *log, const char *prefix, const struct event *event)
{
    char time[32] = "-";
    struct tm parts;
    if (event->wall > 0 && localtime_r(&(time_t){event->wall / SECOND}, &parts))
        strftime(time, sizeof time, "%FT%T%z", &parts);
    if (log->dropped && !log->waiting.count) {
        add_line(log, text_of("%s notice warning %sThe log had no room for %s.", time, prefix,
                              text_count(log->dropped, "earlier event").s));
        log->dropped = 0;
    }
    add_line(log, text_of("%s %s %s %s%s", time, event_types[event->kind].name,
                          severity_name(logged_severity(event)), prefix, event_sentence(event).s));
}

/* Notices are left out, since they go to standard error anyway. */
static void write_to_journal(const char *prefix, const struct event *event)
{
    static const int priorities[SEVERITY_COUNT] = {LOG_INFO, LOG_WARNING, LOG_ERR};
    if (event->kind != EVENT_NOTICE)
        fprintf(stderr, "<%d>%s %s%s\n", priorities[logged_severity(event)],
                event_types[event->kind].name, prefix, event_sentence(event).s);
}

static bool is_deleted(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && !status.st_nlink;
}

/* It returns false, with errno set, if some lines still wait. */
static bool write_waiting(struct event_file *log)
{
    if (!log->waiting.count)
        return true;
    if ((log->descriptor < 0 || is_deleted(log->descriptor)) &&
        !event_file_reopen(log, &(struct text){0}))
        return false;
    while (log->waiting.count) {
        ssize_t written = write(log->descriptor, log->waiting.items, log->waiting.count);
        if (written < 0 && errno != EINTR)
            return false;
        log->waiting.count -= MAX(written, 0);
        memmove(log->waiting.items, log->waiting.items + MAX(written, 0), log->waiting.count);
    }
    return true;
}

bool event_file_flush(struct event_file *log, const struct fabric *fabric, const char *prefix,
                      struct text *error)
{
    /* The time of day comes with the first sweep. */
    if (!fabric->sweeps)
        return true;
    event_queue_date(&log->queue, fabric);
    FOR_EACH (event, &log->queue.events) {
        if (log->path)
            add_event(log, prefix, event);
        if (log->to_journal)
            write_to_journal(prefix, event);
    }
    event_queue_clear(&log->queue);
    bool had_failed = log->has_failed;
    log->has_failed = !write_waiting(log);
    return !log->has_failed || had_failed ||
           fail_with(error, "Events wait until %s can be written: %s.", log->path, strerror(errno));
}

void event_file_close(struct event_file *log)
{
    write_waiting(log);
    if (log->descriptor >= 0)
        close(log->descriptor);
    event_queue_clear(&log->queue);
    free(log->waiting.items);
    *log = (struct event_file){.descriptor = -1};
}
