/* Checks of one host, one after another, on a fake clock. */
#include "app/forget_checks.h"
#include "app/monitor/check_memory.h"
#include "core/findings/findings.h"
#include "store/state_folder.h"
#include "support/unit.h"

#include <pwd.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ADAPTERS = 2 };

static struct host_model {
    struct text folder;
    struct moment now;
    micros delay;
    int sweeps;
    struct adapter_model {
        uint64_t guid; /* 0 if the check does not read it */
        uint32_t driver_load;
        bool is_down, hides_counters;
        uint64_t total[COUNTER_COUNT];
    } adapters[ADAPTERS];

    /* These are of the latest check. */
    struct last_check last;
    struct text alarms, sentences, notices;
} host;

static uint64_t *const total = host.adapters[0].total;

static struct moment read_clocks(void)
{
    return host.now;
}

static void pass(micros span)
{
    host.now.steady += span;
    host.now.wall += span;
}

static void sweep(const struct sink *sink, bool is_first)
{
    for (const struct adapter_model *each = host.adapters; each < host.adapters + ADAPTERS;
         each++) {
        struct port_key key = {each->guid, 1};
        struct reading sample = {READING_COUNTERS, host.now.steady, key,
                                 .counters = {{NARROW_COUNTERS}}};
        struct port_info info = {.state = each->is_down ? STATE_DOWN : STATE_ACTIVE};
        memcpy(sample.counters.narrow.value, each->total, sizeof each->total);
        if (each->guid && is_first)
            sink_put(sink, &(struct reading){READING_PORT, host.now.steady, key, .port = info});
        if (each->guid && !each->is_down && !each->hides_counters)
            sink_put(sink, &sample);
    }
    sink_put(sink, &(struct reading){READING_SWEEP, host.now.steady,
                                     .sweep = {host.now.wall, 0, host.delay}});
}

static void announce(const struct sink *sink)
{
    sink_put(sink, &(struct reading){READING_ORIGIN, .origin = {ORIGIN_LOCAL}});
    for (const struct adapter_model *each = host.adapters; each < host.adapters + ADAPTERS;
         each++) {
        struct node_info node = {
            .type = NODE_CA, .port_count = 1, .driver_load = each->driver_load};
        if (each->guid)
            sink_put(sink, &(struct reading){
                               READING_NODE, host.now.steady, {each->guid, 1}, .node = node});
    }
    sink_put_phase(sink, host.now.steady, PHASE_RUNNING, "");
}

static void take_notice(void *context, const struct event *event, const struct finding *finding)
{
    if (event->kind == EVENT_NOTICE)
        text_join(&host.notices, " ", event_sentence(event).s);
}

/* Returns the kinds of the alarms, each with a mark if it is an error. */
static const char *check_after(micros gap)
{
    struct policy policy = policy_default();
    struct fabric *fabric = fabric_new(&policy);
    struct check_memory *memory = check_memory_open(&(struct check_memory_request){
        host.folder.s, fabric, fabric_sink(fabric), &host.last, read_clocks});
    struct sink sink = check_memory_sink(memory);
    fabric->event_sink = (struct event_sink){take_notice};
    host.alarms = host.sentences = host.notices = (struct text){0};
    pass(gap);
    announce(&sink);
    for (int i = 0; i < host.sweeps; i++) {
        pass(i ? host.delay : 0);
        sweep(&sink, i == 0);
    }
    FOR_EACH (finding, &fabric->findings) {
        if (finding->severity == SEVERITY_INFO)
            continue;
        text_add(&host.alarms, "%s%s", finding_types[finding->kind].name,
                 finding->severity == SEVERITY_ERROR ? "!" : "");
        text_add(&host.sentences, "%s", finding_explain(fabric, finding).what.s);
    }
    check_memory_close(memory);
    fabric_free(fabric);
    return host.alarms.s;
}

#define assert_check(gap, alarms) assert_string_equal(check_after(gap), alarms)

/* Each test begins after a first check, which has found old totals and no fault. */
static int begin(void **state)
{
    host = (struct host_model){
        scratch_folder(), {1, MINUTE, 20000 * DAY}, 200 * MILLISECOND, 2, {{0xA, 1}, {0xB, 1}}};
    total[LINK_DOWNED] = 30;
    total[SYMBOL_ERRORS] = 700;
    total[XMIT_DATA] = 5000;
    assert_check(0, "");
    assert_int_equal(host.last.age, 0);
    return 0;
}

static int end(void **state)
{
    scratch_folder_remove(host.folder.s);
    return 0;
}

static void reboot(void)
{
    host.now.boot_id++;
    host.now.steady = 0;
    for (int i = 0; i < ADAPTERS; i++)
        host.adapters[i].driver_load++;
}

TEST(drops_between_two_checks_are_a_flap_for_six_hours)
{
    total[LINK_DOWNED] += 40;
    assert_check(2 * HOUR, "link_flap");
    assert_contains(host.sentences.s, "40 times, the last within the past 2 h");
    assert_int_equal(host.last.age, 2 * HOUR);
    for (int i = 0; i < 5; i++)
        assert_check(HOUR + 11 * MINUTE, "link_flap");
    assert_contains(host.sentences.s, "40 times, the last within the past 8 h");
    assert_check(6 * MINUTE, "");
}

TEST(drops_add_up_over_several_checks)
{
    total[LINK_DOWNED]++;
    assert_check(5 * MINUTE, "link_down");
    assert_check(9 * MINUTE, "link_down");
    assert_check(2 * MINUTE, "");
    total[LINK_DOWNED]++;
    assert_check(2 * HOUR, "link_flap");
    assert_contains(host.sentences.s, "2 times");
    assert_check(4 * HOUR, "link_flap");
    total[LINK_DOWNED]++;
    assert_check(3 * HOUR, "link_down");
}

TEST(an_outage_that_a_check_saw_is_not_counted_again)
{
    host.adapters[0].is_down = true;
    total[LINK_DOWNED]++;
    assert_check(5 * MINUTE, "link_down");
    assert_contains(host.sentences.s, "within the past 5 min, and is still down");
    assert_check(5 * MINUTE, "link_down");
    host.adapters[0].is_down = false;
    total[XMIT_DISCARDS] += 500;
    assert_check(10 * MINUTE, "");
    total[LINK_DOWNED]++;
    assert_check(HOUR, "link_flap");
}

TEST(growth_is_weighed_against_the_length_of_the_gap)
{
    static const struct {
        micros gap;
        enum counter counter;
        uint64_t growth;
        const char *alarms;
    } cases[] = {{30 * DAY, LINK_DOWNED, 2, ""},
                 {HOUR, LINK_DOWNED, 1, "link_down"},
                 {DAY, LINK_DOWNED, 40, "link_flap"},
                 {30 * DAY, SYMBOL_ERRORS, 40, ""},
                 {10 * MINUTE, SYMBOL_ERRORS, 1, ""},
                 {2 * HOUR, SYMBOL_ERRORS, 900, "physical_errors!"},
                 {30 * DAY, SYMBOL_ERRORS, 9000, "physical_errors!"},
                 {30 * DAY, XMIT_DISCARDS, 40, ""},
                 {5 * MINUTE, XMIT_DISCARDS, 40, "discards"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        total[cases[i].counter] += cases[i].growth;
        total[VL15_DROPPED] += 5000;
        assert_check(cases[i].gap, cases[i].alarms);
    }
}

TEST(a_trickle_is_one_however_often_it_is_checked)
{
    uint64_t seed = 24;
    micros elapsed = 0;
    for (int i = 0; i < 100; i++) {
        micros gap = (micros)random_below(&seed, 3 * HOUR >> i % 6) + SECOND;
        total[SYMBOL_ERRORS] = 700 + (elapsed += gap) / (20 * MINUTE);
        assert_check(gap, "");
    }
}

TEST(a_few_errors_at_each_check_pass_the_trickle_together)
{
    for (int i = 1; i <= 3; i++) {
        total[SYMBOL_ERRORS] += 2;
        assert_check(10 * MINUTE, i < 3 ? "" : "physical_errors");
    }
}

TEST(the_first_check_to_see_a_fault_does_not_use_it_up)
{
    total[SYMBOL_ERRORS] += 900;
    for (int i = 0; i < 10; i++)
        assert_check(5 * SECOND, "physical_errors!");
    assert_check(20 * SECOND, "");
}

TEST(a_slow_or_interrupted_check_loses_nothing)
{
    total[SYMBOL_ERRORS] += 900;
    host.sweeps = 1;
    check_after(5 * MINUTE);
    host.sweeps = 2;
    host.delay = 2 * MINUTE;
    assert_check(5 * MINUTE, "physical_errors!");
}

TEST(training_at_a_boot_is_no_fault_whether_or_not_the_counters_were_cleared)
{
    reboot();
    total[LINK_DOWNED] += 3;
    total[SYMBOL_ERRORS] += 4000;
    assert_check(5 * MINUTE, "");
    reboot();
    host.adapters[0].is_down = true;
    assert_check(5 * MINUTE, "");
    host.adapters[0].is_down = false;
    total[LINK_DOWNED] = 2;
    total[SYMBOL_ERRORS] = 9000;
    total[XMIT_DATA] += 100;
    assert_check(MINUTE, "");
    total[LINK_DOWNED] += 2;
    assert_check(5 * MINUTE, "link_flap");
}

TEST(a_link_that_does_not_come_back_after_a_boot_is_down)
{
    reboot();
    host.adapters[0].is_down = true;
    assert_check(5 * MINUTE, "");
    assert_check(5 * MINUTE, "");
    assert_check(6 * MINUTE, "link_down");
}

TEST(a_boot_hides_neither_a_flap_before_it_nor_one_after_it)
{
    reboot();
    total[LINK_DOWNED] = 25;
    assert_check(HOUR, "link_flap");
    assert_contains(host.sentences.s, "25 times");
    reboot();
    total[LINK_DOWNED] = 1;
    assert_check(HOUR, "link_flap");
    assert_contains(host.sentences.s, "25 times");
    reboot();
    assert_check(5 * HOUR + MINUTE, "");
}

TEST(a_reset_is_excused_and_errors_after_a_mere_clear_are_not)
{
    total[LINK_DOWNED] = 2;
    total[SYMBOL_ERRORS] = 300;
    total[XMIT_DATA] = 10;
    assert_check(HOUR, "");
    total[LINK_DOWNED] = total[SYMBOL_ERRORS] = 0;
    total[XMIT_DATA] += 10;
    assert_check(HOUR, "");
    total[SYMBOL_ERRORS] = 900;
    assert_check(HOUR, "physical_errors!");
    total[SYMBOL_ERRORS] = 800;
    total[XMIT_DATA] += 10;
    assert_check(HOUR, "physical_errors!");
}

TEST(a_counter_alarms_on_its_way_to_its_limit_and_not_there)
{
    total[SYMBOL_ERRORS] = UINT16_MAX;
    assert_check(HOUR, "physical_errors!");
    assert_check(HOUR, "");
}

TEST(each_adapter_is_remembered_by_its_guid_while_others_are_checked)
{
    host.adapters[0].guid = 0xC;
    total[LINK_DOWNED] += 60;
    assert_check(HOUR, "");
    host.adapters[0].guid = 0;
    assert_check(HOUR, "");
    host.adapters[0].guid = 0xA;
    assert_check(HOUR, "link_flap");
    assert_near((double)host.last.age, 3 * HOUR, 0.001);
}

TEST(a_check_that_sees_no_counters_leaves_them_to_the_next)
{
    total[SYMBOL_ERRORS] += 900;
    host.adapters[0].hides_counters = true;
    assert_check(5 * MINUTE, "");
    host.adapters[0].hides_counters = false;
    assert_check(5 * MINUTE, "physical_errors!");
}

TEST(the_time_of_day_may_step)
{
    total[LINK_DOWNED] += 2;
    host.now.wall += 400 * DAY;
    assert_check(HOUR, "link_flap");
    host.now.wall -= 800 * DAY;
    assert_check(HOUR, "link_flap");
    assert_int_equal(host.last.age, HOUR);
    reboot();
    host.now.wall -= DAY;
    assert_check(4 * HOUR, "link_flap");
    assert_check(HOUR + MINUTE, "");
}

TEST(no_damage_to_a_file_gives_an_alarm)
{
    struct text error, name = adapter_state_name(0xA);
    int folder = state_folder_open(host.folder.s, &error);
    byte_list sound = {0};
    uint64_t seed = 7;
    assert_true(state_folder_read(folder, name.s, &sound, &error));
    for (size_t at = 0; at < sound.count; at++) {
        byte_list spoilt = sound;
        VECTOR_UNSHARE(&spoilt);
        if (at % 4)
            spoilt.items[at] ^= 1 << random_below(&seed, 8);
        else
            spoilt.count = at;
        assert_true(state_folder_write(folder, name.s, &spoilt, &error));
        assert_check(SECOND, "");
        if (spoilt.count < sound.count)
            assert_contains(host.notices.s, "damaged");
        free(spoilt.items);
    }
    sound.items[MAGIC_SIZE]++;
    assert_true(state_folder_write(folder, name.s, &sound, &error));
    assert_check(SECOND, "");
    assert_contains(host.notices.s, "a later version");
    assert_check(SECOND, "");
    assert_string_equal(host.notices.s, "");
    free(sound.items);
    close(folder);
}

TEST(a_state_that_cannot_be_replaced_is_not_used_for_ever)
{
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    total[SYMBOL_ERRORS] += 900;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20, usual.rlim_max});
    struct text soon = text_of("%s", check_after(HOUR)),
                later = text_of("%s", check_after(5 * HOUR));
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_string_equal(soon.s, "physical_errors!");
    assert_string_equal(later.s, "");
    assert_true(host.last.cannot_save);
    assert_contains(host.notices.s, "cannot be remembered");
}

TEST(the_default_folder_is_the_users_usual_one)
{
    const struct passwd *user = getpwuid(geteuid());
    struct path_name by_password_file = {0};
    if (user)
        by_password_file = path_name_of("%s/.local/state/ibfabtop", user->pw_dir);
    setenv("HOME", host.folder.s, true);
    setenv("XDG_STATE_HOME", text_of("%s/not/yet", host.folder.s).s, true);
    assert_string_equal(state_folder_default().s, text_of("%s/not/yet/ibfabtop", host.folder.s).s);
    setenv("XDG_STATE_HOME", "relative", true);
    assert_string_equal(state_folder_default().s,
                        text_of("%s/.local/state/ibfabtop", host.folder.s).s);
    if (geteuid() == 0 && chown(host.folder.s, 12345, -1) == 0)
        assert_string_equal(state_folder_default().s, by_password_file.s);
    unsetenv("HOME");
    assert_string_equal(state_folder_default().s, by_password_file.s);
}

#define CHECKS(test) cmocka_unit_test_setup_teardown(test, begin, end)

TEST(a_pass_of_verify_ends_the_flap_of_that_link_alone)
{
    struct node adapter = {.guid = 0xA}, leaf = {.guid = 0xF};
    struct port near = {.node = &adapter, .number = 1},
                far = {.node = &leaf, .number = 7, .peer = &near};
    struct config config = {.state = host.folder.s};
    total[LINK_DOWNED] += 5;
    host.adapters[1].total[LINK_DOWNED] += 9;
    assert_check(MINUTE, "link_flaplink_flap");
    total[LINK_DOWNED] += 2;
    assert_contains(forget_checked_link(&config, &far).s, "starts afresh");
    assert_string_equal(forget_checked_link(&config, &far).s, "");
    assert_check(MINUTE, "link_flap");
    assert_contains(host.sentences.s, "9 times");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CHECKS(drops_between_two_checks_are_a_flap_for_six_hours),
        CHECKS(drops_add_up_over_several_checks),
        CHECKS(an_outage_that_a_check_saw_is_not_counted_again),
        CHECKS(growth_is_weighed_against_the_length_of_the_gap),
        CHECKS(a_trickle_is_one_however_often_it_is_checked),
        CHECKS(a_few_errors_at_each_check_pass_the_trickle_together),
        CHECKS(the_first_check_to_see_a_fault_does_not_use_it_up),
        CHECKS(a_slow_or_interrupted_check_loses_nothing),
        CHECKS(training_at_a_boot_is_no_fault_whether_or_not_the_counters_were_cleared),
        CHECKS(a_link_that_does_not_come_back_after_a_boot_is_down),
        CHECKS(a_boot_hides_neither_a_flap_before_it_nor_one_after_it),
        CHECKS(a_reset_is_excused_and_errors_after_a_mere_clear_are_not),
        CHECKS(a_counter_alarms_on_its_way_to_its_limit_and_not_there),
        CHECKS(each_adapter_is_remembered_by_its_guid_while_others_are_checked),
        CHECKS(a_check_that_sees_no_counters_leaves_them_to_the_next),
        CHECKS(the_time_of_day_may_step),
        CHECKS(no_damage_to_a_file_gives_an_alarm),
        CHECKS(a_state_that_cannot_be_replaced_is_not_used_for_ever),
        CHECKS(the_default_folder_is_the_users_usual_one),
        CHECKS(a_pass_of_verify_ends_the_flap_of_that_link_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
