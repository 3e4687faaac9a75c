#include "app/monitor/recorded_subnets.h"

#include "app/player.h"
#include "store/history/reader.h"
#include "store/recording/archive_reader.h"
#include "store/recording/time_spec.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One recorder's subnets are swept at most this far apart, on top of the time between sweeps. */
#define SKEW (5 * SECOND)

struct recording {
    struct path_name path;
    bool is_entry;
    bool is_unreadable; /* it is always opened, so that the user learns why */
    bool is_claimed, is_wanted;
    micros end;    /* its last sweep; 0 if it has none */
    micros next;   /* its first sweep from --at on; 0 if it has none */
    micros period; /* between sweeps, at whichever of those was last looked up */
};

typedef VECTOR(struct recording) recording_list;

/* A follower can test this kind of lock without taking it, which might turn a recorder away. */
int recorded_subnet_claim(const char *folder)
{
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0)
        fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
    return descriptor;
}

static bool is_claimed(const char *folder)
{
    struct flock lock = {.l_type = F_WRLCK};
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_locked = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
    return is_locked;
}

static void add_unless_empty(recording_list *recordings, const struct path_name *path,
                             bool is_entry, bool counts_history)
{
    segment_list segments = {0};
    if (!archive_list(path->s, &segments) || segments.count ||
        (counts_history && history_exists(path->s)))
        VECTOR_ADD(recordings, (struct recording){.path = *path,
                                                  .is_entry = is_entry,
                                                  .is_unreadable = access(path->s, R_OK) != 0,
                                                  .is_claimed = is_claimed(path->s),
                                                  .is_wanted = true});
    free(segments.items);
}

static int is_subnet_entry(const struct dirent *entry)
{
    return fnmatch("subnet-*", entry->d_name, 0) == 0 && fnmatch("*.cache", entry->d_name, 0) != 0;
}

/* The caller frees the list, which is empty if the path is a file. */
static recording_list list_recordings(const char *folder, bool counts_history)
{
    recording_list recordings = {0};
    struct dirent **entries;
    int count = scandir(folder, &entries, is_subnet_entry, alphasort);
    if (count < 0)
        return recordings;
    for (int i = 0; i < count; i++) {
        struct path_name path = path_name_of("%s/%s", folder, entries[i]->d_name);
        add_unless_empty(&recordings, &path, true, counts_history);
        free(entries[i]);
    }
    free(entries);
    struct path_name own = path_name_of("%s", folder);
    add_unless_empty(&recordings, &own, false, counts_history);
    return recordings;
}

recorded_subnet_list recorded_subnets_all(const char *folder)
{
    recording_list recordings = list_recordings(folder, true);
    recorded_subnet_list all = {0};
    FOR_EACH (recording, &recordings)
        VECTOR_ADD(&all, (struct recorded_subnet){recording->path, recording->is_entry});
    free(recordings.items);
    return all;
}

/* One long gap was a restart, so the shorter of two intervals counts. */
static micros period_at(struct archive_reader *archive, micros sweep, int direction)
{
    micros second = archive_reader_step(archive, sweep, direction),
           third = archive_reader_step(archive, second, direction);
    if (second == third)
        return MIN(llabs(second - sweep), MINUTE);
    return MIN(llabs(second - sweep), llabs(third - second));
}

/* Returns the recording that ends last. */
static const struct recording *find_ends(recording_list *recordings)
{
    const struct recording *newest = recordings->items;
    FOR_EACH (recording, recordings) {
        struct archive_reader archive;
        if (archive_reader_open(&archive, recording->path.s, false, &(struct text){0})) {
            recording->end = archive_reader_end(&archive);
            recording->period = period_at(&archive, recording->end, -1);
        }
        archive_reader_close(&archive);
        if (recording->end > newest->end)
            newest = recording;
    }
    return newest;
}

static bool ends_with(const struct recording *recording, const struct recording *newest)
{
    return recording->is_entry == newest->is_entry &&
           newest->end - recording->end <= recording->period + SKEW;
}

/* These return whether any recording is wanted. */
static bool want_claimed(recording_list *recordings)
{
    bool has_any = false;
    FOR_EACH (recording, recordings)
        has_any |= recording->is_claimed;
    FOR_EACH (recording, recordings)
        recording->is_wanted = recording->is_claimed || !has_any;
    return has_any;
}

static bool want_fresh(recording_list *recordings)
{
    bool has_any = false;
    FOR_EACH (recording, recordings) {
        recording->is_wanted = recording_is_fresh(recording->path.s);
        has_any |= recording->is_wanted;
    }
    return has_any;
}

bool recorded_subnets_are_fresh(const char *folder)
{
    recording_list recordings = list_recordings(folder, false);
    bool has_any = want_fresh(&recordings);
    free(recordings.items);
    return has_any;
}

static void want_newest(recording_list *recordings)
{
    const struct recording *newest = find_ends(recordings);
    FOR_EACH (recording, recordings)
        recording->is_wanted = ends_with(recording, newest);
}

/* A recorder on another host leaves no claim that we can see. */
static void want_present(recording_list *recordings)
{
    if (!want_claimed(recordings) && !want_fresh(recordings))
        want_newest(recordings);
}

static micros find_next_sweeps(recording_list *recordings, micros wall)
{
    micros first = NEVER;
    FOR_EACH (recording, recordings) {
        struct archive_reader archive;
        if (recording->end < wall || !recording->end)
            continue;
        if (archive_reader_open(&archive, recording->path.s, false, &(struct text){0})) {
            recording->next = archive_reader_step(&archive, wall - 1, 1);
            recording->period = period_at(&archive, recording->next, 1);
            first = MIN(first, recording->next);
        }
        archive_reader_close(&archive);
    }
    return first;
}

/* How far past its first sweep a replay may reach. */
static micros reach_of(const struct config *config)
{
    const struct show_options *show = &config->show;
    if (show->duration)
        return show->duration;
    bool stays_at_the_time = show->count || show->link || show->route || config->follow;
    return stays_at_the_time ? 0 : NEVER;
}

/*
 * "02:10" and "-15m" count back from the end of the newest recording, so `at` gets the moment in a
 * form that means the same to all. If none reaches it, the newest one's player will say so.
 */
static void want_time(const struct config *config, recording_list *recordings, struct text *at)
{
    const struct recording *newest = find_ends(recordings);
    micros wall, first = NEVER;
    if (time_spec_parse(config->at, newest->end, &wall, &(struct text){0})) {
        wall = MAX(wall, 1);
        first = find_next_sweeps(recordings, wall);
    }
    FOR_EACH (recording, recordings)
        recording->is_wanted = recording == newest;
    if (first == NEVER)
        return;
    *at = text_of("@%.6f", to_seconds(wall));
    FOR_EACH (recording, recordings) {
        micros lateness = recording->next - first - recording->period - SKEW;
        recording->is_wanted = recording->next && lateness <= reach_of(config);
        if (lateness <= 0 && recording->next)
            recording->next = first;
    }
}

/* All of the history is played, unless an option can apply to only a part of it. */
static void want_history(const struct config *config, recording_list *recordings)
{
    const struct recording *newest = find_ends(recordings);
    FOR_EACH (recording, recordings) {
        if (config->show.link || config->show.route)
            recording->is_wanted = ends_with(recording, newest);
        else if (config->reference || config->save_reference)
            recording->is_wanted = recording->is_entry == newest->is_entry;
        if (ends_with(recording, newest))
            recording->end = newest->end;
    }
}

/* Those that hold the moment of --at come first; without it, the newest. */
static int by_rank(const void *left, const void *right)
{
    const struct recording *a = left, *b = right;
    if (a->next != b->next)
        return a->next < b->next ? -1 : 1;
    if (!a->next && a->end != b->end)
        return a->end > b->end ? -1 : 1;
    return strcmp(a->path.s, b->path.s);
}

static void choose(const struct config *config, recording_list *recordings, struct text *at)
{
    if (config->at)
        want_time(config, recordings, at);
    else if (config->follow)
        want_present(recordings);
    else
        want_history(config, recordings);
    if (config->at || !config->follow)
        qsort(recordings->items, recordings->count, sizeof *recordings->items, by_rank);
}

recorded_subnet_list recorded_subnets_choose(const struct config *config, struct text *at)
{
    const char *path = config->replay ? config->replay : config->follow;
    recording_list recordings = list_recordings(path, false);
    recorded_subnet_list chosen = {0};
    *at = text_of("%s", config->at ? config->at : "");
    if (recordings.count > 1)
        choose(config, &recordings, at);
    FOR_EACH (recording, &recordings)
        if (recording->is_wanted || recording->is_unreadable)
            VECTOR_ADD(&chosen, (struct recorded_subnet){recording->path, recording->is_entry});
    if (!chosen.count)
        VECTOR_ADD(&chosen, (struct recorded_subnet){path_name_of("%s", path)});
    free(recordings.items);
    return chosen;
}
