/* A switch's temperatures, fans and power supplies: what alarms, and how gently they are read. */
#include "core/model/sensors.h"
#include "probe/mad/registers.h"
#include "support/rig.h"
#include "support/unit.h"

static struct rig *sensor_rig(void)
{
    struct rig *rig = rig_tree(2, 1, 1);
    rig->config.health = HEALTH_LINKS;
    rig->config.delay = 5 * SECOND;
    return rig;
}

static struct sensors sensors_of(const struct rig *rig, const char *port)
{
    return node_sensors(port_called(rig->fabric, port)->node);
}

TEST(fans_are_unpacked_as_they_were_packed)
{
    uint64_t seed = 7;
    for (int round = 0; round < 500; round++) {
        struct fans fans = {(uint16_t)random_next(&seed)};
        fans.known = fans.present & random_next(&seed);
        for (int fan = 0; fan < MAX_FANS; fan++)
            fans.rpm[fan] = fans.known >> fan & 1 ? (uint16_t)random_next(&seed) : 0;
        struct fans unpacked = fans_unpack(fans_pack(&fans).text);
        assert_memory_equal(&unpacked, &fans, sizeof fans);
    }
}

TEST(a_hot_chip_alarms_at_port_0_until_it_has_cooled_to_the_lower_limit)
{
    struct rig *rig = sensor_rig();
    struct model_sensors *sensors = &rig_node(rig, "leaf2")->sensors;
    sensors->chip_degrees = 100.5F;
    rig_run(rig, 70);
    assert_near(sensors_of(rig, "leaf2/1").temperatures[THERMOMETER_CHIP].now, 100.5, 0);
    assert_int_equal(rig->ever_alarms, 0);
    sensors->chip_degrees = 107;
    rig_run(rig, 70);
    assert_int_equal(only_finding(rig->fabric, FINDING_SWITCH_ALARM)->port->number, 0);
    assert_contains(wording(rig->fabric, FINDING_SWITCH_ALARM).s,
                    "leaf2: chip temperature 107.0 C (limit 105)");
    sensors->chip_degrees = 100;
    rig_run(rig, 70);
    assert_contains(wording(rig->fabric, FINDING_SWITCH_ALARM).s, "and clears at 95");
    sensors->chip_degrees = 94;
    rig_run(rig, 70);
    assert_string_equal(alarm_names(rig->fabric).s, "");
    rig_free(rig);
}

TEST(a_sensor_on_the_board_is_read_while_the_switch_warns_of_it)
{
    struct rig *rig = sensor_rig();
    rig_node(rig, "spine1")->sensors.board_degrees = 63;
    rig_run(rig, 15);
    assert_contains(wording(rig->fabric, FINDING_SWITCH_ALARM).s, "board temperature 63.0 C");
    rig_node(rig, "spine1")->sensors.board_degrees = 30;
    rig_run(rig, 70);
    assert_string_equal(alarm_names(rig->fabric).s, "");
    rig_free(rig);
}

TEST(a_stopped_fan_is_found_with_or_without_the_register_of_faults)
{
    static const uint16_t lacking[] = {0, FORE, MFSL, MTMP, MSPS};
    for (size_t i = 0; i < COUNT_OF(lacking); i++) {
        struct rig *rig = sensor_rig();
        struct model_node *leaf = rig_node(rig, "leaf1");
        leaf->lacks_register = lacking[i];
        leaf->sensors.stopped_fans = 1 << 3;
        rig_run(rig, 15);
        assert_contains(wording(rig->fabric, FINDING_SWITCH_ALARM).s,
                        "fan 3 turns too slowly (0 rpm)");
        leaf->sensors.stopped_fans = 0;
        rig_run(rig, 70);
        assert_string_equal(alarm_names(rig->fabric).s, "");
        rig_free(rig);
    }
}

TEST(fourteen_fans_take_turns_within_twelve_mads_a_minute)
{
    struct rig *rig = sensor_rig();
    struct model_sensors *sensors = &rig_node(rig, "leaf1")->sensors;
    *sensors = (struct model_sensors){.fans = 14, .stopped_fans = 1 << 13};
    uint64_t reads[200];
    for (size_t second = 0; second < COUNT_OF(reads); second++) {
        rig_run(rig, 1);
        reads[second] = sensors->reads;
        assert_true(reads[second] - (second < 60 ? 0 : reads[second - 60]) <= 12);
        if (second == 20)
            assert_contains(wording(rig->fabric, FINDING_SWITCH_ALARM).s, "slowly (0 rpm)");
    }
    struct fans fans = sensors_of(rig, "leaf1/1").fans;
    assert_int_equal(fans.known, 0x7FFE);
    assert_int_equal(fans.rpm[14], 6700);
    assert_int_equal(rig->model->sets + rig->model->clearing_gets, 0);
    rig_free(rig);
}

TEST(a_power_supply_is_told_only_when_it_changes_and_never_alarms)
{
    struct rig *rig = sensor_rig();
    rig_node(rig, "leaf1")->sensors.has_lost_supply = true;
    rig_run(rig, 70);
    size_t notices = count_events(rig->fabric, EVENT_NOTICE);
    assert_null(strstr(last_event(rig->fabric, EVENT_NOTICE), "power"));
    rig_node(rig, "leaf2")->sensors.has_lost_supply = true;
    rig_run(rig, 140);
    assert_int_equal(count_events(rig->fabric, EVENT_NOTICE), notices + 1);
    assert_string_equal(last_event(rig->fabric, EVENT_NOTICE),
                        "leaf2: its power supplies went from (1 ok, 2 ok) to "
                        "(1 ok, 2 in state 4/0/2).");
    assert_int_equal(rig->ever_alarms, 0);
    rig_free(rig);
}

TEST(a_switch_that_can_no_longer_be_read_keeps_no_alarm)
{
    struct rig *rig = sensor_rig();
    rig_node(rig, "leaf2")->sensors.chip_degrees = 110;
    rig_node(rig, "spine1")->sensors.chip_degrees = 110;
    rig_run(rig, 15);
    assert_int_equal(count_findings(rig->fabric, FINDING_SWITCH_ALARM), 2);
    rig_plug_all(rig_node(rig, "leaf2"), false);
    rig_node(rig, "spine1")->vendor_mode = IGNORES_VENDOR_CLASS;
    rig_run(rig, 80);
    assert_int_equal(count_findings(rig->fabric, FINDING_SWITCH_ALARM), 0);
    rig_free(rig);
}

TEST(a_check_has_read_the_sensors_by_its_second_sweep)
{
    struct rig *rig = sensor_rig();
    rig->config.checks_bit_errors = true;
    rig->config.delay = MILLISECOND;
    rig_node(rig, "leaf2")->sensors.stopped_fans = 1 << 1 | 1 << 2;
    while (rig->fabric->sweeps < 2)
        rig_run(rig, 0.0005);
    assert_contains(wording(rig->fabric, FINDING_SWITCH_ALARM).s, "fans 1, 2 turn too slowly");
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fans_are_unpacked_as_they_were_packed),
        cmocka_unit_test(a_hot_chip_alarms_at_port_0_until_it_has_cooled_to_the_lower_limit),
        cmocka_unit_test(a_sensor_on_the_board_is_read_while_the_switch_warns_of_it),
        cmocka_unit_test(a_stopped_fan_is_found_with_or_without_the_register_of_faults),
        cmocka_unit_test(fourteen_fans_take_turns_within_twelve_mads_a_minute),
        cmocka_unit_test(a_power_supply_is_told_only_when_it_changes_and_never_alarms),
        cmocka_unit_test(a_switch_that_can_no_longer_be_read_keeps_no_alarm),
        cmocka_unit_test(a_check_has_read_the_sensors_by_its_second_sweep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
