#include "probe/files/import.h"

#include "core/fabric.h"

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

/* Most readings fill little of their union, and a large file makes a million of them. */
static size_t packed_size(enum reading_kind kind)
{
    const struct reading *model = NULL;
    bool is_large = kind == READING_COUNTERS || kind == READING_GROWTH;
    return offsetof(struct reading, counters) + (is_large                  ? sizeof model->counters
                                                 : kind == READING_DETAILS ? sizeof model->details
                                                                           : sizeof model->silence);
}

bool import_add(struct import *import, struct frame *frame, const struct reading *reading)
{
    size_t size = packed_size(reading->kind);
    VECTOR_RESERVE(&frame->packed, frame->packed.count + size);
    memcpy(frame->packed.items + frame->packed.count, reading, size);
    frame->packed.count += size;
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

bool frame_next(const struct frame *frame, size_t *at, struct reading *reading)
{
    if (*at >= frame->packed.count)
        return false;
    memcpy(&reading->kind, frame->packed.items + *at, sizeof reading->kind);
    memcpy(reading, frame->packed.items + *at, packed_size(reading->kind));
    *at += packed_size(reading->kind);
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
    free(import->dumped_ports.items);
    guid_map_free_with_values(&import->stand_ins);
}

static void note_damage(struct damage *damage, long line)
{
    if (!damage->count++)
        damage->first_line = line;
}

void import_skip_line(struct import *import)
{
    note_damage(&import->skipped_lines, import->file.line);
}

void import_lose_value(struct import *import)
{
    note_damage(&import->unreadable_values, import->file.line);
}

uint64_t name_digest(const char *name)
{
    struct text lower = text_of("%s", name);
    for (char *letter = lower.s; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return digest_of(lower.s, lower.length);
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
