/* Rules against a fabric: when they end, and whether they name anything. */
#include "core/findings/diagnose.h"
#include "core/findings/silencing.h"
#include "core/query/unmatched_rules.h"
#include "store/ignore_file.h"
#include "support/rig.h"
#include "support/unit.h"

#include <stdlib.h>

static silence_list silences;

static void give_rules(struct rig *rig, const char *rules)
{
    struct text error;
    silence_list_release(&silences);
    assert_true(ignore_file_read(scratch_file(rules).s, 0, &silences, &error));
    rig->policy.silences = &silences;
}

static void count_beginning(void *count, const struct event *event, const struct finding *finding)
{
    *(int *)count += event->kind == EVENT_FINDING_BEGAN;
}

TEST(a_silence_ends_by_the_fabrics_time_and_its_incident_begins)
{
    struct rig *rig = rig_tree(2, 2, 1);
    int beginnings = 0;
    rig_set_wall(rig, 1798000000 * SECOND);
    give_rules(rig, "h3");
    model_limit(rig_port(rig, "h3", 1), WIDTH_2X, SPEED_HDR);
    rig_run(rig, 2);
    rig->fabric->event_sink = (struct event_sink){count_beginning, &beginnings};
    silences.items->end = fabric_wall(rig->fabric, rig->fabric->now) + 5 * SECOND;
    rig_run(rig, 3);
    assert_true(rig->fabric->findings.items->silenced);
    assert_int_equal(beginnings, 0);
    rig_run(rig, 4);
    assert_true(finding_is_incident(rig->fabric->findings.items));
    assert_int_equal(beginnings, 1);
    rig_free(rig);
    silence_list_release(&silences);
}

/* Returns how many rules have newly become unmatched. */
static int judge_all(rule_match_list *notes, const struct rule_scope *scope)
{
    size_t next = 0;
    int news = 0;
    rule_matches_prune(notes, scope->fabrics[0]);
    for (bool is_news; rule_matches_step(notes, scope, &next, &is_news);)
        news += is_news;
    return news;
}

static enum rule_match match_of(struct rig *rig, struct rule_scope scope, const char *rule,
                                struct text *hint)
{
    rule_match_list notes = {0};
    give_rules(rig, rule);
    int news = judge_all(&notes, &scope);
    struct rule_match_note note = notes.count ? *notes.items : (struct rule_match_note){0};
    assert_int_equal(news, note.match == RULE_UNMATCHED);
    assert_int_equal(judge_all(&notes, &scope), 0);
    *hint = text_of("%s", note.hint);
    free(notes.items);
    silence_list_release(&silences);
    return note.match;
}

TEST(a_slip_is_named_and_a_node_that_may_be_down_is_not)
{
    static const struct {
        const char *rule;
        enum rule_match alone, in_part, with_reference;
        const char *hint;
    } cases[] = {
        {"leaf2/4", RULE_MATCHED, RULE_MATCHED, RULE_MATCHED, ""},
        {"H[3-90] link_down", RULE_MATCHED, RULE_MATCHED, RULE_MATCHED, ""},
        {"* no_sm", RULE_MATCHED, RULE_MATCHED, RULE_MATCHED, ""},
        {"nothing until=2001-01-01", RULE_MATCHED, RULE_MATCHED, RULE_MATCHED, ""},
        {"leaf02/4", RULE_UNMATCHED, RULE_UNMATCHED, RULE_UNMATCHED, "the nearest is leaf2/4"},
        {"h[003-004]", RULE_UNMATCHED, RULE_UNMATCHED, RULE_UNMATCHED, "the nearest is h3"},
        {"h3/2", RULE_UNMATCHED, RULE_UNMATCHED, RULE_UNMATCHED, "h3 mlx5_0 has 1 port"},
        {"spien1", RULE_UNMATCHED, RULE_UNSEEN, RULE_UNMATCHED, "the nearest is spine1"},
        {"leaf9", RULE_UNMATCHED, RULE_UNSEEN, RULE_UNMATCHED, "the nearest is leaf1"},
        {"h5", RULE_UNSEEN, RULE_UNSEEN, RULE_UNMATCHED, "the nearest is h1"},
        {"0xfeedfacefeedface/1", RULE_UNMATCHED, RULE_UNSEEN, RULE_UNMATCHED, ""},
        {"0xfeedfacefeedface/1 link_down # a/1", RULE_UNSEEN, RULE_UNSEEN, RULE_UNMATCHED, ""},
    };
    struct rig *rig = rig_tree(2, 2, 1);
    struct text hint;
    rig_set_wall(rig, 1798000000 * SECOND);
    rig_run(rig, 2);
    const struct fabric *fabrics[] = {rig->fabric};
    struct fabric *reference = fabric_snapshot(rig->fabric);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rule_scope whole = {fabrics, 1}, part = {fabrics, 1, .lacks_subnets = true};
        assert_int_equal(match_of(rig, part, cases[i].rule, &hint), cases[i].in_part);
        assert_int_equal(match_of(rig, whole, cases[i].rule, &hint), cases[i].alone);
        assert_string_equal(hint.s, cases[i].hint);
        rig->fabric->reference = reference;
        assert_int_equal(match_of(rig, whole, cases[i].rule, &hint), cases[i].with_reference);
        rig->fabric->reference = NULL;
    }
    fabric_free(reference);
    rig_free(rig);
}

TEST(a_name_on_another_subnet_or_in_the_reference_is_matched)
{
    struct rig *small = rig_tree(2, 2, 1), *large = rig_tree(9, 1, 1);
    struct text hint;
    rig_run(small, 2);
    rig_run(large, 2);
    const struct fabric *fabrics[] = {small->fabric, large->fabric};
    assert_int_equal(match_of(small, (struct rule_scope){fabrics, 2}, "leaf9", &hint),
                     RULE_MATCHED);
    small->fabric->reference = large->fabric;
    assert_int_equal(match_of(small, (struct rule_scope){fabrics, 1}, "leaf9", &hint),
                     RULE_MATCHED);
    rig_free(small);
    rig_free(large);
}

TEST(a_look_at_this_host_or_at_a_file_sees_too_little_to_warn)
{
    struct rig *rig = rig_tree(2, 2, 1);
    struct text hint;
    rig_run(rig, 2);
    struct rule_scope scope = {(const struct fabric *[]){rig->fabric}, 1};
    rig->fabric->origin.kind = ORIGIN_FILES;
    assert_int_equal(match_of(rig, scope, "login", &hint), RULE_UNSEEN);
    assert_int_equal(match_of(rig, scope, "leaf-02", &hint), RULE_UNMATCHED);
    rig->fabric->origin.kind = ORIGIN_LOCAL;
    assert_int_equal(match_of(rig, scope, "leaf-02", &hint), RULE_UNSEEN);
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_silence_ends_by_the_fabrics_time_and_its_incident_begins),
        cmocka_unit_test(a_slip_is_named_and_a_node_that_may_be_down_is_not),
        cmocka_unit_test(a_name_on_another_subnet_or_in_the_reference_is_matched),
        cmocka_unit_test(a_look_at_this_host_or_at_a_file_sees_too_little_to_warn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
