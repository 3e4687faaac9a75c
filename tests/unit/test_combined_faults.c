/* A fault that meets a slow node, a counter clear, a new LID or lost MADs keeps its one verdict. */
#include "support/rig.h"
#include "support/unit.h"

static void clear_counters(struct model_node *node)
{
    for (int number = 1; number <= node->identity.info.port_count; number++)
        model_clear(&node->ports[number], ALL_COUNTERS, ALL_COUNTERS);
}

TEST(a_slow_node_that_needs_two_attributes_shows_its_errors_and_its_ratio)
{
    static const int milliseconds[] = {1, 3, 10, 30};
    for (size_t i = 0; i < COUNT_OF(milliseconds); i++) {
        struct rig *rig = rig_tree(2, 4, 2);
        FOR_EACH (node, &rig->model->nodes)
            (*node)->generation = COUNTS_TRAFFIC_IN_64_BITS;
        rig->model->loss = 0.002;
        rig_node(rig, "leaf2")->slowness = milliseconds[i] * MILLISECOND;
        rig_node(rig, "h3")->slowness = milliseconds[i] * MILLISECOND;
        rig_run(rig, 30);
        assert_int_equal(rig->ever_alarms, 0);
        for (int number = 1; number <= 4; number++)
            rig_port(rig, "leaf2", number)->errors[SYMBOL_ERRORS] += 500;
        rig_run(rig, 3);
        for (int number = 1; number <= 4; number++) {
            const struct port *port = port_called(rig->fabric, text_of("leaf2/%d", number).s);
            assert_int_equal(
                counter_state_since_mark(&port->activity->counter_state).count[SYMBOL_ERRORS], 500);
            assert_near(port_rates(rig->fabric, port, SCOPE_MARK).ratio, 1, 0.1);
        }
        rig_free(rig);
    }
}

/* Its port waits 20 ticks a packet, which is congested, and the host takes 96% of its link. */
static struct rig *with_a_busy_host(void)
{
    struct rig *rig = rig_tree(2, 4, 2);
    model_send(rig_port(rig, "leaf2", 2), 0.5, 20);
    rig_run(rig, 5);
    assert_int_equal(count_findings(rig->fabric, FINDING_CONGESTED), 1);
    assert_int_equal(rig->ever_alarms, 0);
    return rig;
}

TEST(a_busy_host_whose_link_drops_or_retrains_is_no_slow_receiver)
{
    for (int moment = 0; moment < 20; moment++) {
        struct rig *rig = with_a_busy_host();
        struct model_port *port = rig_port(rig, "leaf2", 2);
        rig_run(rig, moment / 20.0);
        if (moment % 2)
            model_plug(port, false);
        else
            model_limit(port, WIDTH_1X, SPEED_HDR);
        model_send(port, 0.5, 20);
        rig_run(rig, 10);
        assert_false(rig->ever_alarms & FINDING_BIT(FINDING_SLOW_RECEIVER));
        rig_free(rig);
    }
}

TEST(what_lies_behind_a_hung_switch_is_neither_lost_nor_slow)
{
    enum { CLEAR, NEW_LID, LOST_MADS, MISHAPS };
    for (int mishap = 0; mishap < MISHAPS; mishap++) {
        struct rig *rig = rig_tree(2, 4, 1);
        model_send(rig_port(rig, "leaf2", 2), 0.5, 20);
        rig_run(rig, 5);
        rig_node(rig, "spine1")->faults = IS_HUNG;
        rig_run(rig, 10);
        if (mishap == CLEAR)
            clear_counters(rig_node(rig, "leaf2"));
        else if (mishap == NEW_LID)
            model_set_lid(rig_port(rig, "leaf2", 0), 900);
        else
            rig_node(rig, "leaf2")->faults = IGNORES_COUNTER_QUERIES;
        rig_run(rig, 10);
        if (mishap == CLEAR)
            assert_near(rig_rates(rig, "leaf2/1").load, 0.25, 0.01);
        rig_node(rig, "leaf2")->faults = 0;
        rig_node(rig, "spine1")->faults = 0;
        rig_run(rig, 15);
        assert_int_equal(rig->ever_alarms, FINDING_BIT(FINDING_UNRESPONSIVE));
        assert_string_equal(alarm_names(rig->fabric).s, "");
        rig_free(rig);
    }
}

static void expect_no_reset_at_the_switch(void *context, const struct reading *reading)
{
    const struct rig *rig = context;
    if (reading->kind == READING_SWEEP)
        assert_int_equal(port_called(rig->fabric, "leaf2/1")->activity->counter_state.reset, 0);
}

TEST(a_sample_from_an_old_lid_is_not_confirmed_at_the_new_one)
{
    for (int round = 0; round < 150; round++) {
        struct rig *rig = rig_tree(2, 2, 1);
        struct model_port *leaf = rig_port(rig, "leaf2", 0), *host = rig_port(rig, "h3", 1);
        model_send(rig_port(rig, "leaf2", 1), 0.25, 2);
        rig_run(rig, 3 + round * 0.13);
        rig->model->loss = 0.2;
        rig->tap = (struct sink){expect_no_reset_at_the_switch, rig};
        unsigned leaf_lid = leaf->lid, host_lid = host->lid;
        model_set_lid(leaf, 900);
        model_set_lid(host, leaf_lid);
        model_set_lid(leaf, host_lid);
        for (int draw = 0; draw < round; draw++)
            model_random(rig->model);
        rig_run(rig, 4);
        rig_free(rig);
    }
}

static struct rig *with_bit_errors(void)
{
    struct rig *rig = rig_tree(2, 4, 2);
    rig->config.health = HEALTH_LINKS;
    rig_port(rig, "h6", 1)->cable_fault = (struct cable_fault){rig->clock, 0, 1e-11F, 900};
    rig_run(rig, 30);
    assert_int_equal(count_findings(rig->fabric, FINDING_BIT_ERRORS), 1);
    return rig;
}

static void assert_bit_errors_last(struct rig *rig)
{
    for (int second = 0; second < 40; second++) {
        rig_run(rig, 1);
        assert_int_equal(count_findings(rig->fabric, FINDING_BIT_ERRORS), 1);
        assert_int_equal(count_findings(rig->fabric, FINDING_RETRANSMISSIONS), 1);
    }
}

/* The model's health data counts from a day before it began. */
static void clear_health_data(struct rig *rig)
{
    rig->model->began = rig->clock + DAY;
    rig_port(rig, "h6", 1)->cable_fault.since = rig->clock;
}

TEST(bit_errors_outlast_a_new_lid_and_a_clear)
{
    struct rig *rig = with_bit_errors();
    model_set_lid(rig_port(rig, "h6", 1), 900);
    assert_bit_errors_last(rig);
    clear_health_data(rig);
    assert_bit_errors_last(rig);
    rig_free(rig);
}

TEST(bit_errors_end_soon_after_a_repair_and_a_clear)
{
    struct rig *rig = with_bit_errors();
    clear_health_data(rig);
    rig_port(rig, "h6", 1)->cable_fault = (struct cable_fault){0};
    rig_run(rig, 30);
    assert_string_equal(alarm_names(rig->fabric).s, "");
    rig_free(rig);
}

#define OF_A_NEW_LINK \
    (FINDING_BIT(FINDING_NO_SM) | FINDING_BIT(FINDING_NO_COUNTERS) | FINDING_BIT(FINDING_REROUTING))

TEST(a_link_that_has_just_come_up_is_given_time_for_its_route)
{
    static const char *const hosts[] = {"h1", "h6"};
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        struct rig *rig = rig_tree(2, 4, 2);
        rig_run(rig, 5);
        model_plug(rig_port(rig, hosts[i], 1), false);
        rig_run(rig, 10);
        model_plug(rig_port(rig, hosts[i], 1), true);
        rig_node(rig, "h6")->faults = IGNORES_COUNTER_QUERIES;
        rig_run(rig, 12);
        assert_int_equal(rig->ever_alarms & OF_A_NEW_LINK, 0);
        rig_run(rig, 50);
        assert_int_equal(count_findings(rig->fabric, FINDING_NO_COUNTERS), 1);
        rig_free(rig);
    }
}

TEST(when_our_own_link_comes_up_the_manager_is_sought_before_it_is_missed)
{
    for (int moment = 0; moment < 8; moment++) {
        struct rig *rig = rig_tree(2, 4, 2);
        bool has_manager = moment > 0;
        rig->model->manager = has_manager ? rig_node(rig, "h6") : NULL;
        rig->model->sm_lid = rig_port(rig, "h6", 1)->lid;
        model_plug(rig_port(rig, "h1", 1), false);
        rig_run(rig, 5 + moment / 4.0);
        model_plug(rig_port(rig, "h1", 1), true);
        rig_run(rig, 15);
        assert_int_equal(rig->ever_alarms & OF_A_NEW_LINK,
                         has_manager ? 0 : FINDING_BIT(FINDING_NO_SM));
        rig_free(rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_node_that_needs_two_attributes_shows_its_errors_and_its_ratio),
        cmocka_unit_test(a_busy_host_whose_link_drops_or_retrains_is_no_slow_receiver),
        cmocka_unit_test(what_lies_behind_a_hung_switch_is_neither_lost_nor_slow),
        cmocka_unit_test(a_sample_from_an_old_lid_is_not_confirmed_at_the_new_one),
        cmocka_unit_test(bit_errors_outlast_a_new_lid_and_a_clear),
        cmocka_unit_test(bit_errors_end_soon_after_a_repair_and_a_clear),
        cmocka_unit_test(a_link_that_has_just_come_up_is_given_time_for_its_route),
        cmocka_unit_test(when_our_own_link_comes_up_the_manager_is_sought_before_it_is_missed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
