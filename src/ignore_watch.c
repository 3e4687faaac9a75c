#include "ignore_watch.h"

#include "probe/clock.h"
#include "probe/files/settings.h"

static bool is_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

enum ignore_news ignore_watch_check(struct ignore_watch *watch, struct text *problem)
{
    struct stat status = {0};
    micros now = clock_wall();
    if (!watch->path)
        return IGNORE_AS_BEFORE;
    bool is_pipe =
        stat(watch->path, &status) == 0 && !S_ISREG(status.st_mode); /* it can be read only once */
    if (watch->next_expiry &&
        (is_pipe || (now < watch->next_expiry && is_same_version(&status, &watch->status))))
        return IGNORE_AS_BEFORE;
    watch->status = status;
    watch->next_expiry = NEVER;
    return read_ignore_file(watch->path, now, watch->policy, &watch->next_expiry, problem)
               ? IGNORE_CHANGED
               : IGNORE_UNREADABLE;
}
