#include "probe/record/keeper.h"

#include "probe/record/recorder.h"
#include "probe/record/thinning.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A seek replays up to this many samples, and a key frame costs as much room as several sweeps. */
enum { SAMPLES_A_KEY_FRAME = 200000, LEAST_SWEEPS_APART = 10, MOST_SWEEPS_APART = 100 };
/* A file is at most this part of what is kept, so that deleting one loses little. */
enum { LEAST_SEGMENTS = 8 };

#define LONGEST_SEGMENT HOUR
#define RETRY_PERIOD (10 * SECOND)

struct keeper {
    struct keeper_request request;
    struct recorder *recorder; /* NULL while it cannot write */
    uint64_t events_kept;      /* the serial of the last */
    uint64_t sweeps_since_key_frame;
    /* The rest is for a folder. */
    int lock;
    segment_list segments;
    struct thinner thinner;
    bool must_rotate, has_failed;
    micros retry_at;
    uint64_t least_bytes; /* that are not given up to a full disk; 0 until it first fills */
};

static bool begin_segment(struct keeper *keeper, micros wall, struct text *problem)
{
    const char *folder = keeper->request.folder;
    recorder_close(keeper->recorder);
    archive_list(folder, &keeper->segments);
    /* The order of the names must hold even if the clock is set back. */
    micros last =
        keeper->segments.count ? keeper->segments.items[keeper->segments.count - 1].begins : 0;
    struct segment segment = {GREATER(wall - wall % MILLISECOND, last + MILLISECOND)};
    keeper->recorder = recorder_open(segment_path(folder, &segment).s, false, problem);
    if (keeper->recorder)
        VECTOR_ADD(&keeper->segments, segment);
    keeper->must_rotate = false;
    return keeper->recorder;
}

static bool open_folder(struct keeper *keeper, micros wall, struct text *problem)
{
    const char *folder = keeper->request.folder;
    if ((mkdir(folder, 0777) != 0 && errno != EEXIST) ||
        (keeper->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
        access(folder, W_OK) != 0)
        return fail_with(problem, "cannot record to %s: %s", folder, strerror(errno));
    if (flock(keeper->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail_with(problem, "another ibfabtop is recording to %s; watch it with --follow",
                         folder);
    archive_list(folder, &keeper->segments);
    thinner_tidy(folder, &keeper->segments);
    begin_segment(keeper, wall, &(struct text){0}); /* a full disk may clear */
    return true;
}

struct keeper *keeper_open(const struct keeper_request *request, micros wall, struct text *problem)
{
    struct keeper *keeper = duplicate(&(struct keeper){*request, .lock = -1}, sizeof *keeper);
    if (request->folder
            ? open_folder(keeper, wall, problem)
            : !!(keeper->recorder = recorder_open(request->file, request->overwrite, problem)))
        return keeper;
    keeper_close(keeper);
    return NULL;
}

/* Old files make room for new, but whatever else fills the disk must not cost all of them. */
static void make_room(struct keeper *keeper)
{
    uint64_t total = 0;
    archive_list(keeper->request.folder, &keeper->segments);
    FOR_EACH (segment, &keeper->segments)
        total += segment->size;
    keeper->least_bytes = GREATER(keeper->least_bytes, total / 2);
    if (keeper->segments.count && total - keeper->segments.items->size >= keeper->least_bytes)
        archive_prune(keeper->request.folder, &keeper->segments,
                      &(struct keeping){.bytes = total - 1}, 0);
}

static bool fail(struct keeper *keeper, const struct text *problem, struct text *news)
{
    bool is_news = !keeper->has_failed, is_full = errno == ENOSPC || errno == EDQUOT;
    recorder_close(keeper->recorder);
    keeper->recorder = NULL;
    keeper->has_failed = true;
    if (keeper->request.folder && is_full)
        make_room(keeper);
    *news = text_of("Recording has %s, and the monitor goes on. %s.",
                    keeper->request.folder ? "paused" : "stopped", problem->s);
    return is_news;
}

bool keeper_add(struct keeper *keeper, const struct reading *reading, struct text *news)
{
    struct text problem;
    return keeper->recorder && !recorder_add(keeper->recorder, reading, &problem) &&
           fail(keeper, &problem, news);
}

static void add_events(struct keeper *keeper, const struct fabric *fabric)
{
    const struct event_log *log = fabric->events;
    while (keeper->recorder && keeper->events_kept < log->count) {
        const struct event *event = events_get(log, log->count - ++keeper->events_kept);
        if (event)
            recorder_add_event(keeper->recorder, event, fabric_wall(fabric, event->time));
    }
}

static bool segment_is_full(const struct keeper *keeper, micros wall)
{
    const struct keeping *keeping = &keeper->request.keeping;
    micros longest =
        keeping->age ? LESSER(keeping->age / LEAST_SEGMENTS, LONGEST_SEGMENT) : LONGEST_SEGMENT;
    return !keeper->segments.count || keeper->must_rotate ||
           wall - keeper->segments.items[keeper->segments.count - 1].begins >= longest ||
           (keeping->bytes &&
            (uint64_t)recorder_size(keeper->recorder) >= keeping->bytes / LEAST_SEGMENTS);
}

static bool add_key_frame_if_due(struct keeper *keeper, const struct fabric *fabric,
                                 struct text *problem)
{
    uint64_t apart = CLAMP(SAMPLES_A_KEY_FRAME / (fabric->listed.count + 1), LEAST_SWEEPS_APART,
                           MOST_SWEEPS_APART);
    bool rotates = keeper->request.folder &&
                   (!keeper->recorder || (keeper->sweeps_since_key_frame &&
                                          segment_is_full(keeper, fabric->sweep.wall)));
    if (++keeper->sweeps_since_key_frame < apart && !rotates)
        return true;
    keeper->sweeps_since_key_frame = 0;
    return (!rotates || begin_segment(keeper, fabric->sweep.wall, problem)) &&
           recorder_add_key_frame(keeper->recorder, fabric, problem);
}

bool keeper_follow_up(struct keeper *keeper, const struct reading *reading,
                      const struct fabric *fabric, struct text *news)
{
    const char *folder = keeper->request.folder;
    bool is_sweep = reading->kind == READING_SWEEP, was_paused = !keeper->recorder;
    struct text problem;
    if ((!is_sweep && reading->kind != READING_PHASE) || !fabric->sweeps ||
        (was_paused && (!folder || !is_sweep || fabric->now < keeper->retry_at)))
        return false;
    keeper->retry_at = fabric->now + RETRY_PERIOD;
    add_events(keeper, fabric);
    if ((keeper->recorder && !recorder_flush(keeper->recorder, &problem)) ||
        (is_sweep && !add_key_frame_if_due(keeper, fabric, &problem)))
        return fail(keeper, &problem, news);
    if (folder && keeper->segments.count) {
        keeper->segments.items[keeper->segments.count - 1].size = recorder_size(keeper->recorder);
        if (thinner_step(&keeper->thinner, folder, &keeper->segments, fabric->sweep.wall))
            archive_list(folder, &keeper->segments);
        archive_prune(folder, &keeper->segments, &keeper->request.keeping, fabric->sweep.wall);
    }
    keeper->has_failed = false;
    *news = text_of("Recording goes on.");
    return was_paused;
}

void keeper_rotate(struct keeper *keeper)
{
    keeper->must_rotate = true;
}

void keeper_close(struct keeper *keeper)
{
    if (!keeper)
        return;
    thinner_stop(&keeper->thinner);
    recorder_close(keeper->recorder);
    if (keeper->lock >= 0)
        close(keeper->lock);
    free(keeper->segments.items);
    free(keeper);
}
