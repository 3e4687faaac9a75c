/* The index of derived state only saves time: a fabric without it must come to the same findings.
 */
#include "core/findings/diagnose.h"
#include "core/findings/findings.h"
#include "support/faults.h"
#include "support/unit.h"

enum { HOSTS = 48, ROUNDS = 14 };

struct comparison {
    struct rig *rig;
    struct fabric *unindexed;
    finding_set met;
};

static void assert_same_findings(struct comparison *comparison)
{
    const struct fabric *on = comparison->rig->fabric, *off = comparison->unindexed;
    for (size_t i = 0; i < MIN(on->findings.count, off->findings.count); i++) {
        const struct finding *a = &on->findings.items[i], *b = &off->findings.items[i];
        assert_string_equal(finding_id(a).s, finding_id(b).s);
        assert_string_equal(finding_explain(on, a).what.s, finding_explain(off, b).what.s);
        assert_true(a->severity == b->severity && a->since == b->since && a->ended == b->ended);
        assert_true(a->part_of == b->part_of && a->impact == b->impact && a->peak == b->peak);
        comparison->met |= FINDING_BIT(a->kind);
    }
    assert_int_equal(on->findings.count, off->findings.count);
    assert_int_equal(on->events->count, off->events->count);
    assert_memory_equal(&on->counts, &off->counts, sizeof on->counts);
    for (size_t i = 0; i < on->ports.count; i++) {
        const struct port *a = on->ports.items[i], *b = off->ports.items[i];
        assert_true(a->alarms == b->alarms && a->congestion == b->congestion);
        assert_true(a->rank == b->rank && port_status(a) == port_status(b));
    }
}

static void compare(void *context, const struct reading *reading)
{
    struct comparison *comparison = context;
    const struct fabric *off = comparison->unindexed;
    fabric_apply(comparison->unindexed, reading);
    if (reading->kind != READING_SWEEP)
        return;
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (finding_types[kind].rule->trigger.holds)
            assert_true(rule_ports(off, finding_types[kind].rule)->count >=
                        off->linked_ports.count);
    assert_same_findings(comparison);
    if (off->sweeps % ROUNDS)
        return;
    /* A whole run is judged too. As in the program, it ends when a sweep has. */
    fabric_diagnose(comparison->rig->fabric, SCOPE_MARK);
    fabric_diagnose(comparison->unindexed, SCOPE_MARK);
    assert_same_findings(comparison);
}

/* Each fault lasts three rounds, so that several overlap. */
static finding_set run_scenario(const char *name, bool has_expectations)
{
    struct rig *rig = rig_with_key(name), *reference = rig_with_key(name);
    struct comparison comparison = {rig, fabric_new(&rig->policy)};
    struct model_port *faulty[ROUNDS];
    comparison.unindexed->index.is_off = true;
    rig->tap = (struct sink){compare, &comparison};
    if (has_expectations) {
        model_plug(random_link(reference->model), false);
        rig_run(reference, 2);
        rig->fabric->reference = comparison.unindexed->reference = reference->fabric;
        rig->policy.expected[WIDTH] = WIDTH_4X;
        rig->policy.expected[SPEED] = SPEED_HDR;
        rig->policy.expected_links = 2;
    }
    rig->config.health = HEALTH_CABLES;
    /* Health data is read slowly, so one cable is failing throughout. */
    set_fault(random_link(rig->model), FAULT_KINDS - 1, true);
    rig_run(rig, 3);
    for (int round = 0; round < ROUNDS; round++) {
        faulty[round] = random_link(rig->model);
        set_fault(faulty[round], round, true);
        if (round >= 3)
            set_fault(faulty[round - 3], round - 3, false);
        rig_run(rig, 2);
    }
    assert_true(comparison.unindexed->sweeps > ROUNDS);
    fabric_free(comparison.unindexed);
    rig_free(rig);
    rig_free(reference);
    return comparison.met;
}

static finding_set run_every_scenario(bool has_expectations)
{
    finding_set met = 0;
    struct text name;
    for (size_t i = 0; (name = scenario_name(i, HOSTS)).length; i++)
        met |= run_scenario(name.s, has_expectations);
    return met;
}

TEST(every_scenario_has_the_same_findings_without_the_index)
{
    finding_set wanted = KIND(UNRESPONSIVE) | KIND(NO_COUNTERS) | KIND(PHYSICAL_ERRORS) |
                         KIND(DISCARDS) | KIND(BIT_ERRORS) | KIND(CABLE_ALARM) |
                         KIND(DEGRADED_WIDTH) | KIND(LINK_DOWN) | KIND(CONGESTED) |
                         KIND(SLOW_RECEIVER) | KIND(CANNOT_JOIN);
    assert_int_equal(run_every_scenario(false) & wanted, wanted);
}

TEST(so_it_has_with_a_reference_and_expectations)
{
    finding_set wanted = KIND(MISSING_LINK) | KIND(NEW_LINK) | KIND(CHANGED_LINK) |
                         KIND(UNEVEN_LINKS) | KIND(DEGRADED_SPEED);
    assert_int_equal(run_every_scenario(true) & wanted, wanted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_scenario_has_the_same_findings_without_the_index),
        cmocka_unit_test(so_it_has_with_a_reference_and_expectations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
