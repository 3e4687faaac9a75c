/* What --allow-writes lets through, and what it still refuses. */
#include "support/rig.h"
#include "support/unit.h"

static struct text act(struct rig *rig, enum action_kind kind, const char *port, unsigned widths)
{
    struct text refusal;
    if (!prober_act(rig->prober,
                    &(struct action){kind, port_key(port_called(rig->fabric, port)), WIDTH, widths},
                    &refusal))
        return refusal;
    rig_run(rig, 2);
    return text_of("%s", last_event(rig->fabric, EVENT_NOTICE));
}

static struct rig *writing_rig(void)
{
    struct rig *rig = rig_tree(2, 2, 2);
    rig->config.allow_writes = true;
    rig_run(rig, 1.5);
    return rig;
}

TEST(without_the_flag_nothing_is_set)
{
    struct rig *rig = rig_tree(2, 2, 2);
    rig->config.clear_saturated = true;
    rig_node(rig, "h2")->generation = COUNTS_IN_32_BITS;
    rig_run(rig, 5);
    for (int kind = ACTION_SET_ENABLED; kind <= ACTION_CLEAR; kind++)
        assert_contains(act(rig, kind, "leaf2/1", WIDTH_1X).s, "--allow-writes");
    assert_int_equal(rig->model->sets, 0);
    rig_free(rig);
}

TEST(a_new_width_waits_for_the_retraining)
{
    struct rig *rig = writing_rig();
    assert_contains(act(rig, ACTION_SET_ENABLED, "leaf2/1", WIDTH_1X).s,
                    "leaf2/1: set Enabled width to 1X: accepted; it now reads 1X.");
    assert_int_equal(link_active(port_called(rig->fabric, "h3"), WIDTH), WIDTH_4X);
    assert_contains(act(rig, ACTION_RETRAIN, "leaf2/1", 0).s, "accepted");
    assert_int_equal(link_active(port_called(rig->fabric, "h3"), WIDTH), WIDTH_1X);
    assert_contains(act(rig, ACTION_SET_ENABLED, "h3", WIDTH_4X).s, "would not come up again");
    assert_int_equal(rig->model->sets, 2);
    rig_free(rig);
}

TEST(a_port_is_disabled_and_enabled_but_never_the_one_we_come_through)
{
    struct rig *rig = writing_rig();
    assert_contains(act(rig, ACTION_DISABLE, "leaf1/1", 0).s,
                    "the link that we manage the fabric through");
    assert_contains(act(rig, ACTION_RETRAIN, "h1", 0).s,
                    "the link that we manage the fabric through");
    assert_contains(act(rig, ACTION_DISABLE, "leaf2/21", 0).s, "through this very link");
    assert_contains(act(rig, ACTION_DISABLE, "h3", 0).s, "only a switch's port");
    assert_contains(act(rig, ACTION_ENABLE, "leaf2/1", 0).s, "enabled already");
    assert_int_equal(rig->model->sets, 0);
    assert_contains(act(rig, ACTION_DISABLE, "leaf2/1", 0).s, "it now reads Down, Disabled");
    assert_contains(act(rig, ACTION_ENABLE, "leaf2/1", 0).s, "it now reads Active");
    rig_free(rig);
}

TEST(a_reset_whose_reply_is_lost_is_not_sent_again)
{
    struct rig *rig = writing_rig();
    int unanswered = 0;
    rig->model->loss = 0.15;
    for (int round = 0; round < 40; round++) {
        uint64_t before = rig->model->sets;
        unanswered += strstr(act(rig, ACTION_RETRAIN, "leaf1/2", 0).s, "not sent again") &&
                      rig->model->sets == before;
        assert_true(rig->model->sets <= before + 1);
    }
    assert_true(unanswered > 0);
    rig_free(rig);
}

TEST(clearing_takes_in_both_ends_and_no_other_port)
{
    struct rig *rig = writing_rig();
    for (int number = 1; number <= 2; number++)
        rig_port(rig, "leaf2", number)->errors[RCV_ERRORS] =
            rig_port(rig, "leaf2", number)->peer->errors[RCV_ERRORS] = 9;
    assert_contains(act(rig, ACTION_CLEAR, "h3", 0).s, "it now reads 0 errors");
    assert_int_equal(
        counter_state_total(&port_called(rig->fabric, "h3")->activity->counter_state, RCV_ERRORS),
        0);
    assert_int_equal(counter_state_total(
                         &port_called(rig->fabric, "leaf2/1")->activity->counter_state, RCV_ERRORS),
                     0);
    assert_int_equal(counter_state_total(
                         &port_called(rig->fabric, "leaf2/2")->activity->counter_state, RCV_ERRORS),
                     9);
    rig_free(rig);
}

TEST(a_narrow_counter_is_cleared_before_it_sticks_and_its_total_carries_on)
{
    struct rig *rig = rig_tree(2, 2, 1);
    struct model_port *old = rig_port(rig, "leaf2", 1), *modern = rig_port(rig, "leaf1", 2);
    rig->config.allow_writes = rig->config.clear_saturated = true;
    old->node->generation = COUNTS_TRAFFIC_IN_64_BITS;
    old->errors[SYMBOL_ERRORS] = 50;
    model_send(old, 0.25, 300);
    model_send(modern, 0.25, 300);
    rig_run(rig, 60.5);
    const struct counter_state *counter_state =
        &port_called(rig->fabric, "leaf2/1")->activity->counter_state;
    assert_near(rig_rates(rig, "leaf2/1").ratio, 300, 0.002);
    assert_near((double)counter_state_total(counter_state, XMIT_WAIT), old->waits_a_second * 60,
                0.002);
    assert_int_equal(counter_state_total(counter_state, SYMBOL_ERRORS), 50);
    assert_null(modern->cleared_at);
    assert_int_equal(count_events(rig->fabric, EVENT_COUNTERS_RESET), 0);
    rig_free(rig);
}

static struct text restore(struct rig *rig, const char *port)
{
    struct text refusal = act(rig, ACTION_RESTORE, port, 0);
    rig_run(rig, 100);
    return count_events(rig->fabric, EVENT_NOTICE)
               ? text_of("%s", last_event(rig->fabric, EVENT_NOTICE))
               : refusal;
}

TEST(one_action_restores_both_ends_and_our_own_retraining_raises_no_alarm)
{
    struct rig *rig = rig_rails(8, 4);
    struct model_port *ends[] = {rig_port(rig, "gpu3 mlx5_1", 1), rig_port(rig, "rail1", 3)};
    ends[0]->lanes[WIDTH].enabled = ends[1]->lanes[WIDTH].enabled = WIDTH_1X;
    ends[0]->lanes[SPEED].enabled = SPEED_SDR;
    ends[0]->lanes[WIDTH].supported = ends[1]->lanes[WIDTH].supported = WIDTH_1X | WIDTH_4X;
    model_train(ends[0]);
    rig->config.allow_writes = true;
    rig_run(rig, 3);
    rig->ever_alarms = 0;
    finding_set before = FINDING_BIT(FINDING_CANNOT_JOIN);
    ends[0]->inactive_until = ends[1]->inactive_until = rig->clock + 8 * SECOND;
    assert_contains(
        restore(rig, "gpu3 mlx5_1").s,
        "rail1/3: back at 4X HDR, but not yet proven. To prove it: ibfabtop --verify 0x");
    assert_int_equal(rig->model->sets, 4);
    assert_int_equal(rig->ever_alarms & ~before, 0);
    model_train(ends[0]);
    rig_run(rig, 3);
    assert_string_equal(alarm_names(rig->fabric).s, "link_down");
    rig_free(rig);
}

TEST(a_link_that_is_not_fixed_is_said_to_be_so)
{
    struct rig *rig = writing_rig();
    rig_port(rig, "h3", 1)->cable_carries[WIDTH] = WIDTH_1X;
    assert_contains(restore(rig, "h3").s,
                    "not fixed: the link came back at 1X HDR, not 4X HDR. Both ends enable");
    assert_string_equal(alarm_names(rig->fabric).s, "degraded_width");
    rig_port(rig, "h4", 1)->cable_carries[WIDTH] = 0;
    assert_contains(restore(rig, "h4").s, "not fixed: the link has not come back");
    assert_int_equal(count_findings(rig->fabric, FINDING_LINK_DOWN), 1);
    rig_free(rig);
}

TEST(a_trunk_is_restored_from_its_safe_end_and_our_own_link_only_back_to_back)
{
    struct rig *rig = writing_rig();
    assert_contains(restore(rig, "h1").s, "the link that we manage the fabric through");
    assert_contains(restore(rig, "leaf2/21").s, "spine1/2: back at 4X HDR");
    assert_int_equal(rig->ever_alarms, 0);
    rig_free(rig);
    rig = rig_scenario("back-to-back");
    rig->config.allow_writes = true;
    rig_run(rig, 3);
    assert_contains(restore(rig, "store2").s, "back at 4X QDR, but not yet proven");
    assert_string_equal(alarm_names(rig->fabric).s, "");
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_the_flag_nothing_is_set),
        cmocka_unit_test(a_new_width_waits_for_the_retraining),
        cmocka_unit_test(a_port_is_disabled_and_enabled_but_never_the_one_we_come_through),
        cmocka_unit_test(a_reset_whose_reply_is_lost_is_not_sent_again),
        cmocka_unit_test(clearing_takes_in_both_ends_and_no_other_port),
        cmocka_unit_test(a_narrow_counter_is_cleared_before_it_sticks_and_its_total_carries_on),
        cmocka_unit_test(one_action_restores_both_ends_and_our_own_retraining_raises_no_alarm),
        cmocka_unit_test(a_link_that_is_not_fixed_is_said_to_be_so),
        cmocka_unit_test(a_trunk_is_restored_from_its_safe_end_and_our_own_link_only_back_to_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
