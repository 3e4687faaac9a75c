/* The declaration of the core's lasting state, and findings as values. */
#include "core/fabric_copy.h"
#include "core/findings/findings.h"
#include "core/query/shown.h"
#include "support/rig.h"
#include "support/unit.h"

static const struct anatomy *anatomy_called(const struct anatomy *anatomy, const char *name)
{
    const struct anatomy *found = strcmp(anatomy->name, name) ? NULL : anatomy;
    for (const struct member *member = anatomy->members; !found && member && member->name; member++)
        if (member->holding < HOLDS_REFERENCE)
            found = anatomy_called(member->of, name);
    return found;
}

/* `bytes` is all ones but for the structure's padding. */
static void assert_covered(const char *name, uint8_t *bytes, size_t size)
{
    const struct anatomy *anatomy = anatomy_called(&fabric_anatomy, name);
    bool past_pointers = false;
    assert_true(anatomy && anatomy->size == size);
    for (const struct member *member = anatomy->members; member->name; member++) {
        assert_false(past_pointers && member->holding < HOLDS_OUTSIDE);
        past_pointers = member->holding >= HOLDS_OUTSIDE;
        memset(bytes + member->offset, 0, member->size);
    }
    for (size_t at = 0; at < size; at++)
        if (bytes[at])
            fail_msg("the member of struct %s at byte %zu is not in core/fabric_copy.c", name, at);
}

#if __has_builtin(__builtin_clear_padding)
#define CLEAR_PADDING(pointer) __builtin_clear_padding(pointer)
#else
#define CLEAR_PADDING(pointer) skip() /* only gcc tells padding from members */
#endif

#define ASSERT_COVERED(name)             \
    static struct name name;             \
    memset(&(name), 0xFF, sizeof(name)); \
    CLEAR_PADDING(&(name));              \
    assert_covered(#name, (uint8_t *)&(name), sizeof(name))

TEST(every_member_is_declared)
{
    ASSERT_COVERED(fabric);
    ASSERT_COVERED(node);
    ASSERT_COVERED(port);
    ASSERT_COVERED(host);
    ASSERT_COVERED(finding);
    ASSERT_COVERED(activity);
    ASSERT_COVERED(trace);
    ASSERT_COVERED(counter_state);
    ASSERT_COVERED(attributes);
}

static uint64_t digest_wording(const struct fabric *fabric, const struct finding *finding)
{
    struct explanation explanation = finding_explain(fabric, finding);
    assert_null(strstr(explanation.what.s, "(null)"));
    return digest_of(explanation.what.s, explanation.what.length) ^
           digest_of(explanation.next.s, explanation.next.length);
}

static uint64_t digest_findings(const struct fabric *fabric)
{
    uint64_t digest = 0;
    FOR_EACH (finding, &fabric->findings)
        digest = digest * 31 + digest_wording(fabric, finding);
    return digest;
}

TEST(a_snapshot_outlives_its_original)
{
    struct rig *rig = rig_scenario("cluster");
    struct policy policy = policy_default();
    rig->fabric->policy = &policy;
    rig_run(rig, 7);
    struct fabric *snapshot = fabric_snapshot(rig->fabric);
    uint64_t before = digest_findings(rig->fabric);
    rig_free(rig);
    assert_int_equal(digest_findings(snapshot), before);
    FOR_EACH (host, &snapshot->hosts)
        assert_ptr_equal(fabric_node(snapshot, host->adapters->guid)->host, host);
    fabric_free(snapshot);
}

/* All that a later reading can change, but names. */
static void wipe(struct fabric *fabric)
{
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        port->info = (struct port_info){.state = STATE_DOWN};
        port->outages = (struct outages){0};
        port->peer = NULL;
        port->alarms = port->attributes.size = port->node->attributes.size = 0;
        free(port->unresponsive);
        port->unresponsive = NULL;
        if (port->activity) {
            counter_state_release(&port->activity->counter_state);
            *port->activity = (struct activity){.peaks = {0}};
        }
    }
    fabric->unplaced.count = fabric->groups.count = 0;
    fabric->master = fabric->local = NULL;
}

TEST(a_finding_is_worded_from_its_evidence_and_not_from_later_state)
{
    static const char *const scenarios[] = {"cluster", "back-to-back", "silent", "churn"};
    finding_set met = 0;
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        struct rig *rig = rig_scenario(scenarios[i]);
        for (int sweep_order = 0; sweep_order < 6; sweep_order++) {
            rig_run(rig, sweep_order < 2 ? 3 : 11);
            struct fabric *later = fabric_snapshot(rig->fabric);
            wipe(later);
            assert_int_equal(digest_findings(later), digest_findings(rig->fabric));
            FOR_EACH (finding, &later->findings)
                met |= FINDING_BIT(finding->kind);
            fabric_free(later);
        }
        rig_free(rig);
    }
    assert_true(__builtin_popcountll(met) >= 12);
}

TEST(a_finding_keeps_its_key_and_its_age)
{
    struct rig *rigs[] = {rig_scenario("back-to-back"), rig_scenario("back-to-back")};
    rig_run(rigs[0], 2);
    rig_run(rigs[1], 2);
    struct finding first = *only_finding(rigs[0]->fabric, FINDING_DEGRADED_WIDTH);
    rig_run(rigs[1], 20);
    const struct finding *later = only_finding(rigs[1]->fabric, FINDING_DEGRADED_WIDTH);
    assert_true(first.key == later->key && first.since == later->since && first.since);
    rig_free(rigs[0]);
    rig_free(rigs[1]);
}

TEST(what_has_ended_may_be_shown_but_is_never_counted)
{
    struct rig *rig = rig_tree(1, 3, 0);
    struct shown shown = {0};
    model_send(rig_port(rig, "leaf1", 2), 0.1, 3000);
    rig_run(rig, 3);
    shown_refresh(&shown, rig->fabric, &(struct selection){.filter = ""}, false);
    assert_int_equal(shown_count(&shown, CAUSE_FINDINGS, SEVERITY_WARNING), 1);
    model_send(rig_port(rig, "leaf1", 2), 0.1, 0);
    rig_run(rig, 7);
    shown_refresh(&shown, rig->fabric, &(struct selection){.filter = ""}, true);
    assert_int_equal(shown.findings.count, 2);
    assert_int_equal(shown_count(&shown, ALL_FINDINGS, SEVERITY_WARNING), 0);
    shown_release(&shown);
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_member_is_declared),
        cmocka_unit_test(a_snapshot_outlives_its_original),
        cmocka_unit_test(a_finding_is_worded_from_its_evidence_and_not_from_later_state),
        cmocka_unit_test(a_finding_keeps_its_key_and_its_age),
        cmocka_unit_test(what_has_ended_may_be_shown_but_is_never_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
