/* The recording format: whatever goes in comes out, and damage costs only what follows it. */
#include "store/recording/downsample.h"
#include "store/recording/recorder.h"
#include "store/recording/segment_reader.h"
#include "support/rig.h"
#include "support/unit.h"

#include <sys/stat.h>

static struct reading random_sample(uint64_t *seed)
{
    struct reading reading = {READING_COUNTERS + random_below(seed, 3),
                              (micros)(random_magnitude(seed) >> 8),
                              {random_below(seed, 4), random_below(seed, 3)},
                              .counters = {{0}}};
    struct counter_bank *banks[] = {&reading.counters.narrow, &reading.counters.wide};
    for (int bank = 0; bank < 2; bank++) {
        banks[bank]->present = (random_below(seed, 4) ? UINT32_MAX : random_next(seed)) &
                               (bank ? ALL_COUNTERS : NARROW_COUNTERS);
        FOR_EACH_COUNTER (counter, banks[bank]->present)
            banks[bank]->value[counter] =
                random_below(seed, 3) ? random_magnitude(seed) : -random_below(seed, 2);
    }
    return reading;
}

TEST(any_counters_come_back_exactly)
{
    struct codec writer = {0}, reader = {0};
    uint64_t writing = 1, checking = 1;
    byte_list block = {0};
    struct reading read;
    header_declare_own(&writer.header);
    codec_write_header(&writer);
    for (int round = 0; round < 50; round++) {
        if (round == 25) { /* a reader that begins at a header needs nothing before it */
            codec_write_header(&writer);
            codec_release(&reader);
        }
        for (int i = 0; i < 100; i++)
            codec_write(&writer, (struct reading[]){random_sample(&writing)});
        streams_pack(&writer.streams, &block);
        streams_unpack(&reader.streams, block.items, block.count);
        for (int i = 0; i < 100; i++) {
            struct reading expected = random_sample(&checking);
            assert_true(codec_read(&reader, &read));
            assert_true(read.kind == expected.kind && read.time == expected.time &&
                        key_equal(read.key, expected.key));
            assert_true(read.counters.narrow.present == expected.counters.narrow.present &&
                        read.counters.wide.present == expected.counters.wide.present);
            assert_memory_equal(read.counters.narrow.value, expected.counters.narrow.value,
                                sizeof read.counters.narrow.value);
            assert_memory_equal(read.counters.wide.value, expected.counters.wide.value,
                                sizeof read.counters.wide.value);
        }
        assert_false(codec_read(&reader, &read) || reader.streams.damaged);
    }
    codec_release(&writer);
    codec_release(&reader);
    free(block.items);
}

TEST(any_miss_comes_back_whatever_is_usual)
{
    enum { COUNT = 20000 };
    static uint64_t misses[COUNT];
    struct streams writer = {0}, reader;
    struct usual_miss writing = {0}, reading = {0};
    byte_list block = {0};
    uint64_t seed = 1, scale = 0;
    for (int i = 0; i < COUNT; i++) {
        scale = random_below(&seed, 10) ? scale : random_below(&seed, 65);
        misses[i] = scale < 64 ? random_next(&seed) >> scale : 0;
        misses[i] = random_below(&seed, 2) ? misses[i] : -misses[i];
        assert_int_equal(stream_miss(&writer, &writing, misses[i]), misses[i]);
    }
    streams_pack(&writer, &block);
    streams_unpack(&reader, block.items, block.count);
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(stream_miss(&reader, &reading, 0), misses[i]);
    assert_false(reader.damaged);
    streams_release(&writer);
    free(block.items);
}

enum { STORY_PORTS = 6 };

struct story {
    uint64_t seed;
    micros time;
    struct counter_sample samples[STORY_PORTS];
};

/* The keys of ports 0 and 5 have the same digest. */
static struct port_key story_key(size_t port)
{
    uint64_t inverse_of_257 = 0xFF00FF00FF00FF01U;
    return port == 5 ? (struct port_key){0 - inverse_of_257, 1}
                     : (struct port_key){port / 2 * 0x0123456789ABCDEFU, port % 2 * 254};
}

/* Mostly as traffic grows, but counters also leap, stick, fall, come and go. */
static void advance_bank(uint64_t *seed, struct counter_bank *bank, counter_set possible)
{
    if (!random_below(seed, bank->present ? 40 : 2))
        bank->present = possible & (random_below(seed, 2) ? UINT32_MAX : random_next(seed));
    bool is_idle = !random_below(seed, 8);
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        uint64_t *value = &bank->value[counter];
        if (!(bank->present & COUNTER_BIT(counter)) || !random_below(seed, 200))
            *value = 0;
        else if (!random_below(seed, 200))
            *value = random_below(seed, 2) ? UINT64_MAX : *value + random_magnitude(seed);
        else if (counter >= ERROR_COUNTER_COUNT && !is_idle)
            *value += random_below(seed, (uint64_t)4 << (COUNTER_COUNT - counter) * 3);
    }
}

static void tell_next(struct story *story, struct reading *reading)
{
    uint64_t *seed = &story->seed, port = random_below(seed, STORY_PORTS);
    memset(reading, 0, sizeof *reading);
    reading->time = story->time += (micros)random_below(seed, SECOND / 4);
    reading->key.guid = story_key(port).guid;
    reading->key.port = story_key(port).port;
    switch (random_below(seed, 12)) {
    case 0:
        reading->kind = READING_LINK;
        port = random_below(seed, STORY_PORTS);
        reading->peer.guid = story_key(port).guid;
        reading->peer.port = story_key(port).port;
        break;
    case 1:
        reading->kind = READING_ATTRIBUTE;
        reading->attribute.id = PHY_MILLISECONDS + random_below(seed, 3);
        reading->attribute.whole = random_magnitude(seed);
        break;
    case 2:
        reading->kind = READING_SAVED_STATE;
        reading->saved_state.record_kind = random_below(seed, 20);
        reading->saved_state.count = random_below(seed, SAVED_STATE_SIZE + 1);
        for (int i = 0; i < reading->saved_state.count; i++)
            reading->saved_state.value[i] = random_magnitude(seed);
        break;
    case 3:
        reading->kind = READING_PORT;
        reading->port.guid = random_magnitude(seed);
        break;
    default:
        reading->kind = READING_COUNTERS;
        advance_bank(seed, &story->samples[port].wide, ALL_COUNTERS);
        advance_bank(seed, &story->samples[port].narrow, NARROW_COUNTERS);
        memcpy(&reading->counters, &story->samples[port], sizeof reading->counters);
    }
}

TEST(any_story_of_linked_ports_comes_back_exactly)
{
    assert_int_equal(key_digest(story_key(0)), key_digest(story_key(5)));
    for (uint64_t seed = 1; seed <= 30; seed++) {
        struct story writing = {seed}, checking = {seed};
        struct codec writer = {0}, reader = {0};
        struct reading expected, read;
        byte_list block = {0};
        header_declare_own(&writer.header);
        writer.header.is_compact = seed % 5;
        for (int round = 0; round < 10; round++) {
            if (round % 4 == 0) {
                codec_write_header(&writer);
                codec_release(&reader);
            }
            for (int i = 0; i < 200; i++) {
                tell_next(&writing, &expected);
                codec_write(&writer, &expected);
            }
            streams_pack(&writer.streams, &block);
            streams_unpack(&reader.streams, block.items, block.count);
            for (int i = 0; i < 200; i++) {
                tell_next(&checking, &expected);
                assert_true(codec_read(&reader, &read));
                assert_memory_equal(&read, &expected, sizeof read);
            }
            assert_false(codec_read(&reader, &read) || reader.streams.damaged);
        }
        codec_release(&writer);
        codec_release(&reader);
        free(block.items);
    }
}

/* Both the load and the size of packets change at random, and the ends are read 1 ms apart. */
static size_t bytes_of_two_ends(bool are_linked)
{
    struct reading sender = {READING_COUNTERS, SECOND, {1, 1}, .counters.wide = {TRAFFIC_COUNTERS}},
                   receiver = {READING_COUNTERS, 0, {2, 1}, .counters.wide = {TRAFFIC_COUNTERS}};
    uint64_t seed = 1, *sent = sender.counters.wide.value, *received = receiver.counters.wide.value;
    struct codec writer = {0};
    header_declare_own(&writer.header);
    if (are_linked)
        codec_write(&writer, &(struct reading){READING_LINK, 0, sender.key, .peer = receiver.key});
    for (int sweep = 0; sweep < 1000; sweep++, sender.time += SECOND) {
        uint64_t words = random_below(&seed, 10000000000),
                 packets = words / (16 + random_below(&seed, 1000));
        received[RCV_DATA] = (sent[XMIT_DATA] += words) + words / 1000;
        received[RCV_PACKETS] = (sent[XMIT_PACKETS] += packets) + packets / 1000;
        receiver.time = sender.time + MILLISECOND;
        codec_write(&writer, &sender);
        codec_write(&writer, &receiver);
    }
    size_t size = writer.streams.written[STREAM_BITS].count;
    codec_release(&writer);
    return size;
}

TEST(a_links_second_end_costs_less_than_its_first)
{
    /* A thousandth of the time is in doubt, which saves ten bits of each of two counters. */
    assert_in_range((bytes_of_two_ends(false) - bytes_of_two_ends(true)) * 8 / 1000, 18, 24);
}

static void record_reading(void *recorder, const struct reading *reading)
{
    struct text error;
    assert_true(recorder_add(recorder, reading, &error));
}

/* The caller frees the bytes. */
static byte_list record(const char *scenario, double seconds)
{
    struct rig *rig = rig_scenario(scenario);
    struct text path = scratch_file(""), error;
    struct stat status = {0};
    byte_list bytes = {0};
    rig->tap = (struct sink){record_reading, recorder_open(path.s, true, &error)};
    rig_run(rig, seconds);
    recorder_close(rig->tap.context);
    rig_free(rig);
    FILE *file = fopen(path.s, "re");
    if (!file || fstat(fileno(file), &status) != 0)
        abort();
    bytes.count = fread(VECTOR_RESERVE(&bytes, status.st_size), 1, status.st_size, file);
    fclose(file);
    return bytes;
}

static uint64_t readable_sweeps(uint8_t *bytes, size_t size, struct text *warning)
{
    struct segment_reader reader;
    struct reading reading;
    if (!segment_reader_open(&reader, fmemopen(bytes, size, "r"), "tape", warning))
        return 0;
    while (segment_reader_next(&reader, &reading))
        continue;
    *warning = reader.warning;
    uint64_t sweeps = reader.sweeps;
    segment_reader_close(&reader);
    return sweeps;
}

TEST(a_busy_fabric_takes_under_14_bytes_a_port_a_sweep)
{
    byte_list brief = record("fat-tree:256", 3.5), longer = record("fat-tree:256", 13.5);
    assert_in_range((longer.count - brief.count) / 10, 1, 14 * 1536);
    free(brief.items);
    free(longer.items);
}

TEST(any_damage_is_noticed_and_what_came_before_it_is_kept)
{
    byte_list bytes = record("back-to-back", 5.5);
    struct text warning;
    uint64_t kept = 0;
    assert_int_equal(readable_sweeps(bytes.items, bytes.count, &warning), 6);
    assert_int_equal(warning.length, 0);
    for (size_t at = PREAMBLE_SIZE; at < bytes.count; at++) {
        uint64_t cut = readable_sweeps(bytes.items, at, &warning);
        assert_in_range(cut, kept, kept + 1);
        kept = cut;
        bytes.items[at] ^= 0x04;
        uint64_t damaged = readable_sweeps(bytes.items, bytes.count, &warning);
        assert_true(damaged == 6 ? !warning.length : damaged == cut && warning.length);
        bytes.items[at] ^= 0x04;
    }
    assert_int_equal(kept, 5);
    free(bytes.items);
}

TEST(a_later_version_or_another_kind_of_file_is_refused)
{
    byte_list bytes = record("back-to-back", 2.5);
    struct text warning;
    bytes.items[MAGIC_SIZE] = RECORDING_VERSION + 1;
    assert_int_equal(readable_sweeps(bytes.items, bytes.count, &warning), 0);
    assert_contains(warning.s, "upgrade");
    assert_int_equal(readable_sweeps(bytes.items + 1, bytes.count - 1, &warning), 0);
    assert_contains(warning.s, "not an ibfabtop recording");
    free(bytes.items);
}

static void pass_on(struct codec *writer, struct codec *reader, byte_list *block)
{
    streams_pack(&writer->streams, block);
    streams_unpack(&reader->streams, block->items, block->count);
    codec_release(writer);
}

TEST(every_attribute_comes_back_exactly)
{
    struct codec writer = {0}, reader = {0};
    struct reading written[ATTRIBUTE_COUNT], read;
    byte_list block = {0};
    uint64_t seed = 1;
    header_declare_own(&writer.header);
    codec_write_header(&writer);
    for (int id = 0; id < ATTRIBUTE_COUNT; id++) {
        written[id] =
            (struct reading){READING_ATTRIBUTE, 5, {7, 1}, .attribute = {id, .text = "Firecode"}};
        if (attribute_specs[id].type != TYPE_TEXT)
            written[id].attribute.whole = random_next(&seed);
        codec_write(&writer, &written[id]);
    }
    pass_on(&writer, &reader, &block);
    for (int id = 0; id < ATTRIBUTE_COUNT; id++) {
        assert_true(codec_read(&reader, &read) && (int)read.attribute.id == id);
        assert_memory_equal(read.attribute.text, written[id].attribute.text,
                            sizeof read.attribute.text);
    }
    codec_release(&reader);
    free(block.items);
}

TEST(counters_are_known_by_name_whatever_their_places)
{
    struct codec writer = {0}, reader = {0};
    struct declared_counter *counters = writer.header.counters;
    uint64_t writing = 1, checking = 1;
    byte_list block = {0};
    struct reading read;
    /* The writer has two counters in each other's places. */
    header_declare_own(&writer.header);
    struct declared_counter first = counters[SYMBOL_ERRORS];
    counters[SYMBOL_ERRORS] = counters[LINK_DOWNED];
    counters[LINK_DOWNED] = first;
    codec_write_header(&writer);
    for (int i = 0; i < 500; i++)
        codec_write(&writer, (struct reading[]){random_sample(&writing)});
    codec_write(&writer, &(struct reading){READING_CLEARED, .cleared = {COUNTER_BIT(LINK_DOWNED)}});
    pass_on(&writer, &reader, &block);

    for (int i = 0; i < 500; i++) {
        struct counter_bank wide = random_sample(&checking).counters.wide;
        assert_true(codec_read(&reader, &read));
        assert_int_equal(read.counters.wide.present, wide.present);
        assert_memory_equal(read.counters.wide.value, wide.value, sizeof wide.value);
    }
    assert_true(codec_read(&reader, &read) && read.cleared.narrow == COUNTER_BIT(LINK_DOWNED));
    codec_release(&reader);
    free(block.items);
}

static void write_record(struct streams *streams, unsigned kind, const uint64_t *fields,
                         size_t count)
{
    stream_number(streams, STREAM_KINDS, kind);
    stream_difference(streams, STREAM_TIMES, 10);
    struct record record = record_open(streams);
    for (size_t i = 0; i < count; i++)
        stream_number(streams, STREAM_READINGS, fields[i]);
    record_close(streams, record);
}

TEST(a_short_record_gets_zeros_and_one_of_an_unknown_kind_is_damage)
{
    static const uint64_t fields[] = {7, 1, 900};
    struct codec writer = {0}, reader = {0};
    byte_list block = {0};
    struct reading read;
    header_declare_own(&writer.header);
    writer.header.is_compact = false;
    codec_write_header(&writer);
    write_record(&writer.streams, READING_LINK, fields, COUNT_OF(fields));
    write_record(&writer.streams, 99, fields, COUNT_OF(fields));
    pass_on(&writer, &reader, &block);

    assert_true(codec_read(&reader, &read) && key_equal(read.peer, (struct port_key){900, 0}));
    assert_true(!codec_read(&reader, &read) && reader.streams.damaged);
    codec_release(&reader);
    free(block.items);
}

TEST(a_header_with_an_unknown_counter_or_unit_is_damage)
{
    for (int is_counter = 0; is_counter < 2; is_counter++) {
        struct codec writer = {0}, reader = {0};
        byte_list block = {0};
        struct reading read;
        header_declare_own(&writer.header);
        char *changed = is_counter ? writer.header.counters[XMIT_DATA].name
                                   : writer.header.attributes.items[PCIE_SPEED].unit;
        text_copy(changed, DECLARED_NAME_SIZE, "unknown");
        codec_write_header(&writer);
        codec_write(&writer, &(struct reading){READING_MARK});
        pass_on(&writer, &reader, &block);
        assert_true(!codec_read(&reader, &read) && reader.streams.damaged);
        codec_release(&reader);
        free(block.items);
    }
}

TEST(a_file_of_a_later_version_is_never_downsampled)
{
    byte_list bytes = record("back-to-back", 5.5);
    struct text folder = scratch_folder();
    struct segment segment = {1798000000 * SECOND};
    segment_list segments = {0};
    bytes.items[MAGIC_SIZE] = RECORDING_VERSION + 1;
    FILE *file = fopen(segment_path(folder.s, &segment).s, "we");
    if (!file || fwrite(bytes.items, bytes.count, 1, file) != 1 || fclose(file) != 0)
        abort();
    assert_false(downsample_segment(folder.s, &segment, NULL, NULL, false));
    assert_true(archive_list(folder.s, &segments) && segments.count == 1);
    assert_int_equal(segments.items->form, SEGMENT_WHOLE);
    assert_int_equal(segments.items->size, bytes.count);
    free(segments.items);
    free(bytes.items);
    scratch_folder_remove(folder.s);
}

TEST(version_1_details_round_trips_ticks_and_pcie_become_attributes)
{
    struct policy policy = policy_default();
    struct fabric *fabric = fabric_new(&policy);
    struct segment_reader reader;
    struct text error;
    assert_true(
        segment_reader_open(&reader, fopen(FIXTURES "version-1-link.ibrec", "re"), "tape", &error));
    for (struct reading reading; segment_reader_next(&reader, &reading);)
        fabric_apply(fabric, &reading);
    const struct port *port = port_called(fabric, "leaf01/12");
    assert_int_equal(reader.warning.length, 0);
    assert_near(port_attribute(port, LOCAL_PHYSICAL_ERRORS), 912, 0);
    assert_near(port_attribute(port, FEC_LOST_BLOCKS), 912, 0);
    assert_near(port_attribute(port, ROUND_TRIP_BY_LID), 0.000233, 0);
    assert_near(port_attribute(port, SAMPLE_TICK), 7, 0);
    assert_near(port_attribute(fabric->local, PCIE_MAX_SPEED), 16, 0);
    assert_near(port_attribute(fabric->local, PCIE_WIDTH), 8, 0);
    segment_reader_close(&reader);
    fabric_free(fabric);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_counters_come_back_exactly),
        cmocka_unit_test(any_miss_comes_back_whatever_is_usual),
        cmocka_unit_test(any_story_of_linked_ports_comes_back_exactly),
        cmocka_unit_test(a_links_second_end_costs_less_than_its_first),
        cmocka_unit_test(a_busy_fabric_takes_under_14_bytes_a_port_a_sweep),
        cmocka_unit_test(any_damage_is_noticed_and_what_came_before_it_is_kept),
        cmocka_unit_test(a_later_version_or_another_kind_of_file_is_refused),
        cmocka_unit_test(every_attribute_comes_back_exactly),
        cmocka_unit_test(counters_are_known_by_name_whatever_their_places),
        cmocka_unit_test(a_short_record_gets_zeros_and_one_of_an_unknown_kind_is_damage),
        cmocka_unit_test(a_header_with_an_unknown_counter_or_unit_is_damage),
        cmocka_unit_test(a_file_of_a_later_version_is_never_downsampled),
        cmocka_unit_test(version_1_details_round_trips_ticks_and_pcie_become_attributes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
