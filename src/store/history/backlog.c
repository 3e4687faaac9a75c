#include "store/history/backlog.h"

#include "store/recording/archive_reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READINGS_A_PART = 200000 };

struct backlog {
    struct path_name path;
    struct policy policy;
    struct archive_reader archive;
    struct fabric *fabric;
    struct collector *collector;
};

static struct path_name backlog_path(const char *folder)
{
    return path_name_of("%s/.history-backlog", folder);
}

void backlog_remove(const char *folder)
{
    struct path_name path = backlog_path(folder);
    segment_list segments = {0};
    /* It is renamed first, since a part of it would be taken in as if it were all. */
    struct path_name done = path_name_of("%s.done", path.s);
    for (int pass = 0; pass < 2; pass++) {
        archive_list_with_links(done.s, &segments);
        FOR_EACH (segment, &segments)
            unlink(segment_path(done.s, segment).s);
        rmdir(done.s);
        rename(path.s, done.s);
    }
    free(segments.items);
}

void backlog_give_up_pruned(const char *folder)
{
    struct path_name path = backlog_path(folder);
    segment_list segments = {0};
    archive_list_with_links(path.s, &segments);
    FOR_EACH (segment, &segments)
        if (access(segment_path(folder, segment).s, F_OK) != 0)
            unlink(segment_path(path.s, segment).s);
    free(segments.items);
}

/* Not every file system has hard links, and not everybody may make one to another's file. */
static bool add_segment(const char *folder, const struct segment *segment)
{
    struct path_name name = segment_path(backlog_path(folder).s, segment);
    return link(segment_path(folder, segment).s, name.s) == 0 ||
           symlink(segment_path("..", segment).s, name.s) == 0;
}

bool backlog_make(const char *folder, struct text *error)
{
    segment_list segments = {0};
    backlog_remove(folder);
    archive_list(folder, &segments);
    bool is_made = segments.count < 2 || mkdir(backlog_path(folder).s, 0777) == 0;
    for (size_t i = 0; is_made && i + 1 < segments.count; i++)
        is_made = add_segment(folder, &segments.items[i]);
    if (!is_made)
        fail_with(error, "%s: %s", backlog_path(folder).s, strerror(errno));
    free(segments.items);
    return is_made;
}

struct backlog *backlog_open(const char *folder, const struct policy *policy,
                             const struct fabric *reference, struct entry_sink sink)
{
    if (access(backlog_path(folder).s, F_OK) != 0)
        return NULL;
    struct backlog *backlog = NEW(struct backlog);
    backlog->path = backlog_path(folder);
    backlog->policy = *policy;
    backlog->policy.subnets = NULL;
    backlog->fabric = fabric_new(&backlog->policy);
    backlog->fabric->reference = reference;
    backlog->collector = collector_new(backlog->fabric, sink, true);
    backlog->fabric->event_sink = collector_event_sink(backlog->collector);
    /* A recording that cannot be opened gives no readings. */
    archive_reader_open(&backlog->archive, backlog->path.s, false, &(struct text){0});
    return backlog;
}

bool backlog_continue(struct backlog *backlog)
{
    struct reading reading;
    for (int count = 0; count < READINGS_A_PART; count++) {
        if (!archive_reader_next(&backlog->archive, &reading)) {
            collector_close(backlog->collector);
            backlog->collector = NULL;
            return false;
        }
        collector_before_reading(backlog->collector, &reading);
        fabric_apply(backlog->fabric, &reading);
        collector_after_reading(backlog->collector, &reading);
    }
    return true;
}

void backlog_close(struct backlog *backlog)
{
    if (!backlog)
        return;
    collector_close(backlog->collector);
    archive_reader_close(&backlog->archive);
    fabric_free(backlog->fabric);
    free(backlog);
}
