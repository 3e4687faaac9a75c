#include "store/recording/site_block.h"

#include "core/key_frame/key_frame.h"
#include "store/recording/codec.h"
#include "store/recording/frame.h"

#include <stdlib.h>
#include <string.h>

/* No file that we read gives more than this. */
enum { MOST_VALUES = 1000, MOST_ENTRIES = 1 << 22, MOST_CABLES = 500000, MOST_PARTITIONS = 65536 };

#define HEX_DIGITS "0123456789abcdefABCDEF"

/* Each function both writes and reads, and changes nothing when it writes. */

#define CODE(streams, field, most) ((field) = stream_bounded(streams, field, most))

/* A vector that is being read gains one zeroed item at each turn. */
#define CODE_EACH(streams, vector, most, code)                         \
    do {                                                               \
        size_t count = stream_bounded(streams, (vector)->count, most); \
        for (size_t at = 0; at < count && !(streams)->damaged; at++) { \
            if ((streams)->reading)                                    \
                VECTOR_ADD(vector, (__typeof__(*(vector)->items)){0}); \
            code(streams, &(vector)->items[at]);                       \
        }                                                              \
    } while (0)

static void code_value(struct streams *streams, struct site_value *value)
{
    stream_long_text(streams, &value->name);
    stream_long_text(streams, &value->value);
}

static void write_map(struct streams *streams, const struct u64_map *map)
{
    stream_bounded(streams, map->count, SIZE_MAX);
    for (struct u64_slot *slot = map->slots; slot && slot < map->slots + map->capacity; slot++) {
        char *text = slot->value;
        if (!text)
            continue;
        stream_number(streams, STREAM_READINGS, slot->key);
        stream_long_text(streams, &text);
    }
}

static void read_map(struct streams *streams, struct u64_map *map)
{
    for (size_t left = stream_bounded(streams, 0, MOST_ENTRIES); left && !streams->damaged;
         left--) {
        uint64_t key = stream_number(streams, STREAM_READINGS, 0);
        char *text = NULL;
        stream_long_text(streams, &text);
        free(u64_map_get(map, key));
        u64_map_put(map, key, text);
    }
}

static void code_map(struct streams *streams, struct u64_map *map)
{
    if (streams->reading)
        read_map(streams, map);
    else
        write_map(streams, map);
}

/* Counters go by name, as they do in the header. */
static void code_thresholds(struct streams *streams, struct policy *policy)
{
    size_t count = stream_bounded(streams, ERROR_COUNTER_COUNT, MOST_COUNTERS);
    counter_set alarming = 0;
    for (size_t place = 0; place < count && !streams->damaged; place++) {
        char name[DECLARED_NAME_SIZE] = "";
        if (!streams->reading)
            text_copy(name, sizeof name, counter_types[place].name);
        stream_string(streams, name, sizeof name);
        int counter = counter_named(name);
        streams->damaged |= counter < 0 || counter >= ERROR_COUNTER_COUNT;
        if (streams->damaged)
            return;
        if (stream_bounded(streams, (policy->alarming & COUNTER_BIT(counter)) != 0, 1))
            alarming |= COUNTER_BIT(counter);
        CODE(streams, policy->error_threshold[counter], UINT64_MAX);
    }
    policy->alarming = alarming;
}

static void code_sm_options(struct streams *streams, struct sm_options *sm)
{
    CODE(streams, sm->known, 1);
    CODE(streams, sm->force_width, UINT8_MAX);
    CODE(streams, sm->force_speed, UINT8_MAX);
    CODE(streams, sm->force_speed_ext, UINT8_MAX);
    CODE(streams, sm->lane_use, LANES_BREAK_CYCLES);
}

static bool may_hold_key(const char *name)
{
    enum { HALF_A_KEY = 8 };
    while (*name && strspn(name, HEX_DIGITS) < HALF_A_KEY)
        name++;
    return *name;
}

/* A recording may be given to a stranger, as the bundle's copy of partitions.conf is. */
static void code_partition(struct streams *streams, struct partition *partition)
{
    char removed[sizeof partition->name] = "(removed)";
    stream_text(streams, may_hold_key(partition->name) ? removed : partition->name, sizeof removed);
    CODE(streams, partition->line, INT32_MAX);
    partition->pkey = (int)stream_bounded(streams, partition->pkey + 1, INT16_MAX + 1) - 1;
    CODE(streams, partition->rate, UINT8_MAX);
    CODE(streams, partition->ipoib, 1);
}

static void code_cable(struct streams *streams, struct planned_cable *cable)
{
    for (struct planned_end *end = cable->ends; end < cable->ends + COUNT_OF(cable->ends); end++) {
        stream_text(streams, end->name, sizeof end->name);
        stream_text(streams, end->label, sizeof end->label);
        CODE(streams, end->port, UINT8_MAX);
    }
    CODE(streams, cable->is_loose, 1);
    CODE(streams, cable->is_block, 1);
}

static void code_site(struct streams *streams, struct site *site)
{
    struct policy *policy = &site->policy;
    stream_text(streams, site->label, sizeof site->label);
    CODE_EACH(streams, &site->values, MOST_VALUES, code_value);
    code_map(streams, &policy->names);
    code_map(streams, &policy->locations);
    code_thresholds(streams, policy);
    code_sm_options(streams, &policy->sm);
    CODE_EACH(streams, &policy->partitions, MOST_PARTITIONS, code_partition);
    CODE_EACH(streams, &policy->cabling, MOST_CABLES, code_cable);
    CODE(streams, policy->unread_cabling.count, UINT32_MAX);
    CODE(streams, policy->unread_cabling.first_line, UINT32_MAX);
}

/* A reference is a topology. Its file may have had counters and routes too, which nobody reads. */
static bool is_of_topology(enum reading_kind kind)
{
    return kind == READING_ORIGIN || kind == READING_NODE || kind == READING_DESCRIPTION ||
           kind == READING_PORT || kind == READING_LINK || kind == READING_ATTRIBUTE;
}

static void write_reading(void *codec, const struct reading *reading)
{
    if (is_of_topology(reading->kind))
        codec_write(codec, reading);
}

byte_list site_block_pack(const struct site *site)
{
    struct codec codec = {0};
    struct site borrowed = *site;
    byte_list block = {0};
    code_site(&codec.streams, &borrowed);
    if (site->reference) {
        header_declare_own(&codec.header);
        codec_write_header(&codec);
        key_frame_emit(site->reference, &(struct sink){write_reading, &codec});
    }
    streams_pack(&codec.streams, &block);
    codec_release(&codec);
    byte_list frame = frame_pack(&block);
    free(block.items);
    return frame;
}

static void read_reference(struct codec *codec, struct site *site)
{
    site->reference = fabric_new(&site->policy);
    for (struct reading reading; codec_read(codec, &reading);)
        if (is_of_topology(reading.kind))
            fabric_apply(site->reference, &reading);
    fabric_apply(site->reference, &(struct reading){.kind = READING_SWEEP});
}

bool site_block_unpack(const uint8_t *block, size_t size, bool with_reference, struct site *site)
{
    *site = (struct site){.policy = policy_default()};
    struct codec codec = {0};
    byte_list content = {0};
    bool is_sound = frame_unpack(block, size, LARGEST_BLOCK, &content);
    if (is_sound) {
        streams_unpack(&codec.streams, content.items, content.count);
        code_site(&codec.streams, site);
        if (with_reference && streams_have_more(&codec.streams))
            read_reference(&codec, site);
        is_sound = !codec.streams.damaged;
    }
    codec_release(&codec);
    free(content.items);
    return is_sound;
}

void site_release(struct site *site)
{
    FOR_EACH (value, &site->values) {
        free(value->name);
        free(value->value);
    }
    free(site->values.items);
    fabric_free(site->reference);
    policy_release(&site->policy);
}
