#include "app/ignore_watch.h"

#include "base/clock.h"
#include "core/findings/incidents.h"
#include "core/model/names.h"
#include "store/settings.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static bool is_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

enum ignore_status ignore_watch_check(struct ignore_watch *watch, struct text *error)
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
    return read_ignore_file(watch->path, now, watch->policy, &watch->next_expiry, error)
               ? IGNORE_CHANGED
               : IGNORE_UNREADABLE;
}

static bool needs_rule(const struct finding *incident, const struct finding *member)
{
    return member == incident || part_needs_own_silence(member);
}

bool ignore_for_this_run(struct ignore_watch *watch, const struct finding *incident,
                         struct text *error)
{
    __typeof__(watch->policy->silenced) *keys = &watch->policy->silenced;
    size_t before = keys->count;
    for (const struct finding *member = incident; member <= incident + incident->parts; member++) {
        for (size_t i = keys->count; incident->silenced && i-- > 0;)
            if (keys->items[i] == member->key)
                keys->items[i] = keys->items[--keys->count];
        if (!incident->silenced && needs_rule(incident, member))
            VECTOR_ADD(keys, member->key);
    }
    return keys->count != before ||
           fail_with(error, "A rule in %s silences that; take it out there.", watch->path);
}

/* By GUID, since any host can choose its own name. */
static void write_rule(FILE *file, const struct finding *finding, const char *reason)
{
    const struct port *place = finding_place(finding);
    struct text what = place ? text_guid(place->node->guid) : text_of("*"),
                comment = place ? link_label(place) : (struct text){0};
    if (place && place->number)
        text_add(&what, "/%u", place->number);
    if (*reason)
        text_join(&comment, ": ", reason);
    text_clean(comment.s, sizeof comment.s, comment.s);
    fprintf(file, "%s %s # %s\n", what.s, finding_types[finding->kind].name, comment.s);
}

bool ignore_in_file(struct ignore_watch *watch, const struct finding *incident, const char *reason,
                    struct text *error)
{
    size_t rules = watch->policy->ignored.count;
    for (const struct finding *member = incident; member <= incident + incident->parts; member++)
        rules += needs_rule(incident, member);
    if (rules > MOST_IGNORE_RULES)
        return fail_with(error, "That would take %s past its limit of %d rules.", watch->path,
                         MOST_IGNORE_RULES);
    FILE *file = S_ISREG(watch->status.st_mode) ? fopen(watch->path, "a+e") : NULL;
    if (!file)
        return fail_with(error, "Cannot add to %s: %s.", watch->path,
                         S_ISREG(watch->status.st_mode) ? strerror(errno) : "it is no plain file");
    bool is_utf16 = fseek(file, 0, SEEK_SET) == 0 && getc(file) >= 0xFE;
    bool lacks_ending = fseek(file, -1, SEEK_END) == 0 && getc(file) != '\n';
    if (!is_utf16 && fseek(file, 0, SEEK_END) == 0) {
        fputs(lacks_ending ? "\n" : "", file);
        for (const struct finding *member = incident; member <= incident + incident->parts;
             member++)
            if (needs_rule(incident, member))
                write_rule(file, member, reason);
    }
    if (fclose(file) != 0 || is_utf16)
        return fail_with(error, "Cannot add to %s: %s.", watch->path,
                         is_utf16 ? "it is in UTF-16" : strerror(errno));
    return ignore_watch_check(watch, error) != IGNORE_UNREADABLE;
}
