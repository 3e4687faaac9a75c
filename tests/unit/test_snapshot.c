/* Copies of a fabric, and findings as values. */
#include "core/findings/findings.h"
#include "core/query/shown.h"
#include "support/rig.h"
#include "support/unit.h"

/*
 * Two runs of one scenario differ only in their addresses, which shows where a structure has
 * pointers. A snapshot must have another address in each of those places.
 */
static size_t count_unshared(const void *original, const void *rerun, const void *copy, size_t size)
{
    size_t pointers = 0;
    for (size_t at = 0; original && at + sizeof(uintptr_t) <= size; at += sizeof(uintptr_t)) {
        uintptr_t own, other, copied;
        memcpy(&own, (const char *)original + at, sizeof own);
        memcpy(&other, (const char *)rerun + at, sizeof other);
        memcpy(&copied, (const char *)copy + at, sizeof copied);
        if (own == other || !own || !other)
            continue;
        if (copied == own)
            fail_msg("fabric_copy.c misses the pointer at byte %zu of %zu", at, size);
        pointers++;
    }
    return pointers;
}

/* Padding may hold part of an old address, and only gcc can tell where it is. */
#if __has_builtin(__builtin_clear_padding)
#define CLEAR_PADDING(object) ((object) ? __builtin_clear_padding(object) : (void)0)
#else
#define CLEAR_PADDING(object) (void)(object)
#define PADDING_IS_UNKNOWN
#endif

#define UNSHARED_UP_TO(member, size)                                \
    (CLEAR_PADDING(original->member), CLEAR_PADDING(rerun->member), \
     count_unshared(original->member, rerun->member, copy->member, size))
#define UNSHARED(member) UNSHARED_UP_TO(member, sizeof *original->member)

TEST(a_snapshot_shares_no_pointer_with_its_original)
{
#ifdef PADDING_IS_UNKNOWN
    skip();
#endif
    struct rig *rigs[] = {rig_scenario("cluster"), rig_scenario("cluster")};
    struct policy policy = policy_default();
    for (size_t i = 0; i < COUNT_OF(rigs); i++) {
        rigs[i]->fabric->policy = &policy;
        rig_run(rigs[i], 7);
    }
    struct fabric *original = rigs[0]->fabric, *rerun = rigs[1]->fabric;
    struct fabric *copy = fabric_snapshot(original);
    CLEAR_PADDING(original);
    CLEAR_PADDING(rerun);
    size_t pointers = count_unshared(original, rerun, copy, sizeof *copy);
    for (size_t i = 0; i < copy->nodes.count; i++)
        pointers += UNSHARED(nodes.items[i]);
    for (size_t i = 0; i < copy->ports.count; i++)
        pointers += UNSHARED(ports.items[i]) + UNSHARED(ports.items[i]->activity);
    for (size_t i = 0; i < copy->hosts.count; i++)
        pointers += UNSHARED_UP_TO(hosts.items + i, sizeof(struct host));
    for (size_t i = 0; i < copy->findings.count; i++)
        pointers += UNSHARED_UP_TO(findings.items + i, offsetof(struct finding, evidence));
    assert_true(pointers > copy->ports.count + 2 * copy->linked_ports.count);
    fabric_free(copy);
    rig_free(rigs[0]);
    rig_free(rigs[1]);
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
        free(port->outages);
        port->outages = NULL;
        port->peer = NULL;
        port->alarms = port->attributes.size = port->node->attributes.size = 0;
        free(port->unresponsive);
        port->unresponsive = NULL;
        if (port->activity) {
            counter_state_release(&port->activity->counter_state);
            history_clear(&port->activity->history);
            free(port->activity->recent_errors);
            *port->activity = (struct activity){.peaks = {0}};
        }
    }
    fabric->unplaced.count = fabric->groups.count = 0;
    fabric->master = fabric->local = NULL;
}

TEST(a_finding_is_worded_from_its_evidence_and_not_from_later_state)
{
    static const char *const scenarios[] = {"cluster", "back-to-back", "silent", "churn", "xdr"};
    finding_set met = 0;
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        struct rig *rig = rig_scenario(scenarios[i]);
        for (int turn = 0; turn < 6; turn++) {
            rig_run(rig, turn < 2 ? 3 : 11);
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
        cmocka_unit_test(a_snapshot_shares_no_pointer_with_its_original),
        cmocka_unit_test(a_snapshot_outlives_its_original),
        cmocka_unit_test(a_finding_is_worded_from_its_evidence_and_not_from_later_state),
        cmocka_unit_test(a_finding_keeps_its_key_and_its_age),
        cmocka_unit_test(what_has_ended_may_be_shown_but_is_never_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
