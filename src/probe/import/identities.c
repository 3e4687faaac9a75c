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

/* Gives each description by its node's GUID, from the pasted hosts or from the other files. */
static struct u64_map descriptions_of(const struct identities *identities,
                                      const struct import *import, bool of_hosts)
{
    struct u64_map descriptions = {0};
    struct reading reading;
    FOR_EACH (snapshot, &import->snapshots) {
        for (size_t at = 0;
             (*snapshot)->is_of_hosts == of_hosts && snapshot_next(*snapshot, &at, &reading);) {
            uint64_t guid = true_guid(identities, reading.key.guid);
            if (reading.kind != READING_DESCRIPTION || !strchr(reading.description, ' ') ||
                strstr(reading.description, "Mellanox Technologies") ||
                !strncmp(reading.description, "LID ", 4))
                continue;
            free(u64_map_get(&descriptions, guid));
            u64_map_put(&descriptions, guid, duplicate(reading.description, DESCRIPTION_SIZE));
        }
    }
    return descriptions;
}

static int host_length(const char *description)
{
    return (int)strcspn(description, " ");
}

static uint64_t host_digest(const char *description)
{
    return digest_of(description, host_length(description));
}

/* The fabric's names win, and an adapter that the fabric lacks stays with the rest of its host. */
static void learn_pasted(struct identities *identities, const struct import *import)
{
    struct u64_map pasted = identities->pasted = descriptions_of(identities, import, true);
    if (!pasted.count)
        return;
    struct u64_map known = descriptions_of(identities, import, false), hosts = {0};
    struct u64_slot *end = pasted.slots + pasted.capacity;
    for (const struct u64_slot *slot = pasted.slots; slot < end; slot++)
        if (slot->value && u64_map_get(&known, slot->key))
            u64_map_put(&hosts, host_digest(slot->value), u64_map_get(&known, slot->key));
    for (const struct u64_slot *slot = pasted.slots; slot < end; slot++) {
        char *name = slot->value;
        const char *own = name ? u64_map_get(&known, slot->key) : NULL,
                   *host = name ? u64_map_get(&hosts, host_digest(name)) : NULL;
        if (own)
            text_copy(name, DESCRIPTION_SIZE, own);
        else if (host)
            text_copy(name, DESCRIPTION_SIZE,
                      text_of("%.*s%s", host_length(host), host, name + host_length(name)).s);
    }
    u64_map_free(&hosts);
    u64_map_free_with_values(&known);
}

void identities_complete(const struct identities *identities, struct reading *reading)
{
    const char *description = u64_map_get(&identities->pasted, reading->key.guid);
    const struct node_info *model =
        description ? u64_map_get(&identities->models, reading->key.guid) : NULL;
    if (description && reading->kind == READING_DESCRIPTION)
        memcpy(reading->description, description, DESCRIPTION_SIZE);
    if (model && reading->kind == READING_NODE)
        reading->node = *model;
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
    learn_pasted(identities, import);
}

void identities_release(struct identities *identities)
{
    u64_map_free_with_values(&identities->aliases);
    u64_map_free(&identities->described);
    u64_map_free_with_values(&identities->models);
    u64_map_free_with_values(&identities->pasted);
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
        /* Two lists of faults, or two hosts, need have no node in common. */
        are_excerpts &= snapshot->is_excerpt || snapshot->is_of_hosts || !snapshot->nodes.count;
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
