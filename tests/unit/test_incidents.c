/* One fault is one incident, and no fault is none. */
#include "core/findings/diagnose.h"
#include "core/query/down_hosts.h"
#include "core/query/shown.h"
#include "core/query/traffic.h"
#include "store/ignore_file.h"
#include "support/rig.h"
#include "support/unit.h"

#define assert_incidents(rig, names) assert_string_equal(incident_names((rig)->fabric).s, names)

static struct model_node *adapter(struct rig *rig, int host, int rail)
{
    return rig_node(rig, text_of("gpu%d mlx5_%d", host, rail).s);
}

static struct text first_words(const struct rig *rig)
{
    return finding_explain(rig->fabric, rig->fabric->findings.items).what;
}

static void keep_counting(struct rig *rig, struct model_port *port, enum counter counter, int rate,
                          int seconds)
{
    for (int tenth = 0; tenth < 10 * seconds; tenth++) {
        port->errors[counter] += rate / 10;
        rig_run(rig, 0.1);
    }
}

TEST(a_dead_leaf_is_one_error_and_then_one_warning)
{
    struct rig *rig = rig_tree(4, 8, 4);
    rig_run(rig, 3.3);
    rig_plug_all(rig_node(rig, "leaf3"), false);
    rig_run(rig, 60);
    assert_incidents(rig, "switch_lost");
    assert_contains(
        first_words(rig).s,
        "leaf3 is gone: no link leads to this switch any more. 8 hosts cut off: h[17-24].");
    uint64_t key = rig->fabric->findings.items[0].key;

    rig_plug_all(rig_node(rig, "leaf3"), true);
    rig_run(rig, 10);
    assert_contains(first_words(rig).s, "is back: the switch was gone for");
    for (int minute = 0; minute < 12; minute++, rig_run(rig, 60)) {
        assert_incidents(rig, "switch_lost");
        assert_int_equal(rig->fabric->findings.items[0].severity, SEVERITY_WARNING);
        assert_int_equal(rig->fabric->findings.items[0].key, key);
    }
    assert_incidents(rig, "");
    rig_free(rig);
}

TEST(a_link_that_does_not_come_back_with_its_switch_is_its_own_incident)
{
    struct rig *rig = rig_tree(3, 4, 4);
    rig_run(rig, 3.3);
    rig_plug_all(rig_node(rig, "leaf3"), false);
    rig_run(rig, 20);
    model_disable(rig_port(rig, "leaf3", 22), true);
    rig_plug_all(rig_node(rig, "leaf3"), true);
    rig_run(rig, 150);
    assert_incidents(rig, "switch_lost link_down");
    rig_free(rig);
}

TEST(a_switch_that_restarts_between_two_sweeps_is_one_warning)
{
    struct rig *rig = rig_tree(3, 4, 2);
    rig->config.delay = MINUTE;
    rig_run(rig, 70);
    rig_plug_all(rig_node(rig, "leaf2"), false);
    rig_plug_all(rig_node(rig, "leaf2"), true);
    rig_run(rig, 60);
    assert_incidents(rig, "switch_lost");
    rig_free(rig);
}

TEST(a_switch_missing_from_the_reference_is_one_error)
{
    struct rig *whole = rig_tree(3, 4, 2), *rig = rig_tree(3, 4, 2);
    rig_run(whole, 2);
    rig->fabric->reference = whole->fabric;
    rig_plug_all(rig_node(rig, "leaf2"), false);
    rig_run(rig, 3);
    assert_incidents(rig, "switch_lost");
    assert_int_equal(count_findings(rig->fabric, FINDING_MISSING_LINK), 6);
    rig_free(rig);
    rig_free(whole);
}

TEST(a_host_that_reboots_or_hangs_is_one_line)
{
    struct rig *rig = rig_rails(6, 4);
    rig_run(rig, 3.3);
    for (int rail = 0; rail < 4; rail++, rig_run(rig, 0.7)) {
        rig_plug_all(adapter(rig, 2, rail), false);
        adapter(rig, 2, rail)->ports[1].peer->errors[SYMBOL_ERRORS] += 300;
        adapter(rig, 2, rail)->ports[1].peer->errors[XMIT_DISCARDS] += 50;
        adapter(rig, 5, rail)->faults = IS_HUNG;
    }
    rig_run(rig, 30);
    assert_incidents(rig, "host_down unresponsive");
    assert_contains(wording(rig->fabric, FINDING_HOST_DOWN).s, "gpu2 lost all its 4 links");
    assert_false(rig->ever_alarms & FINDING_BIT(FINDING_DISCARDS));
    for (int rail = 0; rail < 4; rail++, rig_run(rig, 2)) {
        rig_plug_all(adapter(rig, 2, rail), true);
        adapter(rig, 5, rail)->faults = 0;
    }
    rig_run(rig, 10);
    assert_contains(first_words(rig).s, "is back with all 4 links");
    for (int minute = 0; minute < 9; minute++, rig_run(rig, 60))
        assert_incidents(rig, "host_down");
    rig_run(rig, 120);
    assert_incidents(rig, "");
    rig_free(rig);
}

TEST(a_host_that_goes_down_on_two_subnets_is_one_warning)
{
    down_host_list down_hosts = {0};
    for (int rails = 1; rails <= 4; rails += 3) {
        struct rig *rig = rig_rails(6, rails);
        struct shown shown = {0};
        rig_run(rig, 3.3);
        for (int rail = 0; rail < rails; rail++)
            rig_plug_all(adapter(rig, 2, rail), false);
        rig_plug_all(adapter(rig, 3, 0), false); /* but it is not down, so these are two faults */
        rig_run(rig, 10);
        shown_refresh(&shown, rig->fabric, &(struct selection){0}, ENDED_HIDDEN);
        down_hosts_add(&down_hosts, &shown, rig->fabric);
        shown_release(&shown);
        rig_free(rig);
    }
    assert_int_equal(down_hosts.count, 4);
    assert_int_equal(down_hosts_repeated(&down_hosts), 1);
    free(down_hosts.items);
}

TEST(two_cables_that_are_swapped_against_a_reference_are_one_incident)
{
    struct rig *before = rig_tree(2, 5, 1), *rig = rig_tree(2, 5, 1);
    rig_run(before, 1);
    rig->fabric->reference = before->fabric;
    model_cable(rig_port(rig, "h2", 1), rig_port(rig, "leaf2", 3));
    model_cable(rig_port(rig, "h8", 1), rig_port(rig, "leaf1", 2));
    rig_run(rig, 3);
    assert_incidents(rig, "changed_link");
    assert_contains(finding_explain(rig->fabric, rig->fabric->findings.items).next.s,
                    "exchange the plugs in leaf");
    rig_free(rig);
    rig_free(before);
}

TEST(a_first_switch_that_ignores_us_looks_keyed)
{
    struct rig *rig = rig_tree(2, 5, 1);
    rig_node(rig, "leaf1")->faults = IS_HUNG;
    rig_run(rig, 10);
    assert_incidents(rig, "unresponsive");
    assert_contains(wording(rig->fabric, FINDING_UNRESPONSIVE).s, "protected by an M_Key");
    rig_free(rig);
}

TEST(an_adapter_that_was_hung_from_the_start_is_known_by_its_place)
{
    struct rig *rig = rig_rails(8, 4);
    adapter(rig, 3, 2)->faults = IS_HUNG;
    for (int rail = 0; rail < 4; rail++)
        adapter(rig, 6, rail)->faults = IS_HUNG;
    rig_run(rig, 3);
    assert_incidents(rig, "unresponsive unresponsive");
    assert_contains(first_words(rig).s, "probably hung: 3 more adapters");
    assert_contains(finding_explain(rig->fabric, &rig->fabric->findings.items[4]).what.s,
                    "gpu3: an adapter that is probably this host's");
    rig_free(rig);
}

TEST(what_is_absent_is_seen_beside_its_like)
{
    struct rig *rig = rig_rails(8, 8);
    model_cable(&model_add(rig->model, NODE_CA, 1, SPEED_HDR, "login1 mlx5_0")->ports[1],
                rig_port(rig, "spine1", 40));
    model_cable(&model_add(rig->model, NODE_CA, 1, SPEED_HDR, "gpu99 mlx5_0")->ports[1],
                rig_port(rig, "rail1", 15));
    text_copy(adapter(rig, 7, 1)->description, DESCRIPTION_SIZE,
              "MT4123 ConnectX6 Mellanox Technologies");
    rig_plug_all(adapter(rig, 4, 5), false);
    model_plug(rig_port(rig, "rail6", 23), false);
    rig_run(rig, 3);
    assert_incidents(rig, "uneven_links uneven_links");
    assert_contains(first_words(rig).s, "gpu4 has 7 links, while 6 similar hosts have 8");
    assert_contains(finding_explain(rig->fabric, rig->fabric->findings.items).next.s, "rail5/4");
    assert_contains(finding_explain(rig->fabric, rig->fabric->findings.items + 1).what.s,
                    "rail6 has 3 uplinks");
    assert_int_equal(port_called(rig->fabric, "spine1/1")->node->tier, 2);

    rig->policy.expected_links = 7;
    rig_run(rig, 1);
    assert_contains(first_words(rig).s, "gpu99 has 1 link up, and 7 are expected");
    rig_free(rig);
}

TEST(a_bad_cable_comes_before_a_trickle_and_is_one_incident)
{
    struct rig *rig = rig_tree(2, 4, 2);
    rig_run(rig, 3.3);
    rig_port(rig, "leaf1", 2)->errors[SYMBOL_ERRORS]++;
    rig_port(rig, "spine2", 2)->errors[RCV_ERRORS] += 20;
    model_limit(rig_port(rig, "leaf2", 22), WIDTH_2X, SPEED_HDR);
    keep_counting(rig, rig_port(rig, "leaf2", 22), SYMBOL_ERRORS, 900, 5);
    assert_incidents(rig, "physical_errors");
    const struct finding *cable = rig->fabric->findings.items, *trickle = cable + cable->parts + 1;
    assert_ptr_equal(cable->port, port_called(rig->fabric, "leaf2/22"));
    assert_int_equal(cable->parts, 3);
    assert_int_equal(trickle->severity, SEVERITY_INFO);
    assert_string_equal(finding_id(trickle).s,
                        text_of("physical_errors:%s/2", text_guid(trickle->port->node->guid).s).s);
    rig_free(rig);
}

TEST(drops_alarm_with_their_reason_and_end_with_an_event)
{
    struct rig *rig = rig_tree(2, 2, 1);
    rig_run(rig, 3.3);
    keep_counting(rig, rig_port(rig, "leaf2", 1), XMIT_DISCARDS, 5000, 5);
    assert_incidents(rig, "discards");
    assert_contains(wording(rig->fabric, FINDING_DISCARDS).s,
                    "wait too long at the head of the queue");
    assert_contains(last_event(rig->fabric, EVENT_FINDING_BEGAN), "leaf2/1 drops packets");
    rig_run(rig, 65);
    assert_incidents(rig, "");
    assert_contains(last_event(rig->fabric, EVENT_FINDING_ENDED),
                    "leaf2/1 <-> h3 mlx5_0: cleared after 64 s (drops packets, peak");
    rig_free(rig);
}

TEST(what_is_expected_or_enough_is_no_alarm_and_being_blind_is)
{
    struct rig *rig = rig_tree(2, 2, 1), *before = rig_tree(2, 2, 1);
    model_limit(rig_port(rig, "h3", 1), WIDTH_4X, SPEED_EDR);
    model_limit(rig_port(before, "h3", 1), WIDTH_4X, SPEED_EDR);
    rig->model->pcie = (struct pcie_status){16, 32, 16, 16};
    rig_run(before, 2);
    rig_run(rig, 7);
    assert_incidents(rig, "degraded_speed");
    assert_int_equal(only_finding(rig->fabric, FINDING_PCIE_DEGRADED)->severity, SEVERITY_INFO);
    rig->policy.expected[SPEED] = SPEED_EDR;
    rig_run(rig, 1);
    assert_incidents(rig, "");
    rig->policy.expected[SPEED] = 0;
    rig->fabric->reference = before->fabric;
    rig_run(rig, 1);
    assert_incidents(rig, "");
    rig_free(rig);
    rig_free(before);

    rig = rig_tree(2, 2, 1);
    rig_node(rig, "h2")->generation = COUNTS_TRAFFIC_IN_64_BITS;
    rig_port(rig, "h2", 1)->errors[SYMBOL_ERRORS] = 70000;
    rig_run(rig, 2);
    assert_incidents(rig, "saturated");
    rig_free(rig);
}

TEST(a_rule_silences_what_it_names_and_no_more)
{
    static const struct {
        const char *rule, *left;
    } cases[] = {
        {"h[3-4]", ""},
        {"leaf2/1 physical_errors until=2999-01-01 # ticket 41", "degraded_width"},
        {"\xEF\xBB\xBF\r\nH3 mlx5_0\tDEGRADED_WIDTH\r\n", "physical_errors"},
        {"\"leaf2\",degraded_width", "physical_errors"},
        {"* physical_errors", "degraded_width"},
        {"leaf2/2\nleaf1\nh3 until=2001-01-01", "physical_errors"},
    };
    silence_list silences = {0};
    struct rig *rig = rig_tree(2, 2, 1);
    rig->policy.silences = &silences;
    rig_set_wall(rig, 1798000000 * SECOND);
    model_limit(rig_port(rig, "h3", 1), WIDTH_2X, SPEED_HDR);
    rig_run(rig, 2);
    keep_counting(rig, rig_port(rig, "leaf2", 1), SYMBOL_ERRORS, 500, 2);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text error;
        silence_list_release(&silences);
        assert_true(ignore_file_read(scratch_file(cases[i].rule).s, 1798000000 * SECOND, &silences,
                                     &error));
        fabric_apply_ignored(rig->fabric);
        assert_incidents(rig, cases[i].left);
        assert_int_equal(count_findings(rig->fabric, FINDING_PHYSICAL_ERRORS), 1);
    }
    rig_free(rig);
    silence_list_release(&silences);
}

TEST(switches_of_one_name_are_told_apart)
{
    struct rig *rig = rig_tree(3, 1, 1);
    struct model_node *twins[] = {rig_node(rig, "leaf2"), rig_node(rig, "leaf3")};
    for (int i = 0; i < 2; i++) {
        twins[i]->identity.guid = 0xB8599F0300100A40 + 0x100000 * i;
        text_copy(twins[i]->description, DESCRIPTION_SIZE, "Quantum");
    }
    model_limit(&twins[1]->ports[21], WIDTH_1X, SPEED_HDR);
    rig_run(rig, 2);
    assert_contains(wording(rig->fabric, FINDING_DEGRADED_WIDTH).s,
                    "Quantum #200a40/21 <-> spine1/3");
    assert_string_equal(port_called(rig->fabric, "Quantum #100a40/1")->node->name, "Quantum");
    rig_free(rig);
}

TEST(unknown_traffic_is_taken_from_the_other_end_or_left_unknown)
{
    struct rig *rig = rig_rails(4, 2);
    struct host_summary summary = {0};
    rig_run(rig, 2.5);
    adapter(rig, 2, 0)->faults = adapter(rig, 3, 1)->faults = rig_node(rig, "rail1")->faults =
        IGNORES_COUNTER_QUERIES;
    rig_run(rig, 5);
    hosts_summarise(&summary, rig->fabric, &(struct selection){0}, SCOPE_INTERVAL);
    assert_near(summary.hosts.items[1].moved.tx, summary.hosts.items[0].moved.tx, 0.01);
    assert_true(isnan(summary.hosts.items[2].moved.tx));
    assert_int_equal(summary.unknown_links, 1);
    assert_int_equal(summary.stragglers, 0);
    free(summary.hosts.items);
    rig_free(rig);
}

TEST(host_lists_are_written_as_they_are_read)
{
    uint64_t seed = 11;
    for (int round = 0; round < 200; round++) {
        hostlist hosts = {0}, again = {0};
        struct text error;
        for (uint64_t left = 1 + random_below(&seed, 30); left; left--)
            hostlist_add(&hosts, text_of(random_below(&seed, 2) ? "gpu%03d" : "r2n%d",
                                         (int)random_below(&seed, 25))
                                     .s);
        hostlist_sort_unique(&hosts);
        assert_true(hostlist_parse(&again, hostlist_text(&hosts, 1000).s, &error));
        assert_int_equal(again.count, hosts.count);
        for (size_t i = 0; i < hosts.count; i++)
            assert_string_equal(again.items[i], hosts.items[i]);
        assert_true(hostlist_text(&hosts, 20).length <= 20);
        hostlist_release(&hosts);
        hostlist_release(&again);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dead_leaf_is_one_error_and_then_one_warning),
        cmocka_unit_test(a_link_that_does_not_come_back_with_its_switch_is_its_own_incident),
        cmocka_unit_test(a_switch_that_restarts_between_two_sweeps_is_one_warning),
        cmocka_unit_test(a_switch_missing_from_the_reference_is_one_error),
        cmocka_unit_test(a_host_that_reboots_or_hangs_is_one_line),
        cmocka_unit_test(two_cables_that_are_swapped_against_a_reference_are_one_incident),
        cmocka_unit_test(a_first_switch_that_ignores_us_looks_keyed),
        cmocka_unit_test(a_host_that_goes_down_on_two_subnets_is_one_warning),
        cmocka_unit_test(an_adapter_that_was_hung_from_the_start_is_known_by_its_place),
        cmocka_unit_test(what_is_absent_is_seen_beside_its_like),
        cmocka_unit_test(a_bad_cable_comes_before_a_trickle_and_is_one_incident),
        cmocka_unit_test(drops_alarm_with_their_reason_and_end_with_an_event),
        cmocka_unit_test(what_is_expected_or_enough_is_no_alarm_and_being_blind_is),
        cmocka_unit_test(a_rule_silences_what_it_names_and_no_more),
        cmocka_unit_test(switches_of_one_name_are_told_apart),
        cmocka_unit_test(unknown_traffic_is_taken_from_the_other_end_or_left_unknown),
        cmocka_unit_test(host_lists_are_written_as_they_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
