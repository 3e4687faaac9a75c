#include "probe/import/opensm/log_sums.h"

#include <stdlib.h>
#include <string.h>

/* The largest fabric that loses every link stays below this. */
enum { MOST_ENTRIES = 200000 };

/* A LID may pass from one port to another while the log is written. */
struct lid_owner {
    uint64_t first, latest;
};

static uint64_t path_digest(const struct path *path, int hops)
{
    return digest_of(path->exit, hops);
}

struct log_entry *log_sums_entry(struct log_sums *sums, enum log_event event, unsigned code,
                                 struct log_place place)
{
    uint64_t known_by = place.guid;
    if (place.is_start) {
        place.guid = known_by = sums->manager.guid;
    } else if (!place.guid) {
        const struct lid_owner *owner = u64_map_get(&sums->lids, place.lid);
        if (owner && owner->latest != owner->first)
            place.guid = known_by = owner->latest;
    }
    uint64_t key =
        DIGEST((uint64_t)event << 40 | (uint64_t)code << 24 | place.lid << 8 | place.port, known_by,
               path_digest(&place.path, place.path.hops));
    struct log_entry *entry = u64_map_get(&sums->by_key, key);
    if (entry)
        return entry;
    if (sums->entries.count >= MOST_ENTRIES)
        return &sums->spare;
    entry = duplicate(&(struct log_entry){event, code, place}, sizeof *entry);
    u64_map_put(&sums->by_key, key, entry);
    return VECTOR_ADD(&sums->entries, entry);
}

void log_sums_learn_lid(struct log_sums *sums, unsigned lid, uint64_t guid)
{
    struct lid_owner *owner = u64_map_get(&sums->lids, lid);
    if (!lid_is_valid(lid) || !guid)
        return;
    if (owner)
        owner->latest = guid;
    else
        u64_map_put(&sums->lids, lid, duplicate(&(struct lid_owner){guid, guid}, sizeof *owner));
}

/* Gives the key's value, which is made if there is room for it; otherwise NULL. */
static void *ensure_value(struct u64_map *map, uint64_t key, size_t size)
{
    void *value = u64_map_get(map, key);
    if (!value && map->count < MOST_ENTRIES)
        u64_map_put(map, key, value = allocate(1, size));
    return value;
}

void log_sums_learn_name(struct log_sums *sums, uint64_t guid, const char *name, size_t length)
{
    char *kept = guid && length ? ensure_value(&sums->names, guid, LOG_TEXT_SIZE) : NULL;
    if (!kept)
        return;
    length = MIN(length, LOG_TEXT_SIZE - 1);
    memcpy(kept, name, length);
    kept[length] = '\0';
}

void log_sums_learn_path(struct log_sums *sums, const struct path *path, uint64_t guid)
{
    uint64_t *kept = ensure_value(&sums->switches, path_digest(path, path->hops), sizeof guid);
    if (kept)
        *kept = guid;
}

/* A later line may have told what an earlier one's LID or path stands for. */
static void complete_place(const struct log_sums *sums, struct log_place *place)
{
    const struct path *path = &place->path;
    if (!place->is_start) {
        const struct lid_owner *owner = u64_map_get(&sums->lids, place->lid);
        if (!place->guid && owner)
            place->guid = owner->first;
        return;
    }
    assert(path->hops);
    const uint64_t *guid = u64_map_get(&sums->switches, path_digest(path, path->hops - 1));
    if (guid && (!place->guid || place->guid == sums->manager.guid))
        *place = (struct log_place){*guid, .port = path->exit[path->hops - 1], .path = *path};
    else if (!place->guid)
        *place = (struct log_place){sums->manager.guid, sums->manager.lid, 0, true, *path};
}

void log_sums_finish(struct log_sums *sums, struct import *import, struct snapshot *snapshot)
{
    FOR_EACH (entry, &sums->entries) {
        struct reading reading = {READING_LOGGED, .logged = **entry};
        complete_place(sums, &reading.logged.place);
        const char *name = u64_map_get(&sums->names, reading.logged.place.guid);
        if (name && !reading.logged.place.is_start)
            text_copy(reading.logged.name, sizeof reading.logged.name, name);
        import_add(import, snapshot, &reading);
    }
    if (sums->spare.tally.count)
        import_unjudged(import,
                        text_of("The log has more than the limit of %s events and places, so %s "
                                "of its messages were left out.",
                                text_grouped(MOST_ENTRIES).s,
                                text_grouped(sums->spare.tally.count).s)
                            .s,
                        "Load a shorter part of it.");
    free(sums->entries.items);
    u64_map_free_with_values(&sums->by_key);
    u64_map_free_with_values(&sums->lids);
    u64_map_free_with_values(&sums->names);
    u64_map_free_with_values(&sums->switches);
}
