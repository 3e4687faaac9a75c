/* Reports on a period add up, and what they say of the present is true at its end. */
#include "core/key_frame/key_frame.h"
#include "core/period/period.h"
#include "store/recording/archive_reader.h"
#include "store/recording/downsample.h"
#include "support/rig.h"
#include "support/unit.h"

#define WALL (1790000000 * SECOND)

/* The period follows a fabric of its own, so that a test can restart it or keep readings from it.
 */
static struct {
    struct rig *rig;
    struct fabric *fabric;
    struct period *period;
    micros clock_shift, clock_error;
    bool is_deaf;
} run;

static micros time_of_day(void)
{
    return WALL + run.rig->clock + run.clock_error;
}

static void accept_reading(void *context, const struct reading *reading)
{
    struct reading shifted = *reading;
    if (run.is_deaf)
        return;
    if (shifted.time)
        shifted.time += run.clock_shift;
    period_before_reading(run.period, &shifted);
    fabric_apply(run.fabric, &shifted);
    period_after_reading(run.period, &shifted);
}

static struct rig *begin(double delay)
{
    struct rig *rig = rig_tree(2, 3, 2);
    rig->config.delay = (micros)(delay * SECOND);
    rig->config.wall = time_of_day;
    rig->tap = (struct sink){accept_reading};
    run = (__typeof__(run)){rig, fabric_new(&rig->policy)};
    run.period = period_new(run.fabric, true);
    run.fabric->event_sink = period_event_sink(run.period);
    rig_run(rig, 3.5 * delay);
    return rig;
}

static int end(void **state)
{
    period_free(run.period);
    fabric_free(run.fabric);
    rig_free(run.rig);
    return 0;
}

/* The new run knows nothing of the old one, and its host's steady clock has begun again. */
static void restart_after(double seconds)
{
    struct rig *rig = run.rig;
    prober_free(rig->prober);
    rig->clock += (micros)(seconds * SECOND);
    run.clock_shift = 50 * SECOND - rig->clock;
    accept_reading(NULL, &(struct reading){READING_ORIGIN});
    rig->prober = prober_new(rig->transport, &rig->config, (struct sink){accept_reading});
}

static void drop(const char *node, int number, double seconds)
{
    model_plug(rig_port(run.rig, node, number), false);
    rig_run(run.rig, seconds);
    model_plug(rig_port(run.rig, node, number), true);
}

static const struct finding *alarm_of(const struct fabric *fabric, enum finding_kind kind)
{
    const struct finding *found = NULL;
    FOR_EACH (finding, &fabric->findings) {
        if (finding->kind != kind || finding->severity == SEVERITY_INFO)
            continue;
        assert_null(found);
        found = finding;
    }
    assert_non_null(found);
    return found;
}

static uint64_t total(const struct fabric *fabric, const char *port, enum counter counter)
{
    struct counter_deltas spare;
    return port_deltas(fabric, port_called(fabric, port), SCOPE_MARK, &spare)->count[counter];
}

TEST(two_bursts_are_two_episodes_and_a_clean_cable_is_no_present_error)
{
    struct rig *rig = begin(30);
    rig_port(rig, "leaf2", 21)->errors[SYMBOL_ERRORS] += 9000;
    rig_run(rig, 3 * 3600);
    rig_port(rig, "leaf2", 21)->errors[SYMBOL_ERRORS] += 10;
    rig_run(rig, 3 * 3600);
    const struct fabric *fabric = period_conclude(run.period, false);
    const struct finding *finding = alarm_of(fabric, FINDING_PHYSICAL_ERRORS);
    const struct period_link *link = period_link_at(run.period, finding);
    assert_contains(finding_explain(fabric, finding).what.s, "SymbolErrorCounter +9010");
    assert_true(finding->ended && finding->ended - finding->since < 2 * HOUR);
    assert_int_equal(period_episodes(run.period, finding)->count, 2);
    assert_int_equal(link->episodes, 2);
    assert_int_equal(link->errors, 9010);
    assert_near(to_seconds(link->last - link->first), 3 * 3600, 0.01);
    assert_int_equal(run.period->watched, run.period->now - run.period->began);
}

TEST(eleven_drops_are_eleven_and_one_incident)
{
    struct rig *rig = begin(30);
    for (int i = 0; i < 11; i++) {
        drop("leaf2", 21, 100);
        rig_run(rig, 1500);
    }
    const struct fabric *fabric = period_conclude(run.period, false);
    size_t incidents = 0;
    FOR_EACH (finding, &fabric->findings)
        incidents += finding_is_incident(finding);
    assert_int_equal(incidents, 1);
    assert_int_equal(period_link_at(run.period, fabric->findings.items)->drops, 11);
}

TEST(drops_that_are_too_far_apart_for_a_flap_are_counted_too)
{
    struct rig *rig = begin(120);
    for (int i = 0; i < 3; i++) {
        drop("leaf2", 21, 300);
        rig_run(rig, 7 * 3600);
    }
    const struct fabric *fabric = period_conclude(run.period, false);
    const struct finding *finding = alarm_of(fabric, FINDING_LINK_DOWN);
    assert_contains(finding_explain(fabric, finding).what.s, "went down 3 times, the last 7 h ago");
    assert_int_equal(period_link_at(run.period, finding)->episodes, 3);
}

TEST(a_link_that_came_back_is_not_still_down)
{
    struct rig *rig = begin(10);
    drop("leaf2", 21, 900);
    rig_run(rig, 900);
    const struct fabric *fabric = period_conclude(run.period, false);
    const struct finding *finding = alarm_of(fabric, FINDING_LINK_DOWN);
    assert_contains(finding_explain(fabric, finding).what.s, "up again");
    assert_true(finding->ended);
}

TEST(growth_and_drops_in_a_gap_count_once)
{
    struct rig *rig = begin(1);
    rig_port(rig, "leaf1", 2)->errors[SYMBOL_ERRORS] += 100;
    rig_run(rig, 100);
    rig_port(rig, "leaf1", 2)->errors[SYMBOL_ERRORS] += 20;
    rig_port(rig, "leaf1", 3)->errors[RCV_ERRORS] += 4;
    model_train(rig_port(rig, "leaf2", 22));
    restart_after(300);
    rig_run(rig, 97);
    const struct fabric *fabric = period_conclude(run.period, false);
    assert_int_equal(total(fabric, "leaf1/2", SYMBOL_ERRORS), 120);
    assert_int_equal(total(fabric, "leaf1/3", RCV_ERRORS), 4);
    assert_int_equal(period_link_at(run.period, alarm_of(fabric, FINDING_LINK_DOWN))->drops, 1);
    assert_int_equal(period_link_at(run.period, alarm_of(fabric, FINDING_PHYSICAL_ERRORS))->errors,
                     120);
    assert_near(port_rates(fabric, port_called(fabric, "h3"), SCOPE_MARK).load, 0.25, 0.01);
    assert_near(to_seconds(run.period->now - run.period->began), 500, 0.01);
    assert_near(to_seconds(run.period->watched), 200, 0.02);
    assert_int_equal(run.period->gaps, 1);
}

TEST(a_clear_in_a_gap_invents_nothing)
{
    struct rig *rig = begin(1);
    struct model_port *port = rig_port(rig, "leaf1", 2);
    port->errors[SYMBOL_ERRORS] += 100;
    rig_run(rig, 5);
    model_clear(port, NARROW_COUNTERS, ALL_COUNTERS);
    port->errors[SYMBOL_ERRORS] += 7;
    restart_after(10);
    rig_run(rig, 5);
    assert_int_equal(total(period_conclude(run.period, false), "leaf1/2", SYMBOL_ERRORS), 107);
}

TEST(a_switch_that_a_later_run_never_saw_is_still_lost_and_keeps_its_totals)
{
    struct rig *rig = begin(1);
    rig_port(rig, "h5", 1)->errors[SYMBOL_ERRORS] += 3;
    rig_run(rig, 5);
    rig_plug_all(rig_node(rig, "leaf2"), false);
    rig_run(rig, 30);
    restart_after(10);
    rig_run(rig, 30);
    const struct fabric *fabric = period_conclude(run.period, true);
    const struct finding *finding = alarm_of(fabric, FINDING_SWITCH_LOST);
    assert_false(finding->ended);
    assert_near(to_seconds(fabric->now - finding->since), 70, 0.1);
    assert_contains(finding_explain(fabric, finding).what.s, "leaf2");
    assert_int_equal(total(fabric, "h5", SYMBOL_ERRORS), 3);
}

TEST(a_key_frame_after_lost_sweeps_keeps_the_episode_and_the_growth)
{
    struct rig *rig = begin(1);
    for (int i = 0; i < 30; i++) {
        rig_port(rig, "leaf1", 2)->errors[SYMBOL_ERRORS] += 10;
        if (i == 20) {
            run.is_deaf = false;
            key_frame_emit(rig->fabric, &(struct sink){accept_reading});
        }
        run.is_deaf |= i == 10;
        rig_run(rig, 1);
    }
    const struct fabric *fabric = period_conclude(run.period, false);
    assert_int_equal(total(fabric, "leaf1/2", SYMBOL_ERRORS), 300);
    assert_int_equal(period_episodes(run.period, alarm_of(fabric, FINDING_PHYSICAL_ERRORS))->count,
                     1);
    assert_int_equal(run.period->gaps, 1);
}

TEST(a_run_keeps_its_peaks_its_causes_and_what_came_before_a_reset)
{
    struct rig *rig = begin(1);
    accept_reading(NULL, &(struct reading){.kind = READING_MARK});
    model_send(rig_port(rig, "leaf1", 2), 0.5, 400);
    rig_port(rig, "h3", 1)->errors[SYMBOL_ERRORS] = 7;
    rig_run(rig, 3);
    model_send(rig_port(rig, "leaf1", 2), 0.25, 0);
    model_clear(rig_port(rig, "h3", 1), NARROW_COUNTERS, ALL_COUNTERS);
    rig_run(rig, 100);
    const struct fabric *fabric = period_conclude(run.period, true);
    assert_near(port_called(fabric, "leaf1/2")->activity->peaks.ratio, 400, 0.001);
    assert_near(port_rates(fabric, port_called(fabric, "h3"), SCOPE_MARK).tx_bytes, 103 * 6.25e9,
                0.01);
    assert_contains(finding_explain(fabric, alarm_of(fabric, FINDING_PHYSICAL_ERRORS)).what.s,
                    "SymbolErrorCounter +7");
    assert_true(alarm_of(fabric, FINDING_SLOW_RECEIVER)->ended);
    assert_int_equal(count_events(fabric, EVENT_COUNTERS_RESET), 1);
}

/* Two bursts, a drop and a restart with a burst in its gap are recorded, and then replayed. */
static void check_recording(bool is_thinned)
{
    struct text folder = scratch_folder();
    struct rig *rig = rig_tree(1, 3, 0);
    run = (__typeof__(run)){rig, fabric_new(&rig->policy)};
    run.period = period_new(run.fabric, true);
    run.fabric->event_sink = period_event_sink(run.period);
    rig_start_recorder(rig, folder.s, time_of_day());
    for (int i = 0; i < 2; i++) {
        rig_run(rig, 1000);
        rig_port(rig, "leaf1", 2)->errors[SYMBOL_ERRORS] += 100;
    }
    drop("leaf1", 3, 5);
    rig_run(rig, 495);
    rig_stop_recorder(rig);
    rig_port(rig, "leaf1", 2)->errors[SYMBOL_ERRORS] += 30;
    rig_wait(rig, 400);
    rig_start_recorder(rig, folder.s, time_of_day());
    rig_run(rig, 100);
    rig_stop_recorder(rig);

    segment_list segments = {0};
    struct archive_reader archive;
    assert_true(archive_list(folder.s, &segments));
    assert_true(!is_thinned || downsample_segment(folder.s, segments.items, NULL, NULL, false));
    assert_true(archive_reader_open(&archive, folder.s, false, &(struct text){0}));
    for (struct reading reading; archive_reader_next(&archive, &reading);)
        accept_reading(NULL, &reading);
    archive_reader_close(&archive);
    free(segments.items);
    scratch_folder_remove(folder.s);

    const struct fabric *fabric = period_conclude(run.period, true);
    assert_int_equal(total(fabric, "leaf1/2", SYMBOL_ERRORS), 230);
    assert_int_equal(period_link_at(run.period, alarm_of(fabric, FINDING_PHYSICAL_ERRORS))->errors,
                     230);
    assert_int_equal(period_link_at(run.period, alarm_of(fabric, FINDING_LINK_DOWN))->drops, 1);
    assert_near(port_rates(fabric, port_called(fabric, "h1"), SCOPE_MARK).tx_bytes, 3000 * 6.25e9,
                0.01);
    assert_near(to_seconds(run.period->watched), 2600, 0.03);
    assert_int_equal(run.period->gaps, 1);
}

TEST(a_recorder_that_resumed_is_covered_whole)
{
    check_recording(false);
}

TEST(thinning_loses_no_totals_and_is_no_gap)
{
    check_recording(true);
}

TEST(a_clock_that_was_ahead_at_a_restart_does_not_stretch_the_period)
{
    struct rig *rig = begin(1);
    micros began = period_wall(run.period, run.period->began), dropped = time_of_day();
    drop("leaf1", 21, 5);
    rig_run(rig, 30);
    for (int is_mended_by_a_restart = 0; is_mended_by_a_restart <= 1; is_mended_by_a_restart++) {
        run.clock_error = 365 * DAY;
        restart_after(60);
        rig_run(rig, 30);
        run.clock_error = 0;
        if (is_mended_by_a_restart)
            restart_after(0);
        rig_run(rig, 30);
        assert_near(period_wall(run.period, run.period->began) - WALL, began - WALL, 0.002);
        assert_near(period_wall(run.period, run.period->links.items[0]->first) - WALL,
                    dropped - WALL, 0.003);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(two_bursts_are_two_episodes_and_a_clean_cable_is_no_present_error,
                                  end),
        cmocka_unit_test_teardown(eleven_drops_are_eleven_and_one_incident, end),
        cmocka_unit_test_teardown(drops_that_are_too_far_apart_for_a_flap_are_counted_too, end),
        cmocka_unit_test_teardown(a_link_that_came_back_is_not_still_down, end),
        cmocka_unit_test_teardown(growth_and_drops_in_a_gap_count_once, end),
        cmocka_unit_test_teardown(a_clear_in_a_gap_invents_nothing, end),
        cmocka_unit_test_teardown(
            a_switch_that_a_later_run_never_saw_is_still_lost_and_keeps_its_totals, end),
        cmocka_unit_test_teardown(a_key_frame_after_lost_sweeps_keeps_the_episode_and_the_growth,
                                  end),
        cmocka_unit_test_teardown(a_run_keeps_its_peaks_its_causes_and_what_came_before_a_reset,
                                  end),
        cmocka_unit_test_teardown(a_clock_that_was_ahead_at_a_restart_does_not_stretch_the_period,
                                  end),
        cmocka_unit_test_teardown(a_recorder_that_resumed_is_covered_whole, end),
        cmocka_unit_test_teardown(thinning_loses_no_totals_and_is_no_gap, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
