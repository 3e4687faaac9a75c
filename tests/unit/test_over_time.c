/* Flaps, trickles and old totals: the rules that remember hours. */
#include "core/key_frame/key_frame.h"
#include "support/rig.h"
#include "support/unit.h"

#define assert_incidents(rig, names) assert_string_equal(incident_names((rig)->fabric).s, names)

static struct rig *start(struct rig *rig)
{
    rig_run(rig, 30.3);
    return rig;
}

/* Few sweeps make hours pass quickly. */
static struct rig *slow_tree(void)
{
    struct rig *rig = rig_tree(2, 2, 2);
    rig->config.delay = 10 * SECOND;
    return start(rig);
}

static void drop(struct rig *rig, struct model_port *port)
{
    model_plug(port, false);
    rig_run(rig, 25);
    model_plug(port, true);
    model_send(port, 0.25, 0);
    rig_run(rig, 45);
}

static void reboot(struct rig *rig, struct model_node *node, int port_count)
{
    rig_plug_all(node, false);
    rig_run(rig, 90);
    for (int number = 1; number <= port_count; number++)
        model_clear(&node->ports[number], NARROW_COUNTERS, ALL_COUNTERS);
    rig_plug_all(node, true);
    rig_run(rig, 40);
    for (int number = 1; number <= port_count; number++)
        if (node->ports[number].peer)
            model_send(&node->ports[number], 0.25, 0);
    rig_run(rig, 200);
}

/* The rig goes on with a fabric that knows only what a key frame holds. */
static void pass_through_key_frame(struct rig *rig)
{
    struct fabric *copy = fabric_new(&rig->policy);
    struct sink sink = fabric_sink(copy);
    key_frame_emit(rig->fabric, &sink);
    fabric_free(rig->fabric);
    rig->fabric = copy;
}

TEST(two_drops_within_six_hours_are_a_flap_for_six_hours)
{
    struct rig *rig = slow_tree();
    struct model_port *port = rig_port(rig, "h3", 1);
    drop(rig, port);
    micros first = only_finding(rig->fabric, FINDING_LINK_DOWN)->since;
    rig_run(rig, 5.5 * 3600);
    assert_incidents(rig, "");
    for (unsigned count = 2; count <= 4; count++) {
        pass_through_key_frame(rig);
        drop(rig, port);
        assert_incidents(rig, "link_flap");
        assert_int_equal(only_finding(rig->fabric, FINDING_LINK_FLAP)->since, first);
        assert_int_equal(only_finding(rig->fabric, FINDING_LINK_FLAP)->evidence.outage.count,
                         count);
    }
    rig_run(rig, 5.9 * 3600);
    assert_incidents(rig, "link_flap");
    rig_run(rig, 0.2 * 3600);
    assert_incidents(rig, "");
    drop(rig, port);
    assert_incidents(rig, "link_down");
    rig_free(rig);
}

TEST(a_reboot_is_no_drop)
{
    struct rig *rig = slow_tree();
    drop(rig, rig_port(rig, "h3", 1));
    for (int round = 0; round < 2; round++) {
        reboot(rig, rig_node(rig, "h3"), 1);
        reboot(rig, rig_node(rig, "leaf2"), 22);
        pass_through_key_frame(rig);
    }
    rig_run(rig, 900);
    assert_false(rig->ever_alarms & KIND(LINK_FLAP));
    assert_incidents(rig, "");
    drop(rig, rig_port(rig, "h3", 1));
    assert_int_equal(only_finding(rig->fabric, FINDING_LINK_FLAP)->evidence.outage.count, 2);
    rig_free(rig);
}

TEST(a_down_that_the_device_says_was_meant_is_no_drop)
{
    enum { BY_COMMAND = 22, BY_COMMAND_WITH_ERRORS = 16 };
    static const unsigned reasons[] = {BY_COMMAND_WITH_ERRORS, BY_COMMAND, BY_COMMAND,
                                       BY_COMMAND_WITH_ERRORS};
    struct rig *rig = slow_tree();
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        assert_false(rig->ever_alarms & KIND(LINK_FLAP));
        model_train(rig_port(rig, "leaf2", 22));
        rig_run(rig, 10);
        fabric_apply(rig->fabric,
                     &(struct reading){READING_ATTRIBUTE, rig->clock,
                                       port_key(port_called(rig->fabric, "spine2/2")),
                                       .attribute = {DOWN_REASON, .whole = reasons[i]}});
        rig_run(rig, 60);
    }
    assert_incidents(rig, "link_flap");
    rig_free(rig);
}

TEST(a_flap_leads_while_its_link_is_missing_from_the_reference)
{
    struct rig *whole = slow_tree(), *rig = slow_tree();
    rig->fabric->reference = whole->fabric;
    drop(rig, rig_port(rig, "h3", 1));
    drop(rig, rig_port(rig, "h3", 1));
    model_plug(rig_port(rig, "h3", 1), false);
    rig_run(rig, 30);
    assert_incidents(rig, "link_flap");
    assert_true(only_finding(rig->fabric, FINDING_MISSING_LINK)->part_of);
    assert_contains(wording(rig->fabric, FINDING_LINK_FLAP).s, "It is down now.");
    rig_free(rig);
    rig_free(whole);
}

TEST(a_host_whose_links_all_flap_stays_one_incident)
{
    struct rig *rig = rig_rails(4, 2);
    rig->config.delay = 10 * SECOND;
    start(rig);
    for (int round = 0; round < 2; round++, rig_run(rig, 1200)) {
        model_train(rig_port(rig, "gpu2 mlx5_0", 1));
        model_train(rig_port(rig, "gpu2 mlx5_1", 1));
    }
    assert_incidents(rig, "link_flap");
    assert_int_equal(count_findings(rig->fabric, FINDING_LINK_FLAP), 2);
    rig_free(rig);
}

TEST(five_errors_in_an_hour_on_both_ends_together_are_information)
{
    struct rig *rig = slow_tree();
    struct model_port *ends[] = {rig_port(rig, "leaf2", 1), rig_port(rig, "h3", 1)};
    for (int error = 0; error < 12; error++) {
        ends[error % 2]->errors[error % 3 ? SYMBOL_ERRORS : RCV_ERRORS]++;
        rig_run(rig, 12.5 * 60);
    }
    assert_int_equal(rig->ever_alarms, 0);
    fabric_apply(rig->fabric, &(struct reading){READING_RUN_END, rig->clock});
    assert_incidents(rig, "");

    pass_through_key_frame(rig);
    ends[0]->errors[SYMBOL_ERRORS]++;
    rig_run(rig, 20);
    assert_incidents(rig, "");
    ends[1]->errors[SYMBOL_ERRORS]++;
    rig_run(rig, 20);
    assert_incidents(rig, "physical_errors");
    assert_int_equal(rig->fabric->findings.items[0].severity, SEVERITY_WARNING);
    ends[1]->errors[SYMBOL_ERRORS] += 5;
    rig_run(rig, 20);
    assert_int_equal(rig->fabric->findings.items[0].severity, SEVERITY_ERROR);
    rig_free(rig);
}

TEST(a_total_far_above_its_like_gets_one_note)
{
    struct rig *rig = rig_tree(2, 6, 2);
    for (int host = 1; host <= 12; host++)
        rig_port(rig, text_of("h%d", host).s, 1)->peer->errors[LINK_DOWNED] = 12;
    rig_port(rig, "h3", 1)->errors[LINK_DOWNED] = 170;
    rig_port(rig, "leaf1", 3)->errors[LINK_DOWNED] = 182;
    rig_port(rig, "leaf1", 4)->errors[LINK_DOWNED] = 60;
    rig_port(rig, "leaf2", 21)->errors[XMIT_DISCARDS] = 900;
    rig_port(rig, "leaf2", 22)->errors[XMIT_DISCARDS] = 9;
    rig_run(rig, 3);
    assert_int_equal(rig->ever_alarms, 0);
    assert_contains(wording(rig->fabric, FINDING_LINK_FLAP).s,
                    "on record: LinkDownedCounter 182, while most similar ports have at most 15.");
    assert_contains(wording(rig->fabric, FINDING_DISCARDS).s,
                    "leaf2/21 has discards on record: PortXmitDiscards 900, while most similar "
                    "ports have none.");
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_drops_within_six_hours_are_a_flap_for_six_hours),
        cmocka_unit_test(a_reboot_is_no_drop),
        cmocka_unit_test(a_down_that_the_device_says_was_meant_is_no_drop),
        cmocka_unit_test(a_flap_leads_while_its_link_is_missing_from_the_reference),
        cmocka_unit_test(a_host_whose_links_all_flap_stays_one_incident),
        cmocka_unit_test(five_errors_in_an_hour_on_both_ends_together_are_information),
        cmocka_unit_test(a_total_far_above_its_like_gets_one_note),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
