#include "store/recording/archive.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define STAMP "ibfabtop-%Y%m%dT%H%M%S"
#define SETBACKS "Z.back"

static const char *const endings[] = {[SEGMENT_WHOLE] = ".ibrec",
                                      [SEGMENT_DOWNSAMPLED] = ".thin.ibrec",
                                      [SEGMENT_BEING_DOWNSAMPLED] = ".thinning"};

static struct text name_of(const struct segment *segment)
{
    struct text name = {0};
    struct tm parts = {0};
    gmtime_r(&(time_t){segment->begins / SECOND}, &parts);
    name.length = strftime(name.s, sizeof name.s, STAMP, &parts);
    text_add(&name, ".%03d", (int)(segment->begins % SECOND / MILLISECOND));
    if (segment->setbacks)
        text_add(&name, SETBACKS "%u", segment->setbacks);
    else
        text_add(&name, "Z");
    text_add(&name, "%s", endings[segment->form]);
    return name;
}

struct path_name segment_path(const char *folder, const struct segment *segment)
{
    return path_name_of("%s/%s", folder, name_of(segment).s);
}

struct segment segment_as(const struct segment *segment, enum segment_form form)
{
    return (struct segment){segment->begins, form, .setbacks = segment->setbacks};
}

/* A name counts only if we would have given the segment exactly that name. */
static bool read_name(const char *name, struct segment *segment)
{
    struct tm parts = {0};
    char *rest = strptime(name, STAMP, &parts);
    if (!rest || *rest != '.' || strspn(rest + 1, "0123456789") != 3)
        return false;
    *segment = (struct segment){timegm(&parts) * SECOND};
    segment->begins += strtol(rest + 1, &rest, 10) * MILLISECOND;
    if (!strncmp(rest, SETBACKS, strlen(SETBACKS)))
        segment->setbacks = strtoul(rest + strlen(SETBACKS), NULL, 10);
    for (segment->form = 0; segment->form < COUNT_OF(endings); segment->form++)
        if (!strcmp(name, name_of(segment).s))
            return true;
    return false;
}

int segment_compare(const struct segment *a, const struct segment *b)
{
    if (a->setbacks != b->setbacks)
        return a->setbacks < b->setbacks ? -1 : 1;
    return (a->begins > b->begins) - (a->begins < b->begins);
}

static int in_order_recorded(const void *left, const void *right)
{
    const struct segment *a = left, *b = right;
    int order = segment_compare(a, b);
    return order ? order : (int)a->form - (int)b->form;
}

static void keep_lengths(const segment_list *before, segment_list *now)
{
    size_t at = 0;
    FOR_EACH (segment, now) {
        while (at < before->count && segment_compare(&before->items[at], segment) < 0)
            at++;
        if (at < before->count && segment_compare(&before->items[at], segment) == 0)
            segment->length = before->items[at].length;
    }
}

/* It fails for what is not a file. A link to a file that has gone has a size of 0. */
static bool measure(int folder, const char *name, bool with_links, off_t *size)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (with_links && S_ISLNK(status.st_mode) && fstatat(folder, name, &status, 0) != 0) {
        *size = 0;
        return true;
    }
    *size = status.st_size;
    return S_ISREG(status.st_mode);
}

static bool list(const char *folder, bool with_links, segment_list *segments)
{
    segment_list found = {0};
    DIR *directory = opendir(folder);
    if (!directory) {
        segments->count = 0;
        return false;
    }
    int descriptor = dirfd(directory);
    for (const struct dirent *entry; descriptor >= 0 && (entry = readdir(directory));) {
        struct segment segment;
        if (read_name(entry->d_name, &segment) &&
            measure(descriptor, entry->d_name, with_links, &segment.size))
            VECTOR_ADD(&found, segment);
    }
    closedir(directory);
    qsort(VECTOR_RESERVE(&found, 0), found.count, sizeof *found.items, in_order_recorded);
    keep_lengths(segments, &found);
    free(segments->items);
    *segments = found;
    return true;
}

bool archive_list(const char *folder, segment_list *segments)
{
    return list(folder, false, segments);
}

bool archive_list_with_links(const char *folder, segment_list *segments)
{
    return list(folder, true, segments);
}
