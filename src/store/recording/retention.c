#include "store/recording/retention.h"

#include "store/recording/segment_index.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LONGEST_SEGMENT HOUR
/* A file is at most this part of what is kept, so that deleting one loses little. */
enum { LEAST_SEGMENTS = 8 };
enum { FREE_PERCENT = 5 };
/* Where others have left less than that free, we use this part of what there is. */
enum { SHARE_OF_A_FULL_DISK = 8 };

bool retention_limits_parse(const char *text, struct retention_limits *limits)
{
    static const char prefixes[] = "kmgt";
    char *unit;
    double bytes = strtod(text, &unit);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, *unit | ' ') : NULL;
    /* A bare "m" is minutes, and a bare number could be either. */
    if (!prefix || (strcasecmp(unit + 1, "B") != 0 && strcasecmp(unit + 1, "iB") != 0 &&
                    (unit[1] || *prefix == 'm')))
        return *unit && *unit != 'M' && parse_duration(text, &limits->age);
    for (const char *step = prefixes; step <= prefix; step++)
        bytes *= strlen(unit) == 3 ? 1024 : 1000;
    limits->bytes = bytes >= 1 && bytes < 1e18 ? (uint64_t)bytes : 0;
    return limits->bytes;
}

static micros longest_segment(const struct retention_limits *limits)
{
    return limits->age ? MIN(limits->age / LEAST_SEGMENTS, LONGEST_SEGMENT) : LONGEST_SEGMENT;
}

/*
 * Returns how much a segment ages those before it. The gap after it counts only once a further file
 * has been begun by the same clock, and then for no more than one file's length.
 */
static micros recorded_time(const char *folder, segment_list *segments, size_t at, micros longest)
{
    struct segment *segment = &segments->items[at];
    bool is_confirmed = at + 2 < segments->count && segment[2].setbacks == segment->setbacks;
    if (is_confirmed && segment[1].begins - segment->begins <= longest + longest / 16)
        return segment[1].begins - segment->begins;
    if (!segment->length) {
        /* A file ends with the sweep that met a step of the clock, so the one before is taken. */
        micros end = segment_index_late_sweep(segment_path(folder, segment).s, 1);
        segment->length = CLAMP(end - segment->begins, 1, 2 * LONGEST_SEGMENT);
    }
    return is_confirmed ? MAX(segment->length, longest) : segment->length;
}

/* Measures the segments from the given one to the last. */
static struct amount amount_from(const struct retention *retention, const char *folder,
                                 segment_list *segments, size_t first)
{
    struct amount amount = {0};
    for (size_t at = first; at < segments->count; at++) {
        amount.bytes += segments->items[at].size;
        amount.time += recorded_time(folder, segments, at, longest_segment(&retention->limits));
    }
    return amount;
}

static struct amount own_amount_from(struct retention *retention, size_t first)
{
    return amount_from(retention, retention->folder, &retention->segments, first);
}

static void forget_former(struct retention *retention)
{
    FOR_EACH (former, &retention->former)
        free(former->segments.items);
    retention->former.count = 0;
}

/* A folder that is being recorded to is locked, and that includes our own. */
static bool is_abandoned(const char *folder)
{
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_free = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
    close(descriptor);
    return is_free;
}

static void add_if_former(struct retention *retention, struct path_name path)
{
    struct former_folder former = {path};
    if (is_abandoned(path.s) && archive_list(path.s, &former.segments))
        VECTOR_ADD(&retention->former, former);
}

void retention_refresh(struct retention *retention)
{
    archive_list(retention->folder, &retention->segments);
    forget_former(retention);
    DIR *root = opendir(retention->root);
    if (!root)
        return;
    add_if_former(retention, path_name_of("%s", retention->root));
    for (const struct dirent *entry; (entry = readdir(root));)
        if (!strncmp(entry->d_name, "subnet-", strlen("subnet-")))
            add_if_former(retention, path_name_of("%s/%s", retention->root, entry->d_name));
    closedir(root);
}

bool retention_wants_new_segment(const struct retention *retention)
{
    if (!retention->segments.count)
        return true;
    const struct segment *last = &retention->segments.items[retention->segments.count - 1];
    uint64_t most_bytes = retention->limits.bytes ? retention->limits.bytes : UINT64_MAX;
    if (retention->disk_budget)
        most_bytes = MIN(most_bytes, retention->disk_budget);
    return last->length >= longest_segment(&retention->limits) ||
           (uint64_t)last->size >= most_bytes / LEAST_SEGMENTS;
}

/* `later` has been recorded since the list's last segment. */
static size_t count_older(const struct retention *retention, const char *folder,
                          segment_list *segments, micros later, micros age)
{
    size_t count = segments->count;
    for (; count && later <= age; count--)
        later += recorded_time(folder, segments, count - 1, longest_segment(&retention->limits));
    return count;
}

size_t retention_count_older(struct retention *retention, micros age)
{
    return count_older(retention, retention->folder, &retention->segments, 0, age);
}

static void delete_oldest(const char *folder, segment_list *segments, size_t count)
{
    assert(count <= segments->count);
    if (!count)
        return;
    for (size_t i = 0; i < count; i++)
        unlink(segment_path(folder, &segments->items[i]).s);
    segments->count -= count;
    memmove(segments->items, segments->items + count, segments->count * sizeof *segments->items);
}

static void delete_former(const struct retention *retention, struct former_folder *former,
                          size_t count)
{
    if (!count)
        return;
    /* The folder's subnet may have come back since we last looked. */
    if (!is_abandoned(former->path.s)) {
        former->segments.count = 0;
        return;
    }
    delete_oldest(former->path.s, &former->segments, count);
    if (former->segments.count)
        return;
    high_water_remove(former->path.s);
    if (strcmp(former->path.s, retention->root) != 0)
        rmdir(former->path.s);
}

/* How much of our own recording came after a former folder's. */
static micros recorded_since(struct retention *retention, const struct former_folder *former)
{
    const segment_list *own = &retention->segments;
    micros end = former->segments.items[former->segments.count - 1].begins;
    size_t first = own->count;
    while (first && own->items[first - 1].begins > end)
        first--;
    return own_amount_from(retention, first).time;
}

static void prune_by_age(struct retention *retention)
{
    micros age = retention->limits.age;
    FOR_EACH (former, &retention->former)
        if (former->segments.count)
            delete_former(retention, former,
                          count_older(retention, former->path.s, &former->segments,
                                      recorded_since(retention, former), age));
    delete_oldest(retention->folder, &retention->segments, retention_count_older(retention, age));
}

/* The former folder that has the oldest file of all; NULL if that is in our own. */
static struct former_folder *oldest_former(const struct retention *retention)
{
    const segment_list *own = &retention->segments;
    struct former_folder *oldest = NULL;
    micros begins = own->count > 1 ? own->items->begins : NEVER;
    FOR_EACH (former, &retention->former) {
        if (former->segments.count && former->segments.items->begins < begins) {
            oldest = former;
            begins = former->segments.items->begins;
        }
    }
    return oldest;
}

/* Measures all our folders, and what would be left of them without the oldest file. */
static void measure(struct retention *retention, struct amount *all, struct amount *rest)
{
    const struct former_folder *oldest = oldest_former(retention);
    *all = own_amount_from(retention, 0);
    *rest = own_amount_from(retention, !oldest);
    FOR_EACH (former, &retention->former) {
        const char *path = former->path.s;
        amount_add(all, amount_from(retention, path, &former->segments, 0));
        amount_add(rest, amount_from(retention, path, &former->segments, former == oldest));
    }
}

static bool delete_oldest_of_all(struct retention *retention)
{
    struct former_folder *former = oldest_former(retention);
    if (former)
        delete_former(retention, former, 1);
    else if (retention->segments.count > 1)
        delete_oldest(retention->folder, &retention->segments, 1);
    else
        return false;
    return true;
}

static void prune_by_size(struct retention *retention)
{
    struct amount all, rest;
    do
        measure(retention, &all, &rest);
    while (all.bytes > retention->limits.bytes && delete_oldest_of_all(retention));
}

/* Returns how many bytes we may hold, given that we hold `held`, or 0 if the disk does not say. */
static uint64_t disk_budget(const char *folder, uint64_t held)
{
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0 || !disk.f_blocks)
        return 0;
    uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
    uint64_t size = (uint64_t)(disk.f_blocks - disk.f_bfree) * disk.f_frsize + available;
    uint64_t room = held + available, left_free = size / 100 * FREE_PERCENT;
    return MAX(room - MIN(left_free, room), room / SHARE_OF_A_FULL_DISK + 1);
}

static void prune_for_room(struct retention *retention, bool write_found_no_room)
{
    struct amount all, rest, *high_water = &retention->high_water;
    measure(retention, &all, &rest);
    uint64_t budget = disk_budget(retention->folder, all.bytes);
    bool is_first_look = !high_water->bytes;
    retention->disk_budget = budget;
    /* A quota gives no warning, so the write that fails is the first sign of it. */
    if (write_found_no_room && all.bytes && (!budget || all.bytes <= budget))
        budget = all.bytes - 1;
    bool has_room = !budget || all.bytes <= budget;
    if (is_first_look)
        *high_water = high_water_load(retention->folder);
    high_water_follow(high_water, all, has_room || is_first_look);
    /* The mark must be stored first, or a restart would forget it and delete another half. */
    while (!has_room && high_water_allows(high_water, all, rest) &&
           high_water_store(retention->folder, high_water) && delete_oldest_of_all(retention)) {
        retention->was_short_of_room = true;
        measure(retention, &all, &rest);
        has_room = all.bytes <= budget;
        high_water_follow(high_water, all, false);
    }
}

void retention_prune(struct retention *retention, bool write_found_no_room)
{
    if (retention->limits.age)
        prune_by_age(retention);
    if (retention->limits.bytes)
        prune_by_size(retention);
    prune_for_room(retention, write_found_no_room);
}

void retention_release(struct retention *retention)
{
    forget_former(retention);
    free(retention->former.items);
    free(retention->segments.items);
}
