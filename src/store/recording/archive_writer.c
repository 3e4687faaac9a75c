#include "store/recording/archive_writer.h"

#include "core/model/event_queue.h"
#include "store/recording/downsample.h"
#include "store/recording/recorder.h"
#include "store/recording/segment_index.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A seek replays up to this many samples, and a key frame costs as much room as several sweeps. */
enum { SAMPLES_A_KEY_FRAME = 300000, LEAST_SWEEPS_APART = 10, MOST_SWEEPS_APART = 100 };

#define RETRY_PERIOD (10 * SECOND)
/* The first sweep ends within this time of the start, unless the clock has stepped between. */
#define LONGEST_DISCOVERY (10 * MINUTE)

struct archive_writer {
    struct archive_writer_request request;
    struct recorder *recorder; /* NULL while no file can be opened */
    byte_list site;
    struct event_queue events; /* they wait for the end of the sweep, or of a pause */
    uint64_t sweeps_since_key_frame;
    bool is_paused; /* it cannot write, and drops readings */
    bool has_warned_of_pause;
    micros retry_at;
    /* The rest is for a folder. */
    int lock;
    struct retention retention;
    struct downsampler downsampler;
    struct segment segment; /* the last that was begun */
    micros segment_began;   /* by the fabric's steady clock; 0 before the first sweep */
    bool must_rotate, clock_went_back, has_warned_of_disk_space;
};

static bool means_no_room(int errnum)
{
    return errnum == ENOSPC || errnum == EDQUOT;
}

static void add_site(const struct archive_writer *writer)
{
    struct reading site = {READING_SITE, .site = {writer->site.items, writer->site.count}};
    if (writer->recorder)
        recorder_add(writer->recorder, &site, NULL);
}

void archive_writer_set_site(struct archive_writer *writer, byte_list block)
{
    free(writer->site.items);
    writer->site = block;
    add_site(writer);
}

static bool make_folder(const char *path)
{
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

/* It does nothing while the folder that we have locked is still there. */
static bool lock_folder(struct archive_writer *writer, struct text *error)
{
    const char *folder = writer->retention.folder;
    struct stat locked, named;
    if (writer->lock >= 0 && fstat(writer->lock, &locked) == 0 && stat(folder, &named) == 0 &&
        locked.st_ino == named.st_ino)
        return true;
    if (writer->lock >= 0)
        close(writer->lock);
    writer->lock = -1;
    if (!make_folder(writer->retention.root) || !make_folder(folder) || access(folder, W_OK) != 0 ||
        (writer->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return fail_with(error, "cannot record to %s: %s", folder, strerror(errno));
    if (flock(writer->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return true;
    close(writer->lock);
    writer->lock = -1;
    return fail_with(error, "another ibfabtop is recording to %s; watch it with --follow", folder);
}

/* A segment is named by the time of day, and comes after all the others whatever that is. */
static struct segment next_segment(const struct archive_writer *writer, micros wall)
{
    const segment_list *segments = &writer->retention.segments;
    struct segment last = writer->segment;
    micros end = last.begins;
    if (segments->count && segment_compare(&segments->items[segments->count - 1], &last) > 0) {
        last = segments->items[segments->count - 1];
        micros last_sweep =
            segment_index_late_sweep(segment_path(writer->request.folder, &last).s, 0);
        end = MAX(last.begins, last_sweep);
    }
    struct segment next = {wall - wall % MILLISECOND, .setbacks = last.setbacks, .length = 1};
    if (writer->clock_went_back || wall < end || next.begins <= last.begins)
        next.setbacks++;
    return next;
}

static bool begin_segment(struct archive_writer *writer, micros wall, struct text *error)
{
    recorder_close(writer->recorder);
    writer->recorder = NULL;
    if (!lock_folder(writer, error))
        return false;
    retention_refresh(&writer->retention);
    struct segment segment = next_segment(writer, wall);
    writer->recorder =
        recorder_open(segment_path(writer->request.folder, &segment).s, false, error);
    if (!writer->recorder)
        return false;
    VECTOR_ADD(&writer->retention.segments, segment);
    writer->segment = segment;
    writer->must_rotate = writer->clock_went_back = false;
    return true;
}

static bool open_folder(struct archive_writer *writer, micros wall, struct text *error)
{
    const struct archive_writer_request *request = &writer->request;
    writer->retention = (struct retention){
        request->folder, request->root ? request->root : request->folder, request->limits};
    if (!lock_folder(writer, error))
        return false;
    archive_list(request->folder, &writer->retention.segments);
    downsampler_tidy(request->folder, &writer->retention.segments);
    return begin_segment(writer, wall, error);
}

struct archive_writer *archive_writer_open(const struct archive_writer_request *request,
                                           micros wall, struct text *error)
{
    struct archive_writer *writer =
        duplicate(&(struct archive_writer){*request, .lock = -1}, sizeof *writer);
    struct text why;
    if (request->folder)
        open_folder(writer, wall, &why);
    else
        writer->recorder = recorder_open(request->file, request->overwrite, &why);
    writer->is_paused = !writer->recorder;
    /* A full disk may clear, and the first sweep tries again. */
    if (writer->recorder || (request->folder && means_no_room(errno)))
        return writer;
    *error = why;
    archive_writer_close(writer);
    return NULL;
}

static bool pause_recording(struct archive_writer *writer, const struct text *error,
                            struct text *message)
{
    bool is_news = !writer->has_warned_of_pause, found_no_room = means_no_room(errno);
    writer->is_paused = writer->has_warned_of_pause = true;
    if (writer->request.folder) {
        recorder_close(writer->recorder);
        writer->recorder = NULL;
    }
    if (writer->lock >= 0 && found_no_room) {
        retention_refresh(&writer->retention);
        retention_prune(&writer->retention, true);
    }
    *message = text_of("Recording has paused, and the monitor goes on. %s.", error->s);
    return is_news;
}

bool archive_writer_add(struct archive_writer *writer, const struct reading *reading,
                        struct text *message)
{
    struct text error;
    return !writer->is_paused && !recorder_add(writer->recorder, reading, &error) &&
           pause_recording(writer, &error, message);
}

void archive_writer_begin_with(struct archive_writer *writer, const struct fabric *past)
{
    struct text error;
    /* The first sweep tries again, and warns if it fails too. */
    if (!writer->is_paused && !recorder_add_key_frame(writer->recorder, past, &error)) {
        pause_recording(writer, &error, &(struct text){0});
        writer->has_warned_of_pause = false;
    }
}

struct event_sink archive_writer_event_sink(struct archive_writer *writer)
{
    return event_queue_sink(&writer->events);
}

static bool add_events(struct archive_writer *writer, struct text *error)
{
    FOR_EACH (event, &writer->events.events)
        recorder_add_event(writer->recorder, event, event->wall);
    if (!recorder_flush(writer->recorder, error))
        return false;
    event_queue_clear(&writer->events);
    return true;
}

static bool add_key_frame(struct archive_writer *writer, const struct fabric *fabric,
                          struct text *error)
{
    writer->sweeps_since_key_frame = 0;
    return recorder_add_key_frame(writer->recorder, fabric, error);
}

/* A file that was not deleted goes on from its last whole block. */
static bool reopen_file(struct archive_writer *writer, struct text *error)
{
    if (writer->recorder && !recorder_is_gone(writer->recorder, false))
        return recorder_resume(writer->recorder) ||
               fail_with(error, "%s cannot be written any further", writer->request.file);
    recorder_close(writer->recorder);
    writer->recorder = recorder_open(writer->request.file, false, error);
    return writer->recorder;
}

/* Goes on with a key frame: in a folder's next file, or in the one file. */
static bool begin_again(struct archive_writer *writer, const struct fabric *fabric,
                        struct text *error)
{
    if (writer->request.folder ? !begin_segment(writer, fabric->sweep.wall, error)
                               : !reopen_file(writer, error))
        return false;
    add_site(writer);
    writer->segment_began = fabric->now;
    writer->is_paused = false;
    return add_key_frame(writer, fabric, error);
}

/* A file's name must tell the time by which it was recorded, so a step of the clock ends it. */
static void follow_clock(struct archive_writer *writer, const struct fabric *fabric)
{
    micros step = fabric->clock_step, since_opened = fabric->sweep.wall - writer->segment.begins;
    if (!writer->segment_began) {
        writer->segment_began = fabric->now;
        step = 0; /* A step during a restart is in the file's name already. */
        if (since_opened < 0 || since_opened > LONGEST_DISCOVERY)
            step = since_opened;
    }
    writer->must_rotate |= step != 0;
    writer->clock_went_back |= step < 0;
}

static void measure_segment(struct archive_writer *writer, const struct fabric *fabric)
{
    segment_list *segments = &writer->retention.segments;
    struct segment *last = segments->count ? &segments->items[segments->count - 1] : NULL;
    if (!last || segment_compare(last, &writer->segment) != 0)
        return;
    last->size = recorder_size(writer->recorder);
    last->length = MAX(fabric->now - writer->segment_began, 1);
}

static bool end_sweep(struct archive_writer *writer, const struct fabric *fabric,
                      struct text *error)
{
    uint64_t apart = CLAMP(SAMPLES_A_KEY_FRAME / (fabric->linked_ports.count + 1),
                           LEAST_SWEEPS_APART, MOST_SWEEPS_APART);
    if (writer->request.folder) {
        measure_segment(writer, fabric);
        /* A file that has only just had a key frame goes on, so that not all of it is those. */
        if (writer->must_rotate ||
            (writer->sweeps_since_key_frame && retention_wants_new_segment(&writer->retention)))
            return begin_again(writer, fabric, error);
    }
    return ++writer->sweeps_since_key_frame < apart || add_key_frame(writer, fabric, error);
}

static void downsample_and_prune(struct archive_writer *writer, const struct fabric *fabric)
{
    struct retention *retention = &writer->retention;
    struct downsampling_rule rule = downsampling_rule_for(fabric->linked_ports.count);
    if (downsampler_step(&writer->downsampler, retention->folder, &retention->segments,
                         retention_count_older(retention, rule.age), rule.omits_ports))
        retention_refresh(retention);
    measure_segment(writer, fabric);
    retention_prune(retention, false);
}

static bool warn_of_disk_space(struct archive_writer *writer, struct text *message)
{
    if (writer->has_warned_of_disk_space || !writer->retention.was_short_of_room)
        return false;
    writer->has_warned_of_disk_space = true;
    *message =
        text_of("The disk of %s is nearly full, so the oldest recordings are given up early.",
                writer->request.folder);
    return true;
}

bool archive_writer_follow_up(struct archive_writer *writer, const struct reading *reading,
                              const struct fabric *fabric, struct text *message)
{
    const char *folder = writer->request.folder;
    bool is_sweep = reading->kind == READING_SWEEP, was_paused = writer->is_paused;
    struct text error;
    if ((!is_sweep && reading->kind != READING_PHASE) || !fabric->sweeps)
        return false;
    event_queue_date(&writer->events, fabric);
    if (is_sweep)
        follow_clock(writer, fabric);
    if (was_paused && (!is_sweep || fabric->now < writer->retry_at))
        return false;
    writer->retry_at = fabric->now + RETRY_PERIOD;
    bool was_deleted = is_sweep && !was_paused && recorder_is_gone(writer->recorder, folder);
    bool begins_again = was_paused || was_deleted;
    if ((begins_again && !begin_again(writer, fabric, &error)) || !add_events(writer, &error) ||
        (is_sweep && !begins_again && !end_sweep(writer, fabric, &error)))
        return pause_recording(writer, &error, message);
    if (folder && is_sweep)
        downsample_and_prune(writer, fabric);

    if (was_deleted)
        *message =
            text_of("The file that was being recorded to was removed. Recording goes on in %s.",
                    folder ? segment_path(folder, &writer->segment).s : writer->request.file);
    else if (writer->has_warned_of_pause)
        *message = text_of("Recording goes on.");
    else
        return warn_of_disk_space(writer, message);
    writer->has_warned_of_pause = false;
    return true;
}

bool archive_writer_is_paused(const struct archive_writer *writer)
{
    return writer->is_paused;
}

void archive_writer_rotate(struct archive_writer *writer)
{
    writer->must_rotate = true;
}

void archive_writer_close(struct archive_writer *writer)
{
    if (!writer)
        return;
    downsampler_stop(&writer->downsampler);
    recorder_close(writer->recorder);
    event_queue_clear(&writer->events);
    if (writer->lock >= 0)
        close(writer->lock);
    retention_release(&writer->retention);
    free(writer->site.items);
    free(writer);
}
