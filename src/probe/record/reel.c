#include "probe/record/reel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_EVENTS = 50000 };

static struct text path_of(const struct reel *reel, const struct reel_file *file)
{
    return reel->is_folder ? segment_path(reel->path, &file->segment) : text_of("%s", reel->path);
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
            (segment > segments.items && segment[-1].begins == segment->begins))
            continue;
        FOR_EACH (old, &reel->files) {
            if (old->segment.begins == segment->begins && old->segment.form == segment->form) {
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

static bool is_newest(const struct reel *reel, micros begins)
{
    return !reel->files.count || begins >= reel->files.items[reel->files.count - 1].segment.begins;
}

static const struct contents *contents_of(struct reel *reel, struct reel_file *file)
{
    if (file->is_scanned)
        return &file->contents;
    contents_scan(&file->contents, path_of(reel, file).s);
    if (!reel->is_folder && !reel->is_followed && !file->contents.sweeps.count)
        contents_decode(&file->contents, reel->path);
    file->is_scanned =
        !is_newest(reel, file->segment.begins) || (!reel->is_folder && !reel->is_followed);
    return &file->contents;
}

static bool open_file(struct reel *reel, const struct reel_file *file, struct text *problem)
{
    struct text path = path_of(reel, file);
    tape_close(&reel->tape);
    reel->open_file = file->segment.begins;
    reel->block = 0;
    bool opened =
        tape_open(&reel->tape, fopen(reel->is_folder ? path.s : reel->path, "re"), path.s, problem);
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
    if (!reel->is_folder || (is_newest(reel, reel->open_file) &&
                             (!list_files(reel) || is_newest(reel, reel->open_file))))
        return false;
    if (reel->tape.file && reel->tape.is_growing) {
        reel->tape.is_growing = reel->tape.ended = false;
        return true;
    }
    reel->has_lost_some |= reel->tape.was_damaged;
    list_files(reel);
    FOR_EACH (file, &reel->files) {
        if (file->segment.begins > reel->open_file) {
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

/* The last that began before then, or else the first; NULL if there is none. */
static struct reel_file *file_at(const struct reel *reel, micros wall)
{
    size_t count = reel->files.count;
    while (count > 1 && reel->files.items[count - 1].segment.begins + MILLISECOND > wall)
        count--;
    return count ? &reel->files.items[count - 1] : NULL;
}

void reel_head_for(struct reel *reel, micros wall)
{
    struct key_frame_place place = {0};
    list_files(reel);
    struct reel_file *file = file_at(reel, wall);
    if (!file)
        return;
    const struct contents *contents = contents_of(reel, file);
    FOR_EACH (key_frame, &contents->key_frames)
        place = key_frame->wall < wall ? *key_frame : place;
    bool is_open = reel->tape.file && file->segment.begins == reel->open_file;
    if (is_open && reel->last_sweep && reel->last_sweep >= place.wall && reel->last_sweep < wall)
        return;
    if ((is_open || open_file(reel, file, &reel->trouble)) && tape_seek(&reel->tape, place.offset))
        reel->last_sweep = 0;
}

void reel_close(struct reel *reel)
{
    tape_close(&reel->tape);
    FOR_EACH (file, &reel->files)
        contents_release(&file->contents);
    free(reel->files.items);
}

/* The nearest sweep on one side of a time; 0 if there is none. */
static micros neighbour(struct reel *reel, micros wall, int side)
{
    struct reel_file *first = file_at(reel, wall);
    for (long at = first ? first - reel->files.items : -1;
         at >= 0 && (size_t)at < reel->files.count; at += side) {
        micros nearest = 0;
        const struct contents *contents = contents_of(reel, &reel->files.items[at]);
        FOR_EACH (sweep, &contents->sweeps)
            if (side < 0 ? *sweep < wall : *sweep > wall && !nearest)
                nearest = *sweep;
        if (nearest)
            return nearest;
    }
    return 0;
}

micros reel_step(struct reel *reel, micros wall, int sweeps)
{
    list_files(reel);
    for (micros next; sweeps && (next = neighbour(reel, wall, sweeps < 0 ? -1 : 1));
         sweeps += sweeps < 0 ? 1 : -1)
        wall = next;
    return wall;
}

micros reel_beginning(struct reel *reel)
{
    return neighbour(reel, 0, 1);
}

micros reel_end(struct reel *reel)
{
    list_files(reel);
    return neighbour(reel, NEVER, -1);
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
