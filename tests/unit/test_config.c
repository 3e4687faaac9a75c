/* The table of options, and the command line that feeds it. */
#include "app/config/command_line.h"
#include "app/config/option_table.h"
#include "support/unit.h"

static struct config config;
static struct text error, line;
static char *words[32];

static int set_up(void **state)
{
    config_init(&config);
    return 0;
}

static int tear_down(void **state)
{
    config_release(&config);
    return 0;
}

static bool parse(const char *arguments)
{
    int count = 0;
    line = text_of("ibfabtop %s", arguments);
    for (char *rest = line.s; (words[count] = strsep(&rest, " "));)
        count++;
    config_release(&config);
    config_init(&config);
    return command_line_parse(&config, count, words, &error) && config_validate(&config, &error);
}

TEST(an_option_is_set_by_its_name_without_a_command_line)
{
    assert_true(option_set(&config, "delay", "0.5", &error));
    assert_true(option_set(&config, "m_key", "0x1234", &error));
    assert_true(option_set(&config, "mouse", NULL, &error));
    assert_true(option_set(&config, "demo", NULL, &error));
    assert_int_equal(config.probe.delay, SECOND / 2);
    assert_int_equal(config.probe.engine.m_key, 0x1234);
    assert_true(config.show.mouse);
    assert_string_equal(config.demo, "cluster");
    assert_false(option_set(&config, "dealy", "1", &error));
    assert_false(option_set(&config, "mouse", "yes", &error));
    assert_false(option_set(&config, "top", NULL, &error));
    assert_contains(error.s, "needs a value (N)");
}

TEST(no_name_or_letter_has_two_rows)
{
    for (size_t i = 0; i < option_count; i++) {
        const struct option_type *type = &option_types[i];
        assert_true(!type->name || option_find(type->name) == type);
        for (size_t j = 0; type->letter && j < i; j++)
            assert_int_not_equal(option_types[j].letter, type->letter);
    }
}

TEST(the_command_line_gives_pairs_and_a_command_and_hides_the_key)
{
    assert_true(parse("--compare a b --top 3"));
    assert_string_equal(config.compared[0], "a");
    assert_string_equal(config.compared[1], "b");
    assert_int_equal(config.show.top, 3);
    assert_true(parse("-y 0x77 -- make --check"));
    assert_int_equal(config.probe.engine.m_key, 0x77);
    assert_string_equal(words[2], "xxxx");
    assert_string_equal(config.show.command[1], "--check");
    assert_false(command_line_has_check(words));
}

TEST(a_refusal_names_its_cause)
{
    static const char *const cases[][2] = {
        {"--top", "--top needs a value (N)"},
        {"--top 0", "--top: '0' is no whole number from 1"},
        {"--local=1", "--local takes no value"},
        {"--mkey=secret", "unknown option --mkey; see"},
        {"--expect-sped=NDR", "unknown option --expect-sped; see --help, or try --expect-speed"},
        {"--max-mads=0.5", "it must be at least 1"},
        {"-q", "unknown option -q"},
        {"--compare a", "--compare: it needs two recordings"},
        {"--compare a b --compare a c", "--compare is given twice"},
        {"--job 1 --job 2", "--job is given twice"},
        {"stray", "unexpected 'stray'"},
        {"--", "no command after --"},
        {"--demo --local", "give only one of"},
        {"--replay a -P 1", "choose a live port"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(parse(cases[i][0]));
        assert_contains(error.s, cases[i][1]);
    }
    assert_true(parse("--job 1 --job 1"));
}

TEST(a_variant_leaves_the_original_as_it_was)
{
    assert_true(parse("--demo --hosts h[1-2] --record r --keep-going -- true"));
    struct config local = config_for_local_ports(&config);
    assert_true(local.local && !local.demo && !local.record.file && !local.selection.hosts.count);
    assert_true(!config.local && config.demo && config.record.file);
    assert_int_equal(config.selection.hosts.count, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_option_is_set_by_its_name_without_a_command_line),
        cmocka_unit_test(no_name_or_letter_has_two_rows),
        cmocka_unit_test(the_command_line_gives_pairs_and_a_command_and_hides_the_key),
        cmocka_unit_test(a_refusal_names_its_cause),
        cmocka_unit_test(a_variant_leaves_the_original_as_it_was),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
