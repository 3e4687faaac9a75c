/* The rules, on fabrics with known faults. */
#include "core/query/route.h"
#include "core/query/selection.h"
#include "probe/reference/reference.h"
#include "store/tool_files.h"
#include "support/rig.h"
#include "support/unit.h"

#include <unistd.h>

static void wait_at(struct rig *rig, const char *node, int number, double load, double ratio)
{
    model_send(rig_port(rig, node, number), load, ratio);
}

static struct text cause_of(const struct rig *rig, const char *name)
{
    const struct port *port = port_called(rig->fabric, name);
    FOR_EACH (finding, &rig->fabric->findings)
        if (finding->kind == FINDING_CONGESTED && finding->port == port && !finding->ended)
            return finding->cause ? port_label(finding->cause)
                                  : finding_explain(rig->fabric, finding).what;
    return text_of("not congested");
}

TEST(victims_are_traced_to_a_slow_receiver_and_to_a_full_port)
{
    struct rig *rig = rig_tree(3, 3, 2);
    wait_at(rig, "leaf2", 1, 0.15, 0.8 * 512 / 0.15);
    wait_at(rig, "spine1", 2, 0.15, 2800);
    wait_at(rig, "leaf1", 21, 0.05, 8000);
    wait_at(rig, "h2", 1, 0.05, 8000);
    model_limit(rig_port(rig, "h7", 1), WIDTH_1X, SPEED_HDR);
    wait_at(rig, "leaf3", 1, 0.97, 0.5);
    wait_at(rig, "h8", 1, 0.1, 3000);
    rig_run(rig, 2.5);
    assert_contains(wording(rig->fabric, FINDING_SLOW_RECEIVER).s,
                    "h4 mlx5_0 is a slow receiver: it keeps leaf2/1 waiting and takes 16% of its "
                    "link rate. It holds up 3 ports and 1 host, and costs about 160 Gb/s.");
    assert_contains(wording(rig->fabric, FINDING_OVERSUBSCRIBED).s,
                    "97% full, and it is degraded, at 1X HDR. It holds up 1 port and 1 host");
    assert_string_equal(cause_of(rig, "h2").s, "leaf2/1");
    assert_string_equal(cause_of(rig, "h8").s, "leaf3/1");
    assert_near(rig_rates(rig, "leaf2/1").stall, 0.8, 0.01);
    assert_true(isnan(rig_rates(rig, "h2").stall));

    struct selection victim = {.filter = "h2 "};
    selection_refresh(&victim, rig->fabric);
    assert_true(selection_has_finding(&victim, only_finding(rig->fabric, FINDING_SLOW_RECEIVER)));
    assert_false(selection_has_finding(&victim, only_finding(rig->fabric, FINDING_OVERSUBSCRIBED)));
    selection_release(&victim);
    rig_free(rig);
}

TEST(where_the_evidence_runs_out_the_cause_is_unknown)
{
    struct rig *rig = rig_tree(4, 3, 1);
    wait_at(rig, "h2", 1, 0.1, 3000);
    rig_node(rig, "leaf2")->faults = IGNORES_COUNTER_QUERIES;
    wait_at(rig, "h4", 1, 0.1, 3000);
    for (int port = 1; port <= 2; port++)
        wait_at(rig, "leaf3", port, 0.1, 3000);
    wait_at(rig, "h9", 1, 0.1, 3000);
    rig_run(rig, 3);
    assert_contains(cause_of(rig, "h2").s, "no port downstream waits");
    assert_contains(cause_of(rig, "h4").s, "cannot be read");
    assert_contains(cause_of(rig, "h9").s, "several ports downstream");
    assert_int_equal(count_findings(rig->fabric, FINDING_SLOW_RECEIVER), 2);
    rig_free(rig);
}

TEST(a_credit_loop_is_a_cycle_and_no_hang)
{
    struct rig *rig = rig_tree(3, 1, 1);
    for (int leaf = 0; leaf < 3; leaf++) {
        struct model_port *port = rig_port(rig, text_of("leaf%d", leaf + 1).s, 30);
        model_cable(port, rig_port(rig, text_of("leaf%d", (leaf + 1) % 3 + 1).s, 31));
        model_send(port, 0.01, 40000);
    }
    rig_run(rig, 2);
    assert_null(strstr(cause_of(rig, "leaf1/30").s, "cycle")); /* it still moves */
    assert_string_equal(alarm_names(rig->fabric).s, "");
    for (int leaf = 1; leaf <= 3; leaf++) {
        wait_at(rig, text_of("leaf%d", leaf).s, 30, 0, 0);
        rig_port(rig, text_of("leaf%d", leaf).s, 30)->waits_a_second = 3e9;
    }
    rig_run(rig, 5);
    assert_string_equal(incident_names(rig->fabric).s, "congested");
    assert_contains(cause_of(rig, "leaf1/30").s, "cycle");
    assert_contains(cause_of(rig, "leaf3/30").s, "cycle");
    rig_free(rig);
}

TEST(a_near_idle_port_is_not_congested_and_a_blocked_one_is_the_worst)
{
    struct rig *rig = rig_tree(1, 3, 0);
    wait_at(rig, "leaf1", 2, 1e-6, 500);
    wait_at(rig, "leaf1", 3, 0, 0);
    rig_port(rig, "leaf1", 3)->waits_a_second = 5e7;
    rig_run(rig, 2.5);
    assert_true(rig_rates(rig, "leaf1/2").ratio > 400);
    assert_near(rig_rates(rig, "leaf1/3").ratio, 5e7, 0.001);
    assert_ptr_equal(only_finding(rig->fabric, FINDING_CONGESTED)->port,
                     port_called(rig->fabric, "leaf1/3"));

    wait_at(rig, "leaf1", 3, 0.2, 0);
    rig_run(rig, 5);
    assert_string_equal(alarm_names(rig->fabric).s, "");
    assert_true(rig->fabric->findings.items[0].ended); /* it lingers, to be read */
    rig_run(rig, 10);
    assert_int_equal(rig->fabric->findings.count, 0);
    rig_free(rig);
}

TEST(errors_alarm_by_growth_over_their_threshold_and_for_a_minute)
{
    struct rig *rig = rig_tree(1, 2, 0);
    struct model_port *port = rig_port(rig, "leaf1", 2);
    struct text error;
    assert_true(read_thresholds(scratch_file("SymbolErrorCounter=10\nVL15Dropped=100\n").s,
                                &rig->policy, &error));
    port->errors[SYMBOL_ERRORS] = 900;
    rig_run(rig, 2);
    port->errors[SYMBOL_ERRORS] += 10;
    port->errors[XMIT_DISCARDS] += 5000;
    rig_run(rig, 2);
    assert_int_equal(only_finding(rig->fabric, FINDING_PHYSICAL_ERRORS)->severity, SEVERITY_INFO);
    port->errors[SYMBOL_ERRORS]++;
    port->errors[VL15_DROPPED] += 101;
    rig_run(rig, 55);
    assert_contains(wording(rig->fabric, FINDING_PHYSICAL_ERRORS).s,
                    "SymbolErrorCounter +11, VL15Dropped +101.");
    rig_run(rig, 10);
    assert_int_equal(only_finding(rig->fabric, FINDING_PHYSICAL_ERRORS)->severity, SEVERITY_INFO);
    rig_free(rig);
}

TEST(a_link_is_judged_by_what_both_ends_allow)
{
    struct rig *rig = rig_tree(1, 4, 0);
    struct lanes *edr_host = &rig_port(rig, "h2", 1)->lanes[SPEED],
                 *hdr100 = &rig_port(rig, "h3", 1)->lanes[WIDTH];
    edr_host->supported = edr_host->enabled &= ~SPEED_HDR;
    hdr100->supported = hdr100->enabled = WIDTH_1X | WIDTH_2X;
    rig_port(rig, "leaf1", 4)->lanes[WIDTH].enabled = WIDTH_1X;
    for (int number = 2; number <= 4; number++)
        model_train(rig_port(rig, "leaf1", number));
    rig_run(rig, 2);
    assert_string_equal(alarm_names(rig->fabric).s, "");
    assert_contains(wording(rig->fabric, FINDING_DEGRADED_WIDTH).s,
                    "leaf1/4 enables only 1X, though both support 4X");

    struct text error;
    rig->policy.expected[WIDTH] = WIDTH_2X;
    rig->policy.expected[SPEED] = SPEED_HDR;
    assert_true(read_opensm_conf(scratch_file("force_link_speed 0\nforce_link_speed_ext 0\n").s,
                                 &rig->policy, &error));
    rig_run(rig, 1);
    assert_int_equal(only_finding(rig->fabric, FINDING_DEGRADED_WIDTH)->severity, SEVERITY_ERROR);
    assert_contains(wording(rig->fabric, FINDING_DEGRADED_SPEED).s,
                    "not the expected HDR: h2 mlx5_0 supports only SDR..EDR");
    assert_contains(wording(rig->fabric, FINDING_SM_OVERWRITES).s,
                    "enables 1X, which OpenSM will overwrite with 1X 2X 4X (force_link_width 255)");
    rig_free(rig);
}

TEST(a_link_is_narrow_whichever_end_says_so_first)
{
    static const char *const ends[] = {"h1", "leaf1/1"};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        struct rig *rig = rig_tree(1, 2, 0);
        rig_run(rig, 2);
        const struct port *end = port_called(rig->fabric, ends[i]);
        struct reading narrow = {.kind = READING_PORT, .key = port_key(end), .port = end->info};
        narrow.port.lanes[WIDTH].active = WIDTH_1X;
        fabric_apply(rig->fabric, &narrow);
        fabric_apply(rig->fabric,
                     &(struct reading){.kind = READING_SWEEP, .sweep = rig->fabric->sweep});
        assert_string_equal(alarm_names(rig->fabric).s, "degraded_width");
        rig_free(rig);
    }
}

TEST(hosts_that_cannot_join_get_the_line_that_fixes_it)
{
    struct rig *rig = rig_scenario("back-to-back");
    rig_run(rig, 2);
    assert_int_equal(count_findings(rig->fabric, FINDING_CANNOT_JOIN), 2);
    assert_contains(finding_explain(rig->fabric, &rig->fabric->findings.items[0]).what.s,
                    "Default=0x7fff,ipoib,rate=2:ALL=full;");
    struct explanation explanation = finding_explain(rig->fabric, &rig->fabric->findings.items[1]);
    assert_contains(
        explanation.what.s,
        "at 2.5 Gb/s, cannot join the IPoIB broadcast group, which "
        "needs 10 Gb/s. The partitions.conf line 'Default=0x7fff,ipoib,rate=2:ALL=full;'");

    rig->model->group.rate = 0;
    rig_run(rig, 8);
    assert_string_equal(alarm_names(rig->fabric).s, "no_broadcast_group degraded_width");
    rig->model->administrator_unresponsive = true;
    rig_run(rig, 8);
    assert_string_equal(alarm_names(rig->fabric).s, "degraded_width");
    rig_free(rig);
}

TEST(a_reference_shows_what_is_missing_new_moved_and_slowed)
{
    struct rig *before = rig_tree(2, 5, 1), *rig = rig_tree(2, 5, 1);
    struct text path = text_of("/tmp/ibfabtop-reference-%d", getpid()), error;
    rig_run(before, 1);
    assert_true(write_reference(path.s, before->fabric, &error));
    struct fabric *reference = read_reference(path.s, &rig->policy, &error);
    assert_non_null(reference);
    rig->fabric->reference = reference;
    unlink(path.s);
    model_plug(rig_port(rig, "h2", 1), false);
    model_cable(rig_port(rig, "h3", 1), rig_port(rig, "leaf2", 10));
    model_cable(&model_add(rig->model, NODE_CA, 1, SPEED_HDR, "new ")->ports[1],
                rig_port(rig, "leaf1", 11));
    rig_node(rig, "h6")->faults = IS_HUNG;
    rig_run(rig, 2);
    assert_contains(wording(rig->fabric, FINDING_MISSING_LINK).s,
                    "leaf1/2 <-> h2 mlx5_0 is in the reference but not in the fabric");
    assert_contains(wording(rig->fabric, FINDING_NEW_LINK).s, "leaf1/11 <-> new");
    assert_contains(wording(rig->fabric, FINDING_CHANGED_LINK).s,
                    "the reference cables h3 mlx5_0 to leaf1/3");
    assert_contains(wording(rig->fabric, FINDING_UNRESPONSIVE).s, "h6 mlx5_0 behind leaf2/1");

    model_cable(rig_port(rig, "h3", 1), rig_port(rig, "leaf1", 3));
    model_limit(rig_port(rig, "h9", 1), WIDTH_4X, SPEED_EDR);
    rig_run(rig, 5);
    assert_contains(wording(rig->fabric, FINDING_CHANGED_LINK).s,
                    "runs at 4X EDR; in the reference it ran at 4X HDR");
    fabric_free(reference);
    rig_free(before);
    rig_free(rig);
}

TEST(a_route_follows_the_forwarding_tables)
{
    struct rig *rig = rig_tree(3, 2, 2);
    rig_run(rig, 1);
    const struct port *from = port_called(rig->fabric, "h2"), *to = port_called(rig->fabric, "h5");
    assert_int_equal(route_find(from, to).end, ROUTE_UNREAD);
    prober_trace(rig->prober, &(struct route_ends){1, {port_key(from)}, {port_key(to)}});
    rig_run(rig, 0.1);
    struct route route = route_find(from, to);
    assert_true(route.end == ROUTE_ARRIVES && route.length == 4);
    assert_string_equal(port_label(route.hops[2]).s, "spine2/3");
    assert_contains(route_verdict(&route).s, "adaptive routing");
    rig_free(rig);
}

TEST(a_snapshot_stays_as_it_was)
{
    struct rig *rig = rig_scenario("cluster");
    rig_run(rig, 7);
    struct fabric *snapshot = fabric_snapshot(rig->fabric);
    struct text before = wording(snapshot, FINDING_SLOW_RECEIVER);
    rig_run(rig, 58);
    assert_string_equal(wording(snapshot, FINDING_SLOW_RECEIVER).s, before.s);
    for (int kind = 0; kind < EVENT_NOTE; kind++)
        assert_true(count_events(rig->fabric, kind) > 0); /* the demo shows every kind */
    fabric_free(snapshot);
    rig_free(rig);
}

TEST(busy_is_not_broken_unless_the_operator_says_so)
{
    struct rig *rig = rig_tree(2, 4, 2);
    wait_at(rig, "leaf2", 1, 0.94, model_ratio(0.94, 0.06));
    wait_at(rig, "h6", 1, 0.4, model_ratio(0.4, 0.5));
    wait_at(rig, "h7", 1, 0.4, model_ratio(0.4, 0.5));
    rig_run(rig, 3);
    assert_string_equal(alarm_names(rig->fabric).s, "");
    assert_contains(wording(rig->fabric, FINDING_OVERSUBSCRIBED).s,
                    "It holds up 2 ports and 2 hosts");
    assert_int_equal(count_findings(rig->fabric, FINDING_CONGESTED), 3);
    rig->policy.threshold_alarms = true;
    rig_run(rig, 1);
    assert_string_equal(alarm_names(rig->fabric).s, "congested");
    rig_free(rig);
}

TEST(a_root_with_less_than_half_is_the_cause_only_if_it_has_no_rival)
{
    for (int has_rival = 0; has_rival < 2; has_rival++) {
        struct rig *rig = rig_tree(2, 6, 1);
        for (int number = 1; number <= 6; number++)
            wait_at(rig, "leaf2", number, number <= 1 + has_rival ? 1 : 0.91, 0);
        wait_at(rig, "spine1", 2, 0.1, model_ratio(0.1, 0.8));
        rig_run(rig, 3);
        if (has_rival)
            assert_contains(cause_of(rig, "spine1/2").s, "several ports downstream");
        else
            assert_string_equal(cause_of(rig, "spine1/2").s, "leaf2/1");
        rig_free(rig);
    }
}

TEST(a_slow_host_in_a_bursty_job_is_one_steady_incident)
{
    struct rig *rig = rig_tree(2, 4, 2);
    for (int burst = 0; burst < 8; burst++) {
        wait_at(rig, "leaf2", 1, 0.06, model_ratio(0.06, 0.1));
        rig_run(rig, 3);
        wait_at(rig, "leaf2", 1, 0, 0);
        rig_run(rig, 12);
        assert_string_equal(incident_names(rig->fabric).s, "slow_receiver");
    }
    assert_int_equal(count_events(rig->fabric, EVENT_FINDING_BEGAN), 1);
    wait_at(rig, "leaf2", 1, 0.95, 1);
    rig_run(rig, 2);
    assert_string_equal(incident_names(rig->fabric).s, "");
    rig_free(rig);
}

TEST(roots_are_ranked_by_the_waiting_that_they_cause)
{
    struct rig *rig = rig_tree(2, 4, 1);
    wait_at(rig, "leaf1", 2, 0.1, model_ratio(0.1, 0.9));
    wait_at(rig, "leaf2", 1, 0.6, model_ratio(0.6, 0.4));
    for (int host = 6; host <= 8; host++)
        wait_at(rig, text_of("h%d", host).s, 1, 0.2, model_ratio(0.2, 0.7));
    rig_run(rig, 3);
    assert_ptr_equal(rig->fabric->findings.items[0].port, port_called(rig->fabric, "leaf2/1"));
    assert_near(rig->fabric->findings.items[0].impact, 0.4 + 3 * 0.7, 0.05);
    rig_free(rig);
}

TEST(what_enters_a_switch_of_a_demo_also_leaves_it)
{
    static const char *const demos[] = {"cluster", "jammed:256"};
    for (size_t i = 0; i < COUNT_OF(demos); i++) {
        struct rig *rig = rig_scenario(demos[i]);
        rig_run(rig, 10);
        FOR_EACH (node, &rig->model->nodes) {
            double in = 0, out = 0;
            for (int number = 1; (*node)->identity.info.type == NODE_SWITCH &&
                                 number <= (*node)->identity.info.port_count;
                 number++) {
                const struct model_port *port = &(*node)->ports[number];
                out += port->words_a_second;
                in += port->peer ? port->peer->words_a_second : 0;
            }
            assert_near(in, out, 1e-9);
        }
        rig_free(rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(victims_are_traced_to_a_slow_receiver_and_to_a_full_port),
        cmocka_unit_test(where_the_evidence_runs_out_the_cause_is_unknown),
        cmocka_unit_test(a_credit_loop_is_a_cycle_and_no_hang),
        cmocka_unit_test(a_near_idle_port_is_not_congested_and_a_blocked_one_is_the_worst),
        cmocka_unit_test(errors_alarm_by_growth_over_their_threshold_and_for_a_minute),
        cmocka_unit_test(a_link_is_judged_by_what_both_ends_allow),
        cmocka_unit_test(a_link_is_narrow_whichever_end_says_so_first),
        cmocka_unit_test(hosts_that_cannot_join_get_the_line_that_fixes_it),
        cmocka_unit_test(a_reference_shows_what_is_missing_new_moved_and_slowed),
        cmocka_unit_test(a_route_follows_the_forwarding_tables),
        cmocka_unit_test(a_snapshot_stays_as_it_was),
        cmocka_unit_test(busy_is_not_broken_unless_the_operator_says_so),
        cmocka_unit_test(a_root_with_less_than_half_is_the_cause_only_if_it_has_no_rival),
        cmocka_unit_test(a_slow_host_in_a_bursty_job_is_one_steady_incident),
        cmocka_unit_test(roots_are_ranked_by_the_waiting_that_they_cause),
        cmocka_unit_test(what_enters_a_switch_of_a_demo_also_leaves_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
