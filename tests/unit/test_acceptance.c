/* What a site expects of rates and firmware, and the tests by which a cluster is accepted. */
#include "core/model/planes.h"
#include "core/query/acceptance.h"
#include "core/query/coverage.h"
#include "core/query/inventory.h"
#include "probe/demo/scenarios.h"
#include "support/rig.h"
#include "support/unit.h"

#include <stdlib.h>

enum { HOSTS = 8, SWITCHES = 4, CABLES = HOSTS + 4 };

static struct rig *new_cluster(const char *firmware)
{
    struct text error;
    struct rig *rig = rig_tree(2, HOSTS / 2, 2);
    rig->config.health = HEALTH_CABLES;
    if (firmware)
        assert_true(firmware_list_parse(&rig->policy.expected_firmware, firmware, &error));
    return rig;
}

static struct test_result result_for(const struct rig *rig, enum acceptance_test test,
                                     const char *hosts)
{
    struct selection selection = {.own_faults_only = hosts != NULL};
    struct shown shown = {0};
    struct text error;
    assert_true(!hosts || hostlist_parse(&selection.hosts, hosts, &error));
    selection_refresh(&selection, rig->fabric);
    shown_refresh(&shown, rig->fabric, &selection, ENDED_HIDDEN);
    struct test_result result = acceptance_of(rig->fabric, &selection, &shown).results[test];
    shown_release(&shown);
    selection_release(&selection);
    return result;
}

static void assert_result(const struct rig *rig, enum acceptance_test test,
                          enum test_verdict verdict, size_t tested, size_t total)
{
    struct test_result result = result_for(rig, test, NULL);
    assert_int_equal(test_verdict(&result), verdict);
    assert_int_equal(result.tested, tested);
    assert_int_equal(result.total, total);
}

TEST(versions_are_compared_as_numbers_and_bad_ones_are_refused)
{
    struct firmware_list list;
    struct text error;
    assert_true(firmware_list_parse(&list, " 31.2012.0024, 28.39.1002,28.40.1000,", &error));
    assert_true(firmware_list_has(&list, "31.2012.24"));
    assert_true(firmware_list_has(&list, "028.39.1002"));
    const char *others[] = {"31.2012.240", "28.39", "28.39.1002.1", "28.39.4294968298", ""};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(firmware_list_has(&list, others[i]));
    assert_string_equal(firmware_list_family_text(&list, "28.1.1").s, "28.39.1002 or 28.40.1000");

    const char *refused[] = {"", ",", "28.39", "28..1", "28.39.1002;31.1.1", "-1.2.3", "1.2.x"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(firmware_list_parse(&list, refused[i], &error));
    struct text many = {0};
    for (int i = 0; i <= MAX_FIRMWARE_VERSIONS; i++)
        text_add(&many, "1.2.%d,", i);
    assert_false(firmware_list_parse(&list, many.s, &error));
    assert_contains(error.s, "limit of 32");
}

/* The ports give no masks, as in sysfs, so only the expectation can find fault with them. */
TEST(a_link_fails_an_expected_rate_exactly_when_it_is_below_it)
{
    struct policy policy = policy_default();
    struct fabric *fabric = fabric_new(&policy);
    struct node node = {0};
    struct port port = {&node, .info.state = STATE_ACTIVE};
    for (policy.expected_gbps = 1; policy.expected_gbps <= 2400; policy.expected_gbps++) {
        if (!gbps_is_a_link_rate(policy.expected_gbps))
            continue;
        for (unsigned width = WIDTH_1X; width <= WIDTH_12X; width *= 2) {
            for (unsigned speed = SPEED_SDR; speed <= SPEED_XDR; speed *= 2) {
                port.info.lanes[WIDTH].active = width;
                port.info.lanes[SPEED].active = speed;
                bool fails = link_shortfall(fabric, &port, WIDTH) == SHORTFALL_EXPECTED ||
                             link_shortfall(fabric, &port, SPEED) == SHORTFALL_EXPECTED;
                assert_int_equal(fails, link_nominal_gbps(width, speed) < policy.expected_gbps);
            }
        }
    }
    assert_true(gbps_is_a_link_rate(56) && gbps_is_a_link_rate(40) && gbps_is_a_link_rate(800));
    assert_false(gbps_is_a_link_rate(4) || gbps_is_a_link_rate(425));
    fabric_free(fabric);
    policy_release(&policy);
}

TEST(an_expected_rate_is_that_of_a_whole_xdr_cable)
{
    struct rig *rig = rig_new();
    build_sound_xdr(rig->model);
    rig->policy.expected_gbps = 800;
    rig_run(rig, 3);
    assert_int_equal(rig->ever_alarms, 0);
    assert_result(rig, TEST_RATES, TEST_PASSED, rig->fabric->counts.cables,
                  rig->fabric->counts.cables);
    model_plug(&rig_node(rig, "gpu02")->ports[3], false);
    rig_run(rig, 10);
    assert_contains(wording(rig->fabric, FINDING_DEGRADED_WIDTH).s, "3X (600 Gb/s): plane 3 is");
    assert_int_equal(result_for(rig, TEST_RATES, NULL).errors, 1);
    rig_free(rig);
}

TEST(nodes_with_one_wrong_version_are_one_incident)
{
    struct rig *rig = new_cluster("20.39.1002,27.2012.1002");
    rig_node(rig, "h3")->has_old_firmware = rig_node(rig, "h5")->has_old_firmware = true;
    rig_run(rig, 5);
    assert_string_equal(incident_names(rig->fabric).s, "firmware_mismatch");
    assert_contains(finding_explain(rig->fabric, rig->fabric->findings.items).what.s,
                    "h3 mlx5_0 and 1 more adapter run firmware 20.36.1002, not the expected "
                    "20.39.1002.");
    assert_result(rig, TEST_FIRMWARE, TEST_FAILED, HOSTS + SWITCHES, HOSTS + SWITCHES);
    assert_int_equal(result_for(rig, TEST_FIRMWARE, NULL).errors, 1);
    assert_int_equal(result_for(rig, TEST_FIRMWARE, "h5").errors, 1);
    struct test_result sound = result_for(rig, TEST_FIRMWARE, "h[1-2]");
    assert_int_equal(test_verdict(&sound), TEST_PASSED);
    assert_int_equal(sound.total, 2);

    struct inventory inventory = inventory_of(rig->fabric, &(struct selection){0});
    struct text listed = {0};
    FOR_EACH (group, &inventory.firmware)
        text_add(&listed, "%s %s %zu; ", group->psid, group->version, group->count);
    assert_string_equal(listed.s, "DEMO_ADAPTER 20.39.1002 6; DEMO_ADAPTER 20.36.1002 2; "
                                  "DEMO_SWITCH 27.2012.1002 4; ");
    inventory_release(&inventory);
    rig_free(rig);
}

TEST(a_family_that_is_not_listed_is_an_error_which_says_so)
{
    struct rig *rig = new_cluster("20.39.1002");
    rig_run(rig, 5);
    assert_string_equal(incident_names(rig->fabric).s, "firmware_mismatch");
    assert_contains(finding_explain(rig->fabric, rig->fabric->findings.items).what.s,
                    "run firmware 27.2012.1002, and --expect-firmware lists no version");
    rig_free(rig);
}

TEST(a_sound_cluster_passes_only_what_was_looked_at)
{
    struct rig *rig = new_cluster(NULL);
    rig->config.check_routes = true;
    rig_run(rig, 10);
    assert_result(rig, TEST_CABLING, TEST_NOT_RUN, 0, CABLES);
    assert_result(rig, TEST_RATES, TEST_PASSED, CABLES, CABLES);
    assert_result(rig, TEST_FIRMWARE, TEST_NOT_RUN, 0, HOSTS + SWITCHES);
    assert_result(rig, TEST_PCIE, TEST_PASSED, HOSTS, HOSTS);
    assert_result(rig, TEST_OPTICS, TEST_PASSED, CABLES, CABLES);
    assert_result(rig, TEST_BIT_ERRORS, TEST_PASSED, CABLES, CABLES);
    assert_result(rig, TEST_ROUTING, TEST_PASSED, SWITCHES, SWITCHES);
    assert_false(coverage_awaits_modules(rig->fabric, &(struct selection){0}));
    rig_free(rig);
}

TEST(a_node_that_gives_no_health_data_leaves_its_tests_incomplete)
{
    struct rig *rig = new_cluster("20.39.1002,27.2012.1002");
    rig_node(rig, "h4")->vendor_mode = IGNORES_VENDOR_CLASS;
    rig_run(rig, 10);
    assert_int_equal(rig->ever_alarms, 0);
    assert_result(rig, TEST_FIRMWARE, TEST_INCOMPLETE, HOSTS + SWITCHES - 1, HOSTS + SWITCHES);
    assert_result(rig, TEST_PCIE, TEST_INCOMPLETE, HOSTS - 1, HOSTS);
    assert_result(rig, TEST_OPTICS, TEST_INCOMPLETE, CABLES - 1, CABLES);
    assert_result(rig, TEST_BIT_ERRORS, TEST_INCOMPLETE, CABLES - 1, CABLES);
    assert_result(rig, TEST_ROUTING, TEST_NOT_RUN, 0, SWITCHES);
    assert_int_equal(coverage_unread_firmware(rig->fabric, &(struct selection){0}), 1);
    assert_false(coverage_awaits_modules(rig->fabric, &(struct selection){0}));
    rig_free(rig);
}

TEST(a_plan_covers_only_the_cables_that_it_names)
{
    struct rig *rig = new_cluster(NULL);
    VECTOR_ADD(&rig->policy.cabling, (struct planned_cable){{{"h1"}, {"leaf1"}}});
    VECTOR_ADD(&rig->policy.cabling, (struct planned_cable){{{"leaf1", .port = 21}, {"spine1"}}});
    rig_run(rig, 3);
    assert_result(rig, TEST_CABLING, TEST_INCOMPLETE, 2, CABLES);
    VECTOR_ADD(&rig->policy.cabling, (struct planned_cable){{{"h9"}, {"leaf2", .port = 9}}});
    rig_run(rig, 3);
    assert_result(rig, TEST_CABLING, TEST_FAILED, 3, CABLES + 1);
    rig_free(rig);
}

TEST(a_dim_lane_leads_the_list_and_a_silence_does_not_make_it_pass)
{
    struct rig *rig = new_cluster(NULL);
    rig_port(rig, "leaf2", 22)->cable_fault.dim_lane = 3;
    rig_run(rig, 10);
    assert_result(rig, TEST_OPTICS, TEST_WARNED, CABLES, CABLES);
    struct inventory inventory = inventory_of(rig->fabric, &(struct selection){0});
    assert_int_equal(inventory.light.count, WORST_PORTS);
    assert_string_equal(port_label(inventory.light.figures[0].port).s, "leaf2/22");
    assert_int_equal(inventory.light.figures[0].lane, 3);
    assert_true(inventory.light.figures[0].value < inventory.light.figures[0].limit);
    assert_near(inventory.raw_ratios.figures[0].value, 2e-9, 0.01);
    inventory_release(&inventory);

    struct silence silence = {.matcher.what = "leaf2", .end = NEVER};
    rig->policy.silences = &(silence_list){&silence, 1, 1};
    rig_run(rig, 2);
    assert_result(rig, TEST_OPTICS, TEST_SILENCED, CABLES, CABLES);
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_are_compared_as_numbers_and_bad_ones_are_refused),
        cmocka_unit_test(a_link_fails_an_expected_rate_exactly_when_it_is_below_it),
        cmocka_unit_test(an_expected_rate_is_that_of_a_whole_xdr_cable),
        cmocka_unit_test(nodes_with_one_wrong_version_are_one_incident),
        cmocka_unit_test(a_family_that_is_not_listed_is_an_error_which_says_so),
        cmocka_unit_test(a_sound_cluster_passes_only_what_was_looked_at),
        cmocka_unit_test(a_node_that_gives_no_health_data_leaves_its_tests_incomplete),
        cmocka_unit_test(a_plan_covers_only_the_cables_that_it_names),
        cmocka_unit_test(a_dim_lane_leads_the_list_and_a_silence_does_not_make_it_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
