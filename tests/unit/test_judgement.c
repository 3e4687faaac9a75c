/* A recording keeps what its recorder named and judged the fabric by. */
#include "app/config/command_line.h"
#include "core/findings/diagnose.h"
#include "core/findings/silencing.h"
#include "store/recording/archive_reader.h"
#include "store/recording/downsample.h"
#include "store/recording/site_block.h"
#include "support/rig.h"
#include "support/unit.h"

#include <unistd.h>

#define MIDNIGHT (1798070400 * SECOND)

static struct config config;
static struct text error, folder;
static struct policy viewer;
static silence_list silences;

static int set_up(void **state)
{
    char words[][16] = {"ibfabtop", "--expect-speed", "NDR"};
    config_init(&config);
    assert_true(
        command_line_parse(&config, 3, (char *[]){words[0], words[1], words[2], NULL}, &error));
    viewer = policy_default();
    viewer.job = 200;
    folder = scratch_folder();
    return 0;
}

static int tear_down(void **state)
{
    config_release(&config);
    silence_list_release(&silences);
    scratch_folder_remove(folder.s);
    return 0;
}

static char *copy_of(const char *text)
{
    return duplicate(text, strlen(text) + 1);
}

static struct fabric *reference_of(int leaves, int hosts_a_leaf)
{
    struct rig *rig = rig_tree(leaves, hosts_a_leaf, 2);
    rig_run(rig, 2);
    struct fabric *reference = fabric_snapshot(rig->fabric);
    reference->policy = &config.policy;
    rig_free(rig);
    return reference;
}

TEST(every_part_of_a_site_comes_back_clean)
{
    struct policy *policy = &config.policy;
    struct fabric *reference = reference_of(2, 3);
    struct site site;
    u64_map_put(&policy->names, UINT64_MAX, copy_of("leaf\033[2J"));
    u64_map_put(&policy->locations, 7, copy_of("rack 7"));
    policy->alarming |= COUNTER_BIT(XMIT_DISCARDS);
    policy->error_threshold[SYMBOL_ERRORS] = 10;
    policy->sm = (struct sm_options){true, 1, 2, 3, LANES_BREAK_CYCLES};
    VECTOR_ADD(&policy->partitions, (struct partition){"Default", 3, -1, 7, true});
    VECTOR_ADD(&policy->partitions, (struct partition){"key-0123abcd", 4, 0x7FFF});
    VECTOR_ADD(&policy->cabling, (struct planned_cable){{{"a", "1/2"}, {"b", "", 9}}, true, true});
    policy->unread_cabling = (struct unread_rows){2, 17};
    byte_list block = judgement_pack(&config, "", reference);
    assert_true(site_block_unpack(block.items, block.count, true, &site));

    assert_int_equal(site.values.count, 1);
    assert_string_equal(site.values.items->value, "NDR");
    assert_string_equal(u64_map_get(&site.policy.names, UINT64_MAX), "leaf?[2J");
    assert_string_equal(u64_map_get(&site.policy.locations, 7), "rack 7");
    assert_int_equal(site.policy.alarming, policy->alarming);
    assert_int_equal(site.policy.error_threshold[SYMBOL_ERRORS], 10);
    assert_true(site.policy.sm.force_speed_ext == 3 &&
                site.policy.sm.lane_use == LANES_BREAK_CYCLES);
    const struct partition *partitions = site.policy.partitions.items;
    assert_true(partitions[0].pkey == -1 && partitions[0].rate == 7 &&
                partitions[1].pkey == 0x7FFF);
    assert_string_equal(partitions[1].name, "(removed)");
    assert_memory_equal(site.policy.cabling.items, policy->cabling.items,
                        sizeof(struct planned_cable));
    assert_int_equal(site.policy.unread_cabling.first_line, 17);
    assert_int_equal(site.reference->counts.links, reference->counts.links);
    site_release(&site);

    for (size_t at = 0; at < block.count; at++) {
        assert_false(site_block_unpack(block.items, at, true, &site));
        site_release(&site);
    }
    free(block.items);
    fabric_free(reference);
}

TEST(a_recording_sets_no_option_that_is_a_file_a_command_or_a_key)
{
    for (const struct option_type *type = option_types; type < option_types + option_count; type++)
        if (type->name && option_is_recorded(type))
            assert_false(option_names_path(type) || type->is_command || type->is_secret);

    static const char *const names[] = {"on-incident", "log", "output", "ignore", "unknown"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct site site = {.policy = policy_default()};
        VECTOR_ADD(&site.values, (struct site_value){copy_of(names[i]), copy_of("x")});
        byte_list block = site_block_pack(&site);
        struct judgement *judgement = judgement_new(&(struct judgement_request){.policy = &viewer});
        struct fabric *fabric = fabric_new(&viewer);
        judgement_take(judgement, fabric,
                       &(struct reading){READING_SITE, .site = {block.items, block.count}});
        assert_true(fabric->policy != &viewer && fabric->policy->job == viewer.job);
        assert_true(judgement_take_warning(judgement, &error));
        assert_contains(error.s, text_of("%s = x is not understood", names[i]).s);
        fabric_free(fabric);
        judgement_free(judgement);
        free(block.items);
        site_release(&site);
    }
}

static uint64_t digest_of_findings(const struct fabric *fabric)
{
    uint64_t digest = 0;
    FOR_EACH (finding, &fabric->findings)
        digest += DIGEST(finding->key, finding->silenced,
                         name_digest(finding_explain(fabric, finding).what.s));
    FOR_EACH (silence, fabric->policy->silences)
        digest += silence_id(silence);
    return digest;
}

/* The live fabric's findings after each sweep. */
static struct u64_map live;

static void run_for(struct rig *rig, int sweeps)
{
    for (int sweep = 0; sweep < sweeps; sweep++) {
        rig_run(rig, 1);
        uint64_t digest = digest_of_findings(rig->fabric);
        free(u64_map_get(&live, rig->fabric->sweep.wall));
        u64_map_put(&live, rig->fabric->sweep.wall, duplicate(&digest, sizeof digest));
    }
}

static void change_silences(struct rig *rig, const char *hosts, micros end)
{
    struct silence silence = {{.kind = "degraded_speed"}, end, "ticket 41", "ann", MIDNIGHT};
    silence_list_release(&silences);
    text_copy(silence.matcher.what, sizeof silence.matcher.what, hosts);
    assert_true(host_matcher_parse(&silence.matcher.hosts, hosts, &error));
    VECTOR_ADD(&silences, silence);
    struct reading reading = silences_reading(&silences, rig->fabric->now);
    assert_false(archive_writer_add(rig->writer, &reading, &error));
    fabric_apply_ignored(rig->fabric);
}

/* Replays from that time to the end, and returns how many sweeps agreed with the recorder's. */
static size_t replay_from(micros wall)
{
    struct judgement *judgement = judgement_new(&(struct judgement_request){.policy = &viewer});
    struct fabric *fabric = fabric_new(&viewer);
    struct archive_reader archive;
    size_t sweeps = 0;
    assert_true(archive_reader_open(&archive, folder.s, false, &error));
    archive_reader_seek(&archive, wall);
    for (struct reading reading; archive_reader_next(&archive, &reading);) {
        judgement_take(judgement, fabric, &reading);
        fabric_apply(fabric, &reading);
        const uint64_t *wanted = u64_map_get(&live, fabric->sweep.wall);
        if (reading.kind != READING_SWEEP || !wanted)
            continue;
        assert_int_equal(digest_of_findings(fabric), *wanted);
        sweeps++;
    }
    assert_false(judgement_take_warning(judgement, &error));
    archive_reader_close(&archive);
    fabric_free(fabric);
    judgement_free(judgement);
    return sweeps;
}

static void replay_from_several_times(micros end)
{
    for (micros wall = MIDNIGHT; wall < end - 2 * MINUTE; wall += 7 * MINUTE)
        assert_int_not_equal(replay_from(wall), 0);
}

TEST(it_holds_from_any_time_after_thinning_and_without_the_old_files)
{
    struct rig *rig = rig_tree(2, 3, 2);
    struct fabric *reference = reference_of(2, 4);
    struct text many = {0};
    segment_list segments = {0};
    rig->policy.expected[SPEED] = SPEED_NDR;
    rig->policy.silences = &silences;
    rig->fabric->reference = reference;
    rig_keep(rig, &(struct archive_writer_request){.folder = folder.s}, MIDNIGHT);
    archive_writer_set_site(rig->writer, judgement_pack(&config, "", reference));
    for (int host = 100; host < 200; host++)
        text_add(&many, "h%d,", host);
    text_add(&many, "h[2-3]");
    for (int file = 0; file < 3; file++) {
        run_for(rig, 130);
        change_silences(rig, file % 2 ? "h1" : many.s, rig->fabric->sweep.wall + 3 * MINUTE);
        run_for(rig, 500);
        archive_writer_rotate(rig->writer);
    }
    micros end = rig->fabric->sweep.wall;
    assert_int_not_equal(rig->fabric->findings.count, 0);
    rig_free(rig);
    fabric_free(reference);

    size_t whole = replay_from(MIDNIGHT);
    assert_int_equal(whole, live.count);
    replay_from_several_times(end);
    assert_true(archive_list(folder.s, &segments) && segments.count == 3);
    FOR_EACH (segment, &segments)
        assert_true(downsample_segment(folder.s, segment, NULL, NULL, false));
    assert_in_range(replay_from(MIDNIGHT), 30, whole - 100);
    replay_from_several_times(end);
    assert_true(archive_list(folder.s, &segments));
    assert_int_equal(unlink(segment_path(folder.s, segments.items).s), 0);
    replay_from_several_times(end);
    free(segments.items);
    u64_map_free_with_values(&live);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(every_part_of_a_site_comes_back_clean, set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            a_recording_sets_no_option_that_is_a_file_a_command_or_a_key, set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            it_holds_from_any_time_after_thinning_and_without_the_old_files, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
