#include "probe/import/import.h"

#include "core/model/fabric.h"

#include <stdlib.h>
#include <string.h>

struct snapshot *import_snapshot(struct import *import)
{
    struct snapshot *snapshot = NEW(struct snapshot);
    snapshot->path = import->file.path;
    return VECTOR_ADD(&import->snapshots, snapshot);
}

/*
 * A large file makes a million readings, which are mostly zeros. Each is kept as a mask of its
 * words that are not, and those words.
 */
enum { WORDS = sizeof(struct reading) / sizeof(uint64_t) };
_Static_assert(WORDS <= 64, "the mask has a bit for each word");

static void pack(struct snapshot *snapshot, const struct reading *reading)
{
    const struct reading *model = NULL;
    bool is_large = reading->kind == READING_COUNTERS || reading->kind == READING_GROWTH ||
                    reading->kind == READING_LOGGED;
    _Static_assert(sizeof model->logged <= sizeof model->counters, "a large reading fits");
    size_t size = offsetof(struct reading, counters) +
                  (is_large ? sizeof model->counters
                            : MAX(sizeof model->unresponsive, sizeof model->attribute));
    uint64_t words[WORDS], mask = 0;
    size_t mask_at = snapshot->packed.count;
    memcpy(words, reading, size);
    VECTOR_ADD(&snapshot->packed, 0);
    for (size_t i = 0; i < size / sizeof *words; i++) {
        mask |= (uint64_t)(words[i] != 0) << i;
        if (words[i])
            VECTOR_ADD(&snapshot->packed, words[i]);
    }
    snapshot->packed.items[mask_at] = mask;
}

static uint64_t bank_digest(const struct counter_bank *bank)
{
    uint64_t digest = bank->present;
    FOR_EACH_COUNTER (counter, bank->present)
        digest = digest * 0x100000001B3U + bank->value[counter];
    return digest;
}

/* It goes field by field, since the padding between them holds any bytes. */
static uint64_t sample_digest(const struct reading *sample)
{
    return DIGEST(sample->time, key_digest(sample->key), bank_digest(&sample->counters.narrow),
                  bank_digest(&sample->counters.wide));
}

/* Traffic alone shows no fault until a second reading makes rates of it. */
static bool is_judgeable(const struct reading *reading)
{
    const struct port_info *port = &reading->port;
    switch (reading->kind) {
    case READING_NODE:
    case READING_DESCRIPTION:
    case READING_LINK:
        return false;
    case READING_PORT:
        return port->state || port->physical || port->lanes[WIDTH].active ||
               port->lanes[SPEED].active;
    case READING_COUNTERS:
        return (reading->counters.narrow.present | reading->counters.wide.present) &
               (ERROR_COUNTERS | COUNTER_BIT(XMIT_WAIT));
    case READING_ATTRIBUTE:
        return reading->attribute.id != PANEL_LABEL && reading->attribute.id != FIRMWARE;
    default:
        return true;
    }
}

void import_add(struct import *import, struct snapshot *snapshot, const struct reading *reading)
{
    if (import->line_past_limit)
        return;
    pack(snapshot, reading);
    snapshot->is_judgeable |= is_judgeable(reading);
    if (reading->kind == READING_COUNTERS) {
        snapshot->has_counters = true;
        snapshot->counters_digest += sample_digest(reading);
    }
    if (!snapshot->nodes.count)
        snapshot->first_node_line = import->file.line;
    if (reading->key.guid)
        u64_map_put(&snapshot->nodes, reading->key.guid, snapshot);
    if (snapshot->nodes.count > MAX_NODES)
        import->line_past_limit = MAX(import->file.line, 1);
}

void import_add_node(struct import *import, struct snapshot *snapshot, uint64_t guid,
                     const struct node_info *info, const char *description)
{
    struct reading reading = {READING_DESCRIPTION, 0, {guid}, .description = ""};
    text_copy(reading.description, sizeof reading.description, description);
    if (info->type)
        import_add(import, snapshot, &(struct reading){READING_NODE, 0, {guid}, .node = *info});
    if (*description)
        import_add(import, snapshot, &reading);
}

void import_add_text(struct import *import, struct snapshot *snapshot, struct port_key key,
                     enum attribute id, const char *text)
{
    struct reading reading = {READING_ATTRIBUTE, 0, key, .attribute = {id, .text = ""}};
    text_copy(reading.attribute.text, sizeof reading.attribute.text, text);
    import_add(import, snapshot, &reading);
}

void import_add_whole(struct import *import, struct snapshot *snapshot, struct port_key key,
                      enum attribute id, uint64_t whole)
{
    import_add(import, snapshot,
               &(struct reading){READING_ATTRIBUTE, 0, key, .attribute = {id, .whole = whole}});
}

void import_add_real(struct import *import, struct snapshot *snapshot, struct port_key key,
                     enum attribute id, double real)
{
    import_add(import, snapshot,
               &(struct reading){READING_ATTRIBUTE, 0, key, .attribute = {id, .real = real}});
}

bool snapshot_next(const struct snapshot *snapshot, size_t *at, struct reading *reading)
{
    if (*at >= snapshot->packed.count)
        return false;
    uint64_t words[WORDS] = {0};
    for (uint64_t mask = snapshot->packed.items[(*at)++]; mask; mask &= mask - 1)
        words[__builtin_ctzll(mask)] = snapshot->packed.items[(*at)++];
    memcpy(reading, words, sizeof *reading);
    return true;
}

bool snapshot_absorb(struct snapshot *whole, const struct snapshot *part)
{
    const struct u64_slot *slots = part->nodes.slots;
    if (!whole->nodes.count || !part->nodes.count || whole->wall != part->wall)
        return false;
    if (whole->error_run.lists_errors || part->error_run.lists_errors ||
        whole->is_low_priority != part->is_low_priority || whole->is_stand_in != part->is_stand_in)
        return false;
    for (size_t i = 0; i < part->nodes.capacity; i++)
        if (slots[i].value && u64_map_get(&whole->nodes, slots[i].key))
            return false;
    for (size_t i = 0; i < part->nodes.capacity; i++)
        if (slots[i].value)
            u64_map_put(&whole->nodes, slots[i].key, whole);
    FOR_EACH (word, &part->packed)
        VECTOR_ADD(&whole->packed, *word);
    whole->counters_digest += part->counters_digest;
    whole->has_counters |= part->has_counters;
    whole->is_judgeable |= part->is_judgeable;
    whole->is_excerpt &= part->is_excerpt;
    return true;
}

void snapshot_free(struct snapshot *snapshot)
{
    free(snapshot->packed.items);
    u64_map_free(&snapshot->nodes);
    free(snapshot);
}

void import_release(struct import *import)
{
    FOR_EACH (snapshot, &import->snapshots)
        snapshot_free(*snapshot);
    free(import->notices.items);
    free(import->unjudged.items);
    free(import->snapshots.items);
    free(import->dumps.items);
    u64_map_free_with_values(&import->synthetic_guids);
    u64_map_free_with_values(&import->guid_owners);
}

void import_skip_line(struct import *import)
{
    damage_note(&import->skipped_lines, import->file.line);
}

void import_lose_value(struct import *import)
{
    damage_note(&import->unreadable_values, import->file.line);
}

/* Thousands of hosts may have the same to say, and a few remarks are enough to act on. */
enum { MOST_REMARKS = 20 };

void import_unjudged(struct import *import, const char *what, const char *next)
{
    struct unjudged unjudged = {0};
    text_copy(unjudged.what, sizeof unjudged.what, what);
    text_copy(unjudged.next, sizeof unjudged.next, next);
    FOR_EACH (earlier, &import->unjudged)
        if (!strcmp(earlier->what, unjudged.what))
            return;
    if (import->unjudged.count < MOST_REMARKS)
        VECTOR_ADD(&import->unjudged, unjudged);
}

void import_notice(struct import *import, const char *text)
{
    FOR_EACH (earlier, &import->notices)
        if (!strcmp(earlier->s, text))
            return;
    if (import->notices.count < MOST_REMARKS)
        VECTOR_ADD(&import->notices, text_of("%s", text));
}

struct text import_adapter_name(const struct import *import, const char *adapter)
{
    return text_of("%s%s%s", import->host, *import->host ? " " : "", adapter);
}

uint64_t import_synthetic_guid(struct import *import, const char *name)
{
    uint64_t *guid = u64_map_get(&import->synthetic_guids, name_digest(name));
    if (!guid) {
        guid = duplicate(&(uint64_t){import->synthetic_guids.count + 1}, sizeof *guid);
        u64_map_put(&import->synthetic_guids, name_digest(name), guid);
    }
    return *guid;
}

struct text import_lid_name(unsigned lid)
{
    return text_of("LID %u", lid);
}

uint64_t import_lid_guid(struct import *import, unsigned lid)
{
    return import_synthetic_guid(import, import_lid_name(lid).s);
}
