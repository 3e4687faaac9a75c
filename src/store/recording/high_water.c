#include "store/recording/high_water.h"

#include "base/path_name.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX ".ibfabtop-held-"

void high_water_follow(struct amount *mark, struct amount held, bool may_rise)
{
    if (may_rise) {
        mark->bytes = MAX(mark->bytes, held.bytes);
        mark->time = MAX(mark->time, held.time);
    }
    mark->bytes = MIN(mark->bytes, 2 * held.bytes);
    mark->time = MIN(mark->time, 2 * held.time);
}

bool high_water_allows(const struct amount *mark, struct amount held, struct amount rest)
{
    /* A folder that holds more than ever has filled the disk itself, so its hours may shrink. */
    bool has_grown = held.bytes > mark->bytes;
    return 2 * rest.bytes >= mark->bytes && (has_grown || 2 * rest.time >= mark->time);
}

static struct path_name path_of(const char *folder, const struct amount *mark)
{
    return path_name_of("%s/" PREFIX "%" PRIu64 "B-%" PRId64 "us", folder, mark->bytes, mark->time);
}

struct amount high_water_load(const char *folder)
{
    struct amount mark = {0};
    DIR *directory = opendir(folder);
    if (!directory)
        return mark;
    for (const struct dirent *entry; !mark.bytes && (entry = readdir(directory));) {
        char *rest;
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0)
            continue;
        struct amount named = {strtoull(entry->d_name + strlen(PREFIX), &rest, 10)};
        named.time = strtoll(rest + strspn(rest, "B-"), NULL, 10);
        if (access(path_of(folder, &named).s, F_OK) == 0)
            mark = named;
    }
    closedir(directory);
    return mark;
}

bool high_water_store(const char *folder, const struct amount *mark)
{
    struct amount stored = high_water_load(folder);
    if (stored.bytes)
        return rename(path_of(folder, &stored).s, path_of(folder, mark).s) == 0;
    int file = open(path_of(folder, mark).s, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return file >= 0 && close(file) == 0;
}

void high_water_remove(const char *folder)
{
    struct amount stored = high_water_load(folder);
    unlink(path_of(folder, &stored).s);
}
