/* The rules that advice and events keep to, in every scenario of the demo. */
#include "core/findings/diagnose.h"
#include "core/model/host.h"
#include "support/faults.h"
#include "support/unit.h"

enum { HOSTS = 64, ROUNDS = 2 * FAULT_KINDS };

/* These count the cases that were met, so that no rule holds only for want of any. */
struct audit {
    const struct fabric *fabric;
    size_t parts, ruled_out, began, ended, merged;
};

static void assert_lacks(const char *text, const char *part)
{
    if (strstr(text, part))
        fail_msg("'%s' is in: %s", part, text);
}

static bool begins_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static bool begins_with_node(const char *text, const struct port *port)
{
    return port && (begins_with(text, node_host_name(port->node).s) ||
                    begins_with(text, chassis_label(port->node).s));
}

static void audit_place(const char *text, const struct finding *finding)
{
    if (finding->port && !begins_with_node(text, finding->port) &&
        !begins_with_node(text, finding->peer) && !begins_with_node(text, finding->related_port))
        fail_msg("the place is not first: %s", text);
}

static void audit_ruled_out(struct audit *audit, const struct finding *finding, struct text advice)
{
    static const struct {
        const char *cause, *step;
    } needless[] = {{"PCIe", "PCIe"},
                    {"PCIe", "slot"},
                    {"link errors", "errors"},
                    {"power loss", "power"},
                    {"a reboot", "reboot"},
                    {"a failed fan", "fan"},
                    {"a hung host", "power-cycle"},
                    {"the partition", "partition"}};
    char *list = strstr(advice.s, " Ruled out: ");
    if (!list)
        return;
    *list++ = '\0';
    audit->ruled_out++;
    for (size_t i = 0; i < COUNT_OF(needless); i++)
        if (strstr(list, needless[i].cause))
            assert_lacks(advice.s, needless[i].step);
    const finding_set faults_of_cable = KIND(PHYSICAL_ERRORS) | KIND(BIT_ERRORS);
    if (strstr(list, "link errors") && !finding->ended)
        assert_false((finding->port->alarms | finding->peer->alarms) & faults_of_cable);
}

static void audit_finding(struct audit *audit, const struct finding *finding)
{
    struct explanation words = finding_explain(audit->fabric, finding);
    audit_place(words.what.s, finding);
    assert_lacks(words.what.s, "silent");
    assert_lacks(words.brief.s, "silent");
    if (strstr(words.what.s, "both ends enable"))
        assert_lacks(words.next.s, "OpenSM");
    if (finding->ended || finding->severity == SEVERITY_INFO)
        assert_lacks(words.next.s, "Drain");
    if (!finding->part_of) {
        audit_ruled_out(audit, finding, words.next);
        return;
    }
    const struct finding *whole = finding_primary(finding);
    struct text where = finding_explain(audit->fabric, whole).where;
    assert_string_equal(words.next.s, text_of("See %s (%s), which this is part of.", where.s,
                                              finding_types[whole->kind].title)
                                          .s);
    audit->parts++;
}

static void audit_sweep(void *context, const struct reading *reading)
{
    struct audit *audit = context;
    if (reading->kind != READING_SWEEP)
        return;
    size_t open = 0;
    FOR_EACH (finding, &audit->fabric->findings) {
        audit_finding(audit, finding);
        open += finding_is_incident(finding) && !finding->ended;
    }
    assert_int_equal(audit->began - audit->ended, open);
    const struct event *event;
    for (size_t age = 0; (event = events_get(audit->fabric->events, age)); age++)
        assert_lacks(event_sentence(event).s, "incident");
}

static void audit_event(void *context, const struct event *event, const struct finding *finding)
{
    struct audit *audit = context;
    audit->began += event->kind == EVENT_FINDING_BEGAN;
    audit->ended += event->kind == EVENT_FINDING_ENDED;
    audit->merged += event->cause == EVENT_CAUSE_MERGED;
    if (finding)
        audit_place(event_sentence(event).s, finding);
}

static void watch(struct rig *rig, struct audit *audit)
{
    audit->fabric = rig->fabric;
    audit->began = audit->ended = 0;
    rig->tap = (struct sink){audit_sweep, audit};
    rig->fabric->event_sink = (struct event_sink){audit_event, audit};
}

TEST(every_scenario_keeps_the_rules_while_faults_come_and_go)
{
    struct audit audit = {0};
    struct text name;
    for (size_t i = 0; (name = scenario_name(i, HOSTS)).length; i++) {
        struct rig *rig = rig_with_key(name.s);
        struct model_port *faulty[ROUNDS];
        rig->config.health = HEALTH_CABLES;
        watch(rig, &audit);
        rig_run(rig, 5);
        for (int round = 0; round < ROUNDS; round++) {
            faulty[round] = random_link(rig->model);
            set_fault(faulty[round], round, true);
            if (round >= 3)
                set_fault(faulty[round - 3], round - 3, false);
            rig_run(rig, 2);
        }
        rig_free(rig);
    }
    assert_true(audit.parts && audit.ruled_out && audit.merged);
}

static struct text advice_on(const struct rig *rig, enum finding_kind kind)
{
    return finding_explain(rig->fabric, only_finding(rig->fabric, kind)).next;
}

static struct rig *rig_with_slow_host(enum health_mode health)
{
    struct rig *rig = rig_tree(2, 3, 2);
    rig->config.health = health;
    model_send(rig_port(rig, "leaf2", 1), 0.15, model_ratio(0.15, 0.8));
    rig_run(rig, 20);
    return rig;
}

TEST(only_what_was_measured_is_ruled_out)
{
    struct rig *rig = rig_with_slow_host(HEALTH_LINKS);
    assert_string_equal(advice_on(rig, FINDING_SLOW_RECEIVER).s,
                        "Drain h4, then check its CPU governor, its memory and the receiving "
                        "process. Ruled out: PCIe (Gen4 x16), a degraded link, link errors.");
    rig_free(rig);

    rig = rig_with_slow_host(HEALTH_OFF);
    assert_string_equal(advice_on(rig, FINDING_SLOW_RECEIVER).s,
                        "Drain h4, then check its PCIe link (lspci -vv), its CPU governor and its "
                        "memory. Ruled out: a degraded link, link errors.");
    rig_node(rig, "h4")->faults = IGNORES_COUNTER_QUERIES;
    rig_run(rig, 10);
    assert_lacks(advice_on(rig, FINDING_SLOW_RECEIVER).s, "link errors");
    rig_node(rig, "h4")->faults = 0;
    rig_run(rig, 20);
    assert_contains(advice_on(rig, FINDING_SLOW_RECEIVER).s, "link errors");
    rig_port(rig, "h4", 1)->errors[SYMBOL_ERRORS]++;
    rig_run(rig, 2);
    assert_lacks(advice_on(rig, FINDING_SLOW_RECEIVER).s, "link errors");
    rig_free(rig);
}

TEST(a_finding_keeps_what_was_ruled_out_when_it_was_raised)
{
    struct rig *rig = rig_with_slow_host(HEALTH_LINKS);
    struct finding kept = *only_finding(rig->fabric, FINDING_SLOW_RECEIVER);
    struct text advice = finding_explain(rig->fabric, &kept).next;
    model_plug(rig_port(rig, "h4", 1), false);
    rig_run(rig, 5);
    assert_string_equal(finding_explain(rig->fabric, &kept).next.s, advice.s);
    rig_free(rig);
}

TEST(power_and_reboots_are_ruled_out_by_a_hosts_other_links)
{
    struct rig *rig = rig_rails(4, 2);
    rig_run(rig, 30);
    model_plug(rig_port(rig, "gpu2 mlx5_1", 1), false);
    rig_run(rig, 5);
    assert_string_equal(advice_on(rig, FINDING_LINK_DOWN).s,
                        "Drain gpu2, then reseat the cable at both ends, or replace it. "
                        "Ruled out: power loss (both ends have other links up).");
    model_plug(rig_port(rig, "gpu2 mlx5_1", 1), true);
    rig_run(rig, 5);
    assert_contains(advice_on(rig, FINDING_LINK_DOWN).s, "Ruled out: a reboot");
    rig_free(rig);

    rig = rig_tree(2, 3, 2);
    rig_run(rig, 30);
    model_plug(rig_port(rig, "h4", 1), false);
    rig_run(rig, 5);
    assert_string_equal(advice_on(rig, FINDING_LINK_DOWN).s,
                        "Drain h4, then check the power at both ends, and the cable.");
    rig_free(rig);
}

TEST(a_hung_host_is_ruled_out_while_another_adapter_answers)
{
    struct rig *rig = rig_rails(4, 3);
    rig_run(rig, 3);
    rig_node(rig, "gpu2 mlx5_1")->faults = rig_node(rig, "gpu2 mlx5_2")->faults = IS_HUNG;
    rig_run(rig, 10);
    struct explanation words = finding_explain(rig->fabric, rig->fabric->findings.items);
    assert_contains(words.what.s, "On the same host, 1 more adapter does not answer either.");
    assert_string_equal(words.brief.s, "2 adapters unresponsive");
    assert_contains(words.next.s, "Ruled out: a hung host");
    rig_node(rig, "gpu2 mlx5_0")->faults = IS_HUNG;
    rig_run(rig, 10);
    assert_string_equal(finding_explain(rig->fabric, rig->fabric->findings.items).next.s,
                        "Drain gpu2, then check its console, driver and firmware, or power-cycle "
                        "it.");
    rig_free(rig);
}

TEST(an_incident_takes_the_advice_of_a_part_that_names_its_cause)
{
    struct rig *rig = rig_tree(2, 3, 2);
    rig->config.health = HEALTH_CABLES;
    rig_port(rig, "leaf2", 21)->cable_fault =
        (struct cable_fault){rig->clock, 2e-9F, 5e-11F, .is_hot = true};
    rig_run(rig, 20);
    assert_string_equal(incident_names(rig->fabric).s, "bit_errors");
    assert_contains(advice_on(rig, FINDING_BIT_ERRORS).s, "Check the airflow at leaf2/21");
    assert_string_equal(advice_on(rig, FINDING_CABLE_ALARM).s,
                        "See leaf2/21 (bit errors), which this is part of.");
    rig_free(rig);
}

TEST(an_incident_adds_the_advice_of_a_part_that_needs_other_work)
{
    struct rig *rig = rig_tree(2, 3, 2);
    rig->policy.expected[WIDTH] = WIDTH_4X;
    struct model_port *port = rig_port(rig, "leaf2", 1);
    port->lanes[WIDTH].enabled = WIDTH_1X;
    model_train(port);
    rig_run(rig, 3.5);
    port->errors[SYMBOL_ERRORS] += 500;
    rig_run(rig, 2);
    assert_string_equal(incident_names(rig->fabric).s, "physical_errors");
    assert_contains(advice_on(rig, FINDING_PHYSICAL_ERRORS).s, "Drain h4, then reseat the cable");
    assert_contains(advice_on(rig, FINDING_PHYSICAL_ERRORS).s,
                    "Also (narrow link): If that is not intended, enable the higher width");
    rig_free(rig);
}

TEST(a_disabled_port_is_not_taken_for_a_bad_cable)
{
    struct rig *rig = rig_tree(2, 3, 2);
    rig_run(rig, 3);
    model_disable(rig_port(rig, "spine2", 2), true);
    rig_run(rig, 10);
    assert_contains(advice_on(rig, FINDING_LINK_DOWN).s, "spine2/2 is disabled. Enable it");
    assert_lacks(advice_on(rig, FINDING_LINK_DOWN).s, "cable");
    rig_free(rig);
}

TEST(errors_early_in_a_run_are_not_ruled_out_for_the_whole_run)
{
    struct rig *rig = rig_with_slow_host(HEALTH_OFF);
    rig_port(rig, "h4", 1)->errors[SYMBOL_ERRORS]++;
    rig_run(rig, 90);
    assert_contains(advice_on(rig, FINDING_SLOW_RECEIVER).s, "link errors");
    fabric_diagnose(rig->fabric, SCOPE_MARK);
    assert_lacks(advice_on(rig, FINDING_SLOW_RECEIVER).s, "link errors");
    rig_free(rig);
}

TEST(nobody_is_told_to_wait_for_a_stuck_counter_to_grow)
{
    struct rig *rig = rig_tree(2, 3, 2);
    rig_port(rig, "h4", 1)->errors[SYMBOL_ERRORS] = UINT16_MAX;
    rig_node(rig, "h4")->generation = COUNTS_TRAFFIC_IN_64_BITS;
    rig_run(rig, 3);
    assert_contains(advice_on(rig, FINDING_PHYSICAL_ERRORS).s, "A stuck counter hides new errors");
    rig_free(rig);
}

TEST(the_end_of_an_incident_gives_its_link_first)
{
    struct rig *rig = rig_tree(2, 3, 2);
    rig_run(rig, 3.5);
    rig_port(rig, "leaf2", 1)->errors[SYMBOL_ERRORS] += 500;
    rig_run(rig, 70);
    assert_string_equal(
        last_event(rig->fabric, EVENT_FINDING_ENDED),
        "leaf2/1 <-> h4 mlx5_0: cleared after 60 s (physical errors, peak 500 errors/s).");
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_scenario_keeps_the_rules_while_faults_come_and_go),
        cmocka_unit_test(only_what_was_measured_is_ruled_out),
        cmocka_unit_test(a_finding_keeps_what_was_ruled_out_when_it_was_raised),
        cmocka_unit_test(power_and_reboots_are_ruled_out_by_a_hosts_other_links),
        cmocka_unit_test(a_hung_host_is_ruled_out_while_another_adapter_answers),
        cmocka_unit_test(an_incident_takes_the_advice_of_a_part_that_names_its_cause),
        cmocka_unit_test(an_incident_adds_the_advice_of_a_part_that_needs_other_work),
        cmocka_unit_test(a_disabled_port_is_not_taken_for_a_bad_cable),
        cmocka_unit_test(errors_early_in_a_run_are_not_ruled_out_for_the_whole_run),
        cmocka_unit_test(nobody_is_told_to_wait_for_a_stuck_counter_to_grow),
        cmocka_unit_test(the_end_of_an_incident_gives_its_link_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
