#include "store/recording/archive_reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_EVENTS = 50000 };

/* Downsampled sweeps are this far apart, so two that are closer stand for the same moment. */
#define SAME_TIME MINUTE

static struct path_name path_of(const struct archive_reader *archive,
                                const struct archive_file *file)
{
    return archive->is_folder ? segment_path(archive->path, &file->segment)
                              : path_name_of("%s", archive->path);
}

/* A recorder may have added, downsampled or deleted files. The others keep their indexes. */
static bool list_files(struct archive_reader *archive)
{
    segment_list segments = {0};
    __typeof__(archive->files) files = {0};
    if (!archive->is_folder || !archive_list_with_links(archive->path, &segments))
        return !archive->is_folder;
    FOR_EACH (segment, &segments) {
        struct archive_file file = {*segment};
        if (segment->form == SEGMENT_BEING_DOWNSAMPLED || !segment->size ||
            (segment > segments.items && segment_compare(segment - 1, segment) == 0))
            continue;
        FOR_EACH (old, &archive->files) {
            if (segment_compare(&old->segment, segment) == 0 &&
                old->segment.form == segment->form) {
                file = *old;
                old->index = (struct segment_index){0};
            }
        }
        VECTOR_ADD(&files, file);
    }
    FOR_EACH (old, &archive->files)
        segment_index_release(&old->index);
    free(archive->files.items);
    free(segments.items);
    archive->files = files;
    return true;
}

static bool is_newest(const struct archive_reader *archive, const struct segment *segment)
{
    return !archive->files.count ||
           segment_compare(segment, &archive->files.items[archive->files.count - 1].segment) >= 0;
}

static const struct segment_index *index_of(struct archive_reader *archive,
                                            struct archive_file *file)
{
    if (file->is_scanned)
        return &file->index;
    segment_index_scan(&file->index, path_of(archive, file).s);
    if (!archive->is_folder && !archive->is_followed && !file->index.sweeps.count)
        segment_index_decode(&file->index, archive->path);
    file->is_scanned =
        !is_newest(archive, &file->segment) || (!archive->is_folder && !archive->is_followed);
    return &file->index;
}

static bool open_file(struct archive_reader *archive, const struct archive_file *file,
                      struct text *error)
{
    struct path_name path = path_of(archive, file);
    segment_reader_close(&archive->reader);
    archive->open_file = file->segment;
    archive->block = 0;
    bool opened = segment_reader_open(&archive->reader, fopen(path.s, "re"), path.s, error);
    archive->reader.is_growing = archive->is_folder || archive->is_followed;
    return opened;
}

bool archive_reader_open(struct archive_reader *archive, const char *path, bool is_followed,
                         struct text *error)
{
    struct stat status;
    *archive = (struct archive_reader){path, stat(path, &status) == 0 && S_ISDIR(status.st_mode),
                                       is_followed};
    if (!archive->is_folder)
        VECTOR_ADD(&archive->files, (struct archive_file){.is_scanned = false});
    if (!list_files(archive))
        return fail_with(error, "%s: %s", path, strerror(errno));
    if (!archive->files.count)
        return fail_with(error, "%s holds no recording; --record-dir makes them", path);
    /* One bad file in a folder must not hide the others. */
    bool opened = open_file(archive, archive->files.items,
                            archive->files.count > 1 ? &archive->warning : error);
    if (!opened && errno == EACCES)
        return fail_with(error, "%s: %s", path_of(archive, archive->files.items).s,
                         strerror(EACCES));
    return opened || archive->files.count > 1;
}

static void note_warning(struct archive_reader *archive)
{
    if (archive->reader.warning.length)
        archive->warning = archive->reader.warning;
    archive->has_lost_some |= archive->reader.was_damaged && !archive->reader.ended;
    archive->reader.was_damaged &= archive->reader.ended;
}

/* A file that has a successor has stopped growing, and gets one more look in case it just did. */
static bool move_on(struct archive_reader *archive)
{
    note_warning(archive);
    if (!archive->is_folder || (is_newest(archive, &archive->open_file) &&
                                (!list_files(archive) || is_newest(archive, &archive->open_file))))
        return false;
    if (archive->reader.file && archive->reader.is_growing) {
        archive->reader.is_growing = archive->reader.ended = false;
        return true;
    }
    archive->has_lost_some |= archive->reader.was_damaged;
    list_files(archive);
    FOR_EACH (file, &archive->files) {
        if (segment_compare(&file->segment, &archive->open_file) > 0) {
            archive->has_lost_some |= !open_file(archive, file, &archive->warning);
            return true;
        }
    }
    return false;
}

bool archive_reader_next(struct archive_reader *archive, struct reading *reading)
{
    for (;;) {
        if (!archive->reader.file || !segment_reader_next(&archive->reader, reading)) {
            if (!move_on(archive))
                return false;
            continue;
        }
        if (archive->block != archive->reader.blocks) {
            archive->block = archive->reader.blocks;
            archive->skips_block = archive->reader.index_block.kind == INDEX_KEY_FRAME &&
                                   archive->reader.index_block.wall == archive->last_sweep &&
                                   archive->last_sweep;
            note_warning(archive);
        }
        if (reading->kind == READING_SWEEP)
            archive->last_sweep = reading->sweep.wall;
        if (!archive->skips_block || reading->kind == READING_SITE)
            return true;
    }
}

/* Where a sweep is in the recording. */
struct place {
    size_t file, sweep;
    micros wall; /* 0 if there is no such sweep */
};

static bool ends_a_clock(const struct archive_reader *archive, size_t file)
{
    const struct archive_file *files = archive->files.items;
    return file + 1 == archive->files.count ||
           files[file + 1].segment.setbacks != files[file].segment.setbacks;
}

/*
 * Where the clock was set back, a time comes twice. The stretch that is being played is preferred,
 * and otherwise the later one, whose clock was the corrected one.
 */
static bool is_better(const struct archive_reader *archive, struct place new, struct place old,
                      micros wall)
{
    if (!old.wall || new.wall == wall || old.wall == wall)
        return old.wall != wall;
    if (llabs(new.wall - old.wall) > SAME_TIME)
        return new.wall < old.wall;
    unsigned old_clock = archive->files.items[old.file].segment.setbacks;
    unsigned new_clock = archive->files.items[new.file].segment.setbacks;
    if (old_clock == new_clock && old.file != new.file)
        return new.wall < old.wall;
    return old_clock == new_clock || !archive->last_sweep ||
           old_clock != archive->open_file.setbacks;
}

/* Considers each sweep with which the file's clock reached `wall`. It fails if there is none. */
static bool search_file(struct archive_reader *archive, size_t file, micros wall,
                        struct place *best)
{
    const struct segment_index *index = index_of(archive, &archive->files.items[file]);
    bool has_any = false;
    for (size_t i = 0; i < index->sweeps.count; i++) {
        struct place place = {file, i, index->sweeps.items[i]};
        micros before = i ? index->sweeps.items[i - 1] : 0;
        if (place.wall < wall || (before >= wall && before <= place.wall))
            continue;
        has_any = true;
        if (is_better(archive, place, *best, wall))
            *best = place;
    }
    return has_any;
}

/* Finds the first sweep at or after `wall`. The files' names show which few must be searched. */
static struct place find_sweep(struct archive_reader *archive, micros wall)
{
    struct place best = {0};
    bool is_found = false; /* among the files of this clock */
    for (size_t file = 0; file < archive->files.count; file++) {
        /* The last file before a clock step ends with the sweep that met the step, at any time. */
        if (ends_a_clock(archive, file)) {
            search_file(archive, file, wall, &best);
            is_found = false;
        } else if (!is_found &&
                   archive->files.items[file + 1].segment.begins + MILLISECOND > wall) {
            is_found = search_file(archive, file, wall, &best);
        }
    }
    return best;
}

/* Moves to the next sweep that was recorded, or with a `side` of -1, to the one before. */
static bool move(struct archive_reader *archive, struct place *place, int side)
{
    for (size_t file = place->file; file < archive->files.count; file += side) {
        const struct segment_index *index = index_of(archive, &archive->files.items[file]);
        size_t at = side > 0 ? 0 : index->sweeps.count - 1;
        if (file == place->file && place->wall)
            at = place->sweep + side;
        if (at < index->sweeps.count) {
            *place = (struct place){file, at, index->sweeps.items[at]};
            return true;
        }
    }
    return false;
}

static struct place last_sweep(struct archive_reader *archive)
{
    struct place place = {archive->files.count - 1};
    move(archive, &place, -1);
    return place;
}

static bool has_sweep(const struct segment_index *index, size_t from, size_t until, micros wall)
{
    while (from < until && index->sweeps.items[from] != wall)
        from++;
    return from < until;
}

void archive_reader_seek(struct archive_reader *archive, micros wall)
{
    struct key_frame_place start = {0};
    list_files(archive);
    struct place place = find_sweep(archive, wall);
    if (!place.wall && !(place = last_sweep(archive)).wall)
        return;
    struct archive_file *file = &archive->files.items[place.file];
    const struct segment_index *index = &file->index;
    FOR_EACH (key_frame, &index->key_frames)
        if (key_frame->sweeps_before <= place.sweep)
            start = *key_frame;
    bool is_open =
        archive->reader.file && segment_compare(&file->segment, &archive->open_file) == 0;
    if (is_open && archive->last_sweep &&
        (archive->last_sweep == start.wall ||
         has_sweep(index, start.sweeps_before, place.sweep, archive->last_sweep)))
        return;
    bool can_seek = is_open || open_file(archive, file, &archive->warning);
    if ((can_seek && segment_reader_seek(&archive->reader, start.offset)) || !is_open)
        archive->last_sweep = 0;
}

void archive_reader_close(struct archive_reader *archive)
{
    segment_reader_close(&archive->reader);
    FOR_EACH (file, &archive->files)
        segment_index_release(&file->index);
    free(archive->files.items);
}

micros archive_reader_find(struct archive_reader *archive, micros wall)
{
    list_files(archive);
    return find_sweep(archive, wall).wall;
}

micros archive_reader_step(struct archive_reader *archive, micros wall, int sweeps)
{
    list_files(archive);
    struct place place = find_sweep(archive, wall);
    if (!sweeps || (!place.wall && sweeps > 0))
        return wall;
    /* From between two sweeps, or from after the last, one step has been taken already. */
    if (!place.wall) {
        place = last_sweep(archive);
        sweeps++;
    } else if (place.wall != wall && sweeps > 0) {
        sweeps--;
    }
    int side = sweeps < 0 ? -1 : 1;
    while (sweeps && place.wall && move(archive, &place, side))
        sweeps -= side;
    return place.wall ? place.wall : wall;
}

micros archive_reader_start(struct archive_reader *archive)
{
    struct place place = {0};
    move(archive, &place, 1);
    return place.wall;
}

micros archive_reader_end(struct archive_reader *archive)
{
    list_files(archive);
    return last_sweep(archive).wall;
}

bool archive_reader_has_reached(const struct archive_reader *archive, micros wall)
{
    return archive->last_sweep == wall || (archive->warning.length && archive->last_sweep > wall);
}

const struct segment_index *archive_reader_job_index(struct archive_reader *archive, size_t file)
{
    struct archive_file *chosen = &archive->files.items[file];
    segment_index_decode_jobs(&chosen->index, path_of(archive, chosen).s);
    return index_of(archive, chosen);
}

bool archive_reader_scan(struct archive_reader *archive, struct timeline *timeline)
{
    size_t total = 0;
    FOR_EACH (file, &archive->files) {
        if (file->index.scanned)
            continue;
        segment_index_scan(&file->index, path_of(archive, file).s);
        return true;
    }
    if (archive->is_followed)
        archive_reader_end(archive);
    timeline->first = timeline->last = 0;
    timeline->events.count = 0;
    FOR_EACH (file, &archive->files)
        total += file->index.events.count;
    FOR_EACH (file, &archive->files) {
        const struct segment_index *index = &file->index;
        FOR_EACH (event, &index->events)
            if (total-- <= MOST_EVENTS)
                VECTOR_ADD(&timeline->events, *event);
        if (!index->sweeps.count)
            continue;
        timeline->first = timeline->first ? timeline->first : index->sweeps.items[0];
        timeline->last = index->sweeps.items[index->sweeps.count - 1];
    }
    return false;
}
