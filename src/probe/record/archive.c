#include "probe/record/archive.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define STAMP "ibfabtop-%Y%m%dT%H%M%S"

static const char *const endings[] = {[SEGMENT_WHOLE] = ".ibrec",
                                      [SEGMENT_THINNED] = ".thin.ibrec",
                                      [SEGMENT_BEING_THINNED] = ".thinning"};

static struct text name_of(const struct segment *segment)
{
    struct text name = {0};
    struct tm parts = {0};
    gmtime_r(&(time_t){segment->begins / SECOND}, &parts);
    name.length = strftime(name.s, sizeof name.s, STAMP, &parts);
    text_add(&name, ".%03dZ%s", (int)(segment->begins % SECOND / MILLISECOND),
             endings[segment->form]);
    return name;
}

struct text segment_path(const char *folder, const struct segment *segment)
{
    return text_of("%s/%s", folder, name_of(segment).s);
}

/* Only if we would have given it exactly that name. */
static bool read_name(const char *name, struct segment *segment)
{
    struct tm parts = {0};
    const char *rest = strptime(name, STAMP, &parts);
    if (!rest || *rest != '.' || strspn(rest + 1, "0123456789") != 3)
        return false;
    segment->begins = timegm(&parts) * SECOND + strtol(rest + 1, NULL, 10) * MILLISECOND;
    for (segment->form = 0; segment->form < COUNT_OF(endings); segment->form++)
        if (!strcmp(name, name_of(segment).s))
            return true;
    return false;
}

static int by_beginning(const void *left, const void *right)
{
    const struct segment *a = left, *b = right;
    return a->begins != b->begins ? (a->begins > b->begins) - (a->begins < b->begins)
                                  : (int)a->form - (int)b->form;
}

bool archive_list(const char *folder, segment_list *segments)
{
    DIR *directory = opendir(folder);
    segments->count = 0;
    if (!directory)
        return false;
    int descriptor = dirfd(directory);
    for (const struct dirent *entry; descriptor >= 0 && (entry = readdir(directory));) {
        struct segment segment;
        struct stat status;
        if (!read_name(entry->d_name, &segment) ||
            fstatat(descriptor, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        segment.size = status.st_size;
        VECTOR_ADD(segments, segment);
    }
    closedir(directory);
    qsort(VECTOR_RESERVE(segments, 0), segments->count, sizeof *segments->items, by_beginning);
    return true;
}

bool keeping_parse(const char *text, struct keeping *keeping)
{
    static const char prefixes[] = "kmgt";
    char *unit;
    double bytes = strtod(text, &unit);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, *unit | ' ') : NULL;
    /* A bare "m" is minutes, and a bare number could be either. */
    if (!prefix || (strcasecmp(unit + 1, "B") != 0 && strcasecmp(unit + 1, "iB") != 0 &&
                    (unit[1] || *prefix == 'm')))
        return *unit && *unit != 'M' && parse_duration(text, &keeping->age);
    for (const char *step = prefixes; step <= prefix; step++)
        bytes *= strlen(unit) == 3 ? 1024 : 1000;
    keeping->bytes = bytes >= 1 && bytes < 1e18 ? (uint64_t)bytes : 0;
    return keeping->bytes;
}

void archive_prune(const char *folder, segment_list *segments, const struct keeping *keeping,
                   micros now)
{
    uint64_t total = 0;
    size_t gone = 0;
    FOR_EACH (segment, segments)
        total += segment->size;
    for (; gone + 1 < segments->count; gone++) {
        const struct segment *oldest = &segments->items[gone];
        if (!(keeping->bytes && total > keeping->bytes) &&
            !(keeping->age && now - oldest[1].begins > keeping->age))
            break;
        unlink(segment_path(folder, oldest).s);
        total -= oldest->size;
    }
    segments->count -= gone;
    if (gone)
        memmove(segments->items, segments->items + gone, segments->count * sizeof *segments->items);
}
