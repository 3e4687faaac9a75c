#include "store/recording/downsample.h"

#include "store/recording/recorder.h"
#include "store/recording/segment_index.h"
#include "store/recording/segment_reader.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define DOWNSAMPLE_PERIOD MINUTE
/* Every sweep is kept from this long before an incident begins or ends until as long after. */
#define DETAIL_MARGIN MINUTE
/* A fabric that always has an incident coming or going must not stay whole for ever. */
enum { DETAILED_PERCENT = 10, LEAST_DETAILED = 4, SWEEPS_A_KEY_FRAME = 50 };

struct downsampling {
    struct recorder *out;
    struct segment_index index;
    VECTOR(micros) moments; /* at which incidents began or ended */
    size_t detail_left;     /* stretches between key frames that may yet be kept whole */
    bool in_detail, keeps_block, in_key_frame, has_failed;
    micros last_kept; /* sweep */
    size_t kept_since_key_frame;
};

static void add_moments(struct downsampling *downsampling, const struct segment_index *index)
{
    FOR_EACH (event, &index->events)
        if (event->kind == EVENT_FINDING_BEGAN || event->kind == EVENT_FINDING_ENDED)
            VECTOR_ADD(&downsampling->moments, event->time);
}

static bool is_near_an_incident(const struct downsampling *downsampling, micros from)
{
    const struct segment_index *index = &downsampling->index;
    micros until = index->sweeps.count ? index->sweeps.items[index->sweeps.count - 1] : from;
    FOR_EACH (next, &index->key_frames)
        until = next->wall > from ? MIN(until, next->wall) : until;
    FOR_EACH (moment, &downsampling->moments)
        if (*moment >= from - DETAIL_MARGIN && *moment <= until + DETAIL_MARGIN)
            return true;
    return false;
}

static void end_block(struct downsampling *downsampling)
{
    downsampling->has_failed |=
        downsampling->in_key_frame && !recorder_end_key_frame(downsampling->out, &(struct text){0});
    downsampling->in_key_frame = false;
}

/* A stretch in full detail needs its key frame, since the downsampled sweeps before it left the
 * state only near. */
static void begin_block(struct downsampling *downsampling, const struct segment_reader *reader)
{
    const struct index_block *index_block = &reader->index_block;
    bool is_first = reader->blocks == 1;
    end_block(downsampling);
    if (index_block->kind == INDEX_KEY_FRAME || is_first) {
        downsampling->in_detail =
            downsampling->detail_left && is_near_an_incident(downsampling, index_block->wall);
        downsampling->detail_left -= downsampling->in_detail;
    }
    if (index_block->kind != INDEX_KEY_FRAME) {
        downsampling->keeps_block =
            downsampling->in_detail || is_first ||
            llabs(index_block->wall - downsampling->last_kept) >= DOWNSAMPLE_PERIOD - SECOND / 2;
        return;
    }
    downsampling->keeps_block = downsampling->in_key_frame =
        downsampling->in_detail || is_first || reader->was_damaged ||
        downsampling->kept_since_key_frame >= SWEEPS_A_KEY_FRAME;
    if (downsampling->in_key_frame) {
        recorder_begin_key_frame(downsampling->out, index_block->wall);
        downsampling->kept_since_key_frame = 0;
        downsampling->last_kept = index_block->wall;
    }
}

static bool is_a_sample(const struct reading *reading)
{
    return reading->kind == READING_COUNTERS || reading->kind == READING_FOCUS_SAMPLE ||
           reading->kind == READING_SWEEP ||
           (reading->kind == READING_ATTRIBUTE && attribute_is_of_phy(reading->attribute.id));
}

static void pass_on(struct downsampling *downsampling, const struct segment_reader *reader,
                    struct reading *reading)
{
    if (!downsampling->keeps_block &&
        (reader->index_block.kind == INDEX_KEY_FRAME || is_a_sample(reading)))
        return;
    if (reading->kind == READING_SWEEP) {
        reading->sweep.delay = downsampling->in_detail
                                   ? reading->sweep.delay
                                   : MAX(reading->sweep.delay, DOWNSAMPLE_PERIOD);
        downsampling->last_kept = reading->sweep.wall;
        downsampling->kept_since_key_frame++;
    }
    downsampling->has_failed |= !recorder_add(downsampling->out, reading, &(struct text){0});
}

static void pass_on_event(void *context, const struct event *event)
{
    struct downsampling *downsampling = context;
    end_block(downsampling);
    recorder_add_event(downsampling->out, event, event->time);
}

static bool downsample(struct downsampling *downsampling, const char *from)
{
    struct segment_reader reader;
    struct text error;
    if (!segment_reader_open(&reader, fopen(from, "re"), from, &error))
        return false;
    reader.on_event = pass_on_event;
    reader.context = downsampling;
    uint64_t block = 0;
    for (struct reading reading; segment_reader_next(&reader, &reading);
         reader.was_damaged = false) {
        if (reader.blocks != block)
            begin_block(downsampling, &reader);
        block = reader.blocks;
        pass_on(downsampling, &reader, &reading);
    }
    end_block(downsampling);
    /* Version 1 has no index blocks, by which the sweeps to keep are chosen. */
    bool is_indexed = reader.version > 1;
    segment_reader_close(&reader);
    return is_indexed && recorder_flush(downsampling->out, &error) && !downsampling->has_failed;
}

bool downsample_segment(const char *folder, const struct segment *segment,
                        const struct segment *before, const struct segment *after)
{
    struct segment being_downsampled = segment_as(segment, SEGMENT_BEING_DOWNSAMPLED);
    struct segment downsampled = segment_as(segment, SEGMENT_DOWNSAMPLED);
    struct path_name whole = segment_path(folder, segment);
    struct path_name draft = segment_path(folder, &being_downsampled);
    const struct segment *neighbours[] = {before, after};
    struct downsampling downsampling = {recorder_open(draft.s, true, &(struct text){0})};
    segment_index_scan(&downsampling.index, whole.s);
    add_moments(&downsampling, &downsampling.index);
    for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
        struct segment_index index = {0};
        if (neighbours[i])
            segment_index_scan(&index, segment_path(folder, neighbours[i]).s);
        add_moments(&downsampling, &index);
        segment_index_release(&index);
    }
    downsampling.detail_left =
        MAX(downsampling.index.key_frames.count * DETAILED_PERCENT / 100, LEAST_DETAILED);
    bool ok =
        downsampling.out && downsample(&downsampling, whole.s) && recorder_sync(downsampling.out);
    recorder_close(downsampling.out);
    /* The whole may have been pruned meanwhile, and must not come back. */
    ok = draft_finish(&draft, segment_path(folder, &downsampled).s,
                      ok && access(whole.s, F_OK) == 0);
    if (ok)
        unlink(whole.s);
    segment_index_release(&downsampling.index);
    free(downsampling.moments.items);
    return ok;
}

bool downsampler_step(struct downsampler *downsampler, const char *folder,
                      const segment_list *segments, size_t old_count)
{
    if (downsampler->child > 0) {
        /* The loop may have reaped it already. */
        downsampler->child =
            waitpid(downsampler->child, NULL, WNOHANG) == 0 ? downsampler->child : 0;
        return !downsampler->child;
    }
    assert(!old_count || old_count < segments->count);
    for (size_t i = 0; i < old_count; i++) {
        const struct segment *segment = &segments->items[i];
        if (segment->form != SEGMENT_WHOLE || segment_compare(segment, &downsampler->tried) <= 0)
            continue;
        downsampler->tried = *segment;
        if ((downsampler->child = fork()) != 0)
            return false;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setpriority(PRIO_PROCESS, 0, PRIO_MAX);
        _exit(!downsample_segment(folder, segment, i ? segment - 1 : NULL, segment + 1));
    }
    return false;
}

void downsampler_stop(struct downsampler *downsampler)
{
    if (downsampler->child > 0 && waitpid(downsampler->child, NULL, WNOHANG) == 0 &&
        kill(downsampler->child, SIGKILL) == 0)
        waitpid(downsampler->child, NULL, 0);
}

void downsampler_tidy(const char *folder, const segment_list *segments)
{
    FOR_EACH (segment, segments)
        if (segment->form == SEGMENT_BEING_DOWNSAMPLED ||
            (segment > segments->items && segment_compare(segment - 1, segment) == 0))
            unlink(segment_path(folder, segment).s);
}
