/* A recorder goes on from the state in which its folder ends. */
#include "store/forget_requests.h"
#include "store/recording/archive_reader.h"
#include "support/rig.h"
#include "support/unit.h"
#include "ui/report/report.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MIDNIGHT (1798070400 * SECOND)
#define YEAR (365 * DAY)

static struct text folder;

static void start(struct rig *rig, micros clock_error)
{
    rig_start_recorder(rig, folder.s, MIDNIGHT + rig->clock + clock_error);
    rig->began = rig->ended = rig->ever_alarms = 0;
}

static struct rig *start_tree(void)
{
    struct rig *rig = rig_tree(4, 4, 2);
    folder = scratch_folder();
    rig->config.health = HEALTH_LINKS;
    start(rig, 0);
    rig_run(rig, 5);
    return rig;
}

static void restart(struct rig *rig, double gap)
{
    rig_stop_recorder(rig);
    rig_wait(rig, gap);
    start(rig, 0);
}

static void finish(struct rig *rig)
{
    rig_free(rig);
    scratch_folder_remove(folder.s);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(((const struct text *)a)->s, ((const struct text *)b)->s);
}

/* Lists each incident's ID and `since`. */
static struct text incidents_of(const struct fabric *fabric)
{
    struct text lines[16], all = {0};
    size_t count = 0;
    FOR_EACH (finding, &fabric->findings)
        if (finding_is_incident(finding) && !finding->ended && count < COUNT_OF(lines))
            lines[count++] = text_of("%s@%lld", finding_id(finding).s,
                                     (long long)finding_since_wall(fabric, finding));
    qsort(lines, count, sizeof *lines, by_text);
    for (size_t i = 0; i < count; i++)
        text_join(&all, " ", lines[i].s);
    return all;
}

static void bounce(struct rig *rig, const char *node, int number)
{
    model_plug(rig_port(rig, node, number), false);
    model_plug(rig_port(rig, node, number), true);
}

enum { FAULTS = 8 };

static void run_with_bad_cable(struct rig *rig, int seconds)
{
    for (int second = 0; second < seconds; second++) {
        rig_port(rig, "leaf3", 3)->errors[SYMBOL_ERRORS] += 50;
        rig_run(rig, 1);
    }
}

static struct text break_much(struct rig *rig)
{
    rig_plug_all(rig_node(rig, "leaf4"), false);
    model_plug(rig_port(rig, "leaf2", 1), false);
    rig_node(rig, "h6")->faults = IS_HUNG;
    rig_node(rig, "h7")->faults = IGNORES_COUNTER_QUERIES;
    rig_port(rig, "leaf3", 2)->cable_fault = (struct cable_fault){rig->clock, 2e-9F, 5e-11F};
    model_send(rig_port(rig, "leaf1", 2), 0.1, model_ratio(0.1, 0.8));
    for (int drop = 0; drop < 3; drop++) {
        bounce(rig, "leaf3", 1);
        run_with_bad_cable(rig, 20);
    }
    assert_int_equal(rig->began - rig->ended, FAULTS);
    return incidents_of(rig->fabric);
}

static struct path_name newest_file(off_t *size)
{
    segment_list segments = {0};
    assert_true(archive_list(folder.s, &segments));
    struct segment newest = segments.items[segments.count - 1];
    free(segments.items);
    *size = newest.size;
    return segment_path(folder.s, &newest);
}

static void overwrite(const char *path, off_t at)
{
    int descriptor = open(path, O_WRONLY);
    assert_int_equal(pwrite(descriptor, "damaged!", 8, at), 8);
    close(descriptor);
}

enum mishap {
    STOP,
    KILL,
    REBOOT,
    CLOCK_BEHIND,
    CLOCK_AHEAD,
    REBOOT_BEHIND,
    BAD_END,
    BAD_FILE,
    MISHAPS
};

static void restart_after(struct rig *rig, enum mishap mishap)
{
    off_t size;
    if (mishap == BAD_FILE) {
        archive_writer_rotate(rig->writer);
        run_with_bad_cable(rig, 3);
    }
    struct path_name file = newest_file(&size);
    rig_stop_recorder(rig);
    if (mishap == KILL)
        assert_int_equal(truncate(file.s, size - 20), 0);
    if (mishap == BAD_END)
        overwrite(file.s, size - 1500);
    if (mishap == BAD_FILE)
        overwrite(file.s, 100);
    rig_wait(rig, 300);
    rig_port(rig, "leaf3", 3)->errors[SYMBOL_ERRORS] += 15000;
    if (mishap == REBOOT || mishap == REBOOT_BEHIND)
        rig->booted = rig->clock - 20 * SECOND;
    micros clock_error = 0;
    if (mishap == CLOCK_BEHIND || mishap == REBOOT_BEHIND)
        clock_error = -YEAR;
    if (mishap == CLOCK_AHEAD)
        clock_error = YEAR;
    start(rig, clock_error);
}

TEST(every_incident_outlasts_every_kind_of_restart)
{
    for (enum mishap mishap = STOP; mishap < MISHAPS; mishap++) {
        struct rig *rig = start_tree();
        struct text before = break_much(rig);
        restart_after(rig, mishap);
        run_with_bad_cable(rig, 30);
        assert_string_equal(incidents_of(rig->fabric).s, before.s);
        assert_int_equal(rig->began + rig->ended, 0);
        assert_true(rig->highest_load < 0.26);

        restart(rig, 2);
        run_with_bad_cable(rig, 10);
        assert_string_equal(incidents_of(rig->fabric).s, before.s);
        assert_int_equal(rig->began + rig->ended, 0);
        finish(rig);
    }
}

TEST(a_run_that_is_stopped_at_any_point_of_its_start_loses_nothing)
{
    struct rig *rig = start_tree();
    struct text before = break_much(rig);
    for (int milliseconds = 1; milliseconds < 8000; milliseconds *= 2) {
        restart(rig, 1);
        rig_port(rig, "leaf3", 3)->errors[SYMBOL_ERRORS] += 200;
        rig_run(rig, milliseconds / 1000.0);
        assert_int_equal(rig->began + rig->ended, 0);
    }
    run_with_bad_cable(rig, 10);
    assert_string_equal(incidents_of(rig->fabric).s, before.s);
    finish(rig);
}

TEST(what_was_repaired_meanwhile_ends_and_is_logged)
{
    struct rig *rig = start_tree();
    rig_node(rig, "h6")->faults = IS_HUNG;
    rig_node(rig, "h7")->faults = IGNORES_COUNTER_QUERIES;
    rig_run(rig, 20);
    model_plug(rig_port(rig, "leaf3", 1), false);
    run_with_bad_cable(rig, 20);
    assert_int_equal(rig->began - rig->ended, 4);

    restart(rig, 3600);
    rig_node(rig, "h6")->faults = rig_node(rig, "h7")->faults = 0;
    model_plug(rig_port(rig, "leaf3", 1), true);
    rig_run(rig, 5);
    assert_string_equal(incident_names(rig->fabric).s, "");
    assert_int_equal(rig->ended, 4);
    assert_int_equal(rig->began, 0);
    assert_int_equal(count_events(rig->fabric, EVENT_BACK), 1);
    assert_int_equal(count_events(rig->fabric, EVENT_LINK_UP), 1);
    finish(rig);
}

TEST(what_broke_meanwhile_is_found)
{
    struct rig *rig = start_tree();
    restart(rig, 600);
    rig_plug_all(rig_node(rig, "leaf4"), false);
    bounce(rig, "leaf2", 1);
    rig_port(rig, "leaf3", 3)->errors[SYMBOL_ERRORS] += 900;
    rig_run(rig, 5);
    assert_int_equal(rig->began, 3);
    assert_contains(wording(rig->fabric, FINDING_SWITCH_LOST).s, "4 hosts cut off");
    assert_contains(wording(rig->fabric, FINDING_PHYSICAL_ERRORS).s, "+900");
    assert_contains(incident_names(rig->fabric).s, "link_down");
    finish(rig);
}

TEST(traffic_clears_and_new_lids_in_the_gap_raise_nothing)
{
    struct rig *rig = start_tree();
    rig_stop_recorder(rig);
    model_send(rig_port(rig, "leaf1", 2), 0.1, model_ratio(0.1, 0.8));
    model_send(rig_port(rig, "h5", 1), 1, 1);
    rig_wait(rig, 600);
    model_send(rig_port(rig, "leaf1", 2), 0.25, 1);
    model_send(rig_port(rig, "h5", 1), 0.25, 1);
    model_clear(rig_port(rig, "leaf2", 2), NARROW_COUNTERS, ALL_COUNTERS);
    model_set_lid(rig_port(rig, "leaf3", 0), 900);
    start(rig, 0);
    rig_run(rig, 30);
    assert_int_equal(rig->ever_alarms, 0);
    assert_near(rig->highest_load, 0.25, 0.02);
    finish(rig);
}

TEST(a_cable_that_moved_meanwhile_leaves_no_ghost)
{
    struct rig *rig = start_tree();
    size_t links = rig->fabric->counts.links;
    restart(rig, 600);
    model_cable(rig_port(rig, "h5", 1), rig_port(rig, "leaf3", 9));
    model_cable(rig_port(rig, "leaf3", 21), rig_port(rig, "spine1", 9));
    rig_run(rig, 5);
    assert_int_equal(rig->fabric->counts.links, links);
    assert_ptr_equal(port_called(rig->fabric, "leaf3/9")->peer, port_called(rig->fabric, "h5"));
    restart(rig, 3600);
    rig_run(rig, 5);
    assert_string_equal(incident_names(rig->fabric).s, "");
    finish(rig);
}

TEST(an_outage_expires_when_it_would_have_without_a_restart)
{
    struct rig *rig = start_tree();
    bounce(rig, "leaf2", 1);
    rig_run(rig, 10);
    restart(rig, 570);
    rig_run(rig, 10);
    assert_string_equal(incident_names(rig->fabric).s, "link_down");
    rig_run(rig, 20);
    assert_string_equal(incident_names(rig->fabric).s, "");
    finish(rig);
}

TEST(bit_errors_that_are_no_longer_read_do_not_stay_for_ever)
{
    struct rig *rig = start_tree();
    rig_port(rig, "leaf3", 2)->cable_fault = (struct cable_fault){rig->clock, 2e-9F, 5e-11F};
    rig_run(rig, 40);
    assert_string_equal(incident_names(rig->fabric).s, "bit_errors");
    rig->config.health = HEALTH_OFF;
    restart(rig, 5);
    rig_run(rig, 5);
    assert_string_equal(incident_names(rig->fabric).s, "");
    finish(rig);
}

TEST(bit_errors_outlast_a_restart_while_they_are_measured_afresh)
{
    struct rig *rig = start_tree();
    rig_port(rig, "leaf3", 2)->cable_fault = (struct cable_fault){rig->clock, 2e-9F, 5e-11F};
    rig_run(rig, 40);
    struct text before = incidents_of(rig->fabric);
    assert_contains(before.s, "bit_errors");
    for (int seconds = 2; seconds < 30; seconds *= 2) {
        restart(rig, 900);
        rig_run(rig, seconds);
        assert_string_equal(incidents_of(rig->fabric).s, before.s);
        assert_int_equal(rig->began + rig->ended, 0);
    }
    finish(rig);
}

TEST(a_trickle_over_a_long_gap_is_no_burst)
{
    struct rig *rig = start_tree();
    restart(rig, to_seconds(7 * DAY));
    rig_port(rig, "leaf2", 1)->errors[SYMBOL_ERRORS] += 100;
    rig_port(rig, "leaf3", 1)->errors[SYMBOL_ERRORS] += 50000;
    rig_run(rig, 5);
    assert_int_equal(rig->began, 1);
    assert_contains(finding_explain(rig->fabric, rig->fabric->findings.items).what.s, "leaf3/1");
    finish(rig);
}

TEST(the_drops_of_a_gap_are_a_flap_only_if_they_must_have_been_close)
{
    static const struct {
        double hours;
        const char *incident;
    } cases[] = {{1, "link_flap"}, {11, "link_flap"}, {13, "link_down"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig *rig = start_tree();
        restart(rig, cases[i].hours * 3600);
        for (int drop = 0; drop < 3; drop++)
            bounce(rig, "leaf2", 21);
        rig_run(rig, 10);
        assert_string_equal(incident_names(rig->fabric).s, cases[i].incident);
        finish(rig);
    }
}

TEST(a_flap_lasts_its_six_hours_whatever_the_restarts)
{
    struct rig *rig = start_tree();
    for (int drop = 0; drop < 2; drop++) {
        bounce(rig, "leaf2", 21);
        rig_run(rig, 20);
    }
    struct text before = incidents_of(rig->fabric);
    assert_contains(before.s, "link_flap");
    restart(rig, 5.9 * 3600);
    rig_run(rig, 5);
    assert_string_equal(incidents_of(rig->fabric).s, before.s);
    restart(rig, 0.1 * 3600);
    rig_run(rig, 5);
    assert_string_equal(incidents_of(rig->fabric).s, "");
    assert_int_equal(rig->ended, 1);
    finish(rig);
}

TEST(another_fabric_gets_no_ghosts)
{
    struct rig *rig = start_tree();
    break_much(rig);
    rig_free(rig);
    /* Its adapters have the GUIDs of the first one's, as when hosts are on two fabrics. */
    rig = rig_rails(4, 2);
    start(rig, HOUR);
    rig_run(rig, 5);
    assert_int_equal(rig->fabric->nodes.count, rig->model->nodes.count);
    assert_int_equal(rig->ever_alarms, 0);
    finish(rig);
}

TEST(our_own_link_being_down_makes_it_no_other_fabric)
{
    struct rig *rig = start_tree();
    rig_plug_all(rig_node(rig, "leaf4"), false);
    rig_run(rig, 20);
    struct text before = incidents_of(rig->fabric);
    restart(rig, 5);
    model_plug(rig_port(rig, "h1", 1), false);
    rig_run(rig, 5);
    model_plug(rig_port(rig, "h1", 1), true);
    rig_run(rig, 20);
    assert_contains(incidents_of(rig->fabric).s, before.s);
    finish(rig);
}

static void ask_to_forget(struct rig *rig, const char *node)
{
    port_key_list ports = {0};
    FOR_EACH_PORT (port, port_called(rig->fabric, text_of("%s/1", node).s)->node)
        VECTOR_ADD(&ports, port_key(port));
    assert_true(forget_requests_add(folder.s, &ports, &(struct text){0}));
    free(ports.items);
}

TEST(a_retired_switch_is_forgotten_for_good_until_it_comes_back)
{
    for (int is_stopped = 0; is_stopped < 2; is_stopped++) {
        struct rig *rig = start_tree();
        rig_plug_all(rig_node(rig, "leaf4"), false);
        rig_run(rig, 20);
        if (is_stopped)
            rig_stop_recorder(rig);
        ask_to_forget(rig, "leaf4");
        if (is_stopped)
            restart(rig, 5);
        rig->ended = 0;
        rig_run(rig, 3);
        assert_string_equal(alarm_names(rig->fabric).s, "");
        assert_int_equal(rig->ended, 1);
        restart(rig, 5);
        rig_run(rig, 5);
        assert_int_equal(rig->ever_alarms, 0);
        assert_int_equal(rig->fabric->hosts.count, 12);

        rig_plug_all(rig_node(rig, "leaf4"), true);
        rig_run(rig, 30);
        assert_int_equal(rig->fabric->hosts.count, 16);
        assert_string_equal(alarm_names(rig->fabric).s, "");
        finish(rig);
    }
}

TEST(a_host_behind_a_lost_switch_can_be_forgotten_alone)
{
    struct rig *rig = start_tree();
    rig_plug_all(rig_node(rig, "leaf4"), false);
    rig_run(rig, 20);
    struct text before = incidents_of(rig->fabric);
    ask_to_forget(rig, "h16 mlx5_0");
    rig_run(rig, 3);
    assert_string_equal(incidents_of(rig->fabric).s, before.s);
    assert_contains(wording(rig->fabric, FINDING_SWITCH_LOST).s, "3 hosts cut off");
    finish(rig);
}

static void assert_replays_as(const struct rig *rig, bool seeks)
{
    struct fabric *fabric = fabric_new(&rig->policy);
    struct archive_reader archive;
    assert_true(archive_reader_open(&archive, folder.s, false, &(struct text){0}));
    if (seeks)
        archive_reader_seek(&archive, rig->fabric->sweep.wall);
    for (struct reading reading; archive_reader_next(&archive, &reading);)
        fabric_apply(fabric, &reading);
    archive_reader_close(&archive);
    char *live = json_of(rig->fabric), *replayed = json_of(fabric);
    size_t same = 0;
    while (live[same] && live[same] == replayed[same])
        same++;
    if (live[same] != replayed[same])
        fail_msg("live:   %.400s\nreplay: %.400s", live + same - MIN(same, 250),
                 replayed + same - MIN(same, 250));
    free(live);
    free(replayed);
    fabric_free(fabric);
}

static void compare_each_sweep(void *context, const struct reading *reading)
{
    const struct rig *rig = context;
    if (reading->kind != READING_SWEEP || rig->fabric->sweeps < 2)
        return;
    assert_replays_as(rig, false);
    assert_replays_as(rig, true);
}

TEST(a_replay_shows_what_the_live_run_did_after_a_restart)
{
    struct rig *rig = start_tree();
    break_much(rig);
    restart_after(rig, REBOOT);
    rig_node(rig, "h6")->faults = 0;
    rig->tap = (struct sink){compare_each_sweep, rig};
    run_with_bad_cable(rig, 5);
    ask_to_forget(rig, "leaf4");
    run_with_bad_cable(rig, 2);
    assert_true(rig->fabric->sweeps > 4);
    finish(rig);
}

TEST(a_switch_alarm_and_a_dim_lane_outlast_a_restart_but_not_one_that_reads_no_health)
{
    struct rig *rig = rig_tree(2, 1, 2);
    folder = scratch_folder();
    rig->config.health = HEALTH_CABLES;
    struct model_node *leaf = rig_node(rig, "leaf2");
    leaf->sensors.chip_degrees = 110;
    leaf->ports_a_module = 2;
    leaf->ports[22].cable_fault.dim_lane = 3;
    start(rig, 0);
    rig_run(rig, 5);
    leaf->sensors.chip_degrees = 100;
    restart(rig, 10);
    rig_run(rig, 8);
    assert_string_equal(incident_names(rig->fabric).s, "switch_alarm cable_alarm");
    assert_int_equal(rig->began + rig->ended, 0);
    rig->config.health = HEALTH_OFF;
    restart(rig, 10);
    rig_run(rig, 5);
    assert_string_equal(incident_names(rig->fabric).s, "");
    finish(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_incident_outlasts_every_kind_of_restart),
        cmocka_unit_test(a_run_that_is_stopped_at_any_point_of_its_start_loses_nothing),
        cmocka_unit_test(what_was_repaired_meanwhile_ends_and_is_logged),
        cmocka_unit_test(what_broke_meanwhile_is_found),
        cmocka_unit_test(traffic_clears_and_new_lids_in_the_gap_raise_nothing),
        cmocka_unit_test(a_cable_that_moved_meanwhile_leaves_no_ghost),
        cmocka_unit_test(an_outage_expires_when_it_would_have_without_a_restart),
        cmocka_unit_test(bit_errors_that_are_no_longer_read_do_not_stay_for_ever),
        cmocka_unit_test(bit_errors_outlast_a_restart_while_they_are_measured_afresh),
        cmocka_unit_test(a_trickle_over_a_long_gap_is_no_burst),
        cmocka_unit_test(the_drops_of_a_gap_are_a_flap_only_if_they_must_have_been_close),
        cmocka_unit_test(a_flap_lasts_its_six_hours_whatever_the_restarts),
        cmocka_unit_test(another_fabric_gets_no_ghosts),
        cmocka_unit_test(our_own_link_being_down_makes_it_no_other_fabric),
        cmocka_unit_test(a_retired_switch_is_forgotten_for_good_until_it_comes_back),
        cmocka_unit_test(a_host_behind_a_lost_switch_can_be_forgotten_alone),
        cmocka_unit_test(a_replay_shows_what_the_live_run_did_after_a_restart),
        cmocka_unit_test(
            a_switch_alarm_and_a_dim_lane_outlast_a_restart_but_not_one_that_reads_no_health),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
