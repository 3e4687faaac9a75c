/* A check reads bit errors before its second sweep, on which its verdict rests. */
#include "core/query/coverage.h"
#include "support/rig.h"
#include "support/unit.h"

static struct rig *checking(struct rig *rig)
{
    rig->config.health = HEALTH_LINKS;
    rig->config.checks_bit_errors = true;
    return rig;
}

/* Returns the seconds that it took. */
static double run_to_verdict(struct rig *rig)
{
    micros began = rig->clock;
    while (rig->fabric->sweeps < 2)
        rig_run(rig, 0.002);
    return to_seconds(rig->clock - began);
}

static struct coverage coverage(const struct rig *rig)
{
    return coverage_of(rig->fabric, &(struct selection){0});
}

TEST(present_errors_are_in_the_first_verdict_whatever_the_delay)
{
    static const micros delays[] = {50 * MILLISECOND, SECOND, 10 * SECOND};
    for (size_t i = 0; i < COUNT_OF(delays); i++) {
        struct rig *rig = checking(rig_tree(2, 4, 2));
        rig->config.delay = delays[i];
        rig_port(rig, "leaf2", 21)->cable_fault =
            (struct cable_fault){rig->clock - MINUTE, 5e-11F, 5e-11F};
        assert_true(run_to_verdict(rig) < MAX(to_seconds(delays[i]), 1) + 0.1);
        assert_string_equal(incident_names(rig->fabric).s, "bit_errors");
        assert_int_equal(coverage(rig).links, 12);
        assert_int_equal(coverage(rig).bit_errors_read, 12);
        rig_free(rig);
    }
}

TEST(rare_errors_are_watched_for_longer)
{
    struct rig *rig = checking(rig_tree(2, 4, 2));
    rig_port(rig, "h3", 1)->cable_fault = (struct cable_fault){rig->clock - DAY, 0, 1.5e-11F};
    assert_true(run_to_verdict(rig) < 2.5);
    assert_string_equal(incident_names(rig->fabric).s, "bit_errors");
    rig_free(rig);
}

TEST(old_errors_and_those_that_retransmission_mends_pass)
{
    struct rig *rig = checking(rig_tree(2, 4, 2));
    rig->config.delay = 50 * MILLISECOND;
    /* These totals are 2,000 and more, and take days to grow by one. */
    rig_port(rig, "leaf1", 22)->cable_fault =
        (struct cable_fault){rig->clock - 100000 * DAY, 2e-18F, 2e-18F};
    rig_port(rig, "h3", 1)->cable_fault = (struct cable_fault){rig->clock - DAY, 9e-12F};
    run_to_verdict(rig);
    assert_true(port_attribute(port_called(rig->fabric, "leaf1/22"), PHY_SYMBOL_ERRORS) > 2000);
    assert_int_equal(rig->ever_alarms, 0);
    assert_int_equal(coverage(rig).bit_errors_read, 12);
    rig_free(rig);
}

static void count_statistics(void *context, const struct reading *reading)
{
    size_t *count = context;
    *count += reading->kind == READING_ATTRIBUTE && reading->attribute.id == PHY_SYMBOL_ERRORS;
}

TEST(a_large_clean_fabric_is_read_once_within_the_usual_second)
{
    struct rig *rig = checking(rig_tree(60, 20, 8));
    size_t readings = 0;
    rig->tap = (struct sink){count_statistics, &readings};
    run_to_verdict(rig);
    assert_true(rig->fabric->now - rig->fabric->started < 1100 * MILLISECOND);
    assert_int_equal(coverage(rig).bit_errors_read, 60 * 28);
    assert_int_equal(readings, 2 * 60 * 28);
    rig_free(rig);
}

TEST(closed_nodes_hold_up_no_verdict_and_are_not_counted_as_read)
{
    struct rig *rig = checking(rig_tree(2, 4, 2));
    rig_node(rig, "h2")->vendor_mode = REFUSES_VENDOR_CLASS;
    rig_node(rig, "spine1")->vendor_mode = IGNORES_VENDOR_CLASS;
    rig_node(rig, "spine2")->vendor_mode = REFUSES_IB_PORT_NUMBERS;
    assert_true(run_to_verdict(rig) < 1.1);
    assert_int_equal(coverage(rig).bit_errors_read, 12 - 3);
    assert_int_equal(rig_node(rig, "h2")->vendor_mads, 1);
    assert_int_equal(rig_node(rig, "spine1")->vendor_mads, 4);
    assert_int_equal(rig->ever_alarms, 0);
    rig_free(rig);
}

TEST(a_slow_switch_is_waited_for_only_so_long)
{
    struct rig *rig = checking(rig_tree(2, 20, 2));
    while (!rig->fabric->sweeps)
        rig_run(rig, 0.0001);
    rig_node(rig, "leaf2")->slowness = 180 * MILLISECOND;
    assert_true(run_to_verdict(rig) < 3.5);
    assert_in_range(coverage(rig).bit_errors_read, 22, 43);
    rig_free(rig);
}

TEST(lost_mads_are_sent_again)
{
    struct rig *rig = checking(rig_tree(40, 20, 8));
    rig->model->loss = 0.01;
    run_to_verdict(rig);
    assert_int_equal(coverage(rig).bit_errors_read, 40 * 28);
    rig_free(rig);
}

TEST(health_off_leaves_it_out)
{
    struct rig *rig = checking(rig_tree(2, 4, 2));
    rig->config.health = HEALTH_OFF;
    run_to_verdict(rig);
    FOR_EACH (node, &rig->model->nodes)
        assert_int_equal((*node)->vendor_mads, 0);
    assert_int_equal(coverage(rig).bit_errors_read, 0);
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(present_errors_are_in_the_first_verdict_whatever_the_delay),
        cmocka_unit_test(rare_errors_are_watched_for_longer),
        cmocka_unit_test(old_errors_and_those_that_retransmission_mends_pass),
        cmocka_unit_test(a_large_clean_fabric_is_read_once_within_the_usual_second),
        cmocka_unit_test(closed_nodes_hold_up_no_verdict_and_are_not_counted_as_read),
        cmocka_unit_test(a_slow_switch_is_waited_for_only_so_long),
        cmocka_unit_test(lost_mads_are_sent_again),
        cmocka_unit_test(health_off_leaves_it_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
