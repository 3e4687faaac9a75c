/* NVIDIA's health data: its decoders, what alarms, and how gently it is asked for. */
#include "core/model/health.h"
#include "probe/mad/classes.h"
#include "probe/mad/registers.h"
#include "support/rig.h"
#include "support/unit.h"

#include <stdio.h>

static struct rig *healthy_rig(enum health_mode mode)
{
    struct rig *rig = rig_tree(2, 4, 2);
    rig->config.health = mode;
    return rig;
}

static struct text health_of(const struct rig *rig, const char *port)
{
    return attributes_text(&port_called(rig->fabric, port)->node->attributes, HEALTH);
}

/* Bytes are placed by the published offsets, and not by our own table. */
static void put_half(uint8_t *data, size_t offset, int value)
{
    data[20 + offset] = (uint16_t)value >> 8;
    data[21 + offset] = (uint16_t)value & 0xFF;
}

static struct attribute_value module_value(const uint8_t *data, enum attribute id)
{
    struct attribute_value value = {id, .text = ""};
    module_read(data, &(struct lane_map){4, {0, 1, 2, 3}, {0, 1, 2, 3}}, &value);
    return value;
}

TEST(a_module_is_read_in_either_unit_and_what_it_does_not_measure_is_unknown)
{
    uint8_t data[MAX_PAYLOAD_SIZE] = {[24] = 0x20, [25] = 0x40 | 50, [26] = 8};
    put_half(data, 0x4C, -5 * 256 / 2);
    put_half(data, 0x50, 2000);
    put_half(data, 0x88, 2512);
    snprintf((char *)data + 20 + 0x3C, 16, "%s", "SN 1    ");
    assert_string_equal(module_value(data, CABLE_SERIAL).text, "SN 1");
    assert_string_equal(module_value(data, CABLE_TYPE).text, "optical");
    assert_near(module_value(data, CABLE_LENGTH).real, 50, 0);
    assert_true(module_value(data, MODULE_TEMPERATURE).real == -2.5);
    assert_near(module_value(data, RX_POWER_0).real, 3.01, 0.001);
    assert_true(isnan(module_value(data, RX_POWER_1).real));

    put_half(data, 0x50, -9);
    put_half(data, 0x52, -40);
    put_half(data, 0x88, 4);
    assert_true(module_value(data, RX_POWER_0).real == -9);
    assert_true(isnan(module_value(data, RX_POWER_1).real));
    assert_true(module_value(data, RX_POWER_2).real == 0);

    const uint8_t copper[MAX_PAYLOAD_SIZE] = {[24] = 0x30, [25] = 2};
    assert_string_equal(module_value(copper, CABLE_TYPE).text, "copper");
    for (int id = MODULE_TEMPERATURE; id <= LAST_OF_A_MODULE; id++)
        assert_true(isnan(module_value(copper, id).real));
}

TEST(a_field_is_read_as_it_was_written_and_spares_its_neighbours)
{
    uint64_t seed = 3;
    for (int round = 0; round < 2000; round++) {
        uint8_t data[16] = {0};
        int high = (int)random_below(&seed, 32), low = (int)random_below(&seed, high + 1);
        uint64_t value = random_next(&seed) >> (63 - high + low);
        place_set(data, PLACE(4, high, low), value);
        assert_int_equal(place_get(data, PLACE(4, high, low)), value);
        assert_int_equal(place_get(data, COUNTER_AT(0)), value << low);
        assert_int_equal(place_get(data, COUNTER_AT(8)), 0);
    }
}

TEST(no_request_has_a_bit_that_clears_whatever_its_buffer_held)
{
    static const uint16_t registers[] = {0,     PPCNT, PLIB, PDDR, PPHCR, PCAM,
                                         MPEIN, MPCNT, PMLP, MTMP, MFSM,  MFSL};
    uint64_t seed = 5;
    for (int round = 0; round < 2000; round++) {
        uint8_t data[MAX_PAYLOAD_SIZE];
        memset(data, 0xFF, sizeof data);
        register_request_build(data,
                               &(struct register_request){registers[round % COUNT_OF(registers)],
                                                          (uint8_t)random_next(&seed),
                                                          (uint8_t)random_next(&seed), true},
                               random_next(&seed));
        assert_int_equal(data[16] & 0x80, 0);
        for (size_t at = 20; at < sizeof data; at++)
            assert_int_equal(data[at], 0);
    }
}

TEST(a_sound_fabric_raises_nothing_and_is_sent_only_plain_gets)
{
    struct rig *rig = healthy_rig(HEALTH_CABLES);
    rig_run(rig, 3);
    const struct port *port = port_called(rig->fabric, "leaf1/21");
    prober_watch(rig->prober,
                 (struct port_key[]){port_key(port), port_key(port_called(rig->fabric, "h2"))}, 2);
    rig_run(rig, 60);
    assert_int_equal(rig->ever_alarms, 0);
    assert_int_equal(rig->model->sets + rig->model->clearing_gets, 0);
    assert_near(port_phy(port).ratio[BER_RAW], 2e-9, 0.01);
    assert_string_equal(attributes_text(&port->attributes, FEC_HISTOGRAM).s, "nkhecaaaaaaaaaaa");
    assert_string_equal(attributes_text(&port_called(rig->fabric, "h7")->attributes, CABLE_TYPE).s,
                        "copper");
    rig_free(rig);
}

TEST(off_sends_nothing)
{
    struct rig *rig = healthy_rig(HEALTH_OFF);
    rig_run(rig, 3);
    struct port_key key = port_key(port_called(rig->fabric, "leaf1/21"));
    prober_watch(rig->prober, &key, 1);
    prober_suspect(rig->prober, key);
    rig_run(rig, 30);
    FOR_EACH (node, &rig->model->nodes)
        assert_int_equal((*node)->vendor_mads, 0);
    rig_free(rig);
}

TEST(a_failing_cable_is_one_incident_that_names_its_direction_and_serial)
{
    struct rig *rig = healthy_rig(HEALTH_CABLES);
    rig_port(rig, "leaf2", 21)->cable_fault =
        (struct cable_fault){rig->clock, 2e-9F, 5e-11F, .dim_lane = 2};
    rig_run(rig, 12);
    assert_string_equal(incident_names(rig->fabric).s, "bit_errors");
    assert_int_equal(only_finding(rig->fabric, FINDING_BIT_ERRORS)->severity, SEVERITY_ERROR);
    assert_contains(wording(rig->fabric, FINDING_BIT_ERRORS).s, "on the link from spine1/2");
    assert_contains(wording(rig->fabric, FINDING_BIT_ERRORS).s,
                    "leaf2/21 RX: symbol BER 5e-11 (limit 1e-14)");
    assert_contains(wording(rig->fabric, FINDING_BIT_ERRORS).s, "(serial DC0001021)");
    assert_contains(wording(rig->fabric, FINDING_CABLE_ALARM).s, "lane 2 RX power -9.21 dBm");
    rig_free(rig);
}

TEST(what_retransmission_hides_is_a_warning_and_below_its_limit_nothing)
{
    struct rig *rig = healthy_rig(HEALTH_LINKS);
    rig_port(rig, "h2", 1)->cable_fault = (struct cable_fault){rig->clock, 1e-10F};
    rig_port(rig, "h3", 1)->cable_fault =
        (struct cable_fault){rig->clock, 5e-12F, .retries_a_second = 400};
    rig_port(rig, "h4", 1)->cable_fault = (struct cable_fault){rig->clock, .retries_a_second = 900};
    rig_run(rig, 20);
    assert_int_equal(only_finding(rig->fabric, FINDING_BIT_ERRORS)->severity, SEVERITY_WARNING);
    assert_contains(wording(rig->fabric, FINDING_RETRANSMISSIONS).s,
                    "h4 mlx5_0 TX: 900 retransmissions/s (limit 500/s)");
    rig_free(rig);
}

TEST(nobody_is_charged_with_the_retries_of_the_node_that_took_its_lid)
{
    for (int moment = 0; moment < 48; moment++) {
        struct rig *rig = healthy_rig(HEALTH_LINKS);
        struct model_port *clean = rig_port(rig, "h2", 1), *worn = rig_port(rig, "h4", 1);
        unsigned lids[] = {clean->lid, worn->lid};
        worn->cable_fault = (struct cable_fault){rig->clock - DAY, 5e-12F, .retries_a_second = 400};
        rig_run(rig, 20);
        /* Health data is read just after a sweep, and the swap must come in between. */
        for (uint64_t sweeps = rig->fabric->sweeps + 1 + moment / 4; rig->fabric->sweeps < sweeps;)
            rig_run(rig, 0.0001);
        rig_run(rig, moment % 4 * 0.0003);
        model_set_lid(clean, 0);
        model_set_lid(worn, lids[0]);
        model_set_lid(clean, lids[1]);
        rig_run(rig, 30);
        assert_int_equal(rig->ever_alarms, 0);
        assert_near(port_phy(port_called(rig->fabric, "h4")).retries_a_second, 400, 0.02);
        assert_true(port_phy(port_called(rig->fabric, "h2")).retries_a_second == 0);
        rig_free(rig);
    }
}

TEST(what_is_seldom_read_is_read_again_after_a_change_of_lid)
{
    struct rig *rig = healthy_rig(HEALTH_CABLES);
    rig_node(rig, "h2")->pcie_width = 4;
    rig_port(rig, "spine1", 1)->cable_fault.is_hot = true;
    rig_run(rig, 20);
    assert_string_equal(alarm_names(rig->fabric).s, "cable_alarm pcie_degraded");
    rig_node(rig, "h2")->pcie_width = 0;
    rig_port(rig, "spine1", 1)->cable_fault.is_hot = false;
    model_set_lid(rig_port(rig, "h2", 1), 900);
    model_set_lid(rig_port(rig, "spine1", 0), 901);
    rig_run(rig, 20);
    assert_string_equal(alarm_names(rig->fabric).s, "");
    rig_free(rig);
}

TEST(more_errors_or_retries_than_bits_are_not_believed)
{
    struct phy phy = {0};
    struct attributes former = {0};
    for (uint64_t second = 1; second <= 3; second++) {
        uint64_t count = second < 3 ? second * 7 : UINT64_MAX / 3;
        const struct attribute_value values[] = {{PHY_MILLISECONDS, .whole = second * 1000},
                                                 {PHY_BITS, .whole = second * 100000000000},
                                                 {PHY_SYMBOL_ERRORS, .whole = count},
                                                 {PLR_RETRIES, .whole = count}};
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            phy_take(&phy, &former, &values[i], (micros)second * SECOND, 1e11);
            attributes_put(&former, &values[i]);
        }
    }
    assert_near(phy_rates(&phy).errors[BER_SYMBOL], 7, 0);
    assert_near(phy_rates(&phy).retries_a_second, 7, 0);
    free(former.bytes);
}

TEST(registers_of_nonsense_raise_no_alarm)
{
    for (uint64_t seed = 1; seed <= 3; seed++) {
        struct rig *rig = rig_scenario("churn:96");
        rig->config.health = HEALTH_CABLES;
        rig->model->random = seed;
        rig_run(rig, 150);
        assert_int_equal(rig->ever_alarms & (FINDING_BIT(FINDING_BIT_ERRORS) |
                                             FINDING_BIT(FINDING_RETRANSMISSIONS) |
                                             FINDING_BIT(FINDING_CABLE_ALARM) |
                                             FINDING_BIT(FINDING_PCIE_DEGRADED)),
                         0);
        FOR_EACH (node, &rig->fabric->nodes)
            assert_string_not_equal(attributes_text(&(*node)->attributes, HEALTH).s, "unsupported");
        rig_free(rig);
    }
}

TEST(a_closed_node_is_hardly_asked_and_a_key_opens_it)
{
    struct rig *rig = healthy_rig(HEALTH_CABLES);
    struct u64_map keys = {0};
    uint64_t key = 0x5EC4E7;
    rig_node(rig, "leaf2")->vendor_mode = REFUSES_VENDOR_CLASS;
    rig_node(rig, "spine1")->vendor_mode = IGNORES_VENDOR_CLASS;
    rig_node(rig, "leaf1")->vs_key = key;
    u64_map_put(&keys, rig_node(rig, "leaf1")->identity.guid, &key);
    rig->config.vendor_keys = &keys;
    rig_run(rig, 590);
    assert_int_equal(rig->ever_alarms, 0);
    assert_int_equal(rig_node(rig, "leaf2")->vendor_mads, 1);
    assert_int_equal(rig_node(rig, "spine1")->vendor_mads, 4);
    assert_string_equal(health_of(rig, "leaf2/1").s, "unsupported");
    assert_string_equal(health_of(rig, "spine1/1").s, "silent");
    assert_string_equal(health_of(rig, "leaf1/1").s, "ok");
    rig_run(rig, 60);
    assert_int_equal(rig_node(rig, "spine1")->vendor_mads, 5);
    rig_free(rig);
    u64_map_free(&keys);
}

TEST(a_switch_that_refuses_ib_port_numbers_is_asked_by_its_own)
{
    struct rig *rig = healthy_rig(HEALTH_LINKS);
    rig_node(rig, "leaf2")->vendor_mode = REFUSES_IB_PORT_NUMBERS;
    rig_port(rig, "leaf2", 22)->cable_fault = (struct cable_fault){rig->clock, 2e-9F, 5e-11F};
    rig_run(rig, 20);
    assert_ptr_equal(only_finding(rig->fabric, FINDING_BIT_ERRORS)->port,
                     port_called(rig->fabric, "leaf2/22"));
    rig_free(rig);
}

TEST(the_links_of_a_socket_direct_card_are_added_up_before_it_is_blamed)
{
    struct rig *rig = healthy_rig(HEALTH_LINKS);
    struct model_node *twin = rig_node(rig, "h2");
    twin->pcie_links = 2;
    twin->pcie_width = twin->pcie_max_width = 8;
    rig_node(rig, "h3")->pcie_width = 8;
    rig_node(rig, "h5")->has_old_firmware = true;
    rig_run(rig, 5);
    assert_int_equal(node_pcie(port_called(rig->fabric, "h2")->node).width, 16);
    assert_contains(wording(rig->fabric, FINDING_PCIE_DEGRADED).s,
                    "h3 mlx5_0: PCIe runs at x8 of x16");
    assert_contains(wording(rig->fabric, FINDING_FIRMWARE_MISMATCH).s,
                    "h5 mlx5_0 runs firmware 20.36.1002, while 7 others");
    rig_free(rig);
}

TEST(a_link_that_drops_says_why)
{
    struct rig *rig = healthy_rig(HEALTH_LINKS);
    rig_run(rig, 4);
    model_plug(rig_port(rig, "h6", 1), false);
    rig_run(rig, 5);
    assert_contains(wording(rig->fabric, FINDING_LINK_DOWN).s, "cable unplugged");
    rig_free(rig);
}

TEST(health_data_does_not_keep_the_first_verdict_waiting_for_the_tick)
{
    struct rig *rig = rig_tree(16, 16, 4);
    rig->config.health = HEALTH_CABLES;
    rig->config.delay = 20 * MILLISECOND;
    for (int host = 1; host <= 256; host++)
        model_send(rig_port(rig, text_of("h%d", host).s, 1)->peer, 0.45, model_ratio(0.45, 0.03));
    rig_run(rig, 2);
    assert_int_equal(count_findings(rig->fabric, FINDING_CONGESTED), 256);
    assert_int_equal(rig->ever_alarms, 0);
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_module_is_read_in_either_unit_and_what_it_does_not_measure_is_unknown),
        cmocka_unit_test(a_field_is_read_as_it_was_written_and_spares_its_neighbours),
        cmocka_unit_test(no_request_has_a_bit_that_clears_whatever_its_buffer_held),
        cmocka_unit_test(a_sound_fabric_raises_nothing_and_is_sent_only_plain_gets),
        cmocka_unit_test(off_sends_nothing),
        cmocka_unit_test(a_failing_cable_is_one_incident_that_names_its_direction_and_serial),
        cmocka_unit_test(what_retransmission_hides_is_a_warning_and_below_its_limit_nothing),
        cmocka_unit_test(nobody_is_charged_with_the_retries_of_the_node_that_took_its_lid),
        cmocka_unit_test(what_is_seldom_read_is_read_again_after_a_change_of_lid),
        cmocka_unit_test(more_errors_or_retries_than_bits_are_not_believed),
        cmocka_unit_test(registers_of_nonsense_raise_no_alarm),
        cmocka_unit_test(a_closed_node_is_hardly_asked_and_a_key_opens_it),
        cmocka_unit_test(a_switch_that_refuses_ib_port_numbers_is_asked_by_its_own),
        cmocka_unit_test(the_links_of_a_socket_direct_card_are_added_up_before_it_is_blamed),
        cmocka_unit_test(a_link_that_drops_says_why),
        cmocka_unit_test(health_data_does_not_keep_the_first_verdict_waiting_for_the_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
