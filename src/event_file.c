#include "event_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

/* systemd says which stream it listens to. A child may inherit the word and not the stream. */
static bool journal_listens(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    return stream && fstat(STDERR_FILENO, &status) == 0 &&
           !strcmp(stream, text_of("%llu:%llu", (unsigned long long)status.st_dev,
                                   (unsigned long long)status.st_ino)
                               .s);
}

bool event_file_reopen(struct event_file *log, struct text *problem)
{
    FILE *file = log->path ? fopen(log->path, "ae") : NULL;
    if (!file)
        return !log->path ||
               fail_with(problem, "cannot append to %s: %s", log->path, strerror(errno));
    event_file_close(log);
    log->file = file;
    return true;
}

bool event_file_open(struct event_file *log, const char *path, bool in_batch, struct text *problem)
{
    *log = (struct event_file){path, .to_journal = in_batch && journal_listens()};
    return event_file_reopen(log, problem);
}

static void write_event(const struct event_file *log, const char *prefix, const struct event *event,
                        micros wall)
{
    const struct event_type *type = &event_types[event->kind];
    char time[32] = "-";
    struct tm parts;
    if (wall > 0 && localtime_r(&(time_t){wall / SECOND}, &parts))
        strftime(time, sizeof time, "%FT%T%z", &parts);
    if (log->file)
        fprintf(log->file, "%s %s %s%s\n", time, type->name, prefix, event->text);
    if (log->to_journal && event->kind != EVENT_NOTICE) /* those go to standard error anyway */
        fprintf(stderr, "<%d>%s %s%s\n", type->bad ? LOG_WARNING : LOG_INFO, type->name, prefix,
                event->text);
}

bool event_file_catch_up(struct event_file *log, const struct fabric *fabric, const char *prefix,
                         struct text *problem)
{
    const struct event_log *events = fabric->events;
    /* The time of day comes with the first sweep. */
    if ((!log->file && !log->to_journal) || !fabric->sweeps || log->written == events->count)
        return true;
    while (log->written < events->count) {
        const struct event *event = events_get(events, events->count - ++log->written);
        if (event)
            write_event(log, prefix, event, fabric_wall(fabric, event->time));
    }
    bool had_failed = log->has_failed;
    log->has_failed = log->file && fflush(log->file) != 0;
    return !log->has_failed || had_failed ||
           fail_with(problem, "Events are missing from %s: %s.", log->path, strerror(errno));
}

void event_file_close(struct event_file *log)
{
    if (log->file)
        fclose(log->file);
    log->file = NULL;
}
