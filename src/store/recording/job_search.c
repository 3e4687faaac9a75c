#include "store/recording/job_search.h"

#include "store/recording/archive_reader.h"
#include "store/recording/time_spec.h"

#include <inttypes.h>
#include <sys/stat.h>

struct search {
    uint64_t id;
    micros first, last; /* 0 until the job has been seen */
    bool has_any_job;
};

/* A job that no block ends runs to the file's last sweep, and the next file names it again. */
static void search_file(struct search *search, const struct segment_index *index)
{
    if (!index->sweeps.count)
        return;
    search->has_any_job |= index->jobs.count > 0;
    FOR_EACH (change, &index->jobs) {
        if (change->id != search->id)
            continue;
        if (!search->first)
            search->first = change->wall;
        search->last = index->sweeps.items[index->sweeps.count - 1];
        if (change->has_ended)
            search->last = change->wall;
    }
}

static bool fail_to_find(const char *path, uint64_t job, bool has_any_job, micros start, micros end,
                         struct text *error)
{
    if (!has_any_job)
        return fail_with(error,
                         "--job %" PRIu64
                         ": %s has no such job, nor any other: squeue named none while it "
                         "was recorded. Use --hosts instead",
                         job, path);
    return fail_with(error, "--job %" PRIu64 ": %s has no such job; it runs from %s to %s", job,
                     path, time_spec_format(start).s, time_spec_format(end).s);
}

static bool search_archive(struct archive_reader *archive, uint64_t job, struct job_span *span,
                           struct text *error)
{
    struct search search = {job};
    micros start = archive_reader_start(archive), end = archive_reader_end(archive);
    if (!start)
        return true;
    for (size_t file = 0; file < archive->files.count; file++)
        search_file(&search, archive_reader_job_index(archive, file));
    if (!search.first)
        return fail_to_find(archive->path, job, search.has_any_job, start, end, error);
    if (archive_reader_step(archive, search.first, -1) != start)
        span->first = search.first;
    if (search.last != end)
        span->last = search.last;
    return true;
}

bool recording_find_job(const char *path, uint64_t job, struct job_span *span, struct text *error)
{
    struct archive_reader archive;
    struct stat status;
    *span = (struct job_span){0};
    if (stat(path, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        return true;
    bool is_possible = !archive_reader_open(&archive, path, false, &(struct text){0}) ||
                       search_archive(&archive, job, span, error);
    archive_reader_close(&archive);
    return is_possible;
}
