#include "store/recording/thinning.h"

#include "store/recording/contents.h"
#include "store/recording/recorder.h"
#include "store/recording/tape.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define THIN_PERIOD MINUTE
/* Every sweep is kept from this long before an incident begins or ends until as long after. */
#define DETAIL_MARGIN MINUTE
/* A fabric that always has an incident coming or going must not stay whole for ever. */
enum { DETAILED_PERCENT = 10, LEAST_DETAILED = 4, SWEEPS_A_KEY_FRAME = 50 };

struct thinning {
    struct recorder *out;
    struct contents contents;
    VECTOR(micros) moments; /* at which incidents began or ended */
    size_t detail_left;     /* stretches between key frames that may yet be kept whole */
    bool in_detail, keeps_block, in_key_frame, has_failed;
    micros last_kept; /* sweep */
    size_t kept_since_key_frame;
};

static void add_moments(struct thinning *thinning, const struct contents *contents)
{
    FOR_EACH (event, &contents->events)
        if (event->kind == EVENT_FINDING_BEGAN || event->kind == EVENT_FINDING_ENDED)
            VECTOR_ADD(&thinning->moments, event->time);
}

static bool is_near_an_incident(const struct thinning *thinning, micros from)
{
    const struct contents *contents = &thinning->contents;
    micros until =
        contents->sweeps.count ? contents->sweeps.items[contents->sweeps.count - 1] : from;
    FOR_EACH (next, &contents->key_frames)
        until = next->wall > from ? LESSER(until, next->wall) : until;
    FOR_EACH (moment, &thinning->moments)
        if (*moment >= from - DETAIL_MARGIN && *moment <= until + DETAIL_MARGIN)
            return true;
    return false;
}

static void end_block(struct thinning *thinning)
{
    thinning->has_failed |=
        thinning->in_key_frame && !recorder_end_key_frame(thinning->out, &(struct text){0});
    thinning->in_key_frame = false;
}

/* A stretch in full detail needs its key frame, since the thin sweeps before it left the state only
 * near. */
static void begin_block(struct thinning *thinning, const struct tape *tape)
{
    const struct label *label = &tape->label;
    bool is_first = tape->blocks == 1;
    end_block(thinning);
    if (label->kind == LABEL_KEY_FRAME || is_first) {
        thinning->in_detail = thinning->detail_left && is_near_an_incident(thinning, label->wall);
        thinning->detail_left -= thinning->in_detail;
    }
    if (label->kind != LABEL_KEY_FRAME) {
        thinning->keeps_block =
            thinning->in_detail || is_first ||
            llabs(label->wall - thinning->last_kept) >= THIN_PERIOD - SECOND / 2;
        return;
    }
    thinning->keeps_block = thinning->in_key_frame =
        thinning->in_detail || is_first || tape->was_damaged ||
        thinning->kept_since_key_frame >= SWEEPS_A_KEY_FRAME;
    if (thinning->in_key_frame) {
        recorder_begin_key_frame(thinning->out, label->wall);
        thinning->kept_since_key_frame = 0;
        thinning->last_kept = label->wall;
    }
}

static bool is_a_sample(const struct reading *reading)
{
    return reading->kind == READING_COUNTERS || reading->kind == READING_ZOOM ||
           reading->kind == READING_SWEEP ||
           (reading->kind == READING_ATTRIBUTE && attribute_is_of_phy(reading->attribute.id));
}

static void pass_on(struct thinning *thinning, const struct tape *tape, struct reading *reading)
{
    if (!thinning->keeps_block && (tape->label.kind == LABEL_KEY_FRAME || is_a_sample(reading)))
        return;
    if (reading->kind == READING_SWEEP) {
        reading->sweep.delay =
            thinning->in_detail ? reading->sweep.delay : GREATER(reading->sweep.delay, THIN_PERIOD);
        thinning->last_kept = reading->sweep.wall;
        thinning->kept_since_key_frame++;
    }
    thinning->has_failed |= !recorder_add(thinning->out, reading, &(struct text){0});
}

static void pass_on_event(void *context, const struct event *event)
{
    struct thinning *thinning = context;
    end_block(thinning);
    recorder_add_event(thinning->out, event, event->time);
}

static bool thin(struct thinning *thinning, const char *from)
{
    struct tape tape;
    struct text problem;
    if (!tape_open(&tape, fopen(from, "re"), from, &problem))
        return false;
    tape.on_event = pass_on_event;
    tape.context = thinning;
    uint64_t block = 0;
    for (struct reading reading; tape_next(&tape, &reading); tape.was_damaged = false) {
        if (tape.blocks != block)
            begin_block(thinning, &tape);
        block = tape.blocks;
        pass_on(thinning, &tape, &reading);
    }
    end_block(thinning);
    /* What only a later version understands would be lost. */
    bool is_ours = tape.version == RECORDING_VERSION && !tape.codec.met_foreign_record &&
                   !header_foreign_name(&tape.codec.header);
    tape_close(&tape);
    return is_ours && recorder_flush(thinning->out, &problem) && !thinning->has_failed;
}

bool thin_segment(const char *folder, const struct segment *segment, const struct segment *before,
                  const struct segment *after)
{
    struct segment being_thinned = segment_as(segment, SEGMENT_BEING_THINNED);
    struct segment thinned = segment_as(segment, SEGMENT_THINNED);
    struct path_name whole = segment_path(folder, segment);
    struct path_name draft = segment_path(folder, &being_thinned);
    const struct segment *neighbours[] = {before, after};
    struct thinning thinning = {recorder_open(draft.s, true, &(struct text){0})};
    contents_scan(&thinning.contents, whole.s);
    add_moments(&thinning, &thinning.contents);
    for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
        struct contents contents = {0};
        if (neighbours[i])
            contents_scan(&contents, segment_path(folder, neighbours[i]).s);
        add_moments(&thinning, &contents);
        contents_release(&contents);
    }
    thinning.detail_left =
        GREATER(thinning.contents.key_frames.count * DETAILED_PERCENT / 100, LEAST_DETAILED);
    bool ok = thinning.out && thin(&thinning, whole.s) && recorder_sync(thinning.out);
    recorder_close(thinning.out);
    /* The whole may have been pruned meanwhile, and must not come back. */
    ok = ok && access(whole.s, F_OK) == 0 && rename(draft.s, segment_path(folder, &thinned).s) == 0;
    unlink(ok ? whole.s : draft.s);
    contents_release(&thinning.contents);
    free(thinning.moments.items);
    return ok;
}

bool thinner_step(struct thinner *thinner, const char *folder, const segment_list *segments,
                  size_t old_count)
{
    if (thinner->child > 0) {
        /* The loop may have reaped it already. */
        thinner->child = waitpid(thinner->child, NULL, WNOHANG) == 0 ? thinner->child : 0;
        return !thinner->child;
    }
    assert(!old_count || old_count < segments->count);
    for (size_t i = 0; i < old_count; i++) {
        const struct segment *segment = &segments->items[i];
        if (segment->form != SEGMENT_WHOLE || segment_compare(segment, &thinner->tried) <= 0)
            continue;
        thinner->tried = *segment;
        if ((thinner->child = fork()) != 0)
            return false;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setpriority(PRIO_PROCESS, 0, PRIO_MAX);
        _exit(!thin_segment(folder, segment, i ? segment - 1 : NULL, segment + 1));
    }
    return false;
}

void thinner_stop(struct thinner *thinner)
{
    if (thinner->child > 0 && waitpid(thinner->child, NULL, WNOHANG) == 0 &&
        kill(thinner->child, SIGKILL) == 0)
        waitpid(thinner->child, NULL, 0);
}

void thinner_tidy(const char *folder, const segment_list *segments)
{
    FOR_EACH (segment, segments)
        if (segment->form == SEGMENT_BEING_THINNED ||
            (segment > segments->items && segment_compare(segment - 1, segment) == 0))
            unlink(segment_path(folder, segment).s);
}
