#include "store/recording/keeper.h"

#include "store/recording/contents.h"
#include "store/recording/recorder.h"
#include "store/recording/thinning.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A seek replays up to this many samples, and a key frame costs as much room as several sweeps. */
enum { SAMPLES_A_KEY_FRAME = 200000, LEAST_SWEEPS_APART = 10, MOST_SWEEPS_APART = 100 };

#define RETRY_PERIOD (10 * SECOND)
/* The first sweep ends within this time of the start, unless the clock has stepped between. */
#define LONGEST_DISCOVERY (10 * MINUTE)

struct keeper {
    struct keeper_request request;
    struct recorder *recorder; /* NULL while no file can be opened */
    uint64_t events_kept;      /* the serial of the last */
    uint64_t sweeps_since_key_frame;
    bool is_paused; /* it cannot write, and drops readings */
    bool has_told_pause;
    micros retry_at;
    /* The rest is for a folder. */
    int lock;
    struct retention retention;
    struct thinner thinner;
    struct segment segment; /* the last that was begun */
    micros segment_began;   /* by the fabric's steady clock; 0 before the first sweep */
    bool must_rotate, clock_went_back, has_told_of_room;
};

static bool means_no_room(int error)
{
    return error == ENOSPC || error == EDQUOT;
}

static bool make_folder(const char *path)
{
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

/* It does nothing while the folder that we have locked is still there. */
static bool lock_folder(struct keeper *keeper, struct text *problem)
{
    const char *folder = keeper->retention.folder;
    struct stat locked, named;
    if (keeper->lock >= 0 && fstat(keeper->lock, &locked) == 0 && stat(folder, &named) == 0 &&
        locked.st_ino == named.st_ino)
        return true;
    if (keeper->lock >= 0)
        close(keeper->lock);
    keeper->lock = -1;
    if (!make_folder(keeper->retention.root) || !make_folder(folder) || access(folder, W_OK) != 0 ||
        (keeper->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return fail_with(problem, "cannot record to %s: %s", folder, strerror(errno));
    if (flock(keeper->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return true;
    close(keeper->lock);
    keeper->lock = -1;
    return fail_with(problem, "another ibfabtop is recording to %s; watch it with --follow",
                     folder);
}

/* A segment is named by the time of day, and comes after all the others whatever that is. */
static struct segment next_segment(const struct keeper *keeper, micros wall)
{
    const segment_list *segments = &keeper->retention.segments;
    struct segment last = keeper->segment;
    micros end = last.begins;
    if (segments->count && segment_compare(&segments->items[segments->count - 1], &last) > 0) {
        last = segments->items[segments->count - 1];
        micros last_sweep = contents_late_sweep(segment_path(keeper->request.folder, &last).s, 0);
        end = GREATER(last.begins, last_sweep);
    }
    struct segment next = {wall - wall % MILLISECOND, .setbacks = last.setbacks, .length = 1};
    if (keeper->clock_went_back || wall < end || next.begins <= last.begins)
        next.setbacks++;
    return next;
}

static bool begin_segment(struct keeper *keeper, micros wall, struct text *problem)
{
    recorder_close(keeper->recorder);
    keeper->recorder = NULL;
    if (!lock_folder(keeper, problem))
        return false;
    retention_refresh(&keeper->retention);
    struct segment segment = next_segment(keeper, wall);
    keeper->recorder =
        recorder_open(segment_path(keeper->request.folder, &segment).s, false, problem);
    if (!keeper->recorder)
        return false;
    VECTOR_ADD(&keeper->retention.segments, segment);
    keeper->segment = segment;
    keeper->must_rotate = keeper->clock_went_back = false;
    return true;
}

static bool open_folder(struct keeper *keeper, micros wall, struct text *problem)
{
    const struct keeper_request *request = &keeper->request;
    keeper->retention = (struct retention){
        request->folder, request->root ? request->root : request->folder, request->keeping};
    if (!lock_folder(keeper, problem))
        return false;
    archive_list(request->folder, &keeper->retention.segments);
    thinner_tidy(request->folder, &keeper->retention.segments);
    return begin_segment(keeper, wall, problem);
}

struct keeper *keeper_open(const struct keeper_request *request, micros wall, struct text *problem)
{
    struct keeper *keeper = duplicate(&(struct keeper){*request, .lock = -1}, sizeof *keeper);
    struct text why;
    if (request->folder)
        open_folder(keeper, wall, &why);
    else
        keeper->recorder = recorder_open(request->file, request->overwrite, &why);
    keeper->is_paused = !keeper->recorder;
    /* A full disk may clear, and the first sweep tries again. */
    if (keeper->recorder || (request->folder && means_no_room(errno)))
        return keeper;
    *problem = why;
    keeper_close(keeper);
    return NULL;
}

static bool pause_recording(struct keeper *keeper, const struct text *problem, struct text *news)
{
    bool is_news = !keeper->has_told_pause, found_no_room = means_no_room(errno);
    keeper->is_paused = keeper->has_told_pause = true;
    if (keeper->request.folder) {
        recorder_close(keeper->recorder);
        keeper->recorder = NULL;
    }
    if (keeper->lock >= 0 && found_no_room) {
        retention_refresh(&keeper->retention);
        retention_prune(&keeper->retention, true);
    }
    *news = text_of("Recording has paused, and the monitor goes on. %s.", problem->s);
    return is_news;
}

bool keeper_add(struct keeper *keeper, const struct reading *reading, struct text *news)
{
    struct text problem;
    return !keeper->is_paused && !recorder_add(keeper->recorder, reading, &problem) &&
           pause_recording(keeper, &problem, news);
}

static bool add_events(struct keeper *keeper, const struct fabric *fabric, struct text *problem)
{
    const struct event_log *log = fabric->events;
    for (uint64_t serial = keeper->events_kept + 1; serial <= log->count; serial++) {
        const struct event *event = events_get(log, log->count - serial);
        if (event)
            recorder_add_event(keeper->recorder, event, fabric_wall(fabric, event->time));
    }
    if (!recorder_flush(keeper->recorder, problem))
        return false;
    keeper->events_kept = log->count;
    return true;
}

static bool add_key_frame(struct keeper *keeper, const struct fabric *fabric, struct text *problem)
{
    keeper->sweeps_since_key_frame = 0;
    return recorder_add_key_frame(keeper->recorder, fabric, problem);
}

/* A file that was not deleted goes on from its last whole block. */
static bool reopen_file(struct keeper *keeper, struct text *problem)
{
    if (keeper->recorder && !recorder_is_gone(keeper->recorder, false))
        return recorder_resume(keeper->recorder) ||
               fail_with(problem, "%s can take no more", keeper->request.file);
    recorder_close(keeper->recorder);
    keeper->recorder = recorder_open(keeper->request.file, false, problem);
    return keeper->recorder;
}

/* Goes on with a key frame: in a folder's next file, or in the one file. */
static bool begin_again(struct keeper *keeper, const struct fabric *fabric, struct text *problem)
{
    if (keeper->request.folder ? !begin_segment(keeper, fabric->sweep.wall, problem)
                               : !reopen_file(keeper, problem))
        return false;
    keeper->segment_began = fabric->now;
    keeper->is_paused = false;
    return add_key_frame(keeper, fabric, problem);
}

/* A file's name must tell the time by which it was recorded, so a step of the clock ends it. */
static void follow_clock(struct keeper *keeper, const struct fabric *fabric)
{
    micros step = fabric->clock_step, since_opened = fabric->sweep.wall - keeper->segment.begins;
    if (!keeper->segment_began) {
        keeper->segment_began = fabric->now;
        if (since_opened < 0 || since_opened > LONGEST_DISCOVERY)
            step = since_opened;
    }
    keeper->must_rotate |= step != 0;
    keeper->clock_went_back |= step < 0;
}

static void measure_segment(struct keeper *keeper, const struct fabric *fabric)
{
    segment_list *segments = &keeper->retention.segments;
    struct segment *last = segments->count ? &segments->items[segments->count - 1] : NULL;
    if (!last || segment_compare(last, &keeper->segment) != 0)
        return;
    last->size = recorder_size(keeper->recorder);
    last->length = GREATER(fabric->now - keeper->segment_began, 1);
}

static bool end_sweep(struct keeper *keeper, const struct fabric *fabric, struct text *problem)
{
    uint64_t apart = CLAMP(SAMPLES_A_KEY_FRAME / (fabric->listed.count + 1), LEAST_SWEEPS_APART,
                           MOST_SWEEPS_APART);
    if (keeper->request.folder) {
        measure_segment(keeper, fabric);
        /* A file that has only just had a key frame goes on, so that not all of it is those. */
        if (keeper->must_rotate ||
            (keeper->sweeps_since_key_frame && retention_wants_new_segment(&keeper->retention)))
            return begin_again(keeper, fabric, problem);
    }
    return ++keeper->sweeps_since_key_frame < apart || add_key_frame(keeper, fabric, problem);
}

static void thin_and_prune(struct keeper *keeper, const struct fabric *fabric)
{
    struct retention *retention = &keeper->retention;
    if (thinner_step(&keeper->thinner, retention->folder, &retention->segments,
                     retention_count_older(retention, WHOLE_FOR)))
        retention_refresh(retention);
    measure_segment(keeper, fabric);
    retention_prune(retention, false);
}

static bool tell_of_room(struct keeper *keeper, struct text *news)
{
    if (keeper->has_told_of_room || !keeper->retention.was_short_of_room)
        return false;
    keeper->has_told_of_room = true;
    *news = text_of("The disk of %s is nearly full, so the oldest recordings are given up early.",
                    keeper->request.folder);
    return true;
}

bool keeper_follow_up(struct keeper *keeper, const struct reading *reading,
                      const struct fabric *fabric, struct text *news)
{
    const char *folder = keeper->request.folder;
    bool is_sweep = reading->kind == READING_SWEEP, was_paused = keeper->is_paused;
    struct text problem;
    if ((!is_sweep && reading->kind != READING_PHASE) || !fabric->sweeps)
        return false;
    if (is_sweep)
        follow_clock(keeper, fabric);
    if (was_paused && (!is_sweep || fabric->now < keeper->retry_at))
        return false;
    keeper->retry_at = fabric->now + RETRY_PERIOD;
    bool was_deleted = is_sweep && !was_paused && recorder_is_gone(keeper->recorder, folder);
    bool begins_again = was_paused || was_deleted;
    if ((begins_again && !begin_again(keeper, fabric, &problem)) ||
        !add_events(keeper, fabric, &problem) ||
        (is_sweep && !begins_again && !end_sweep(keeper, fabric, &problem)))
        return pause_recording(keeper, &problem, news);
    if (folder && is_sweep)
        thin_and_prune(keeper, fabric);

    if (was_deleted)
        *news = text_of("The file that was being recorded to was removed. Recording goes on in %s.",
                        folder ? segment_path(folder, &keeper->segment).s : keeper->request.file);
    else if (keeper->has_told_pause)
        *news = text_of("Recording goes on.");
    else
        return tell_of_room(keeper, news);
    keeper->has_told_pause = false;
    return true;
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
    retention_release(&keeper->retention);
    free(keeper);
}
