/* Key frames, folders of recordings, and the way back to a moment. */
#include "store/recording/archive.h"
#include "store/recording/archive_reader.h"
#include "store/recording/downsample.h"
#include "store/recording/time_spec.h"
#include "support/rig.h"
#include "support/unit.h"
#include "ui/report/report.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#define MIDNIGHT (1798070400 * SECOND) /* 2026-12-24, in UTC */

/* The fabric at the first sweep of that time or later, as a seek leaves it. */
static struct fabric *fabric_at(const char *folder, micros wall, const struct policy *policy)
{
    struct fabric *fabric = fabric_new(policy);
    struct archive_reader archive;
    assert_true(archive_reader_open(&archive, folder, false, &(struct text){0}));
    archive_reader_seek(&archive, wall);
    for (struct reading reading; archive_reader_next(&archive, &reading);) {
        fabric_apply(fabric, &reading);
        if (reading.kind == READING_SWEEP && reading.sweep.wall >= wall)
            break;
    }
    archive_reader_close(&archive);
    return fabric;
}

static void assert_reads_as(const char *folder, micros wall, const char *live)
{
    struct policy policy = policy_default();
    struct fabric *fabric = fabric_at(folder, wall, &policy);
    char *sought = json_of(fabric);
    size_t same = 0;
    while (live[same] && live[same] == sought[same])
        same++;
    if (live[same] != sought[same])
        fail_msg("at %s\nlive:   %.400s\nsought: %.400s", time_spec_format(wall).s,
                 live + same - MIN(same, 250), sought + same - MIN(same, 250));
    free(sought);
    fabric_free(fabric);
}

struct witness {
    const struct rig *rig;
    uint64_t every;
    struct observed_end {
        micros wall;
        char *report;
    } seen[64];
    size_t count;
};

static void witness_sweep(void *context, const struct reading *reading)
{
    struct witness *witness = context;
    if (reading->kind == READING_SWEEP && witness->rig->fabric->sweeps % witness->every == 0 &&
        witness->count < COUNT_OF(witness->seen))
        witness->seen[witness->count++] =
            (struct observed_end){reading->sweep.wall, json_of(witness->rig->fabric)};
}

TEST(a_moment_that_is_sought_reads_as_it_did_live)
{
    static const char *const scenarios[] = {"cluster",  "back-to-back", "silent:64",
                                            "churn:32", "jammed:64",    "xdr"};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        struct text folder = scratch_folder();
        struct rig *rig = rig_scenario(scenarios[i]);
        struct witness witness = {rig, 7};
        rig->tap = (struct sink){witness_sweep, &witness};
        rig->config.health = HEALTH_LINKS;
        rig_keep(rig, &(struct archive_writer_request){.folder = folder.s}, MIDNIGHT);
        for (int file = 0; file < 7; file++) { /* each begins with a key frame */
            rig_run(rig, 11);
            archive_writer_rotate(rig->writer);
        }
        rig_free(rig);
        assert_true(witness.count >= 9);
        for (struct observed_end *seen = witness.seen; seen < witness.seen + witness.count;
             seen++) {
            assert_reads_as(folder.s, seen->wall, seen->report);
            free(seen->report);
        }
        scratch_folder_remove(folder.s);
    }
}

static struct segment_index index_of(const char *folder, const struct segment *segment)
{
    struct segment_index index = {0};
    segment_index_scan(&index, segment_path(folder, segment).s);
    return index;
}

static size_t sweeps_in(const char *folder, struct text *warning)
{
    struct archive_reader archive;
    size_t sweeps = 0;
    assert_true(archive_reader_open(&archive, folder, false, warning));
    for (struct reading reading; archive_reader_next(&archive, &reading);)
        sweeps += reading.kind == READING_SWEEP;
    *warning = archive.warning;
    archive_reader_close(&archive);
    return sweeps;
}

TEST(a_flipped_bit_costs_at_most_the_stretch_to_the_next_key_frame)
{
    struct text folder = scratch_folder(), warning;
    struct text path = text_of("%s/run.ibrec", folder.s);
    struct rig *rig = rig_tree(1, 2, 0);
    uint64_t seed = 1;
    rig_keep(rig, &(struct archive_writer_request){.file = path.s}, MIDNIGHT);
    rig_run(rig, 349.5);
    rig_free(rig);
    assert_int_equal(sweeps_in(path.s, &warning), 350);
    int file = open(path.s, O_RDWR | O_CLOEXEC);
    if (file < 0)
        abort();
    off_t size = lseek(file, 0, SEEK_END);
    for (int round = 0; round < 300; round++) {
        off_t at = PREAMBLE_SIZE + (off_t)random_below(&seed, size - PREAMBLE_SIZE);
        uint8_t byte = 0;
        assert_int_equal(pread(file, &byte, 1, at), 1);
        assert_int_equal(pwrite(file, &(uint8_t){byte ^ 1U << round % 8}, 1, at), 1);
        size_t sweeps = sweeps_in(path.s, &warning);
        assert_in_range(sweeps, 250, 350);
        assert_true(sweeps == 350 || warning.length);
        assert_int_equal(pwrite(file, &byte, 1, at), 1);
    }
    close(file);
    scratch_folder_remove(folder.s);
}

TEST(downsampling_keeps_a_sweep_a_minute_every_event_and_all_round_an_incident)
{
    struct text folder = scratch_folder();
    struct rig *rig = rig_tree(1, 3, 0);
    struct witness witness = {rig, 1};
    segment_list segments = {0};
    rig_keep(rig, &(struct archive_writer_request){.folder = folder.s}, MIDNIGHT);
    rig_run(rig, 1540);
    rig->tap = (struct sink){witness_sweep, &witness};
    rig_run(rig, 10);
    model_send(rig_port(rig, "leaf1", 2), 0.1, 3000);
    rig_run(rig, 20);
    model_send(rig_port(rig, "leaf1", 2), 0.1, 0);
    rig_run(rig, 1430);
    rig_free(rig);

    assert_true(archive_list(folder.s, &segments) && segments.count == 1);
    struct segment whole = *segments.items;
    struct segment_index before = index_of(folder.s, &whole);
    assert_true(downsample_segment(folder.s, &whole, NULL, NULL, false));
    assert_true(archive_list(folder.s, &segments) && segments.count == 1);
    struct segment_index after = index_of(folder.s, segments.items);
    assert_true(segments.items->form == SEGMENT_DOWNSAMPLED &&
                segments.items->size < whole.size / 5);
    assert_true(before.events.count >= 2 && after.events.count == before.events.count);
    assert_in_range(after.sweeps.count, 50 + 140, 50 + 300);
    for (size_t i = 1; i < after.sweeps.count; i++)
        assert_true(after.sweeps.items[i] - after.sweeps.items[i - 1] <= MINUTE + SECOND);
    for (struct observed_end *seen = witness.seen; seen < witness.seen + witness.count; seen++) {
        assert_reads_as(folder.s, seen->wall, seen->report);
        free(seen->report);
    }

    struct policy policy = policy_default();
    struct fabric *downsample = fabric_at(folder.s, MIDNIGHT + 10 * MINUTE, &policy);
    assert_near(port_rates(downsample, port_called(downsample, "leaf1/1"), SCOPE_INTERVAL).load,
                0.25, 0.01);
    assert_int_equal(downsample->findings.count, 0);
    fabric_free(downsample);
    segment_index_release(&before);
    segment_index_release(&after);
    free(segments.items);
    scratch_folder_remove(folder.s);
}

TEST(an_age_limit_deletes_our_old_files_and_nobody_elses)
{
    static const char *const others[] = {"notes", "ibfabtop-20200101T000000.000Z.ibrec.bak",
                                         "ibfabtop-mine.ibrec", "run.ibrec"};
    struct text folder = scratch_folder();
    struct rig *rig = rig_tree(1, 2, 0);
    struct archive_reader archive;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        close(creat(text_of("%s/%s", folder.s, others[i]).s, 0600));
    rig_keep(rig, &(struct archive_writer_request){.folder = folder.s, .limits.age = 8 * MINUTE},
             MIDNIGHT);
    rig_run(rig, 1800);
    rig_free(rig);
    assert_true(archive_reader_open(&archive, folder.s, false, &(struct text){0}));
    assert_in_range(archive_reader_end(&archive) - archive_reader_start(&archive),
                    8 * MINUTE - SECOND, 9 * MINUTE + SECOND);
    archive_reader_close(&archive);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(access(text_of("%s/%s", folder.s, others[i]).s, F_OK), 0);
    scratch_folder_remove(folder.s);
}

TEST(a_limit_is_an_age_or_a_size)
{
    static const struct {
        const char *text;
        struct retention_limits limits;
    } good[] = {{"7d", {7 * DAY}},           {"90m", {90 * MINUTE}},  {"2MB", {0, 2000000}},
                {"20 gb", {0, 20000000000}}, {"1GiB", {0, 1U << 30}}, {"1.5T", {0, 1500000000000}}};
    static const char *const bad[] = {"", "7", "20M", "-1GB", "0GB", "GB", "1e30TB", "7 weeks"};
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        struct retention_limits limits = {0};
        assert_true(retention_limits_parse(good[i].text, &limits));
        assert_true(limits.age == good[i].limits.age && limits.bytes == good[i].limits.bytes);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(retention_limits_parse(bad[i], &(struct retention_limits){0}));
}

TEST(a_time_is_the_last_such_before_the_end)
{
    static const struct {
        const char *text;
        micros after_midnight;
    } good[] = {{"02:10", 130 * MINUTE},
                {" 2:10:30 ", 130 * MINUTE + 30 * SECOND},
                {"23:00", -HOUR},
                {"2026-12-23 02:10", 130 * MINUTE - DAY},
                {"2026-12-24T09:00", 9 * HOUR},
                {"2026/12/24t09:00:05", 9 * HOUR + 5 * SECOND},
                {"2026-12-23 ", -DAY},
                {"-15m", 8 * HOUR - 15 * MINUTE},
                {"@1798070401.5", 3 * SECOND / 2}};
    static const char *const bad[] = {"",  "25:00", "noon", "2026-02-30 01:00",
                                      "@", "@nan",  "-",    "02:10x"};
    struct text error;
    micros wall;
    setenv("TZ", "UTC0", 1);
    tzset();
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(time_spec_parse(good[i].text, MIDNIGHT + 8 * HOUR, &wall, &error));
        assert_true(wall == MIDNIGHT + good[i].after_midnight);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(time_spec_parse(bad[i], MIDNIGHT, &wall, &error));
    assert_contains(error.s, "'02:10x' is not a time");
}

TEST(a_label_comes_back_whole_or_not_at_all)
{
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        micros wall = (micros)(random_magnitude(&seed) >> 8);
        struct index_block read,
            label = {INDEX_EVENT, wall, {.key = {random_next(&seed), round % 255}}};
        byte_list bytes = {0};
        label.event.kind = round % 2 ? EVENT_FINDING_BEGAN : EVENT_FINDING_ENDED;
        label.event.is_worded = true;
        memset(label.event.text, 'x', random_below(&seed, sizeof label.event.text));
        index_block_write(&label, &bytes);
        uint8_t *block = bytes.items + LENGTH_SIZE;
        size_t size = bytes.count - LENGTH_SIZE;
        assert_true(index_block_read(block, size, &read) && read.wall == wall &&
                    read.event.kind == label.event.kind &&
                    key_equal(read.event.key, label.event.key));
        assert_string_equal(read.event.text, label.event.text);
        assert_false(index_block_read(block, random_below(&seed, size), &read));
        block[random_below(&seed, size)] ^= 1 + random_below(&seed, 255);
        assert_false(index_block_read(block, size, &read));
        free(bytes.items);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_moment_that_is_sought_reads_as_it_did_live),
        cmocka_unit_test(a_flipped_bit_costs_at_most_the_stretch_to_the_next_key_frame),
        cmocka_unit_test(downsampling_keeps_a_sweep_a_minute_every_event_and_all_round_an_incident),
        cmocka_unit_test(an_age_limit_deletes_our_old_files_and_nobody_elses),
        cmocka_unit_test(a_limit_is_an_age_or_a_size),
        cmocka_unit_test(a_time_is_the_last_such_before_the_end),
        cmocka_unit_test(a_label_comes_back_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
