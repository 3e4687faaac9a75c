#include "store/recording/header.h"

#include <stdlib.h>
#include <string.h>

static_assert(+COUNTER_COUNT <= +MOST_COUNTERS, "more counters need a new format version");

/* A counter must come after its guide. A poor guess costs only space. */
static const struct declared_counter traffic_guesses[COUNTER_COUNT] = {
    [XMIT_DATA] = {.guide = BY_TIME, .opposite = 1 + RCV_DATA},
    [RCV_DATA] = {.guide = BY_TIME, .opposite = 1 + XMIT_DATA},
    [XMIT_PACKETS] = {.guide = BY_FIRST_COUNTER + XMIT_DATA, .opposite = 1 + RCV_PACKETS},
    [RCV_PACKETS] = {.guide = BY_FIRST_COUNTER + RCV_DATA, .opposite = 1 + XMIT_PACKETS},
    [XMIT_WAIT] = {.guide = BY_FIRST_COUNTER + XMIT_PACKETS},
    [UNICAST_XMIT_PACKETS] = {.guide = BY_FIRST_COUNTER + XMIT_PACKETS, .equals_guide = true},
    [UNICAST_RCV_PACKETS] = {.guide = BY_FIRST_COUNTER + RCV_PACKETS, .equals_guide = true},
    [MULTICAST_XMIT_PACKETS] = {.guide = BY_TIME, .opposite = 1 + MULTICAST_RCV_PACKETS},
    [MULTICAST_RCV_PACKETS] = {.guide = BY_TIME, .opposite = 1 + MULTICAST_XMIT_PACKETS},
};

void header_declare_own(struct header *header)
{
    header->counter_count = COUNTER_COUNT;
    header->has_relative_keys = header->is_compact = true;
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        struct declared_counter *declared = &header->counters[counter];
        *declared = traffic_guesses[counter];
        declared->narrow_bits = counter_types[counter].narrow_bits;
        declared->counter = counter;
        text_copy(declared->name, sizeof declared->name, counter_types[counter].name);
        header->equal_to_guides |= (uint32_t)declared->equals_guide << counter;
    }
    header->attributes.count = 0;
    for (int id = 0; id < ATTRIBUTE_COUNT; id++) {
        struct declared_attribute declared = {.type = attribute_specs[id].type, .attribute = id};
        text_copy(declared.name, sizeof declared.name, attribute_specs[id].name);
        text_copy(declared.unit, sizeof declared.unit, attribute_specs[id].unit);
        VECTOR_ADD(&header->attributes, declared);
    }
}

static void code_counter(struct streams *streams, struct header *header, int place)
{
    struct declared_counter *declared = &header->counters[place];
    struct record record = record_open(streams);
    stream_string(streams, declared->name, sizeof declared->name);
    declared->narrow_bits = stream_bounded(streams, declared->narrow_bits, 32);
    declared->guide = stream_bounded(streams, declared->guide, BY_FIRST_COUNTER + place - 1);
    declared->opposite = stream_bounded(streams, declared->opposite, header->counter_count);
    declared->equals_guide =
        stream_bounded(streams, declared->equals_guide, declared->guide >= BY_FIRST_COUNTER);
    header->equal_to_guides |= (uint32_t)declared->equals_guide << place;
    record_close(streams, record);
    if (!streams->reading)
        return;
    int counter = counter_named(declared->name);
    streams->damaged |= counter < 0;
    declared->counter = MAX(counter, 0);
}

static void code_attribute(struct streams *streams, struct declared_attribute *declared)
{
    struct record record = record_open(streams);
    stream_string(streams, declared->name, sizeof declared->name);
    declared->type = stream_bounded(streams, declared->type, UINT8_MAX);
    stream_string(streams, declared->unit, sizeof declared->unit);
    record_close(streams, record);
    if (!streams->reading)
        return;
    /* A number in another unit would be a wrong number. */
    int id = attribute_named(declared->name);
    bool is_ours = id >= 0 && attribute_specs[id].type == declared->type &&
                   !strcmp(attribute_specs[id].unit, declared->unit);
    streams->damaged |= !is_ours;
    declared->attribute = MAX(id, 0);
}

void header_code(struct header *header, struct streams *streams)
{
    if (streams->reading)
        header_release(header);
    header->counter_count = (int)stream_bounded(streams, header->counter_count, MOST_COUNTERS);
    for (int place = 0; place < header->counter_count; place++)
        code_counter(streams, header, place);

    size_t count = stream_bounded(streams, header->attributes.count, MOST_ATTRIBUTES);
    while (header->attributes.count < count)
        VECTOR_ADD(&header->attributes, (struct declared_attribute){0});
    FOR_EACH (declared, &header->attributes)
        code_attribute(streams, declared);
    header->has_relative_keys = stream_bounded(streams, header->has_relative_keys, 1);
    header->is_compact = stream_bounded(streams, header->is_compact, 1);
}

void header_release(struct header *header)
{
    free(header->attributes.items);
    memset(header, 0, sizeof *header);
}

uint32_t header_places(const struct header *header, counter_set counters)
{
    uint32_t places = 0;
    for (int place = 0; place < header->counter_count; place++)
        if (counters & COUNTER_BIT(header->counters[place].counter))
            places |= 1U << place;
    return places;
}

counter_set header_counters(const struct header *header, uint32_t places)
{
    counter_set counters = 0;
    for (int place = 0; place < header->counter_count; place++)
        if (places & 1U << place)
            counters |= COUNTER_BIT(header->counters[place].counter);
    return counters;
}
