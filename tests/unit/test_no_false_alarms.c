/* What must raise no alarm on a sound fabric, and how little we ask of it. */
#include "probe/mad/smp.h"
#include "probe/poll/queries.h"
#include "support/rig.h"
#include "support/unit.h"

#include <infiniband/mad.h>

TEST(nobody_is_charged_with_the_counters_of_the_node_that_took_its_lid)
{
    struct rig *rig = rig_tree(2, 2, 1);
    struct model_port *clean = rig_port(rig, "h2", 1), *worn = rig_port(rig, "h4", 1);
    unsigned lids[] = {clean->lid, worn->lid};
    worn->words = 2e11;
    worn->errors[SYMBOL_ERRORS] = 500;
    worn->errors[LINK_DOWNED] = 9;
    rig->config.delay = 5 * SECOND;
    rig_run(rig, 14.99);
    model_set_lid(clean, 0);
    model_set_lid(worn, lids[0]);
    model_set_lid(clean, lids[1]);
    rig_run(rig, 20);
    assert_int_equal(rig->ever_alarms, 0);
    assert_int_equal(count_events(rig->fabric, EVENT_COUNTERS_RESET), 0);
    assert_near(rig->highest_load, 0.25, 0.01);
    assert_near(rig_rates(rig, "h2").load, 0.25, 0.01);
    rig_free(rig);
}

TEST(no_load_above_capacity_is_believed)
{
    struct rig *rig = rig_tree(1, 2, 0);
    rig_run(rig, 2.5);
    rig_port(rig, "h2", 1)->words += 1e11;
    rig_run(rig, 1);
    assert_true(isnan(rig_rates(rig, "h2").tx));
    assert_contains(last_event(rig->fabric, EVENT_NOTE),
                    "more than its link's 200 Gb/s could carry");
    rig_run(rig, 2);
    assert_near(port_rates(rig->fabric, port_called(rig->fabric, "h2"), SCOPE_MARK).load, 0.25,
                0.3);
    rig_free(rig);
}

TEST(slow_is_not_dead)
{
    static const struct {
        const char *node;
        int milliseconds, seconds_to_learn;
    } cases[] = {{"leaf2", 50, 0}, {"h6", 450, 0}, {"h1", 300, 0}, {"h6", 2000, 30}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig *rig = rig_tree(2, 4, 2);
        rig_node(rig, cases[i].node)->slowness = cases[i].milliseconds * MILLISECOND;
        rig_run(rig, cases[i].seconds_to_learn + 0.001);
        rig->ever_alarms = 0;
        rig_run(rig, 120);
        if (rig->ever_alarms)
            fail_msg("%s at %d ms: %s", cases[i].node, cases[i].milliseconds,
                     last_event(rig->fabric, EVENT_FINDING_ENDED));
        assert_non_null(port_called(rig->fabric, "h6")->activity);
        rig_free(rig);
    }
}

TEST(a_port_that_was_read_in_initialize_is_read_again_before_it_is_blamed)
{
    struct rig *rig = rig_tree(16, 16, 4);
    rig->config.delay = 10 * SECOND;
    rig_run(rig, 12);
    for (int host = 2; host <= 256; host += 2)
        rig_port(rig, text_of("h%d", host).s, 1)->inactive_until =
            rig->clock + (host == 2 ? MINUTE : 12 * SECOND);
    rig_run(rig, 50);
    assert_contains(wording(rig->fabric, FINDING_NO_COUNTERS).s,
                    "h2 mlx5_0 has a link, but the subnet manager has not made it Active");
    rig_free(rig);
}

TEST(a_loopback_plug_is_no_duplicate)
{
    struct rig *rig = rig_tree(2, 2, 1);
    model_cable(rig_port(rig, "leaf2", 9), rig_port(rig, "leaf2", 9));
    rig_run(rig, 20);
    assert_int_equal(rig->ever_alarms, 0);
    assert_contains(wording(rig->fabric, FINDING_LOOPBACK).s, "leaf2/9 leads back to itself");
    rig_free(rig);
}

TEST(after_a_swap_the_event_names_the_new_pair)
{
    struct rig *rig = rig_tree(2, 2, 1);
    rig_run(rig, 2.5);
    model_plug(rig_port(rig, "h3", 1), false);
    model_plug(rig_port(rig, "h4", 1), false);
    rig_run(rig, 3);
    model_cable(rig_port(rig, "h3", 1), rig_port(rig, "leaf2", 2));
    model_plug(rig_port(rig, "h3", 1), true);
    rig_run(rig, 5);
    assert_string_equal(last_event(rig->fabric, EVENT_LINK_UP),
                        "leaf2/2 <-> h3 mlx5_0 came up at 4X HDR.");
    assert_int_equal(count_events(rig->fabric, EVENT_LINK_UP), 1);
    rig_free(rig);
}

static uint64_t smps_in_a_minute(micros delay, double loss)
{
    struct rig *rig = rig_scenario("fat-tree:512");
    rig->config.delay = delay;
    rig_run(rig, 5);
    rig->model->loss = loss;
    uint64_t before = rig->model->smps;
    rig_run(rig, 60);
    uint64_t sent = rig->model->smps - before;
    rig_free(rig);
    return sent;
}

TEST(the_portinfo_refresh_follows_the_delay_and_backs_off_on_loss)
{
    assert_in_range(smps_in_a_minute(SECOND, 0), 40000, 62000);
    assert_in_range(smps_in_a_minute(15 * SECOND, 0), 2000, 4400);
    assert_in_range(smps_in_a_minute(SECOND, 0.02), 2000, 15000);
}

static void count_refresh(struct transport *transport)
{
    transport->local.sm_sl++;
}

TEST(the_p_key_table_is_seldom_read_again)
{
    struct rig *rig = rig_tree(1, 2, 0);
    rig_run(rig, 10);
    rig->transport->refresh = count_refresh;
    rig_run(rig, 1200);
    assert_int_equal(rig->transport->local.sm_sl, 2);
    rig_free(rig);
}

TEST(each_fec_mode_is_read_in_its_own_layout)
{
    uint8_t info[MAD_SIZE] = {0}, counters[MAD_SIZE] = {0};
    struct reply reply = {.answer = &(struct answer){.data = counters}, .needed = info};
    struct attribute_value value;
    mad_set_field(info, 0, IB_PORT_EXT_CAPMASK_F, 1);
    mad_set_field(counters, 0, IB_PESC_FEC_CORR_BLOCK_CTR_LANE0_F, 5);
    mad_set_field(counters, 0, IB_PESC_PORT_FEC_CORR_BLOCK_CTR_F, 700);
    for (int mode = 0; mode < 16; mode++) {
        mad_set_field(info, 0, IB_PORT_EXT_FEC_MODE_ACTIVE_F, mode);
        bool is_known = attribute_decode(FEC_CORRECTED_BLOCKS, &reply, &value);
        assert_int_equal(!is_known            ? '?'
                         : value.whole == 700 ? 'R'
                                              : 'L',
                         "LLRRR???RRRR?RR?"[mode]);
    }
}

TEST(the_tick_is_read_whatever_the_opcode_and_extended_speeds_are_announced)
{
    uint8_t data[MAD_SIZE] = {0x80, 3, 7};
    struct reply reply = {
        .answer = &(struct answer){.data = data, .query = &(struct query){.port_select = 3}}};
    struct attribute_value value;
    assert_true(attribute_decode(SAMPLE_TICK, &reply, &value));
    assert_int_equal(value.whole, 7);
    assert_int_equal(port_info_modifier((struct capabilities){0x4000}, 5), 0x80000005);
    assert_int_equal(port_info_modifier((struct capabilities){0}, 5), 5);
}

TEST(a_port_with_no_lid_takes_no_set)
{
    struct rig *rig = rig_tree(2, 2, 1);
    struct text refusal;
    rig->config.allow_writes = true;
    rig->model->configured = false;
    rig->model->manager = NULL;
    rig_run(rig, 4);
    struct action action = {ACTION_RETRAIN, port_key(port_called(rig->fabric, "leaf2/1"))};
    assert_false(prober_act(rig->prober, &action, &refusal));
    assert_contains(refusal.s, "no LID");
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nobody_is_charged_with_the_counters_of_the_node_that_took_its_lid),
        cmocka_unit_test(no_load_above_capacity_is_believed),
        cmocka_unit_test(slow_is_not_dead),
        cmocka_unit_test(a_port_that_was_read_in_initialize_is_read_again_before_it_is_blamed),
        cmocka_unit_test(a_loopback_plug_is_no_duplicate),
        cmocka_unit_test(after_a_swap_the_event_names_the_new_pair),
        cmocka_unit_test(the_portinfo_refresh_follows_the_delay_and_backs_off_on_loss),
        cmocka_unit_test(the_p_key_table_is_seldom_read_again),
        cmocka_unit_test(each_fec_mode_is_read_in_its_own_layout),
        cmocka_unit_test(the_tick_is_read_whatever_the_opcode_and_extended_speeds_are_announced),
        cmocka_unit_test(a_port_with_no_lid_takes_no_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
