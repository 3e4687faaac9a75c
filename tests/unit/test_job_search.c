/* A recording's labels tell when each job ran, across restarts and thinning. */
#include "app/config/option_table.h"
#include "app/launch.h"
#include "probe/demo/scenarios.h"
#include "store/recording/archive_reader.h"
#include "store/recording/downsample.h"
#include "store/recording/job_search.h"
#include "support/rig.h"
#include "support/unit.h"

#include <stdio.h>

#define WALL (1790000000 * SECOND)

static struct rig *rig;
static struct text folder;
static micros began;

static void start_recorder(const char *jobs)
{
    rig_start_recorder(rig, folder.s, WALL + rig->clock - began);
    rig_run(rig, 1);
    rig_set_jobs(rig, jobs);
}

static void run_with(const char *jobs, double seconds)
{
    rig_set_jobs(rig, jobs);
    rig_run(rig, seconds);
}

/* Job 7 runs from 301 s to 1,262 s across a restart, and job 8 ends while nobody watches. */
static int set_up(void **state)
{
    rig = rig_tree(2, 2, 1);
    rig->config.delay = 2 * SECOND;
    folder = scratch_folder();
    began = rig->clock;
    start_recorder("5|a|h1\n");
    rig_run(rig, 300);
    run_with("5|a|h1\n7|b|h[1-2]\n8|c|h3\n", 600);
    rig_stop_recorder(rig);
    rig_wait(rig, 60);
    start_recorder("7|b|h[1-2]\n");
    rig_run(rig, 300);
    run_with("9|d|h4\n", 200);
    rig_stop_recorder(rig);
    return 0;
}

static int tear_down(void **state)
{
    rig_free(rig);
    scratch_folder_remove(folder.s);
    return 0;
}

/* A time of 0 stands for the recording's own start or end. */
static void assert_time(micros wall, double seconds, double tolerance)
{
    if (seconds > 0)
        assert_near(to_seconds(wall - WALL), seconds, tolerance / seconds);
    else
        assert_int_equal(wall, 0);
}

static void assert_span(uint64_t job, double first, double last, double tolerance)
{
    struct job_span span;
    assert_true(recording_find_job(folder.s, job, &span, &(struct text){0}));
    assert_time(span.first, first, tolerance);
    assert_time(span.last, last, tolerance);
}

TEST(each_job_has_its_own_run)
{
    assert_span(5, 0, 901, 2);
    assert_span(7, 301, 1262, 2);
    assert_span(8, 301, 901, 2);
    assert_span(9, 1262, 0, 2);
}

static void thin_both_files(void)
{
    segment_list segments = {0};
    assert_true(archive_list(folder.s, &segments));
    assert_int_equal(segments.count, 2);
    FOR_EACH (segment, &segments)
        assert_true(downsample_segment(folder.s, segment, NULL, NULL, false));
    free(segments.items);
}

TEST(a_thinned_file_keeps_its_jobs_to_the_minute)
{
    thin_both_files();
    assert_span(7, 301, 1262, 61);
    assert_span(8, 301, 901, 61);
}

TEST(a_file_of_an_earlier_version_is_decoded_for_its_jobs)
{
    segment_list segments = {0};
    struct segment_index labelled = {0}, decoded = {0};
    assert_true(archive_list(folder.s, &segments));
    struct path_name path = segment_path(folder.s, segments.items);
    segment_index_scan(&labelled, path.s);
    segment_index_decode_jobs(&decoded, path.s);
    assert_int_equal(decoded.jobs.count, 0);

    FILE *file = fopen(path.s, "r+e");
    assert_true(file && fseek(file, MAGIC_SIZE, SEEK_SET) == 0 && fputc(2, file) == 2);
    fclose(file);
    segment_index_decode_jobs(&decoded, path.s);
    assert_int_equal(labelled.jobs.count, 3);
    assert_int_equal(decoded.jobs.count, 3);
    for (size_t i = 0; i < decoded.jobs.count; i++) {
        assert_int_equal(decoded.jobs.items[i].id, labelled.jobs.items[i].id);
        assert_int_equal(decoded.jobs.items[i].wall, labelled.jobs.items[i].wall);
    }
    segment_index_release(&labelled);
    segment_index_release(&decoded);
    free(segments.items);
}

TEST(a_job_that_never_ran_is_refused_with_the_times_of_the_recording)
{
    struct job_span span;
    struct text error;
    assert_false(recording_find_job(folder.s, 6, &span, &error));
    assert_contains(error.s, "has no such job; it runs from 2026-09-2");
}

/* Gives the last line of the report on a job. */
static struct text replay_job(const char *job)
{
    struct config config;
    struct text error = {0}, line = {0}, path = text_of("%s/report", folder.s);
    config_init(&config);
    assert_true(option_set(&config, "replay", folder.s, &error) &&
                option_set(&config, "job", job, &error) &&
                option_set(&config, "output", path.s, &error) && config_validate(&config, &error));
    assert_int_equal(launch(&config).status, 0);
    config_release(&config);
    FILE *file = fopen(path.s, "re");
    assert_non_null(file);
    while (fgets(line.s, sizeof line.s, file))
        line.length = strlen(line.s);
    fclose(file);
    return line;
}

TEST(the_other_job_is_still_named_after_a_restart_and_thinning)
{
    rig = rig_scenario("interference");
    rig->config.delay = 2 * SECOND;
    folder = scratch_folder();
    began = rig->clock;
    start_recorder("");
    rig_run(rig, 300);
    run_with(competing_jobs, 600);
    rig_stop_recorder(rig);
    rig_wait(rig, 10);
    start_recorder(competing_jobs);
    rig_run(rig, 300);
    run_with("", 600);
    rig_stop_recorder(rig);
    thin_both_files();
    assert_contains(replay_job("100").s, "job 200 (bob) sent about 75% of the traffic on the full "
                                         "trunks leaf01/21 and leaf01/22 for 100% of the run.");
}

int main(void)
{
#define ON_A_RECORDING(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        ON_A_RECORDING(each_job_has_its_own_run),
        ON_A_RECORDING(a_thinned_file_keeps_its_jobs_to_the_minute),
        ON_A_RECORDING(a_file_of_an_earlier_version_is_decoded_for_its_jobs),
        ON_A_RECORDING(a_job_that_never_ran_is_refused_with_the_times_of_the_recording),
        cmocka_unit_test_teardown(the_other_job_is_still_named_after_a_restart_and_thinning,
                                  tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
