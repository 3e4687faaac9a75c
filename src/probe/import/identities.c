#include "probe/import/identities.h"

#include "core/model/names.h"

#include <stdlib.h>
#include <string.h>

uint64_t true_guid(const struct identities *identities, uint64_t guid)
{
    const uint64_t *alias = u64_map_get(&identities->aliases, guid);
    return alias ? *alias : guid;
}

/* Files of one fabric have at least this share of the smaller one's nodes in common. */
#define LEAST_OVERLAP 0.1

static void add_alias(struct identities *identities, const uint64_t *alias, uint64_t guid)
{
    uint64_t *known = alias ? u64_map_get(&identities->aliases, *alias) : NULL;
    if (known && *known != guid)
        *known = *alias; /* two nodes answer to it, so it stands for neither */
    else if (alias && !known && *alias && *alias != guid)
        u64_map_put(&identities->aliases, *alias, duplicate(&guid, sizeof guid));
}

static void add_name(struct identities *identities, const struct import *import, struct text name,
                     uint64_t guid)
{
    add_alias(identities, u64_map_get(&import->synthetic_guids, name_digest(name.s)), guid);
}

static void learn_guids(struct identities *identities, const struct import *import,
                        const struct reading *reading)
{
    if (reading->kind == READING_PORT)
        add_alias(identities, &reading->port.guid, reading->key.guid);
}

static void learn_names(struct identities *identities, const struct import *import,
                        const struct reading *reading)
{
    uint64_t guid = true_guid(identities, reading->key.guid);
    if (reading->kind == READING_PORT && lid_is_valid(reading->port.lid) &&
        guid > import->synthetic_guids.count)
        add_name(identities, import, import_lid_name(reading->port.lid), guid);
    if (reading->kind != READING_DESCRIPTION)
        return;
    const char *whole = reading->description;
    u64_map_put(&identities->described, guid, identities);
    add_name(identities, import, text_of("%s", whole), guid);
    add_name(identities, import, description_short_name(whole), guid);
    add_name(identities, import, text_of("%.*s", (int)strcspn(whole, " "), whole), guid);
}

static void learn_models(struct identities *identities, const struct import *import,
                         const struct reading *reading)
{
    if (reading->kind != READING_NODE)
        return;
    uint64_t guid = true_guid(identities, reading->key.guid);
    struct node_info *known = u64_map_get(&identities->models, guid);
    if (!known)
        u64_map_put(&identities->models, guid, duplicate(&reading->node, sizeof reading->node));
    else if (!known->device && reading->node.port_count >= known->port_count)
        *known = reading->node;
}

void identities_learn(struct identities *identities, const struct import *import)
{
    /* Port GUIDs come first, so that a name or a LID leads to one GUID whoever gives it. */
    static void (*const steps[])(struct identities *, const struct import *,
                                 const struct reading *) = {learn_guids, learn_names, learn_models};
    struct reading reading;
    for (size_t step = 0; step < COUNT_OF(steps); step++)
        FOR_EACH (snapshot, &import->snapshots)
            for (size_t at = 0;
                 !(*snapshot)->is_low_priority && snapshot_next(*snapshot, &at, &reading);)
                steps[step](identities, import, &reading);
}

void identities_release(struct identities *identities)
{
    u64_map_free_with_values(&identities->aliases);
    u64_map_free(&identities->described);
    u64_map_free_with_values(&identities->models);
}

bool check_one_fabric(const struct identities *identities, const struct import *import,
                      struct text *error)
{
    struct u64_map seen = {0};
    bool ok = true, are_excerpts = true;
    for (size_t i = 0; ok && i < import->snapshots.count; i++) {
        struct snapshot *snapshot = import->snapshots.items[i], *first = import->snapshots.items[0];
        size_t before = seen.count;
        for (size_t slot = 0; slot < snapshot->nodes.capacity; slot++)
            if (snapshot->nodes.slots[slot].value)
                u64_map_put(&seen, true_guid(identities, snapshot->nodes.slots[slot].key),
                            snapshot);
        size_t shared = snapshot->nodes.count - (seen.count - before),
               smaller = MIN(before, snapshot->nodes.count);
        /* Two lists of faults need have no node in common. */
        are_excerpts &= snapshot->is_excerpt || !snapshot->nodes.count;
        if (i && !are_excerpts && snapshot->path != import->snapshots.items[i - 1]->path &&
            (double)shared < LEAST_OVERLAP * (double)smaller)
            ok = fail_with(
                error, "%s, line %ld: a different fabric from that of %s; %zu of its %s there too",
                snapshot->path, snapshot->first_node_line, first->path, shared,
                text_of("%s %s", text_count(snapshot->nodes.count, "node").s,
                        shared == 1 ? "is" : "are")
                    .s);
        if (seen.count > MAX_NODES)
            ok = fail_with(error, "%s: the files together have more than the limit of %d nodes",
                           snapshot->path, MAX_NODES);
    }
    u64_map_free(&seen);
    return ok;
}
