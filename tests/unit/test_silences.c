/* One store holds the silences of the --ignore file and those of this run. */
#include "core/findings/kind_words.h"
#include "core/findings/silencing.h"
#include "store/ignore_edit.h"
#include "store/silence_store.h"
#include "support/unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define NOW (1798000000 * SECOND)

static void put_text(const char *path, const char *mode, const char *text)
{
    FILE *file = fopen(path, mode);
    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        abort();
}

static struct text text_in(const char *path)
{
    struct text text = {0};
    FILE *file = fopen(path, "re");
    if (!file)
        abort();
    text.length = fread(text.s, 1, sizeof text.s - 1, file);
    fclose(file);
    return text;
}

static enum silences_change settle(struct silence_store *store, struct text *error)
{
    assert_int_equal(silence_store_refresh(store, 0, error), SILENCES_SETTLING);
    return silence_store_refresh(store, 0, error);
}

TEST(a_rule_keeps_its_reason_and_its_end)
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
    silence_store_release(&store);

    for (int keeps_ended = 0; keeps_ended < 2; keeps_ended++) {
        store = (struct silence_store){path.s, .keeps_ended = keeps_ended};
        assert_int_equal(silence_store_refresh(&store, end, &error), SILENCES_CHANGED);
        assert_int_equal(store.list.count, 1 + keeps_ended);
        assert_string_equal(store.list.items[keeps_ended].matcher.what, "h#2");
        silence_store_release(&store);
    }
}

TEST(terms_come_in_any_order_and_a_time_may_have_a_zone)
{
    struct text error, path = scratch_file("\"a b #a3c0\"/7 BY=ops until=2027-01-01T01:00+01:00\n"
                                           "h1,link_down,at=2027-01-01T00:00Z,until=never\n");
    silence_list list = {0};
    assert_true(ignore_file_read(path.s, 0, &list, &error));
    assert_string_equal(silence_place_text(&list.items[0].matcher).s, "a b #a3c0/7");
    assert_string_equal(list.items[0].author, "ops");
    assert_int_equal(list.items[0].end, 1798761600 * SECOND);
    assert_int_equal(list.items[1].made, 1798761600 * SECOND);
    assert_int_equal(list.items[1].end, NEVER);
    assert_string_equal(list.items[1].matcher.kind, "link_down");
    silence_list_release(&list);
}

TEST(a_silence_of_this_run_outlives_a_reload_and_either_sort_can_be_lifted)
{
    struct text path = scratch_file("h1\n"), error;
    struct silence_store store = {path.s};
    struct finding incident = {.kind = FINDING_PHYSICAL_ERRORS, .key = 7};
    struct silence_terms terms = {NOW, NOW + DAY, "known", "ops"};
    silence_store_refresh(&store, 0, &error);
    silence_store_add(&store, &incident, &terms);
    assert_true(silence_store_append(&store, &incident, &terms, &error));
    assert_int_equal(store.list.count, 3);
    assert_string_equal(store.list.items[1].matcher.kind, "physical_errors");
    assert_string_equal(store.list.items[1].reason, "known");
    uint64_t of_file = silence_id(&store.list.items[1]), of_run = silence_id(&store.list.items[2]);
    assert_true(silence_store_lift(&store, of_run, NOW, &error));
    assert_int_equal(store.list.count, 2);
    assert_true(silence_store_lift(&store, of_file, NOW, &error));
    assert_string_equal(text_in(path.s).s, "h1\n");
    assert_int_equal(store.list.count, 1);
    assert_false(silence_store_lift(&store, of_file, NOW, &error));
    assert_contains(error.s, "no such rule");
    silence_store_release(&store);
}

TEST(a_bad_rule_says_what_is_wrong_once_and_keeps_the_old_ones)
{
    static const char *const cases[][2] = {
        {"h1 link_flop", "'link_flop' is no kind of finding; write link_flap. The kinds are"},
        {"h1 bad cable until=2999-01-01", "write bit_errors or physical_errors."},
        {"h1 whatever", "unresponsive, wrong_rail"},
        {"h1 until=2026-02-30", "is no date"},
        {"h1 until=2026-02-03T08:00x", "is no date"},
        {"h1 at=noon", "write at=2026"},
        {"h[1-", "no host list"},
        {"h1/300", "no port 300"},
        {"until=2999-01-01", "begins with"},
        {"h1 link_down bad cable", "follows the kind"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text path = scratch_file("h9\n"), error;
        struct silence_store store = {path.s};
        assert_int_equal(silence_store_refresh(&store, 0, &error), SILENCES_CHANGED);
        put_text(path.s, "ae", cases[i][0]);
        assert_int_equal(settle(&store, &error), SILENCES_UNREADABLE);
        assert_contains(error.s, cases[i][1]);
        assert_int_equal(silence_store_refresh(&store, 0, &error), SILENCES_UNCHANGED);
        assert_int_equal(store.list.count, 1);
        assert_string_equal(store.list.items[0].matcher.what, "h9");
        silence_store_release(&store);
    }
}

TEST(the_screens_words_lead_to_their_kind)
{
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        assert_contains(kind_refusal_text(finding_types[kind].title).s, finding_types[kind].name);
    assert_contains(kind_refusal_text("Bad cable, 12 errors").s, "physical_errors");
    assert_contains(kind_refusal_text("link-down").s, "write link_down");
    assert_contains(kind_refusal_text("Technologies").s, "in quotes");
}

TEST(a_file_may_come_and_go_and_is_not_read_while_it_is_being_saved)
{
    struct text folder = scratch_folder(), path = text_of("%s/ignore", folder.s), error;
    struct silence_store store = {path.s};
    assert_int_equal(silence_store_refresh(&store, 0, &error), SILENCES_UNREADABLE);
    store = (struct silence_store){path.s, .may_be_absent = true};
    assert_int_equal(silence_store_refresh(&store, 0, &error), SILENCES_REMOVED);
    assert_int_equal(silence_store_refresh(&store, 0, &error), SILENCES_UNCHANGED);
    put_text(path.s, "we", "h1\n");
    assert_int_equal(settle(&store, &error), SILENCES_CHANGED);
    put_text(path.s, "we", "");
    assert_int_equal(silence_store_refresh(&store, 0, &error), SILENCES_SETTLING);
    assert_int_equal(store.list.count, 1);
    put_text(path.s, "we", "h1\nh2\n");
    assert_int_equal(settle(&store, &error), SILENCES_CHANGED);
    assert_int_equal(store.list.count, 2);
    unlink(path.s);
    assert_int_equal(settle(&store, &error), SILENCES_REMOVED);
    assert_int_equal(store.list.count, 0);
    silence_store_release(&store);
    scratch_folder_remove(folder.s);
}

static bool names_h2(const void *context, const struct silence *silence)
{
    return !strcmp(silence->matcher.what, "h2");
}

TEST(an_edit_keeps_every_other_byte)
{
    struct text error, path = scratch_file("# ours\r\n\r\nh2 # a\r\n  h1\t# h2\r\nh2/1");
    struct ignore_edit edit = {path.s, NOW};
    silence_list removed = {0};
    assert_true(ignore_edit_add(&edit, "h3\nh2\n", &error));
    assert_true(ignore_edit_remove(&edit, names_h2, NULL, &removed, &error));
    assert_int_equal(removed.count, 3);
    assert_string_equal(text_in(path.s).s, "# ours\r\n\r\n  h1\t# h2\r\nh3\r\n");
    silence_list_release(&removed);
}

TEST(an_edit_that_cannot_take_effect_changes_nothing)
{
    struct text error, path = scratch_file("h1 nonsense");
    struct ignore_edit edit = {path.s, NOW};
    assert_false(ignore_edit_add(&edit, "h3\n", &error));
    assert_contains(error.s, "line 1");
    int holder = open(path.s, O_RDONLY | O_CLOEXEC);
    assert_int_equal(flock(holder, LOCK_EX), 0);
    assert_false(ignore_edit_add(&edit, "h3\n", &error));
    assert_contains(error.s, "lock");
    close(holder);
    assert_string_equal(text_in(path.s).s, "h1 nonsense");
}

static struct text random_words(uint64_t *seed)
{
    static const char *const pieces[] = {"\n",    "\r", "#",   "\"",  " ",           ",",    ";",
                                         "*",     "h1", "n22", "/3",  "link_down",   "by=x", "\xFF",
                                         "[1-2]", "\t", "h1",  "n22", "\xEF\xBB\xBF"};
    struct text text = {0};
    for (uint64_t left = random_below(seed, 6); left; left--)
        text_add(&text, "%s", pieces[random_below(seed, COUNT_OF(pieces))]);
    return text;
}

TEST(whatever_is_typed_becomes_one_rule_that_reads_back_the_same)
{
    uint64_t seed = 25;
    size_t accepted = 0;
    struct text path = scratch_file(""), error;
    for (int round = 0; round < 1500; round++) {
        struct text subject = random_words(&seed), reason = random_words(&seed),
                    author = random_words(&seed);
        struct silence_terms terms = {
            NOW, silence_end_after(NOW, (micros)random_below(&seed, 400 * DAY)), reason.s,
            author.s};
        struct silence wanted;
        silence_list list = {0};
        if (ignore_subject_parse("--silence", subject.s, &wanted, &error)) {
            FILE *file = fopen(path.s, "we");
            ignore_write_subject(file, subject.s, &terms);
            fclose(file);
            if (!ignore_file_read(path.s, NOW, &list, &error) || list.count != 1)
                fail_msg("'%s' became '%s'", subject.s, text_in(path.s).s);
            assert_int_equal(silence_place_id(&list.items->matcher),
                             silence_place_id(&wanted.matcher));
            assert_string_equal(list.items->matcher.kind, wanted.matcher.kind);
            assert_int_equal(list.items->end, terms.end);
            assert_int_equal(list.items->made, NOW);
            accepted++;
        }
        silence_release(&wanted);
        silence_list_release(&list);
    }
    assert_true(accepted > 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_keeps_its_reason_and_its_end),
        cmocka_unit_test(terms_come_in_any_order_and_a_time_may_have_a_zone),
        cmocka_unit_test(a_silence_of_this_run_outlives_a_reload_and_either_sort_can_be_lifted),
        cmocka_unit_test(a_bad_rule_says_what_is_wrong_once_and_keeps_the_old_ones),
        cmocka_unit_test(the_screens_words_lead_to_their_kind),
        cmocka_unit_test(a_file_may_come_and_go_and_is_not_read_while_it_is_being_saved),
        cmocka_unit_test(an_edit_keeps_every_other_byte),
        cmocka_unit_test(an_edit_that_cannot_take_effect_changes_nothing),
        cmocka_unit_test(whatever_is_typed_becomes_one_rule_that_reads_back_the_same),
    };
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
    tzset();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
