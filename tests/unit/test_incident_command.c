/* What the --on-incident command is told, and what becomes of a command that misbehaves. */
#include "app/incidents/told_incidents.h"
#include "support/rig.h"
#include "support/unit.h"

#include <fcntl.h>
#include <json.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static struct incident_timing timing;
static struct text folder, script, logged;
static struct incident_command *command;
static struct told_incidents *told;

static void keep_message(void *context, const char *message)
{
    text_join(&logged, "\n", message);
}

static int set_up(void **state)
{
    timing = (struct incident_timing){MILLISECOND, MINUTE,      MINUTE,     MILLISECOND,
                                      MILLISECOND, MILLISECOND, MILLISECOND};
    folder = scratch_folder();
    logged = (struct text){0};
    return 0;
}

static int tear_down(void **state)
{
    scratch_folder_remove(folder.s);
    ev_loop_destroy(EV_DEFAULT);
    return 0;
}

static struct text path_of(const char *name)
{
    return text_of("%s/%s", folder.s, name);
}

static void start(const char *shell_line)
{
    script = text_of("cd %s; %s", folder.s, shell_line);
    command = incident_command_open(
        &(struct incident_command_request){script.s, folder.s, &timing, EV_DEFAULT, keep_message});
    told = told_incidents_open(command, folder.s);
}

static void stop(void)
{
    told_incidents_close(told);
    incident_command_close(command);
}

static void add(const char *lines)
{
    incident_command_add(command, lines, strlen(lines));
}

static void await_message(const char *part)
{
    while (!strstr(logged.s, part))
        assert_true(ev_run(EV_DEFAULT, EVRUN_ONCE) || strstr(logged.s, part));
}

static struct text content_of(const char *name)
{
    struct text content = {0};
    FILE *file = fopen(path_of(name).s, "r");
    if (file) {
        content.length = fread(content.s, 1, sizeof content.s - 1, file);
        fclose(file);
    }
    return content;
}

static const char *member(struct json_object *object, const char *name)
{
    return json_object_get_string(json_object_object_get(object, name));
}

/* This restarts the command, and gives its new lines, as "error link_down, cleared link_down". */
static struct text news(void)
{
    struct text all = {0};
    char line[4096];
    stop();
    FILE *file = fopen(path_of("got").s, "r");
    while (file && fgets(line, sizeof line, file)) {
        struct json_object *object = json_tokener_parse(line);
        const char *cause = member(object, "cause");
        assert_string_equal(member(object, "kind"), cause ? "finding_ended" : "finding_began");
        text_join(&all, ", ", cause ? cause : member(object, "severity"));
        text_add(&all, " %s", member(json_object_object_get(object, "finding"), "kind"));
        json_object_put(object);
    }
    if (file)
        fclose(file);
    unlink(path_of("got").s);
    start("cat >>got");
    return all;
}

static void watch(struct rig *rig, int seconds)
{
    for (int second = 0; second < seconds; second++) {
        rig_run(rig, 1);
        told_incidents_update(told, rig->fabric, "rig");
    }
}

static void narrow(struct rig *rig, const char *host, bool is_narrow)
{
    model_limit(rig_port(rig, host, 1), is_narrow ? WIDTH_1X : ~0U, ~0U);
}

static struct text news_of(struct rig *rig)
{
    told_incidents_update(told, rig->fabric, "rig");
    return news();
}

/* This puts findings in place of the rules' own, so that each change can be made alone. */
static void set_findings(struct rig *rig, const struct finding *findings, size_t count)
{
    rig->fabric->findings.count = 0;
    for (size_t i = 0; i < count; i++)
        VECTOR_ADD(&rig->fabric->findings, findings[i]);
}

TEST(each_change_of_an_incident_is_told_once)
{
    struct rig *rig = rig_tree(2, 4, 2);
    narrow(rig, "h2", true);
    rig_run(rig, 3);
    model_plug(rig_port(rig, "h3", 1), false);
    rig_run(rig, 3);
    assert_true(rig->fabric->findings.count >= 2);
    struct finding pair[] = {rig->fabric->findings.items[0], rig->fabric->findings.items[1]};
    start("cat >>got");

    pair[0].severity = SEVERITY_INFO;
    set_findings(rig, pair, 1);
    assert_string_equal(news_of(rig).s, "");
    pair[0].severity = SEVERITY_WARNING;
    set_findings(rig, pair, 2);
    assert_string_equal(news_of(rig).s, "warning degraded_width, warning link_down");
    assert_string_equal(news_of(rig).s, "");
    pair[0].severity = SEVERITY_ERROR;
    set_findings(rig, pair, 2);
    assert_string_equal(news_of(rig).s, "worsened degraded_width, error degraded_width");
    pair[0].severity = SEVERITY_WARNING;
    set_findings(rig, pair, 2);
    assert_string_equal(news_of(rig).s, "");
    pair[0].silenced = true;
    set_findings(rig, pair, 2);
    assert_string_equal(news_of(rig).s, "silenced degraded_width");

    /* A warning with an error among its parts is an error. */
    pair[0].silenced = false;
    pair[0].parts = pair[1].parts = 1;
    pair[1].part_of = pair[0].key;
    pair[1].severity = SEVERITY_ERROR;
    set_findings(rig, pair, 2);
    assert_string_equal(news_of(rig).s, "merged link_down, error degraded_width");
    told_incidents_withdraw(told, "rig");
    assert_string_equal(news().s, "unwatched degraded_width");
    stop();
    assert_string_equal(logged.s, "");
    rig_free(rig);
}

TEST(a_restart_tells_only_what_changed_meanwhile)
{
    const micros wall = 1798000000 * SECOND;
    struct rig *rig = rig_tree(2, 4, 2);
    narrow(rig, "h2", true);
    rig_start_recorder(rig, folder.s, wall);
    start("cat >>got");
    watch(rig, 3);
    model_plug(rig_port(rig, "h3", 1), false);
    watch(rig, 5);
    assert_string_equal(news().s, "error degraded_width, warning link_down");
    rig_stop_recorder(rig);
    narrow(rig, "h2", false);
    rig_wait(rig, 60);
    rig_start_recorder(rig, folder.s, wall + 68 * SECOND);
    watch(rig, 5);
    /* The new cable took h2's link down once, and h3's is still down. */
    assert_string_equal(news().s, "cleared degraded_width, warning link_down");
    assert_int_equal(rig->fabric->findings.count, 2);
    watch(rig, 5);
    assert_string_equal(news().s, "");
    stop();
    rig_stop_recorder(rig);
    rig_free(rig);
}

TEST(damaged_files_give_the_command_nothing_but_whole_lines)
{
    static const char *const files[][2] = {
        {"incidents-told", "\n1\n1 error\n1 error {\"kind\":\nx error {}\n2 error {}"},
        {"incidents-to-tell", "{\"n\":1}\n\nrubbish\n{\"n\":"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        FILE *file = fopen(path_of(files[i][0]).s, "w");
        fputs(files[i][1], file);
        fclose(file);
    }
    start("cat >>got");
    told_incidents_withdraw(told, "rig");
    stop();
    assert_string_equal(content_of("got").s, "{\"n\":1}\n");
}

TEST(a_storm_is_two_calls_and_loses_no_line)
{
    enum { LINES = 20000 };
    timing.first_pause = timing.longest_pause = HOUR;
    start("cat >>got; echo >>calls");
    for (int line = 0; line < LINES; line++) {
        add(text_of("{\"n\":%9d}\n", line).s);
        ev_run(EV_DEFAULT, line ? EVRUN_NOWAIT : EVRUN_ONCE);
    }
    stop();
    char line[32];
    int count = 0;
    FILE *file = fopen(path_of("got").s, "r");
    while (fgets(line, sizeof line, file))
        assert_string_equal(line, text_of("{\"n\":%9d}\n", count++).s);
    fclose(file);
    assert_int_equal(count, LINES);
    assert_in_range(content_of("calls").length, 1, 2);
}

TEST(a_failure_is_logged_and_its_lines_are_given_again)
{
    start("test -e failed && exec cat >>got; : >failed; printf 'a\\nno \\033route\\n' >&2; exit 7");
    add("{1}\n");
    await_message("failed with status 7 (no ?route); it gets its 1 line again in");
    add("{2}\n");
    await_message("works again");
    stop();
    assert_string_equal(content_of("got").s, "{1}\n{2}\n");
}

TEST(lines_that_a_missing_command_did_not_take_outlast_the_run)
{
    start("./absent");
    add("{1}\n");
    stop();
    assert_contains(logged.s, "failed with status 127");
    assert_contains(logged.s, "gets its 1 line at the next start");
    for (int run = 0; run < 2; run++) {
        start("cat >>got");
        stop();
    }
    assert_string_equal(content_of("got").s, "{1}\n");
}

TEST(a_hung_command_is_killed_with_its_children)
{
    char byte;
    assert_int_equal(mkfifo(path_of("alive").s, 0600), 0);
    timing.limit_at_exit = 50 * MILLISECOND;
    start("sleep 600 >alive & wait");
    add("{1}\n");
    ev_run(EV_DEFAULT, EVRUN_ONCE);
    /* This returns once the child has the other end, and the read returns once the child is dead.
     */
    int alive = open(path_of("alive").s, O_RDONLY);
    stop();
    assert_int_equal(read(alive, &byte, 1), 0);
    close(alive);
    assert_string_equal(logged.s,
                        "The --on-incident command did not end within 50 ms and was killed.\n"
                        "The --on-incident command gets its 1 line at the next start.");
}

TEST(a_command_that_only_talks_is_killed_at_its_limit)
{
    timing.limit = timing.limit_at_exit = 30 * MILLISECOND;
    start("yes");
    add("{1}\n");
    await_message("did not end within 30 ms and was killed");
    stop();
}

TEST(input_that_is_not_read_is_logged_and_holds_nothing_up)
{
    start("true");
    for (int line = 0; line < 3000; line++)
        add(text_of("{%100d}\n", line).s);
    stop();
    assert_string_equal(logged.s, "The --on-incident command ended without reading 3000 lines.");
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(each_change_of_an_incident_is_told_once),
        IN_FOLDER(a_restart_tells_only_what_changed_meanwhile),
        IN_FOLDER(damaged_files_give_the_command_nothing_but_whole_lines),
        IN_FOLDER(a_storm_is_two_calls_and_loses_no_line),
        IN_FOLDER(a_failure_is_logged_and_its_lines_are_given_again),
        IN_FOLDER(lines_that_a_missing_command_did_not_take_outlast_the_run),
        IN_FOLDER(a_hung_command_is_killed_with_its_children),
        IN_FOLDER(a_command_that_only_talks_is_killed_at_its_limit),
        IN_FOLDER(input_that_is_not_read_is_logged_and_holds_nothing_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
