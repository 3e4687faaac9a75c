/* The walk and the sweeps, as a modelled fabric changes beneath them. */
#include "support/rig.h"
#include "support/unit.h"

#define QUARTER_OF_HDR 6.25e9

static void assert_all_read(const struct rig *rig)
{
    FOR_EACH (port, &rig->fabric->linked_ports)
        if (port_is_up(*port))
            assert_false(isnan(port_rates(rig->fabric, *port, SCOPE_INTERVAL).tx));
}

TEST(a_healthy_fabric_is_found_whole_and_nothing_is_set)
{
    struct rig *rig = rig_tree(4, 5, 3);
    rig_run(rig, 30.5);
    assert_int_equal(rig->fabric->counts.links, 32);
    assert_int_equal(rig->fabric->sweeps, 31);
    assert_near(rig_rates(rig, "spine3/4").tx, QUARTER_OF_HDR, 0.001);
    assert_near(rig_rates(rig, "h20").ratio, 1, 0.001);
    assert_string_equal(path_text(&port_called(rig->fabric, "h20")->reachability->path).s,
                        "0,1,21,4,5");
    assert_int_equal(rig->ever_alarms + rig->fabric->events->count + rig->model->sets, 0);
    rig_free(rig);
}

TEST(every_kind_of_node_and_speed_is_recognised)
{
    struct rig *rig = rig_new();
    struct model_node *own = model_add(rig->model, NODE_CA, 2, SPEED_FDR, "own ");
    struct model_node *hub = model_add(rig->model, NODE_SWITCH, 254, SPEED_XDR, "hub "),
                      *old = model_add(rig->model, NODE_SWITCH, 36, SPEED_FDR, "old ");
    model_cable(&own->ports[1], &old->ports[1]);
    model_cable(&own->ports[2], &hub->ports[254]);
    model_cable(&hub->ports[100], &old->ports[2]);
    model_cable(&old->ports[3], &old->ports[4]);
    for (unsigned speed = SPEED_QDR, port = 10; speed <= SPEED_XDR; speed *= 2, port++)
        model_cable(&model_add(rig->model, port % 2 ? NODE_CA : NODE_ROUTER, 1, speed,
                               lanes_name(SPEED, speed))
                         ->ports[1],
                    &(speed == SPEED_FDR10 ? old : hub)->ports[port]);
    rig_run(rig, 2);
    for (unsigned speed = SPEED_QDR; speed <= SPEED_XDR; speed *= 2)
        assert_int_equal(
            port_called(rig->fabric, lanes_name(SPEED, speed))->info.lanes[SPEED].active, speed);
    assert_ptr_equal(port_called(rig->fabric, "old/3")->peer, port_called(rig->fabric, "old/4"));
    assert_int_equal(rig->fabric->counts.links, 11);
    assert_int_equal(rig->ever_alarms, 0);
    assert_all_read(rig);
    rig_free(rig);
}

TEST(a_dead_link_on_the_path_blames_nobody_behind_it)
{
    struct rig *rig = rig_tree(4, 5, 2);
    rig_run(rig, 2.3);
    rig_cut(rig, "leaf1", 21, 6);
    rig_run(rig, 15);
    assert_int_equal(rig->ever_alarms,
                     FINDING_BIT(FINDING_LINK_DOWN) | FINDING_BIT(FINDING_REROUTING));
    assert_int_equal(count_events(rig->fabric, EVENT_COUNTERS_LOST), 1);
    assert_string_equal(alarm_names(rig->fabric).s, "link_down");
    assert_string_equal(path_text(&port_called(rig->fabric, "h20")->reachability->path).s,
                        "0,1,22,4,5");
    assert_all_read(rig);
    rig_free(rig);
}

TEST(a_hung_host_is_named_and_cleared_within_four_seconds)
{
    struct rig *rig = rig_tree(2, 2, 1);
    rig_run(rig, 2);
    rig_node(rig, "h4")->faults = IS_HUNG;
    rig_run(rig, 60);
    assert_contains(wording(rig->fabric, FINDING_UNRESPONSIVE).s,
                    "h4 mlx5_0 behind leaf2/2 (direct path 0,1,21,2,2)");
    assert_true(port_is_stale(rig->fabric, port_called(rig->fabric, "h4")));
    assert_true(rig->fabric->sweep.duration < 10 * MILLISECOND);
    rig_node(rig, "h4")->faults = 0;
    rig_run(rig, 4);
    assert_null(port_called(rig->fabric, "leaf2/2")->unresponsive);
    rig_run(rig, 3);
    assert_int_equal(rig->ever_alarms, FINDING_BIT(FINDING_UNRESPONSIVE));
    assert_true(count_events(rig->fabric, EVENT_UNRESPONSIVE) == 1 &&
                count_events(rig->fabric, EVENT_BACK) == 1);
    assert_all_read(rig);
    rig_free(rig);
}

TEST(a_sweep_does_not_wait_for_a_host_whose_link_is_down)
{
    struct rig *rig = rig_tree(2, 2, 1);
    rig_run(rig, 3.99);
    model_plug(rig_port(rig, "h4", 1), false);
    rig_run(rig, 0.11);
    assert_contains(wording(rig->fabric, FINDING_LINK_DOWN).s, "h4");
    assert_true(rig->fabric->sweep.duration < 20 * MILLISECOND);
    rig_run(rig, 10);
    assert_int_equal(rig->ever_alarms, FINDING_BIT(FINDING_LINK_DOWN));
    rig_free(rig);
}

TEST(each_way_of_not_answering_gets_its_own_words)
{
    static const struct {
        unsigned ailment;
        enum finding_kind kind;
        const char *words;
    } cases[] = {
        {IS_HUNG, FINDING_UNRESPONSIVE, "leaf2/1: the node behind it"},
        {ANSWERS_ONLY_NODE_INFO, FINDING_UNRESPONSIVE, "NodeInfo but not PortInfo"},
        {ANSWERS_GARBAGE, FINDING_UNRESPONSIVE, "malformed replies"},
        {IGNORES_COUNTER_QUERIES, FINDING_NO_COUNTERS, "not counter queries to LID 3"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig *rig = rig_tree(2, 2, 1);
        rig_node(rig, "h3")->faults = cases[i].ailment;
        rig_run(rig, 1);
        assert_contains(wording(rig->fabric, cases[i].kind).s, cases[i].words);
        rig_run(rig, 20);
        assert_int_equal(rig->ever_alarms, FINDING_BIT(cases[i].kind));
        rig_free(rig);
    }
}

TEST(a_unresponsive_switch_does_not_take_its_hosts_with_it)
{
    struct rig *rig = rig_tree(3, 4, 2);
    rig_run(rig, 2);
    rig_node(rig, "leaf3")->faults = rig_node(rig, "spine1")->faults = IS_HUNG;
    rig_run(rig, 15);
    assert_string_equal(alarm_names(rig->fabric).s, "unresponsive");
    FOR_EACH (finding, &rig->fabric->findings)
        assert_true(node_is_switch(finding->port->peer->node));
    assert_near(rig_rates(rig, "h12").tx, QUARTER_OF_HDR, 0.001);
    rig_node(rig, "leaf3")->faults = rig_node(rig, "spine1")->faults = 0;
    rig_run(rig, 10);
    assert_string_equal(alarm_names(rig->fabric).s, "");
    assert_all_read(rig);
    rig_free(rig);
}

TEST(new_nodes_new_lids_new_names_and_swapped_cables_are_followed)
{
    struct rig *rig = rig_tree(2, 3, 1);
    rig_run(rig, 2.4);
    model_cable(&model_add(rig->model, NODE_CA, 1, SPEED_EDR, "late ")->ports[1],
                rig_port(rig, "leaf2", 9));
    model_set_lid(rig_port(rig, "h2", 1), 900);
    model_set_lid(rig_port(rig, "leaf2", 0), 901);
    model_cable(rig_port(rig, "h4", 1), rig_port(rig, "leaf2", 2));
    model_cable(rig_port(rig, "h5", 1), rig_port(rig, "leaf2", 1));
    text_copy(rig_node(rig, "h3")->description, DESCRIPTION_SIZE, "renamed");
    rig_run(rig, 12);
    assert_string_equal(link_label(port_called(rig->fabric, "late")).s, "late <-> leaf2/9");
    assert_string_equal(link_label(port_called(rig->fabric, "h4")).s, "h4 mlx5_0 <-> leaf2/2");
    assert_string_equal(link_label(port_called(rig->fabric, "h5")).s, "h5 mlx5_0 <-> leaf2/1");
    assert_ptr_equal(port_called(rig->fabric, "900/1"), port_called(rig->fabric, "h2"));
    assert_int_equal(port_lid(port_called(rig->fabric, "renamed")), 3);
    assert_int_equal(count_events(rig->fabric, EVENT_LID_CHANGED), 2);
    assert_int_equal(
        rig->ever_alarms & ~FINDING_BIT(FINDING_LINK_DOWN) & ~FINDING_BIT(FINDING_LINK_FLAP), 0);
    assert_all_read(rig);
    rig_free(rig);
}

TEST(one_outage_is_one_however_it_is_seen_and_a_second_is_a_flap)
{
    struct rig *rig = rig_tree(2, 2, 1);
    rig_run(rig, 2.2);
    model_plug(rig_port(rig, "h3", 1), false);
    rig_run(rig, 30);
    model_plug(rig_port(rig, "h3", 1), true);
    rig_run(rig, 30);
    assert_contains(wording(rig->fabric, FINDING_LINK_DOWN).s, "up again");
    model_limit(rig_port(rig, "h3", 1), WIDTH_2X, SPEED_HDR); /* too short for any sweep to see */
    rig_run(rig, 3);
    assert_string_equal(alarm_names(rig->fabric).s, "degraded_width link_flap");
    assert_int_equal(count_events(rig->fabric, EVENT_LINK_DOWN), 2);
    assert_int_equal(count_events(rig->fabric, EVENT_RETRAINED), 1);
    rig->config.delay = MINUTE;
    rig_run(rig, 6 * 3600 + 60);
    assert_string_equal(alarm_names(rig->fabric).s, "degraded_width");
    rig_free(rig);
}

TEST(the_subnet_manager_may_come_late_die_and_move)
{
    struct rig *rig = rig_tree(2, 2, 1);
    rig->model->configured = false;
    rig->model->manager = NULL;
    rig_run(rig, 2);
    assert_contains(wording(rig->fabric, FINDING_NO_SM).s, "assigned LIDs");
    assert_int_equal(rig->fabric->counts.links, 6);

    rig->model->configured = true;
    rig->model->manager = rig_node(rig, "h1");
    rig_run(rig, 8);
    assert_string_equal(alarm_names(rig->fabric).s, "");
    rig->model->manager = NULL;
    rig_run(rig, 8);
    assert_contains(wording(rig->fabric, FINDING_NO_SM).s, "the last was on h1");
    assert_all_read(rig);

    rig->model->manager = rig_node(rig, "h4");
    rig->model->sm_lid = 4;
    rig_run(rig, 6);
    assert_ptr_equal(rig->fabric->master, port_called(rig->fabric, "h4"));
    assert_int_equal(rig->ever_alarms, FINDING_BIT(FINDING_NO_SM));
    assert_int_equal(count_events(rig->fabric, EVENT_SM_CHANGED), 3);
    rig_free(rig);
}

TEST(our_own_link_may_go_and_return)
{
    struct rig *rig = rig_tree(2, 2, 1);
    rig->model->manager = rig_node(rig, "h4");
    rig->model->sm_lid = 4;
    rig_run(rig, 2);
    model_plug(rig_port(rig, "h1", 1), false);
    rig_run(rig, 20);
    assert_string_equal(alarm_names(rig->fabric).s, "link_down");
    model_plug(rig_port(rig, "h1", 1), true);
    rig_run(rig, 10);
    assert_int_equal(rig->ever_alarms, FINDING_BIT(FINDING_LINK_DOWN));
    assert_all_read(rig);
    rig_free(rig);
}

TEST(a_protected_fabric_needs_its_key)
{
    struct rig *rig = rig_tree(1, 2, 0);
    rig->config.engine.m_key = rig->model->m_key = 0x1234;
    rig_run(rig, 2);
    assert_all_read(rig);
    rig->model->m_key++;
    assert_false(rig_try(rig, 60));
    assert_contains(rig->transport->error.s, "M_Key");
    rig_free(rig);
}

TEST(a_watched_link_is_read_ten_times_a_second_and_the_rest_keeps_its_pace)
{
    struct rig *rig = rig_tree(2, 2, 1);
    rig_port(rig, "leaf2", 1)->errors[RCV_ERRORS] = 7;
    rig_run(rig, 1.5);
    const struct port *port = port_called(rig->fabric, "leaf2/1");
    prober_watch(rig->prober, &(struct port_key[]){port_key(port)}[0], 1);
    rig_run(rig, 3);
    assert_in_range(port->trace->count, 28, 30);
    assert_near(trace_point(port->trace, 0)->tx, QUARTER_OF_HDR, 0.01);
    assert_near(to_seconds(port->activity->counter_state.interval.span), 1, 0.01);
    assert_true(port_attribute(port, ROUND_TRIP_BY_PATH) > 0 &&
                port_attribute(port, ROUND_TRIP_BY_LID) > 0);
    assert_near(port_attribute(port, LOCAL_PHYSICAL_ERRORS), 7, 0);
    rig_free(rig);
}

TEST(an_overrun_delays_the_next_sweep_and_nothing_piles_up)
{
    struct rig *rig = rig_tree(4, 5, 3);
    rig->config.engine.max_rate = 200;
    rig->config.delay = SECOND / 10;
    rig_run(rig, 30);
    assert_true(sweep_overran(&rig->fabric->sweep));
    assert_in_range(rig->fabric->sweep.duration, 400 * MILLISECOND, 700 * MILLISECOND);
    assert_near(rig->highest_load, 0.25, 0.01);
    assert_int_equal(rig->ever_alarms, 0);
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_healthy_fabric_is_found_whole_and_nothing_is_set),
        cmocka_unit_test(every_kind_of_node_and_speed_is_recognised),
        cmocka_unit_test(a_dead_link_on_the_path_blames_nobody_behind_it),
        cmocka_unit_test(a_hung_host_is_named_and_cleared_within_four_seconds),
        cmocka_unit_test(a_sweep_does_not_wait_for_a_host_whose_link_is_down),
        cmocka_unit_test(each_way_of_not_answering_gets_its_own_words),
        cmocka_unit_test(a_unresponsive_switch_does_not_take_its_hosts_with_it),
        cmocka_unit_test(new_nodes_new_lids_new_names_and_swapped_cables_are_followed),
        cmocka_unit_test(one_outage_is_one_however_it_is_seen_and_a_second_is_a_flap),
        cmocka_unit_test(the_subnet_manager_may_come_late_die_and_move),
        cmocka_unit_test(our_own_link_may_go_and_return),
        cmocka_unit_test(a_protected_fabric_needs_its_key),
        cmocka_unit_test(a_watched_link_is_read_ten_times_a_second_and_the_rest_keeps_its_pace),
        cmocka_unit_test(an_overrun_delays_the_next_sweep_and_nothing_piles_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
