#include "store/recording/header.h"

#include <stdlib.h>
#include <string.h>

static_assert(+COUNTER_COUNT <= +MOST_COUNTERS, "more counters need a new format version");

/* A counter must come after the one that predicts it. A poor prediction costs only space. */
static int predicting_counter(enum counter counter)
{
    static const int predicting_counters[COUNTER_COUNT] = {
        [XMIT_PACKETS] = BY_FIRST_COUNTER + XMIT_DATA,
        [RCV_PACKETS] = BY_FIRST_COUNTER + RCV_DATA,
        [XMIT_WAIT] = BY_FIRST_COUNTER + XMIT_PACKETS,
        [UNICAST_XMIT_PACKETS] = BY_FIRST_COUNTER + XMIT_PACKETS,
        [UNICAST_RCV_PACKETS] = BY_FIRST_COUNTER + RCV_PACKETS,
    };
    if (predicting_counters[counter])
        return predicting_counters[counter];
    return counter < ERROR_COUNTER_COUNT ? NOT_PREDICTED : BY_TIME;
}

void header_declare_own(struct header *header)
{
    header->counter_count = COUNTER_COUNT;
    header->has_relative_keys = true;
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        struct declared_counter *declared = &header->counters[counter];
        *declared = (struct declared_counter){"", counter_types[counter].narrow_bits,
                                              predicting_counter(counter), counter};
        text_copy(declared->name, sizeof declared->name, counter_types[counter].name);
    }
    header->attributes.count = 0;
    for (int id = 0; id < ATTRIBUTE_COUNT; id++) {
        struct declared_attribute declared = {.type = attribute_specs[id].type, .attribute = id};
        text_copy(declared.name, sizeof declared.name, attribute_specs[id].name);
        text_copy(declared.unit, sizeof declared.unit, attribute_specs[id].unit);
        VECTOR_ADD(&header->attributes, declared);
    }
}

static size_t code_count(struct streams *streams, size_t count, size_t most)
{
    uint64_t value = stream_number(streams, STREAM_READINGS, count);
    streams->damaged |= value > most;
    return streams->damaged ? 0 : value;
}

static void code_counter(struct streams *streams, struct declared_counter *declared, int place)
{
    struct record record = record_open(streams);
    stream_string(streams, declared->name, sizeof declared->name);
    declared->narrow_bits = code_count(streams, declared->narrow_bits, 32);
    declared->predicted_from =
        code_count(streams, declared->predicted_from, BY_FIRST_COUNTER + place - 1);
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
    declared->type = code_count(streams, declared->type, UINT8_MAX);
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
    header->counter_count = (int)code_count(streams, header->counter_count, MOST_COUNTERS);
    for (int place = 0; place < header->counter_count; place++)
        code_counter(streams, &header->counters[place], place);

    size_t count = code_count(streams, header->attributes.count, MOST_ATTRIBUTES);
    while (header->attributes.count < count)
        VECTOR_ADD(&header->attributes, (struct declared_attribute){0});
    FOR_EACH (declared, &header->attributes)
        code_attribute(streams, declared);
    header->has_relative_keys = code_count(streams, header->has_relative_keys, 1);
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
