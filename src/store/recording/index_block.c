#include "store/recording/index_block.h"

#include "core/findings/findings.h"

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

/* The check is FNV-1a, which is spelled out here since it is part of the format. */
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

/* One list of fields serves writing and reading. A field that a block lacks reads as 0. */
struct event_codec {
    bool writes;
    uint8_t *out;
    const uint8_t *in, *end;
};

static uint64_t code_number(struct event_codec *codec, uint64_t value, int size)
{
    if (codec->writes) {
        codec->out = put_number(codec->out, value, size);
        return value;
    }
    size = (int)MIN(size, codec->end - codec->in);
    codec->in += size;
    return number_at(codec->in - size, size);
}

static struct text code_string(struct event_codec *codec, const char *value)
{
    if (codec->writes) {
        codec->out = (uint8_t *)stpcpy((char *)codec->out, value) + 1;
        return text_of("%s", value);
    }
    size_t left = codec->end - codec->in, length = strnlen((const char *)codec->in, left);
    struct text text = text_of("%.*s", (int)length, (const char *)codec->in);
    codec->in += MIN(length + 1, left);
    return text;
}

static void code_key(struct event_codec *codec, struct port_key *key)
{
    key->guid = code_number(codec, key->guid, GUID);
    key->port = code_number(codec, key->port, PORT);
}

static void code_rate(struct event_codec *codec, struct rate *rate)
{
    rate->width = code_number(codec, rate->width, 2);
    rate->speed = code_number(codec, rate->speed, 2);
}

static void code_amounts(struct event_codec *codec, struct event *event)
{
    uint32_t peak;
    memcpy(&peak, &event->peak, sizeof peak);
    event->cause = code_number(codec, event->cause, 1);
    event->is_planned = code_number(codec, event->is_planned, 1);
    event->count = code_number(codec, event->count, 4);
    event->duration = (micros)(code_number(codec, event->duration, TIME) % LATEST_TIME);
    peak = code_number(codec, peak, sizeof peak);
    memcpy(&event->peak, &peak, sizeof peak);
    code_rate(codec, &event->old_rate);
    code_rate(codec, &event->new_rate);
    event->property = code_number(codec, event->property, 1) % LINK_PROPERTY_COUNT;
    event->old_value = code_number(codec, event->old_value, 2);
    event->new_value = code_number(codec, event->new_value, 2);
}

/* Kinds are stored by name, since their numbers change when a row is added. */
static void code_event(struct event_codec *codec, struct event *event)
{
    code_key(codec, &event->key);
    int kind = event_kind_named(code_string(codec, event_types[event->kind].name).s);
    struct text sentence = code_string(codec, event_sentence(event).s);
    text_clean(event->text, sizeof event->text, sentence.s);
    event->kind = kind < 0 ? EVENT_NOTE : (enum event_kind)kind;
    bool has_fields = codec->writes || codec->in < codec->end;
    event->severity = code_number(codec, event->severity, 1) % SEVERITY_COUNT;
    if (!has_fields && event_types[event->kind].bad)
        event->severity = SEVERITY_WARNING;
    code_key(codec, &event->link.ends[0]);
    code_key(codec, &event->link.ends[1]);
    code_amounts(codec, event);
    event->finding_key = code_number(codec, event->finding_key, 8);
    const char *name = event->finding_key ? finding_types[event->finding_kind].name : "";
    int finding_kind = finding_kind_named(code_string(codec, name).s);
    if (finding_kind < 0)
        event->finding_key = 0;
    else
        event->finding_kind = finding_kind;
    struct text serial = code_string(codec, event->cable.serial);
    text_clean(event->cable.serial, sizeof event->cable.serial, serial.s);
}

static void code_job(struct event_codec *codec, struct job_change *job)
{
    job->id = code_number(codec, job->id, sizeof job->id);
    job->has_ended = code_number(codec, job->has_ended, 1);
}

void index_block_write(const struct index_block *index_block, byte_list *bytes)
{
    uint8_t *start =
        VECTOR_RESERVE(bytes, bytes->count + LENGTH + LARGEST_INDEX_BLOCK) + bytes->count;
    uint8_t *content = start + LENGTH + HEAD,
            *at = put_number(put_number(content, index_block->kind, KIND), index_block->wall, TIME);
    if (index_block->kind == INDEX_EVENT) {
        struct event_codec codec = {true, at};
        struct event event = index_block->event;
        code_event(&codec, &event);
        at = codec.out;
    } else if (index_block->kind == INDEX_JOB) {
        struct event_codec codec = {true, at};
        code_job(&codec, (struct job_change[]){index_block->job});
        at = codec.out;
    }
    at = put_number(at, check_of(content, at - content), CHECK);
    put_number(start, at - start - LENGTH, LENGTH);
    memcpy(start + LENGTH, INDEX_MAGIC, INDEX_MAGIC_SIZE);
    put_number(content - LENGTH, at - content, LENGTH);
    bytes->count += at - start;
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
    index_block->kind = *content <= INDEX_JOB ? *content : INDEX_NONE;
    index_block->wall = (micros)wall;
    struct event_codec codec = {.in = content + KIND + TIME, .end = end};
    if (index_block->kind == INDEX_JOB) {
        index_block->job = (struct job_change){.wall = index_block->wall};
        code_job(&codec, &index_block->job);
    }
    if (index_block->kind != INDEX_EVENT)
        return true;
    index_block->event =
        (struct event){.time = index_block->wall, .wall = index_block->wall, .is_worded = true};
    code_event(&codec, &index_block->event);
    return true;
}

bool index_block_read_at(const uint8_t *bytes, size_t size, struct index_block *index_block)
{
    if (size <= LENGTH || bytes[LENGTH] != (uint8_t)INDEX_MAGIC[0])
        return false;
    uint64_t length = number_at(bytes, LENGTH);
    return length <= size - LENGTH && index_block_read(bytes + LENGTH, length, index_block);
}
