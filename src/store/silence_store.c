#include "store/silence_store.h"

#include "core/findings/incidents.h"
#include "core/findings/silencing.h"
#include "store/ignore_edit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The screen waits this long for another writer, which needs far less. */
#define PATIENCE (SECOND / 20)

/* The time of the inode's change tells of a new mode, and of an edit that kept the other time. */
static bool is_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static void remove_at(silence_list *list, size_t index)
{
    silence_release(&list->items[index]);
    list->count--;
    memmove(&list->items[index], &list->items[index + 1],
            (list->count - index) * sizeof *list->items);
}

static void drop_ended(silence_list *list, micros now)
{
    size_t kept = 0;
    FOR_EACH (silence, list) {
        if (silence->end > now)
            list->items[kept++] = *silence;
        else
            silence_release(silence);
    }
    list->count = kept;
}

static void replace_rules(struct silence_store *store, silence_list fresh)
{
    FOR_EACH (silence, &store->list) {
        if (silence->matcher.is_by_key)
            VECTOR_ADD(&fresh, *silence);
        else
            silence_release(silence);
    }
    free(store->list.items);
    store->list = fresh;
}

static enum silences_change reload(struct silence_store *store, micros now, struct text *error)
{
    silence_list fresh = {0};
    bool may_be_absent = store->has_read || store->may_be_absent;
    store->has_read = true;
    store->status = (struct stat){0};
    bool is_absent =
        stat(store->path, &store->status) != 0 && errno == ENOENT && strcmp(store->path, "-") != 0;
    store->pending = store->status;
    if (!(is_absent && may_be_absent) && !ignore_file_read(store->path, now, &fresh, error))
        return SILENCES_UNREADABLE;
    if (!store->keeps_ended)
        drop_ended(&fresh, now);
    replace_rules(store, fresh);
    return is_absent ? SILENCES_REMOVED : SILENCES_CHANGED;
}

enum silences_change silence_store_refresh(struct silence_store *store, micros now,
                                           struct text *error)
{
    struct stat status = {0};
    if (!store->path)
        return SILENCES_UNCHANGED;
    if (!store->has_read)
        return reload(store, now, error);
    /* A pipe can be read only once, and opening one would wait for its writer. */
    bool is_pipe = stat(store->path, &status) == 0 && !S_ISREG(status.st_mode);
    if (is_pipe || is_same_version(&status, &store->status))
        return SILENCES_UNCHANGED;
    /* An editor empties or removes the file for a moment, which must not raise every alarm. */
    if (!is_same_version(&status, &store->pending)) {
        store->pending = status;
        return SILENCES_SETTLING;
    }
    return reload(store, now, error);
}

static bool needs_silence(const struct finding *incident, const struct finding *member)
{
    return member == incident || part_needs_own_silence(member);
}

void silence_store_add(struct silence_store *store, const struct finding *incident,
                       const struct silence_terms *terms)
{
    struct silence silence = {{.is_by_key = true}, terms->end, .made = terms->made};
    text_clean(silence.reason, sizeof silence.reason, terms->reason);
    text_clean(silence.author, sizeof silence.author, terms->author);
    for (const struct finding *member = incident; member <= incident + incident->parts; member++) {
        struct silence_matcher *matcher = &silence.matcher;
        matcher->key = member->key;
        text_copy(matcher->what, sizeof matcher->what, finding_place_text(member).s);
        text_copy(matcher->kind, sizeof matcher->kind, finding_types[member->kind].name);
        if (needs_silence(incident, member))
            VECTOR_ADD(&store->list, silence);
    }
}

bool silence_store_append(struct silence_store *store, const struct finding *incident,
                          const struct silence_terms *terms, struct text *error)
{
    assert(store->path);
    struct ignore_edit edit = {store->path, terms->made, PATIENCE};
    char *lines = NULL;
    size_t size;
    FILE *out = open_memstream(&lines, &size);
    if (!out)
        return fail_with(error, "%s", strerror(errno));
    for (const struct finding *member = incident; member <= incident + incident->parts; member++)
        if (needs_silence(incident, member))
            ignore_write_finding(out, member, terms);
    bool ok = (fclose(out) == 0 || fail_with(error, "%s", strerror(errno))) &&
              ignore_edit_add(&edit, lines, error);
    free(lines);
    return ok && reload(store, terms->made, error) != SILENCES_UNREADABLE;
}

static bool has_id(const void *id, const struct silence *silence)
{
    return silence_id(silence) == *(const uint64_t *)id;
}

bool silence_store_lift(struct silence_store *store, uint64_t id, micros now, struct text *error)
{
    for (size_t i = 0; i < store->list.count; i++) {
        if (store->list.items[i].matcher.is_by_key && has_id(&id, &store->list.items[i])) {
            remove_at(&store->list, i);
            return true;
        }
    }
    if (!store->path)
        return fail_with(error, "it is the recorder's; lift it in the recorder's ignore file");
    struct ignore_edit edit = {store->path, now, PATIENCE};
    silence_list removed = {0};
    bool ok = ignore_edit_remove(&edit, has_id, &id, &removed, error) &&
              (removed.count || fail_with(error, "%s has no such rule now", store->path));
    silence_list_release(&removed);
    return ok && reload(store, now, error) != SILENCES_UNREADABLE;
}

void silence_store_release(struct silence_store *store)
{
    silence_list_release(&store->list);
}
