#include "store/silence_store.h"

#include "core/findings/incidents.h"
#include "store/ignore_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool is_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static void remove_at(silence_list *list, size_t index)
{
    silence_release(&list->items[index]);
    list->count--;
    memmove(&list->items[index], &list->items[index + 1],
            (list->count - index) * sizeof *list->items);
}

static bool drop_ended(silence_list *list, micros now)
{
    size_t before = list->count;
    for (size_t i = before; i-- > 0;)
        if (list->items[i].end <= now)
            remove_at(list, i);
    return list->count != before;
}

static bool reload(struct silence_store *store, micros now, struct text *error)
{
    silence_list fresh = {0};
    if (!ignore_file_read(store->path, now, &fresh, error))
        return false;
    FOR_EACH (silence, &store->list) {
        if (silence->matcher.is_by_key)
            VECTOR_ADD(&fresh, *silence);
        else
            silence_release(silence);
    }
    free(store->list.items);
    store->list = fresh;
    return true;
}

enum silences_change silence_store_refresh(struct silence_store *store, micros now,
                                           struct text *error)
{
    struct stat status = {0};
    /* A pipe can be read only once. */
    bool is_pipe = store->path && stat(store->path, &status) == 0 && !S_ISREG(status.st_mode);
    bool is_current = store->has_read && (is_pipe || is_same_version(&status, &store->status));
    if (!store->path || is_current)
        return drop_ended(&store->list, now) ? SILENCES_CHANGED : SILENCES_UNCHANGED;
    store->has_read = true;
    store->status = status;
    return reload(store, now, error) ? SILENCES_CHANGED : SILENCES_UNREADABLE;
}

static bool needs_silence(const struct finding *incident, const struct finding *member)
{
    return member == incident || part_needs_own_silence(member);
}

static void lift(silence_list *list, uint64_t key)
{
    for (size_t i = list->count; i-- > 0;)
        if (list->items[i].matcher.is_by_key && list->items[i].matcher.key == key)
            remove_at(list, i);
}

bool silence_store_toggle(struct silence_store *store, const struct finding *incident,
                          struct text *error)
{
    size_t before = store->list.count;
    for (const struct finding *member = incident; member <= incident + incident->parts; member++) {
        struct silence silence = {{.is_by_key = true, .key = member->key}, .end = NEVER};
        if (incident->silenced)
            lift(&store->list, member->key);
        else if (needs_silence(incident, member))
            VECTOR_ADD(&store->list, silence);
    }
    return store->list.count != before ||
           fail_with(error, "A rule in %s silences that; take it out there.", store->path);
}

static bool has_room_for(const struct silence_store *store, const struct finding *incident)
{
    size_t rules = 0;
    FOR_EACH (silence, &store->list)
        rules += !silence->matcher.is_by_key;
    for (const struct finding *member = incident; member <= incident + incident->parts; member++)
        rules += needs_silence(incident, member);
    return rules <= MOST_IGNORE_RULES;
}

/* Returns NULL, or why the rules could not be added. */
static const char *append_rules(const char *path, const struct finding *incident,
                                const char *reason)
{
    FILE *file = fopen(path, "a+e");
    if (!file)
        return strerror(errno);
    bool is_utf16 = fseek(file, 0, SEEK_SET) == 0 && getc(file) >= 0xFE;
    bool lacks_ending = fseek(file, -1, SEEK_END) == 0 && getc(file) != '\n';
    if (!is_utf16 && fseek(file, 0, SEEK_END) == 0) {
        if (lacks_ending)
            fputc('\n', file);
        for (const struct finding *member = incident; member <= incident + incident->parts;
             member++)
            if (needs_silence(incident, member))
                ignore_file_write_rule(file, member, reason);
    }
    if (fclose(file) != 0)
        return strerror(errno);
    return is_utf16 ? "it is in UTF-16" : NULL;
}

bool silence_store_append(struct silence_store *store, const struct finding *incident,
                          const char *reason, micros now, struct text *error)
{
    assert(store->path && store->has_read);
    if (!has_room_for(store, incident))
        return fail_with(error, "That would take %s past its limit of %d rules.", store->path,
                         MOST_IGNORE_RULES);
    const char *cause = "it is no plain file";
    if (S_ISREG(store->status.st_mode))
        cause = append_rules(store->path, incident, reason);
    if (cause)
        return fail_with(error, "Cannot add to %s: %s.", store->path, cause);
    return silence_store_refresh(store, now, error) != SILENCES_UNREADABLE;
}

void silence_store_release(struct silence_store *store)
{
    silence_list_release(&store->list);
}
