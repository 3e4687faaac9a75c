/* One store holds the silences of the --ignore file and those of this run. */
#include "store/silence_store.h"
#include "support/unit.h"

#include <stdio.h>
#include <time.h>

static void add_line(const char *path, const char *line)
{
    FILE *file = fopen(path, "ae");
    if (!file || fputs(line, file) < 0 || fclose(file) != 0)
        abort();
}

TEST(a_rule_keeps_its_reason_and_goes_at_its_end)
{
    struct text path = scratch_file("h1 until=2030-01-01T08:00 #  ticket #41\033 \r\n\"h#2\"\n");
    struct text error;
    struct silence_store store = {path.s};
    assert_int_equal(silence_store_refresh(&store, 0, &error), SILENCES_CHANGED);
    assert_int_equal(store.list.count, 2);
    assert_string_equal(store.list.items[0].reason, "ticket #41?");
    assert_string_equal(store.list.items[1].reason, "");
    micros end = store.list.items[0].end;
    struct tm local = {.tm_year = 130, .tm_mday = 1, .tm_hour = 8, .tm_isdst = -1};
    assert_int_equal(end, mktime(&local) * SECOND);
    assert_int_equal(silence_store_refresh(&store, end - 1, &error), SILENCES_UNCHANGED);
    assert_int_equal(silence_store_refresh(&store, end, &error), SILENCES_CHANGED);
    assert_int_equal(store.list.count, 1);
    assert_string_equal(store.list.items[0].matcher.what, "h#2");
    silence_store_release(&store);
}

TEST(a_silence_of_this_run_outlives_a_reload_and_can_be_lifted)
{
    struct text path = scratch_file("h1\n"), error;
    struct silence_store store = {path.s};
    struct finding incident = {.kind = FINDING_PHYSICAL_ERRORS, .key = 7};
    silence_store_refresh(&store, 0, &error);
    assert_true(silence_store_toggle(&store, &incident, &error));
    assert_true(silence_store_append(&store, &incident, "known", 0, &error));
    assert_int_equal(store.list.count, 3);
    assert_string_equal(store.list.items[1].matcher.kind, "physical_errors");
    assert_string_equal(store.list.items[1].reason, "known");
    incident.silenced = true;
    assert_true(silence_store_toggle(&store, &incident, &error));
    assert_int_equal(store.list.count, 2);
    assert_false(silence_store_toggle(&store, &incident, &error));
    assert_contains(error.s, "take it out there");
    silence_store_release(&store);
}

TEST(a_bad_rule_says_what_is_wrong_once_and_keeps_the_old_ones)
{
    static const char *const cases[][2] = {
        {"h1 link_flop", "'link_flop' is no kind"},
        {"h1 until=2026-02-30", "is no date"},
        {"h[1-", "no host list"},
        {"h1/300", "no port 300"},
        {"until=2999-01-01", "begins with"},
        {"h1 link_down bad cable", "follows the kind"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text path = scratch_file("h9\n"), error;
        struct silence_store store = {path.s};
        assert_int_equal(silence_store_refresh(&store, 0, &error), SILENCES_CHANGED);
        add_line(path.s, cases[i][0]);
        assert_int_equal(silence_store_refresh(&store, 0, &error), SILENCES_UNREADABLE);
        assert_contains(error.s, cases[i][1]);
        assert_int_equal(silence_store_refresh(&store, 0, &error), SILENCES_UNCHANGED);
        assert_int_equal(store.list.count, 1);
        assert_string_equal(store.list.items[0].matcher.what, "h9");
        silence_store_release(&store);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_keeps_its_reason_and_goes_at_its_end),
        cmocka_unit_test(a_silence_of_this_run_outlives_a_reload_and_can_be_lifted),
        cmocka_unit_test(a_bad_rule_says_what_is_wrong_once_and_keeps_the_old_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
