#include "store/recording/downsample.h"

#include "store/recording/port_filter.h"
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
/* Every port is kept as it was live at an incident's beginning or end, but no oftener than this. */
#define LIVE_MOMENTS_APART (15 * SECOND)
/* A fabric that always has an incident coming or going must not stay whole for ever. */
enum { DETAILED_PERCENT = 10, LEAST_DETAILED = 4, SWEEPS_A_KEY_FRAME = 50 };
/* Where ports are omitted, the detail of an hour may take this much of the whole hour's size. */
enum { OMITTING_PERCENT = 1 };
/* Up to so many busy ports, a week fits in 15 GB with a whole day, and every port's detail. */
enum { MOST_PORTS_IN_FULL = 6000 };

struct downsampling_rule downsampling_rule_for(size_t linked_ports)
{
    return linked_ports <= MOST_PORTS_IN_FULL ? (struct downsampling_rule){DAY, false}
                                              : (struct downsampling_rule){16 * HOUR, true};
}

struct downsampling {
    struct recorder *out;
    bool omits_ports;
    struct segment_index index;
    VECTOR(struct event) events; /* of this file and its neighbours */
    size_t stretches_left;       /* between key frames, that may yet be kept in detail */
    off_t detail_bytes_left, size_before_block;
    bool in_detail, keeps_block, in_key_frame, has_failed;
    /* A reader takes a pause for a gap in watching, until a sweep has told it of the new pace. */
    bool has_told_pace;
    struct port_filter filter;
    enum other_ports others;
    micros last_sweep, last_complete, last_as_live; /* times of day */
    size_t complete_since_key_frame;
};

static void add_events(struct downsampling *downsampling, const struct segment_index *index)
{
    FOR_EACH (event, &index->events)
        VECTOR_ADD(&downsampling->events, *event);
}

static bool has_incident_edge(const struct downsampling *downsampling, micros from, micros until)
{
    FOR_EACH (event, &downsampling->events)
        if ((event->kind == EVENT_FINDING_BEGAN || event->kind == EVENT_FINDING_ENDED) &&
            event->wall >= from && event->wall <= until)
            return true;
    return false;
}

/* Decides whether to keep the detail of the sweeps from `wall` up to the next key frame. */
static void begin_stretch(struct downsampling *downsampling, micros wall)
{
    const struct segment_index *index = &downsampling->index;
    micros end = index->sweeps.count ? index->sweeps.items[index->sweeps.count - 1] : wall;
    FOR_EACH (next, &index->key_frames)
        end = next->wall > wall ? MIN(end, next->wall) : end;
    micros from = wall - DETAIL_MARGIN, until = end + DETAIL_MARGIN;
    downsampling->in_detail = downsampling->stretches_left && downsampling->detail_bytes_left > 0 &&
                              has_incident_edge(downsampling, from, until);
    downsampling->stretches_left -= downsampling->in_detail;
    port_filter_forget_names(&downsampling->filter);
    FOR_EACH (event, &downsampling->events)
        if (event->wall >= from && event->wall <= until)
            port_filter_name(&downsampling->filter, event);
}

static void end_block(struct downsampling *downsampling)
{
    downsampling->has_failed |=
        downsampling->in_key_frame && !recorder_end_key_frame(downsampling->out, &(struct text){0});
    downsampling->in_key_frame = false;
    off_t size = recorder_size(downsampling->out);
    if (downsampling->in_detail && downsampling->omits_ports)
        downsampling->detail_bytes_left -= size - downsampling->size_before_block;
    downsampling->size_before_block = size;
}

/* Detail begins with a key frame, since the downsampled sweeps before it left the state only near.
 */
static void begin_key_frame(struct downsampling *downsampling, const struct segment_reader *reader)
{
    micros wall = reader->index_block.wall;
    bool was_in_detail = downsampling->in_detail;
    begin_stretch(downsampling, wall);
    bool is_wanted = downsampling->in_detail
                         ? !was_in_detail || !downsampling->omits_ports
                         : downsampling->complete_since_key_frame >= SWEEPS_A_KEY_FRAME;
    downsampling->keeps_block = downsampling->in_key_frame =
        is_wanted || reader->blocks == 1 || reader->was_damaged;
    if (!downsampling->in_key_frame)
        return;
    recorder_begin_key_frame(downsampling->out, wall);
    downsampling->complete_since_key_frame = 0;
    downsampling->has_told_pace = false;
    downsampling->last_sweep = downsampling->last_complete = wall;
}

static void begin_sweep(struct downsampling *downsampling, const struct segment_reader *reader)
{
    micros wall = reader->index_block.wall;
    bool is_first = reader->blocks == 1;
    if (is_first)
        begin_stretch(downsampling, wall);
    downsampling->in_detail &= downsampling->detail_bytes_left > 0;
    bool is_due =
        is_first || llabs(wall - downsampling->last_complete) >= DOWNSAMPLE_PERIOD - SECOND / 2;
    downsampling->keeps_block = downsampling->in_detail || is_due || !downsampling->has_told_pace;
    downsampling->others = is_due ? OTHERS_AVERAGED : OTHERS_OMITTED;
    if (downsampling->in_detail && llabs(wall - downsampling->last_as_live) >= LIVE_MOMENTS_APART &&
        has_incident_edge(downsampling, downsampling->last_sweep + 1, wall)) {
        downsampling->others = OTHERS_AS_LIVE;
        downsampling->last_as_live = wall;
    }
}

static void begin_block(struct downsampling *downsampling, const struct segment_reader *reader)
{
    end_block(downsampling);
    if (reader->index_block.kind == INDEX_KEY_FRAME)
        begin_key_frame(downsampling, reader);
    else
        begin_sweep(downsampling, reader);
}

static bool is_a_sample(const struct reading *reading)
{
    return reading->kind == READING_COUNTERS || reading->kind == READING_FOCUS_SAMPLE ||
           reading->kind == READING_SWEEP ||
           (reading->kind == READING_ATTRIBUTE && attribute_is_of_phy(reading->attribute.id));
}

static void write_reading(void *context, const struct reading *reading)
{
    struct downsampling *downsampling = context;
    downsampling->has_failed |= !recorder_add(downsampling->out, reading, &(struct text){0});
}

static void pass_on(struct downsampling *downsampling, const struct segment_reader *reader,
                    struct reading *reading)
{
    if (!downsampling->keeps_block &&
        (reader->index_block.kind == INDEX_KEY_FRAME || is_a_sample(reading)))
        return;
    bool is_filtered = downsampling->in_detail && downsampling->omits_ports;
    if (reading->kind == READING_SWEEP) {
        if (!downsampling->in_detail)
            reading->sweep.delay = MAX(reading->sweep.delay, DOWNSAMPLE_PERIOD);
        downsampling->has_told_pace = !downsampling->in_detail;
        downsampling->last_sweep = reading->sweep.wall;
        if (!is_filtered || downsampling->others != OTHERS_OMITTED) {
            downsampling->last_complete = reading->sweep.wall;
            downsampling->complete_since_key_frame++;
        }
    }
    if (is_filtered)
        port_filter_put(&downsampling->filter, reading, downsampling->others);
    else
        write_reading(downsampling, reading);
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

static void set_limits(struct downsampling *downsampling)
{
    const struct segment_index *index = &downsampling->index;
    micros length = index->sweeps.count
                        ? index->sweeps.items[index->sweeps.count - 1] - index->sweeps.items[0]
                        : 0;
    double size_of_an_hour = (double)index->scanned * HOUR / (double)CLAMP(length, MINUTE, HOUR);
    downsampling->detail_bytes_left = (off_t)(size_of_an_hour * OMITTING_PERCENT / 100);
    downsampling->stretches_left =
        MAX(index->key_frames.count * DETAILED_PERCENT / 100, LEAST_DETAILED);
}

bool downsample_segment(const char *folder, const struct segment *segment,
                        const struct segment *before, const struct segment *after, bool omits_ports)
{
    struct segment being_downsampled = segment_as(segment, SEGMENT_BEING_DOWNSAMPLED);
    struct segment downsampled = segment_as(segment, SEGMENT_DOWNSAMPLED);
    struct path_name whole = segment_path(folder, segment);
    struct path_name draft = segment_path(folder, &being_downsampled);
    const struct segment *neighbours[] = {before, after};
    struct downsampling downsampling = {recorder_open(draft.s, true, &(struct text){0}),
                                        omits_ports};
    downsampling.filter.out = (struct sink){write_reading, &downsampling};
    segment_index_scan(&downsampling.index, whole.s);
    add_events(&downsampling, &downsampling.index);
    for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
        struct segment_index index = {0};
        if (neighbours[i])
            segment_index_scan(&index, segment_path(folder, neighbours[i]).s);
        add_events(&downsampling, &index);
        segment_index_release(&index);
    }
    set_limits(&downsampling);
    bool ok =
        downsampling.out && downsample(&downsampling, whole.s) && recorder_sync(downsampling.out);
    recorder_close(downsampling.out);
    /* The whole may have been pruned meanwhile, and must not come back. */
    ok = draft_finish(&draft, segment_path(folder, &downsampled).s,
                      ok && access(whole.s, F_OK) == 0);
    if (ok)
        unlink(whole.s);
    segment_index_release(&downsampling.index);
    port_filter_release(&downsampling.filter);
    free(downsampling.events.items);
    return ok;
}

bool downsampler_step(struct downsampler *downsampler, const char *folder,
                      const segment_list *segments, size_t old_count, bool omits_ports)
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
        _exit(
            !downsample_segment(folder, segment, i ? segment - 1 : NULL, segment + 1, omits_ports));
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
