/* The settings file: its text, the runs that each line bears on, and what overrides it. */
#include "app/config/load.h"
#include "app/config/option_table.h"
#include "app/modes/modes.h"
#include "base/file_trust.h"
#include "base/text_file.h"
#include "store/settings_file.h"
#include "support/unit.h"

#include <ctype.h>
#include <unistd.h>

#define EXAMPLE FIXTURES "../../packaging/ibfabtop.conf"

static struct config config;
static struct text error, line, folder, path;
static char *words[32];

static int set_up(void **state)
{
    folder = scratch_folder();
    path = text_of("%s/site.conf", folder.s);
    setenv("IBFABTOP_SETTINGS", path.s, true);
    setenv("IBFABTOP_FOLDER", "/dev/null", true);
    config_init(&config);
    return 0;
}

static int tear_down(void **state)
{
    config_release(&config);
    scratch_folder_remove(folder.s);
    return 0;
}

static void write_file(const char *text)
{
    FILE *file = fopen(path.s, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    assert_int_equal(chmod(path.s, 0644), 0);
}

static bool load(const char *arguments)
{
    int count = 0;
    line = text_of("ibfabtop%s%s", *arguments ? " " : "", arguments);
    for (char *rest = line.s; (words[count] = strsep(&rest, " "));)
        count++;
    config_release(&config);
    config_init(&config);
    return config_load(&config, count, words, &error);
}

static void must_load(const char *arguments)
{
    if (!load(arguments))
        fail_msg("%s: %s", arguments, error.s);
}

/* The caller frees the text. */
static char *shown(void)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    assert_true(show_settings(&config, out, &error));
    fclose(out);
    return text;
}

static void write_example_with_every_line(void)
{
    struct text_file example;
    FILE *file = fopen(path.s, "we");
    assert_true(text_file_open(&example, EXAMPLE, MAX_SETTINGS_BYTES, &error));
    for (char *text; (text = text_file_next(&example));)
        fprintf(file, "%s\n", text + (text[0] == '#' && isalpha((unsigned char)text[1])));
    text_file_close(&example);
    fclose(file);
    assert_int_equal(chmod(path.s, 0644), 0);
}

TEST(the_example_sets_nothing_and_offers_every_setting)
{
    must_load("--settings " EXAMPLE);
    assert_int_equal(config.settings.count, 1);
    write_example_with_every_line();
    must_load("");
    for (size_t i = 0; i < option_count; i++)
        if (option_types[i].from_file && !config_setting(&config, option_types[i].name, FROM_FILE))
            fail_msg("packaging/ibfabtop.conf lacks %s", option_types[i].name);
}

TEST(one_file_serves_every_kind_of_run)
{
    static const char *const runs[] = {"",
                                       "--check",
                                       "--check --format prometheus -o m",
                                       "--local",
                                       "--local --check",
                                       "--local --check --record-dir d",
                                       "--record-dir d --format prometheus -o m",
                                       "--format prometheus -o m",
                                       "--record f",
                                       "--follow d",
                                       "--follow d --format prometheus -o m",
                                       "--replay d --summary",
                                       "--compare a b",
                                       "--history d",
                                       "--demo=week --history",
                                       "--verify a/1 --record-dir d",
                                       "--forget a --record-dir d",
                                       "--load f",
                                       "--demo",
                                       "--bundle b",
                                       "--save-reference r",
                                       "--hosts a -- true"};
    write_example_with_every_line();
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        must_load(runs[i]);
}

TEST(what_describes_the_site_judges_only_the_site)
{
    write_file("expect-links = 8\nreference = r\nignore = i\nnode-name-map = n\nkeep = 2d\n");
    must_load("--check");
    assert_true(config.policy.expected_links == 8 && config.reference && config.show.ignore_file);
    assert_int_equal(config.record.limits.age, 0);
    must_load("--record-dir d");
    assert_int_equal(config.record.limits.age, 2 * DAY);
    must_load("--local");
    assert_true(config.policy.expected_links == 8 && !config.reference && config.show.ignore_file);
    must_load("--save-reference r");
    assert_null(config.reference);
    static const char *const others[] = {"--load f", "--demo", "--replay f"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        must_load(others[i]);
        assert_true(!config.policy.expected_links && !config.reference && !config.show.ignore_file);
        assert_non_null(config.name_map);
    }
}

TEST(an_option_overrides_a_line_whole)
{
    write_file("keep = 30d\nkeep = 5GB\nCa = a,b\nmouse = yes\nreference = r\nmetrics = full\n");
    must_load("--record-dir d --default metrics=lean --default delay=3");
    assert_true(config.record.limits.age == 30 * DAY && config.record.limits.bytes);
    assert_true(config.show.mouse && !config.show.lean_metrics && !config.warning.length);
    assert_int_equal(config.probe.delay, 3 * SECOND);
    must_load("-C c --no-mouse --no-reference --no-metrics --default metrics=lean");
    assert_true(!config.show.mouse && !config.reference && !config.show.lean_metrics);
    assert_string_equal(config.adapter, "c");
    must_load("--record-dir d --keep 7d");
    assert_true(config.record.limits.age == 7 * DAY && !config.record.limits.bytes);
    assert_contains(config.warning.s, "--keep overrides line 1 of");
    must_load("--no-settings");
    assert_null(config.adapter);
    assert_false(load("--mouse --no-mouse"));
    assert_contains(error.s, "do not go together");
    assert_false(load("--default m_key=1"));
}

TEST(a_line_is_read_as_people_type_it)
{
    static const char *const cases[][2] = {
        {"label=a b", "a b"},
        {"\xEF\xBB\xBF[site]\r\n\r\n; note\r\n\t LABEL\t=\ta b \r\n", "a b"},
        {"--label a b", "a b"},
        {"--label=a=b", "a=b"},
        {"label\u00A0=\u00A0a", "a"},
        {"Label: a:b", "a:b"},
        {"label = a # b", "a"},
        {"label = a ; b", "a"},
        {"label = a#b;c", "a#b;c"},
        {"label = \"a # b\" # c", "a # b"},
        {"label = ' a ; \"b\"'", " a ; \"b\""},
        {"label = Bob's # and Ann's", "Bob's"},
        {"label = a\nlabel = \"a\"", "a"},
        {"mouse = no\n  label = a", "a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file(cases[i][0]);
        must_load("");
        assert_string_equal(config.label, cases[i][1]);
    }
    write_file(text_of("# %0300d\nAdapter = x\nM-Key = 0x12\nexpect_links = 2\nCheck Routes = ON\n"
                       "reference = sub/%0250d\nignore = /i\n",
                       0, 0)
                   .s);
    must_load("");
    assert_string_equal(config.adapter, "x");
    assert_true(config.probe.engine.m_key == 0x12 && config.probe.check_routes);
    assert_int_equal(config.policy.expected_links, 2);
    assert_string_equal(config.reference, text_of("%s/sub/%0250d", folder.s, 0).s);
    assert_string_equal(config.show.ignore_file, "/i");
}

TEST(a_command_keeps_its_semicolons_and_quotes)
{
    char command[] = " \"/a b\" ; mail -s 'x # y' --to=\"a #b\" root # note";
    assert_string_equal(settings_file_value(command, true),
                        "\"/a b\" ; mail -s 'x # y' --to=\"a #b\" root");
}

TEST(a_refusal_names_the_line_and_the_cause_and_never_a_key)
{
    static const char *const cases[][2] = {
        {"expect-sped = NDR", "no setting 'expect-sped'; the nearest is 'expect-speed'"},
        {"Dealy = 2", "the nearest is 'delay'"},
        {"adaptor = a", "the nearest is 'Ca'"},
        {"allow-writes = no", "allow-writes writes to the fabric"},
        {"clear_saturated = yes", "writes to the fabric"},
        {"check = yes", "check chooses what one run does"},
        {"record-dir = d", "chooses what one run does"},
        {"settings = other", "chooses what one run does"},
        {"keep = soon", "keep: 'soon' is neither"},
        {"mouse", "mouse: it must be yes or no"},
        {"reference =", "reference: it needs a value (FILE)"},
        {"top = 4", "top has another value on line 1"},
        {"[site", "expected name = value"},
        {"m_key = 0x5ec2e7z", "m_key: it must be a number"},
        {"mkey = 0x5ec2e7", "the nearest is 'm_key'"},
        {"m_key0x5ec2e7", "no setting 'm_key...'"},
        {"0x5ec2e7", "expected a setting's name"},
        {"fedc5ec2e7 = m_key", "expected a setting's name"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file(text_of("top = 3\n\n%s\n", cases[i][0]).s);
        assert_false(load("--demo"));
        assert_contains(error.s, "site.conf, line 3: ");
        assert_contains(error.s, cases[i][1]);
        assert_null(strstr(error.s, "5ec2e7"));
        must_load("--help");
    }
}

TEST(any_value_is_read_back_as_it_was_written)
{
    static const char alphabet[] = "ab #;\"'=\t";
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char value[9] = "", written[64] = "";
        for (size_t i = random_below(&seed, sizeof value); i-- > 0;)
            value[i] = alphabet[random_below(&seed, sizeof alphabet - 1)];
        FILE *out = fmemopen(written, sizeof written, "w");
        size_t length = settings_file_write_value(out, value);
        fputs(" # \"a\" isn't b", out);
        fclose(out);
        assert_int_equal(strstr(written + length, " # \"a\" isn't") - written, length);
        assert_string_equal(settings_file_value(written, round % 2), value);
    }
}

TEST(what_is_shown_names_its_source_and_can_be_saved)
{
    write_file("m_key = 0x5ec2e7\ndelay = 2\nkeep = 3d\ntop = 4\nconfig = /dev/null\n");
    must_load("--top 5 --label a;b --mouse --show-settings");
    char *text = shown();
    assert_null(strstr(text, "5ec2e7"));
    assert_contains(text, text_of("# %s:2\n", path.s).s);
    assert_contains(text, "site.conf:3, not used by this run\n");
    assert_contains(text, "# command line, in place of line 4\n");
    assert_contains(text, "\n#threshold = 10 ");
    write_file(text);
    free(text);
    must_load("--record-dir d");
    assert_true(config.probe.delay == 2 * SECOND && config.record.limits.age == 3 * DAY);
    assert_true(config.show.top == 5 && config.show.mouse && !config.policy.threshold_alarms);
    assert_string_equal(config.label, "a;b");
}

static bool is_trusted(const char *name)
{
    struct stat status;
    assert_int_equal(stat(name, &status), 0);
    return file_is_trusted(name, &status, &error);
}

TEST(a_file_is_trusted_only_if_nobody_else_can_change_it)
{
    struct text other = scratch_folder(), link = text_of("%s/link", other.s);
    struct stat status;
    write_file("");
    assert_int_equal(symlink(path.s, link.s), 0);
    assert_true(is_trusted(path.s) && is_trusted(link.s));
    const struct {
        const char *name;
        mode_t loose, tight;
        const char *why;
    } cases[] = {{path.s, 0664, 0644, "its group can write to the file"},
                 {path.s, 0646, 0644, "everybody can write to the file"},
                 {folder.s, 0777, 0700, "everybody can write to the folder"},
                 {other.s, 0770, 0700, "its group can write to the folder"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(chmod(cases[i].name, cases[i].loose), 0);
        assert_false(is_trusted(link.s));
        assert_contains(error.s, cases[i].why);
        assert_int_equal(chmod(cases[i].name, cases[i].tight), 0);
    }
    assert_int_equal(stat(path.s, &status), 0);
    status.st_ino++;
    assert_false(file_is_trusted(path.s, &status, &error));
    assert_contains(error.s, "replaced");
    status.st_uid = geteuid() + 1;
    assert_false(file_is_trusted(path.s, &status, &error));
    assert_contains(error.s, "belongs to user");
    unlink(link.s);
    scratch_folder_remove(other.s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_example_sets_nothing_and_offers_every_setting),
        cmocka_unit_test(one_file_serves_every_kind_of_run),
        cmocka_unit_test(what_describes_the_site_judges_only_the_site),
        cmocka_unit_test(an_option_overrides_a_line_whole),
        cmocka_unit_test(a_line_is_read_as_people_type_it),
        cmocka_unit_test(a_command_keeps_its_semicolons_and_quotes),
        cmocka_unit_test(a_refusal_names_the_line_and_the_cause_and_never_a_key),
        cmocka_unit_test(any_value_is_read_back_as_it_was_written),
        cmocka_unit_test(what_is_shown_names_its_source_and_can_be_saved),
        cmocka_unit_test(a_file_is_trusted_only_if_nobody_else_can_change_it),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
