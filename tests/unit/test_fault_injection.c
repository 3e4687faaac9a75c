/* Short forms of the attempts to break it: no crash, spin, false rate or lasting false alarm. */
#include "support/rig.h"
#include "support/unit.h"

#include <malloc.h>

static size_t count_unread(const struct rig *rig)
{
    size_t unread = 0;
    FOR_EACH (port, &rig->fabric->linked_ports)
        unread += isnan(port_rates(rig->fabric, *port, SCOPE_INTERVAL).tx) != 0;
    return unread;
}

static void assert_recovered(struct rig *rig, size_t links)
{
    const finding_set true_history = FINDING_BIT(FINDING_LINK_DOWN) |
                                     FINDING_BIT(FINDING_LINK_FLAP) |
                                     FINDING_BIT(FINDING_HOST_DOWN);
    FOR_EACH (finding, &rig->fabric->findings)
        if (finding->severity >
                (finding->kind == FINDING_SWITCH_LOST ? SEVERITY_WARNING : SEVERITY_INFO) &&
            !(FINDING_BIT(finding->kind) & true_history))
            fail_msg("%s", finding_explain(rig->fabric, finding).what.s);
    assert_int_equal(rig->fabric->counts.links, links);
    assert_int_equal(count_unread(rig), 0);
}

TEST(after_churn_and_loss_everything_is_as_it_was)
{
    for (uint64_t seed = 1; seed <= 3; seed++) {
        struct rig *rig = rig_scenario("churn:96");
        rig->model->random = seed;
        rig_run(rig, 150);
        rig->model->step = NULL;
        rig->model->loss = 0;
        FOR_EACH (node, &rig->model->nodes) {
            (*node)->faults = 0;
            for (int number = 1; number <= (*node)->identity.info.port_count; number++)
                model_plug(&(*node)->ports[number], true);
        }
        rig_run(rig, 20);
        assert_recovered(rig, 288);
        assert_true(rig->highest_load < 0.86); /* the model sends at most 0.85 */
        assert_int_equal(rig->ever_alarms &
                             (FINDING_BIT(FINDING_PHYSICAL_ERRORS) |
                              FINDING_BIT(FINDING_CONGESTED) | FINDING_BIT(FINDING_DUPLICATE_GUID)),
                         0);
        rig_free(rig);
    }
}

static size_t bytes_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* A leak checker misses what piles up and is freed at the end. */
TEST(memory_levels_off_under_churn)
{
    struct rig *rig = rig_scenario("churn:2");
    rig_run(rig, 1);
    if (bytes_in_use() < sizeof(struct event_log)) { /* a sanitizer has taken over the heap */
        rig_free(rig);
        skip();
    }
    rig_run(rig, 7200);
    size_t settled = bytes_in_use();
    rig_run(rig, 7200);
    assert_in_range(bytes_in_use(), settled / 2, settled + 50000);
    rig_free(rig);
}

TEST(loss_bends_no_ratio_even_when_it_comes_from_two_attributes)
{
    struct rig *rig = rig_tree(4, 8, 2);
    rig->model->loss = 0.05;
    FOR_EACH (node, &rig->model->nodes)
        (*node)->generation = COUNTS_TRAFFIC_IN_64_BITS;
    rig_run(rig, 60);
    FOR_EACH (port, &rig->fabric->linked_ports) {
        assert_near((*port)->activity->peaks.ratio, 1, 0.02);
        assert_near((*port)->activity->peaks.tx, 6.25e9, 0.02);
    }
    assert_int_equal(rig->ever_alarms, 0);
    rig_free(rig);
}

static void power(struct rig *rig, bool on)
{
    for (int number = 1; number <= 8; number++)
        model_plug(rig_port(rig, "spine1", number), on);
    for (int host = 2; host <= 128; host += 2) {
        struct model_port *port = rig_port(rig, text_of("h%d", host).s, 1);
        if (host % 4)
            model_plug(port, on);
        else
            port->node->faults = on ? 0 : IS_HUNG;
    }
}

TEST(a_core_switch_and_half_the_hosts_vanish_at_once_and_return)
{
    struct rig *rig = rig_tree(8, 16, 2);
    rig_run(rig, 2.5);
    power(rig, false);
    rig_run(rig, 20);
    assert_string_equal(alarm_names(rig->fabric).s, "switch_lost link_down unresponsive");
    assert_int_equal(count_findings(rig->fabric, FINDING_UNRESPONSIVE), 32);
    assert_int_equal(count_findings(rig->fabric, FINDING_LINK_DOWN), 40);
    assert_near(rig_rates(rig, "h127").load, 0.25, 0.01);
    power(rig, true);
    rig_run(rig, 10);
    assert_recovered(rig, 144);
    assert_int_equal(count_findings(rig->fabric, FINDING_LINK_FLAP), 0);
    assert_near(rig->highest_load, 0.25, 0.01);
    rig_free(rig);
}

TEST(many_unresponsive_hosts_do_not_hold_up_the_first_sweep)
{
    struct rig *rig = rig_tree(16, 16, 1);
    for (int host = 2; host <= 256; host += 2)
        rig_node(rig, text_of("h%d", host).s)->faults = IS_HUNG;
    rig_run(rig, 1.2);
    assert_int_equal(count_findings(rig->fabric, FINDING_UNRESPONSIVE), 128);
    rig_free(rig);
}

TEST(a_duplicate_guid_is_named_and_mixes_no_counters)
{
    static const char *const pairs[][2] = {{"h2", "h5"}, {"leaf2", "leaf3"}, {"h2", "leaf3"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        struct rig *rig = rig_tree(3, 2, 1);
        rig_node(rig, pairs[i][1])->identity.guid = rig_node(rig, pairs[i][0])->identity.guid;
        rig_port(rig, pairs[i][1], 1)->words = 1e11;
        rig_run(rig, 60);
        assert_contains(wording(rig->fabric, FINDING_DUPLICATE_GUID).s,
                        text_guid(rig_node(rig, pairs[i][0])->identity.guid).s);
        assert_int_equal(rig->ever_alarms, FINDING_BIT(FINDING_DUPLICATE_GUID));
        assert_int_equal(rig->fabric->events->count,
                         count_events(rig->fabric, EVENT_FINDING_BEGAN));
        assert_near(rig->highest_load, 0.25, 0.01);
        rig_free(rig);
    }
}

TEST(a_chain_deeper_than_a_path_can_go_ends_with_a_reason)
{
    struct rig *rig = rig_new();
    struct model_port *end = &model_add(rig->model, NODE_CA, 1, SPEED_HDR, "own ")->ports[1];
    for (int depth = 1; depth <= 70; depth++) {
        struct model_node *next =
            model_add(rig->model, NODE_SWITCH, 4, SPEED_HDR, text_of("s%d ", depth).s);
        model_cable(end, &next->ports[1]);
        end = &next->ports[2];
    }
    rig_run(rig, 30);
    assert_int_equal(rig->fabric->counts.switches, 63);
    assert_contains(wording(rig->fabric, FINDING_UNRESPONSIVE).s, "beyond the 63 hops");
    assert_true(rig->fabric->sweeps > 25);

    model_cable(rig_port(rig, "s1", 3), rig_port(rig, "s40", 3));
    rig_run(rig, 10);
    assert_int_equal(rig->fabric->counts.switches, 70);
    assert_string_equal(alarm_names(rig->fabric).s, "");
    rig_free(rig);
}

TEST(a_node_that_turns_to_garbage_gives_no_rate_and_leaves_no_alarm)
{
    struct rig *rig = rig_tree(2, 2, 2);
    rig_node(rig, "h3")->generation = COUNTS_IN_32_BITS;
    rig_run(rig, 3.5);
    rig_node(rig, "h4")->faults = rig_node(rig, "h3")->faults = rig_node(rig, "spine2")->faults =
        ANSWERS_GARBAGE;
    rig_run(rig, 30);
    assert_string_equal(alarm_names(rig->fabric).s, "unresponsive");
    rig_node(rig, "h4")->faults = rig_node(rig, "h3")->faults = rig_node(rig, "spine2")->faults = 0;
    rig_run(rig, 10);
    assert_int_equal(rig->ever_alarms, FINDING_BIT(FINDING_UNRESPONSIVE));
    assert_near(rig->highest_load, 0.25, 0.01);
    rig_free(rig);
}

TEST(being_suspended_at_any_point_bends_nothing)
{
    struct rig *rig = rig_tree(4, 8, 2);
    uint64_t seed = 1;
    for (int round = 0; round < 40; round++) {
        rig_run(rig, (double)random_below(&seed, round % 2 ? 4000 : 1200000) / SECOND);
        rig->clock += (micros)random_below(&seed, MINUTE);
    }
    rig_run(rig, 2.5);
    assert_int_equal(rig->ever_alarms, 0);
    assert_near(rig->highest_load, 0.25, 0.01);
    assert_recovered(rig, 40);
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(after_churn_and_loss_everything_is_as_it_was),
        cmocka_unit_test(memory_levels_off_under_churn),
        cmocka_unit_test(loss_bends_no_ratio_even_when_it_comes_from_two_attributes),
        cmocka_unit_test(a_core_switch_and_half_the_hosts_vanish_at_once_and_return),
        cmocka_unit_test(many_unresponsive_hosts_do_not_hold_up_the_first_sweep),
        cmocka_unit_test(a_duplicate_guid_is_named_and_mixes_no_counters),
        cmocka_unit_test(a_chain_deeper_than_a_path_can_go_ends_with_a_reason),
        cmocka_unit_test(a_node_that_turns_to_garbage_gives_no_rate_and_leaves_no_alarm),
        cmocka_unit_test(being_suspended_at_any_point_bends_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
