#include "probe/import/import.h"

#include "core/model/fabric.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct frame *import_frame(struct import *import)
{
    struct frame *frame = NEW(struct frame);
    frame->path = import->file.path;
    return VECTOR_ADD(&import->frames, frame);
}

/*
 * A large file makes a million readings, which are mostly zeros. Each is kept as a mask of its
 * words that are not, and those words.
 */
enum { WORDS = sizeof(struct reading) / sizeof(uint64_t) };
_Static_assert(WORDS <= 64, "the mask has a bit for each word");

static void pack(struct frame *frame, const struct reading *reading)
{
    const struct reading *model = NULL;
    bool is_large = reading->kind == READING_COUNTERS || reading->kind == READING_GROWTH;
    size_t size = offsetof(struct reading, counters) +
                  (is_large ? sizeof model->counters
                            : GREATER(sizeof model->silence, sizeof model->attribute));
    uint64_t words[WORDS], mask = 0;
    size_t mask_at = frame->packed.count;
    memcpy(words, reading, size);
    VECTOR_ADD(&frame->packed, 0);
    for (size_t i = 0; i < size / sizeof *words; i++) {
        mask |= (uint64_t)(words[i] != 0) << i;
        if (words[i])
            VECTOR_ADD(&frame->packed, words[i]);
    }
    frame->packed.items[mask_at] = mask;
    if (reading->kind == READING_COUNTERS)
        frame->counters_digest = DIGEST(frame->counters_digest,
                                        digest_of(frame->packed.items + mask_at,
                                                  (frame->packed.count - mask_at) * sizeof *words));
}

bool import_add(struct import *import, struct frame *frame, const struct reading *reading)
{
    pack(frame, reading);
    frame->has_counters |= reading->kind == READING_COUNTERS;
    if (!frame->nodes.count)
        frame->first_node_line = import->file.line;
    if (reading->key.guid)
        guid_map_put(&frame->nodes, reading->key.guid, frame);
    return frame->nodes.count <= MAX_NODES ||
           text_file_fail(&import->file, "more than the limit of %d nodes", MAX_NODES);
}

bool import_add_node(struct import *import, struct frame *frame, uint64_t guid,
                     const struct node_info *info, const char *description)
{
    struct reading reading = {READING_DESCRIPTION, 0, {guid}, .description = ""};
    text_copy(reading.description, sizeof reading.description, description);
    return (!info->type ||
            import_add(import, frame, &(struct reading){READING_NODE, 0, {guid}, .node = *info})) &&
           (!*description || import_add(import, frame, &reading));
}

bool import_add_text(struct import *import, struct frame *frame, struct port_key key,
                     enum attribute id, const char *text)
{
    struct reading reading = {READING_ATTRIBUTE, 0, key, .attribute = {id, .text = ""}};
    text_copy(reading.attribute.text, sizeof reading.attribute.text, text);
    return import_add(import, frame, &reading);
}

bool frame_next(const struct frame *frame, size_t *at, struct reading *reading)
{
    if (*at >= frame->packed.count)
        return false;
    uint64_t words[WORDS] = {0};
    for (uint64_t mask = frame->packed.items[(*at)++]; mask; mask &= mask - 1)
        words[__builtin_ctzll(mask)] = frame->packed.items[(*at)++];
    memcpy(reading, words, sizeof *reading);
    return true;
}

void import_release(struct import *import)
{
    FOR_EACH (frame, &import->frames) {
        free((*frame)->packed.items);
        guid_map_free(&(*frame)->nodes);
        free(*frame);
    }
    free(import->frames.items);
    free(import->dumps.items);
    guid_map_free_with_values(&import->stand_ins);
}

void import_skip_line(struct import *import)
{
    damage_note(&import->skipped_lines, import->file.line);
}

void import_lose_value(struct import *import)
{
    damage_note(&import->unreadable_values, import->file.line);
}

uint64_t import_stand_in(struct import *import, const char *name)
{
    uint64_t *guid = guid_map_get(&import->stand_ins, name_digest(name));
    if (!guid) {
        guid = duplicate(&(uint64_t){import->stand_ins.count + 1}, sizeof *guid);
        guid_map_put(&import->stand_ins, name_digest(name), guid);
    }
    return *guid;
}

struct text import_lid_name(unsigned lid)
{
    return text_of("LID %u", lid);
}

micros parse_date(const char *text)
{
    static const char *const formats[] = {"%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S",
                                          "%Y/%m/%d %H:%M:%S"};
    struct tm parts = {0}, zone = {0};
    const char *rest = NULL;
    for (size_t i = 0; i < COUNT_OF(formats) && !rest; i++)
        rest = strptime(text, formats[i], &parts);
    if (!rest || parts.tm_year < 71)
        return 0;
    double fraction =
        *rest == '.' ? strtod(text_of("%.*s", (int)strspn(rest, ".0123456789"), rest).s, NULL) : 0;
    const char *offset = strpbrk(rest, "+-");
    if (offset)
        strptime(offset, "%z", &zone);
    return (timegm(&parts) - zone.tm_gmtoff) * SECOND + (micros)(fraction * SECOND);
}

uint8_t parse_port_state(const char *text)
{
    uint8_t state = STATE_ACTIVE;
    while (state && !strcasestr(text, port_state_name(state)))
        state--;
    return state;
}

uint8_t parse_physical_state(const char *text)
{
    for (int state = PHYSICAL_SLEEP; state <= PHYSICAL_TEST; state++)
        if (physical_state_name(state) && strcasestr(text, physical_state_name(state)))
            return state;
    return 0;
}
