#include "store/recording/index_block.h"

#include <string.h>

enum {
    LENGTH = 4,
    CHECK = 4,
    KIND = 1,
    TIME = 8,
    GUID = 8,
    PORT = 1,
    HEAD = INDEX_MAGIC_SIZE + LENGTH
};

/* FNV-1a, spelled out since it is part of the format. */
static uint32_t check_of(const uint8_t *bytes, size_t size)
{
    uint32_t check = 2166136261U;
    while (size--)
        check = (check ^ *bytes++) * 16777619U;
    return check;
}

static uint8_t *put_number(uint8_t *at, uint64_t value, int size)
{
    for (; size--; value >>= 8)
        *at++ = value & 0xFF;
    return at;
}

static uint64_t number_at(const uint8_t *at, int size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | at[size];
    return value;
}

void index_block_write(const struct index_block *index_block, byte_list *bytes)
{
    uint8_t *start =
        VECTOR_RESERVE(bytes, bytes->count + LENGTH + LARGEST_INDEX_BLOCK) + bytes->count;
    uint8_t *content = start + LENGTH + HEAD,
            *at = put_number(put_number(content, index_block->kind, KIND), index_block->wall, TIME);
    if (index_block->kind == INDEX_EVENT) {
        at = put_number(put_number(at, index_block->event.key.guid, GUID),
                        index_block->event.key.port, PORT);
        at = (uint8_t *)stpcpy((char *)at, event_types[index_block->event.kind].name) + 1;
        at = (uint8_t *)stpcpy((char *)at, event_sentence(&index_block->event).s) + 1;
    }
    at = put_number(at, check_of(content, at - content), CHECK);
    put_number(start, at - start - LENGTH, LENGTH);
    memcpy(start + LENGTH, INDEX_MAGIC, INDEX_MAGIC_SIZE);
    put_number(content - LENGTH, at - content, LENGTH);
    bytes->count += at - start;
}

static bool read_event(const uint8_t *at, const uint8_t *end, struct event *event)
{
    if (end - at < GUID + PORT + 2 || end[-1])
        return false;
    const char *name = (const char *)at + GUID + PORT, *text = name + strlen(name) + 1;
    int kind = event_kind_named(name);
    event->key = (struct port_key){number_at(at, GUID), at[GUID]};
    event->kind = kind < 0 ? EVENT_NOTE : (enum event_kind)kind;
    text_clean(event->text, sizeof event->text, text < (const char *)end ? text : "");
    return true;
}

bool index_block_read(const uint8_t *block, size_t size, struct index_block *index_block)
{
    if (size < HEAD + KIND + TIME + CHECK || size > LARGEST_INDEX_BLOCK ||
        memcmp(block, INDEX_MAGIC, INDEX_MAGIC_SIZE) != 0)
        return false;
    const uint8_t *content = block + HEAD, *end = block + size - CHECK;
    uint64_t wall = number_at(content + KIND, TIME);
    if (number_at(content - LENGTH, LENGTH) != size - HEAD ||
        number_at(end, CHECK) != check_of(content, end - content) || wall > LATEST_TIME)
        return false;
    index_block->kind = *content <= INDEX_EVENT ? *content : INDEX_NONE;
    index_block->wall = (micros)wall;
    if (index_block->kind != INDEX_EVENT)
        return true;
    index_block->event =
        (struct event){.time = index_block->wall, .wall = index_block->wall, .is_worded = true};
    return read_event(content + KIND + TIME, end, &index_block->event);
}

bool index_block_read_at(const uint8_t *bytes, size_t size, struct index_block *index_block)
{
    if (size <= LENGTH || bytes[LENGTH] != (uint8_t)INDEX_MAGIC[0])
        return false;
    uint64_t length = number_at(bytes, LENGTH);
    return length <= size - LENGTH && index_block_read(bytes + LENGTH, length, index_block);
}
