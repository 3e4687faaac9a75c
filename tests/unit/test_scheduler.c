/* When attributes are read, and what that costs the sweeps. */
#include "support/rig.h"
#include "support/unit.h"

struct counts_of_readings {
    size_t of[ATTRIBUTE_COUNT];
};

static void count_attribute(void *context, const struct reading *reading)
{
    struct counts_of_readings *seen = context;
    if (reading->kind == READING_ATTRIBUTE)
        seen->of[reading->attribute.id]++;
}

TEST(the_tick_is_read_once_a_switch_and_nothing_else_unasked)
{
    struct rig *rig = rig_tree(3, 4, 2);
    struct counts_of_readings seen = {0};
    rig->tap = (struct sink){count_attribute, &seen};
    rig_run(rig, 2.5);
    assert_near(port_attribute(port_called(rig->fabric, "leaf2/1"), SAMPLE_TICK), 7, 0);
    rig_run(rig, 30);
    assert_int_equal(seen.of[SAMPLE_TICK], 5);
    assert_int_equal(seen.of[ROUND_TRIP_BY_LID] + seen.of[HOQ_DISCARDS], 0);
    rig_free(rig);
}

TEST(a_watched_port_is_read_at_its_own_period)
{
    struct rig *rig = rig_tree(2, 2, 1);
    struct counts_of_readings seen = {0};
    rig_port(rig, "leaf2", 1)->errors[XMIT_DISCARDS] = 17;
    rig_run(rig, 2);
    const struct port *port = port_called(rig->fabric, "leaf2/1");
    struct port_key key = port_key(port);
    rig->tap = (struct sink){count_attribute, &seen};
    prober_watch(rig->prober, &key, 1);
    rig_run(rig, 9.5);
    assert_int_equal(seen.of[HOQ_DISCARDS], 10);
    assert_near(port_attribute(port, HOQ_DISCARDS), 17, 0);
    prober_watch(rig->prober, &key, 0);
    rig_run(rig, 5);
    assert_int_equal(seen.of[HOQ_DISCARDS], 10);
    rig_free(rig);
}

TEST(a_period_in_the_table_reads_every_port_and_delays_no_sweep)
{
    struct rig *plain = rig_tree(8, 16, 4), *rig = rig_tree(8, 16, 4);
    struct attribute_spec specs[ATTRIBUTE_COUNT];
    struct counts_of_readings seen = {0};
    memcpy(specs, attribute_specs, sizeof specs);
    specs[LOOPING_ERRORS].period = 10 * SECOND;
    rig->config.attributes = specs;
    rig->tap = (struct sink){count_attribute, &seen};
    for (int second = 0; second < 29; second++) {
        rig_run(plain, 1);
        rig_run(rig, 1);
        assert_true(rig->fabric->sweep.duration <= plain->fabric->sweep.duration + MILLISECOND);
    }
    assert_int_equal(seen.of[LOOPING_ERRORS], 3 * rig->fabric->linked_ports.count);
    assert_int_equal(seen.of[MALFORMED_PACKETS], 0);
    rig_free(plain);
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tick_is_read_once_a_switch_and_nothing_else_unasked),
        cmocka_unit_test(a_watched_port_is_read_at_its_own_period),
        cmocka_unit_test(a_period_in_the_table_reads_every_port_and_delays_no_sweep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
