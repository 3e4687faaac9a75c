#include "store/recording/reel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_EVENTS = 50000 };

/* Thinned sweeps are this far apart, so two that are closer tell of the same moment. */
#define SAME_MOMENT MINUTE

static struct path_name path_of(const struct reel *reel, const struct reel_file *file)
{
    return reel->is_folder ? segment_path(reel->path, &file->segment)
                           : path_name_of("%s", reel->path);
}

/* A recorder may have added files, thinned some and deleted others. Those it left alone keep their
 * contents. */
static bool list_files(struct reel *reel)
{
    segment_list segments = {0};
    __typeof__(reel->files) files = {0};
    if (!reel->is_folder || !archive_list(reel->path, &segments))
        return !reel->is_folder;
    FOR_EACH (segment, &segments) {
        struct reel_file file = {*segment};
        if (segment->form == SEGMENT_BEING_THINNED || !segment->size ||
            (segment > segments.items && segment_compare(segment - 1, segment) == 0))
            continue;
        FOR_EACH (old, &reel->files) {
            if (segment_compare(&old->segment, segment) == 0 &&
                old->segment.form == segment->form) {
                file = *old;
                old->contents = (struct contents){0};
            }
        }
        VECTOR_ADD(&files, file);
    }
    FOR_EACH (old, &reel->files)
        contents_release(&old->contents);
    free(reel->files.items);
    free(segments.items);
    reel->files = files;
    return true;
}

static bool is_newest(const struct reel *reel, const struct segment *segment)
{
    return !reel->files.count ||
           segment_compare(segment, &reel->files.items[reel->files.count - 1].segment) >= 0;
}

static const struct contents *contents_of(struct reel *reel, struct reel_file *file)
{
    if (file->is_scanned)
        return &file->contents;
    contents_scan(&file->contents, path_of(reel, file).s);
    if (!reel->is_folder && !reel->is_followed && !file->contents.sweeps.count)
        contents_decode(&file->contents, reel->path);
    file->is_scanned = !is_newest(reel, &file->segment) || (!reel->is_folder && !reel->is_followed);
    return &file->contents;
}

static bool open_file(struct reel *reel, const struct reel_file *file, struct text *problem)
{
    struct path_name path = path_of(reel, file);
    tape_close(&reel->tape);
    reel->open_file = file->segment;
    reel->block = 0;
    bool opened = tape_open(&reel->tape, fopen(path.s, "re"), path.s, problem);
    reel->tape.is_growing = reel->is_folder || reel->is_followed;
    return opened;
}

bool reel_open(struct reel *reel, const char *path, bool is_followed, struct text *problem)
{
    struct stat status;
    *reel = (struct reel){path, stat(path, &status) == 0 && S_ISDIR(status.st_mode), is_followed};
    if (!reel->is_folder)
        VECTOR_ADD(&reel->files, (struct reel_file){.is_scanned = false});
    if (!list_files(reel))
        return fail_with(problem, "%s: %s", path, strerror(errno));
    if (!reel->files.count)
        return fail_with(problem, "%s holds no recording; --record-dir makes them", path);
    /* One bad file in a folder must not hide the others. */
    bool opened =
        open_file(reel, reel->files.items, reel->files.count > 1 ? &reel->trouble : problem);
    if (!opened && errno == EACCES)
        return fail_with(problem, "%s: %s", path_of(reel, reel->files.items).s, strerror(EACCES));
    return opened || reel->files.count > 1;
}

static void note_trouble(struct reel *reel)
{
    if (reel->tape.trouble.length)
        reel->trouble = reel->tape.trouble;
    reel->has_lost_some |= reel->tape.was_damaged && !reel->tape.ended;
    reel->tape.was_damaged &= reel->tape.ended;
}

/* A file that has a successor has stopped growing, and gets one more look in case it just did. */
static bool move_on(struct reel *reel)
{
    note_trouble(reel);
    if (!reel->is_folder || (is_newest(reel, &reel->open_file) &&
                             (!list_files(reel) || is_newest(reel, &reel->open_file))))
        return false;
    if (reel->tape.file && reel->tape.is_growing) {
        reel->tape.is_growing = reel->tape.ended = false;
        return true;
    }
    reel->has_lost_some |= reel->tape.was_damaged;
    list_files(reel);
    FOR_EACH (file, &reel->files) {
        if (segment_compare(&file->segment, &reel->open_file) > 0) {
            reel->has_lost_some |= !open_file(reel, file, &reel->trouble);
            return true;
        }
    }
    return false;
}

bool reel_next(struct reel *reel, struct reading *reading)
{
    for (;;) {
        if (!reel->tape.file || !tape_next(&reel->tape, reading)) {
            if (!move_on(reel))
                return false;
            continue;
        }
        if (reel->block != reel->tape.blocks) {
            reel->block = reel->tape.blocks;
            reel->skips_block = reel->tape.label.kind == LABEL_KEY_FRAME &&
                                reel->tape.label.wall == reel->last_sweep && reel->last_sweep;
            note_trouble(reel);
        }
        if (reading->kind == READING_SWEEP)
            reel->last_sweep = reading->sweep.wall;
        if (!reel->skips_block)
            return true;
    }
}

/* Where a sweep is in the recording. */
struct place {
    size_t file, sweep;
    micros wall; /* 0 if there is no such sweep */
};

static bool ends_a_clock(const struct reel *reel, size_t file)
{
    const struct reel_file *files = reel->files.items;
    return file + 1 == reel->files.count ||
           files[file + 1].segment.setbacks != files[file].segment.setbacks;
}

/*
 * Where the clock was set back, a time comes twice. The stretch that is being played is preferred,
 * and otherwise the later one, whose clock was the corrected one.
 */
static bool is_better(const struct reel *reel, struct place new, struct place old, micros wall)
{
    if (!old.wall || new.wall == wall || old.wall == wall)
        return old.wall != wall;
    if (llabs(new.wall - old.wall) > SAME_MOMENT)
        return new.wall < old.wall;
    unsigned old_clock = reel->files.items[old.file].segment.setbacks;
    unsigned new_clock = reel->files.items[new.file].segment.setbacks;
    if (old_clock == new_clock && old.file != new.file)
        return new.wall < old.wall;
    return old_clock == new_clock || !reel->last_sweep || old_clock != reel->open_file.setbacks;
}

/* Considers each sweep of the file with which its clock reached that time. False if it has none. */
static bool search_file(struct reel *reel, size_t file, micros wall, struct place *best)
{
    const struct contents *contents = contents_of(reel, &reel->files.items[file]);
    bool has_any = false;
    for (size_t i = 0; i < contents->sweeps.count; i++) {
        struct place place = {file, i, contents->sweeps.items[i]};
        micros before = i ? contents->sweeps.items[i - 1] : 0;
        if (place.wall < wall || (before >= wall && before <= place.wall))
            continue;
        has_any = true;
        if (is_better(reel, place, *best, wall))
            *best = place;
    }
    return has_any;
}

/* The first sweep at that time or later. The files' names tell which few need to be searched. */
static struct place find_sweep(struct reel *reel, micros wall)
{
    struct place best = {0};
    bool is_found = false; /* among the files of this clock */
    for (size_t file = 0; file < reel->files.count; file++) {
        /* A clock's last file ends with the sweep that met the step, whose time may be any. */
        if (ends_a_clock(reel, file)) {
            search_file(reel, file, wall, &best);
            is_found = false;
        } else if (!is_found && reel->files.items[file + 1].segment.begins + MILLISECOND > wall) {
            is_found = search_file(reel, file, wall, &best);
        }
    }
    return best;
}

/* Moves to the next sweep that was recorded, or with a `side` of -1, to the one before. */
static bool move(struct reel *reel, struct place *place, int side)
{
    for (size_t file = place->file; file < reel->files.count; file += side) {
        const struct contents *contents = contents_of(reel, &reel->files.items[file]);
        size_t at = side > 0 ? 0 : contents->sweeps.count - 1;
        if (file == place->file && place->wall)
            at = place->sweep + side;
        if (at < contents->sweeps.count) {
            *place = (struct place){file, at, contents->sweeps.items[at]};
            return true;
        }
    }
    return false;
}

static struct place last_sweep(struct reel *reel)
{
    struct place place = {reel->files.count - 1};
    move(reel, &place, -1);
    return place;
}

static bool has_sweep(const struct contents *contents, size_t from, size_t until, micros wall)
{
    while (from < until && contents->sweeps.items[from] != wall)
        from++;
    return from < until;
}

void reel_head_for(struct reel *reel, micros wall)
{
    struct key_frame_place start = {0};
    list_files(reel);
    struct place place = find_sweep(reel, wall);
    if (!place.wall && !(place = last_sweep(reel)).wall)
        return;
    struct reel_file *file = &reel->files.items[place.file];
    const struct contents *contents = &file->contents;
    FOR_EACH (key_frame, &contents->key_frames)
        if (key_frame->sweeps_before <= place.sweep)
            start = *key_frame;
    bool is_open = reel->tape.file && segment_compare(&file->segment, &reel->open_file) == 0;
    if (is_open && reel->last_sweep &&
        (reel->last_sweep == start.wall ||
         has_sweep(contents, start.sweeps_before, place.sweep, reel->last_sweep)))
        return;
    if ((is_open || open_file(reel, file, &reel->trouble)) && tape_seek(&reel->tape, start.offset))
        reel->last_sweep = 0;
}

void reel_close(struct reel *reel)
{
    tape_close(&reel->tape);
    FOR_EACH (file, &reel->files)
        contents_release(&file->contents);
    free(reel->files.items);
}

micros reel_find(struct reel *reel, micros wall)
{
    list_files(reel);
    return find_sweep(reel, wall).wall;
}

micros reel_step(struct reel *reel, micros wall, int sweeps)
{
    list_files(reel);
    struct place place = find_sweep(reel, wall);
    if (!sweeps || (!place.wall && sweeps > 0))
        return wall;
    /* From between two sweeps, or from after the last, one step has been taken already. */
    if (!place.wall) {
        place = last_sweep(reel);
        sweeps++;
    } else if (place.wall != wall && sweeps > 0) {
        sweeps--;
    }
    int side = sweeps < 0 ? -1 : 1;
    while (sweeps && place.wall && move(reel, &place, side))
        sweeps -= side;
    return place.wall ? place.wall : wall;
}

micros reel_beginning(struct reel *reel)
{
    struct place place = {0};
    move(reel, &place, 1);
    return place.wall;
}

micros reel_end(struct reel *reel)
{
    list_files(reel);
    return last_sweep(reel).wall;
}

bool reel_survey(struct reel *reel, struct timeline *timeline)
{
    size_t total = 0;
    FOR_EACH (file, &reel->files) {
        if (file->contents.scanned)
            continue;
        contents_scan(&file->contents, path_of(reel, file).s);
        return true;
    }
    if (reel->is_followed)
        reel_end(reel);
    timeline->first = timeline->last = 0;
    timeline->events.count = 0;
    FOR_EACH (file, &reel->files)
        total += file->contents.events.count;
    FOR_EACH (file, &reel->files) {
        const struct contents *contents = &file->contents;
        FOR_EACH (event, &contents->events)
            if (total-- <= MOST_EVENTS)
                VECTOR_ADD(&timeline->events, *event);
        if (!contents->sweeps.count)
            continue;
        timeline->first = timeline->first ? timeline->first : contents->sweeps.items[0];
        timeline->last = contents->sweeps.items[contents->sweeps.count - 1];
    }
    return false;
}
