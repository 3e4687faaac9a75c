/* The recording format: whatever goes in comes out, and damage costs only what follows it. */
#include "probe/record/recorder.h"
#include "probe/record/tape.h"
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
    for (int round = 0; round < 50; round++) {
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

static void record_reading(void *recorder, const struct reading *reading)
{
    struct text problem;
    assert_true(recorder_add(recorder, reading, &problem));
}

/* The caller frees the bytes. */
static byte_list record(const char *scenario, double seconds)
{
    struct rig *rig = rig_scenario(scenario);
    struct text path = scratch_file(""), problem;
    struct stat status = {0};
    byte_list bytes = {0};
    rig->tap = (struct sink){record_reading, recorder_open(path.s, true, &problem)};
    rig_run(rig, seconds);
    recorder_close(rig->tap.context);
    rig_free(rig);
    FILE *file = fopen(path.s, "re");
    assert_true(file && fstat(fileno(file), &status) == 0);
    bytes.count = fread(VECTOR_RESERVE(&bytes, status.st_size), 1, status.st_size, file);
    fclose(file);
    return bytes;
}

static uint64_t readable_sweeps(uint8_t *bytes, size_t size, struct text *trouble)
{
    struct tape tape;
    struct reading reading;
    if (!tape_open(&tape, fmemopen(bytes, size, "r"), "tape", trouble))
        return 0;
    while (tape_next(&tape, &reading))
        continue;
    *trouble = tape.trouble;
    tape_close(&tape);
    return tape.sweeps;
}

TEST(a_busy_fabric_takes_under_16_bytes_a_port_a_sweep)
{
    byte_list brief = record("fat-tree:256", 3.5), longer = record("fat-tree:256", 13.5);
    assert_in_range((longer.count - brief.count) / 10, 1, 16 * 1536);
    free(brief.items);
    free(longer.items);
}

TEST(any_damage_is_noticed_and_what_came_before_it_is_kept)
{
    byte_list bytes = record("back-to-back", 5.5);
    struct text trouble;
    uint64_t kept = 0;
    assert_int_equal(readable_sweeps(bytes.items, bytes.count, &trouble), 6);
    assert_int_equal(trouble.length, 0);
    for (size_t at = RECORDING_HEADER_SIZE; at < bytes.count; at++) {
        uint64_t cut = readable_sweeps(bytes.items, at, &trouble);
        assert_in_range(cut, kept, kept + 1);
        kept = cut;
        bytes.items[at] ^= 0x04;
        uint64_t damaged = readable_sweeps(bytes.items, bytes.count, &trouble);
        assert_true(damaged == 6 ? !trouble.length : damaged == cut && trouble.length);
        bytes.items[at] ^= 0x04;
    }
    assert_int_equal(kept, 5);
    free(bytes.items);
}

TEST(newer_and_foreign_files_say_what_they_are)
{
    byte_list bytes = record("back-to-back", 2.5);
    struct text trouble;
    bytes.items[MAGIC_SIZE] = 2;
    assert_int_equal(readable_sweeps(bytes.items, bytes.count, &trouble), 3);
    assert_contains(trouble.s, "what is new in it was left out");
    bytes.items[MAGIC_SIZE + 2] = 2;
    assert_int_equal(readable_sweeps(bytes.items, bytes.count, &trouble), 0);
    assert_contains(trouble.s, "upgrade");
    assert_int_equal(readable_sweeps(bytes.items + 1, bytes.count - 1, &trouble), 0);
    assert_contains(trouble.s, "not an ibfabtop recording");
    free(bytes.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_counters_come_back_exactly),
        cmocka_unit_test(a_busy_fabric_takes_under_16_bytes_a_port_a_sweep),
        cmocka_unit_test(any_damage_is_noticed_and_what_came_before_it_is_kept),
        cmocka_unit_test(newer_and_foreign_files_say_what_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
