/* Findings that share a cause are one incident, which names that cause. */
#include "core/findings/subjects.h"
#include "support/rig.h"
#include "support/unit.h"

#define assert_incidents(rig, names) assert_string_equal(incident_names((rig)->fabric).s, names)

static struct model_port *rail_port(struct rig *rig, int host, int rail)
{
    return rig_port(rig, text_of("gpu%d mlx5_%d", host, rail).s, 1);
}

static void spoil_uplinks(struct rig *rig, int leaves, int number)
{
    for (int leaf = 1; leaf <= leaves; leaf++)
        rig_port(rig, text_of("leaf%d", leaf).s, number)->errors[SYMBOL_ERRORS] += 200;
    rig_run(rig, 3);
}

TEST(four_bad_links_of_one_switch_are_one_incident)
{
    struct rig *rig = rig_tree(8, 4, 4);
    rig_run(rig, 3.3);
    spoil_uplinks(rig, 3, 22);
    assert_incidents(rig, "physical_errors physical_errors physical_errors");
    rig_port(rig, "h5", 1)->errors[SYMBOL_ERRORS] += 200;
    spoil_uplinks(rig, 6, 22);
    assert_incidents(rig, "suspect_switch physical_errors");
    const struct finding *suspect = only_finding(rig->fabric, FINDING_SUSPECT_SWITCH);
    assert_int_equal(suspect->port->number, 0);
    assert_int_equal(suspect->parts, 6);
    assert_int_equal(suspect->severity, SEVERITY_ERROR);
    assert_contains(wording(rig->fabric, FINDING_SUSPECT_SWITCH).s,
                    "spine2 has 6 bad links of 8, at ports 1, 2, 3, 4, 5, 6; the rest of "
                    "the fabric has 1.");
    rig_free(rig);
}

TEST(no_switch_is_suspect_where_bad_links_are_everywhere)
{
    struct rig *rig = rig_tree(4, 8, 2);
    rig_run(rig, 3.3);
    for (int host = 1; host <= 32; host += 2)
        rig_port(rig, text_of("h%d", host).s, 1)->errors[SYMBOL_ERRORS] += 200;
    rig_run(rig, 3);
    assert_int_equal(rig->ever_alarms, KIND(PHYSICAL_ERRORS));
    rig_free(rig);
}

TEST(no_switch_is_suspect_where_all_links_are_alike)
{
    struct rig *rig = rig_tree(2, 12, 1);
    rig_run(rig, 3.3);
    for (int host = 1; host <= 24; host++)
        rig_port(rig, text_of("h%d", host).s, 1)->errors[SYMBOL_ERRORS] += 200;
    spoil_uplinks(rig, 2, 21);
    assert_int_equal(rig->ever_alarms, KIND(PHYSICAL_ERRORS));
    rig_free(rig);

    rig = rig_tree(1, 12, 0);
    rig->policy.expected[SPEED] = SPEED_NDR;
    rig_run(rig, 3);
    assert_int_equal(rig->ever_alarms, KIND(DEGRADED_SPEED));
    rig_free(rig);
}

TEST(no_switch_is_suspect_for_the_errors_of_hosts_that_go_down)
{
    struct rig *rig = rig_tree(4, 8, 2);
    rig_run(rig, 3.3);
    for (int number = 1; number <= 6; number++) {
        model_plug(rig_port(rig, "leaf2", number), false);
        rig_port(rig, "leaf2", number)->errors[SYMBOL_ERRORS] += 200;
    }
    rig_run(rig, 30);
    assert_int_equal(rig->ever_alarms, KIND(PHYSICAL_ERRORS) | KIND(LINK_DOWN));
    rig_free(rig);
}

TEST(a_hung_host_that_is_still_sent_to_is_one_incident_and_leaves_none)
{
    struct rig *rig = rig_rails(6, 4);
    rig_run(rig, 3.3);
    for (int rail = 0; rail < 4; rail++) {
        rail_port(rig, 3, rail)->node->faults = IS_HUNG;
        model_send(rail_port(rig, 3, rail)->peer, 0.01, model_ratio(0.01, 0.9));
    }
    for (int second = 0; second < 30; second++, rig_run(rig, 1))
        for (int rail = 0; rail < 4; rail++)
            rail_port(rig, 3, rail)->peer->errors[XMIT_DISCARDS] += 20;
    assert_incidents(rig, "unresponsive");
    assert_int_equal(count_findings(rig->fabric, FINDING_DISCARDS), 4);
    for (int rail = 0; rail < 4; rail++) {
        rail_port(rig, 3, rail)->node->faults = 0;
        model_send(rail_port(rig, 3, rail)->peer, 0, 0);
    }
    rig_run(rig, 8);
    assert_incidents(rig, "");
    rig_free(rig);
}

static void swap_cables(struct rig *rig, struct model_port *a, struct model_port *b)
{
    struct model_port *peers[] = {a->peer, b->peer};
    model_plug(a, false);
    model_plug(b, false);
    rig_run(rig, 10);
    model_cable(a, peers[1]);
    model_cable(b, peers[0]);
    model_plug(a, true);
    model_plug(b, true);
    rig_run(rig, 10);
}

TEST(two_cables_that_are_swapped_while_we_watch_are_one_incident)
{
    for (int has_reference = 0; has_reference <= 1; has_reference++) {
        struct rig *before = rig_tree(2, 5, 1), *rig = rig_tree(2, 5, 1);
        rig_run(before, 1);
        rig->fabric->reference = has_reference ? before->fabric : NULL;
        rig_run(rig, 3.3);
        swap_cables(rig, rig_port(rig, "h2", 1), rig_port(rig, "h8", 1));
        assert_incidents(rig, has_reference ? "changed_link" : "link_down");
        assert_string_equal(finding_explain(rig->fabric, rig->fabric->findings.items).brief.s,
                            "cables swapped");
        rig_free(rig);
        rig_free(before);
    }
}

TEST(swapping_the_two_cables_of_a_host_does_not_take_it_down)
{
    for (int has_reference = 0; has_reference <= 1; has_reference++) {
        struct rig *before = rig_rails(6, 2), *rig = rig_rails(6, 2);
        rig_run(before, 1);
        rig->fabric->reference = has_reference ? before->fabric : NULL;
        rig_run(rig, 3.3);
        swap_cables(rig, rail_port(rig, 3, 0), rail_port(rig, 3, 1));
        assert_incidents(rig, has_reference ? "changed_link" : "wrong_rail");
        assert_int_equal(count_findings(rig->fabric, FINDING_HOST_DOWN), 0);
        rig_free(rig);
        rig_free(before);
    }
}

TEST(a_narrow_link_leads_the_ipoib_failure_that_it_causes)
{
    struct rig *rig = rig_tree(2, 2, 1);
    model_limit(rig_port(rig, "h3", 1), WIDTH_1X, SPEED_SDR);
    rig_run(rig, 5);
    assert_incidents(rig, "degraded_width");
    assert_true(only_finding(rig->fabric, FINDING_CANNOT_JOIN)->part_of);
    assert_contains(wording(rig->fabric, FINDING_DEGRADED_WIDTH).s, "too slow to join the IPoIB");
    rig_free(rig);
}

TEST(a_missing_cable_leads_the_uneven_links_that_it_leaves)
{
    struct rig *rig = rig_rails(8, 4);
    VECTOR_ADD(&rig->policy.cabling, (struct planned_cable){{{"rail2", "", 4}, {"gpu4 mlx5_2"}}});
    VECTOR_ADD(&rig->policy.cabling,
               (struct planned_cable){{{"spine3", "", 2}, {"rail1", "", 23}}});
    model_plug(rail_port(rig, 4, 2), false);
    model_plug(rig_port(rig, "rail1", 23), false);
    rig_run(rig, 3);
    assert_int_equal(count_findings(rig->fabric, FINDING_UNEVEN_LINKS), 2);
    assert_incidents(rig, "missing_link missing_link");
    rig_free(rig);

    rig = rig_rails(8, 4);
    rig->policy.expected_links = 4;
    rig_run(rig, 3.3);
    model_plug(rail_port(rig, 4, 2), false);
    rig_run(rig, 5);
    assert_int_equal(count_findings(rig->fabric, FINDING_UNEVEN_LINKS), 1);
    assert_incidents(rig, "link_down");
    rig_free(rig);
}

TEST(a_group_counts_hosts_and_switches_and_not_findings)
{
    struct rig *rig = rig_rails(6, 4);
    for (int rail = 0; rail < 4; rail++)
        rail_port(rig, 3, rail)->node->has_old_firmware = true;
    rig->config.health = HEALTH_LINKS;
    rig_run(rig, 10);
    struct port_key spine = {port_called(rig->fabric, "spine2/1")->node->guid};
    fabric_apply(rig->fabric, &(struct reading){READING_ATTRIBUTE, rig->clock, spine,
                                                .attribute = {FIRMWARE, .text = "27.2010.1"}});
    rig_run(rig, 1);
    assert_int_equal(count_findings(rig->fabric, FINDING_FIRMWARE_MISMATCH), 5);
    struct subjects subjects = {0};
    FOR_EACH (finding, &rig->fabric->findings)
        if (finding->kind == FINDING_FIRMWARE_MISMATCH)
            subjects_add(&subjects, finding);
    assert_string_equal(subjects_text(&subjects).s, "1 host, 1 switch");
    subjects_release(&subjects);
    rig_free(rig);
}

TEST(a_full_link_is_not_said_to_lose_what_others_cannot_send)
{
    struct rig *rig = rig_tree(2, 6, 1);
    for (int host = 1; host <= 6; host++)
        model_send(rig_port(rig, text_of("h%d", host).s, 1), 0.16, model_ratio(0.16, 0.8));
    model_send(rig_port(rig, "leaf1", 21), 0.99, 0);
    rig_run(rig, 8);
    struct text words = wording(rig->fabric, FINDING_OVERSUBSCRIBED);
    assert_contains(words.s, "Gb/s more is waiting upstream");
    assert_null(strstr(words.s, "lost"));
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_bad_links_of_one_switch_are_one_incident),
        cmocka_unit_test(no_switch_is_suspect_where_bad_links_are_everywhere),
        cmocka_unit_test(no_switch_is_suspect_where_all_links_are_alike),
        cmocka_unit_test(no_switch_is_suspect_for_the_errors_of_hosts_that_go_down),
        cmocka_unit_test(a_hung_host_that_is_still_sent_to_is_one_incident_and_leaves_none),
        cmocka_unit_test(two_cables_that_are_swapped_while_we_watch_are_one_incident),
        cmocka_unit_test(swapping_the_two_cables_of_a_host_does_not_take_it_down),
        cmocka_unit_test(a_narrow_link_leads_the_ipoib_failure_that_it_causes),
        cmocka_unit_test(a_missing_cable_leads_the_uneven_links_that_it_leaves),
        cmocka_unit_test(a_group_counts_hosts_and_switches_and_not_findings),
        cmocka_unit_test(a_full_link_is_not_said_to_lose_what_others_cannot_send),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
