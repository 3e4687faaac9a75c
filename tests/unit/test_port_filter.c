/* Thinning on a large fabric: around an incident, every sample is kept only of some ports. */
#include "core/period/period.h"
#include "store/recording/archive_reader.h"
#include "store/recording/downsample.h"
#include "support/rig.h"
#include "support/unit.h"

#define MIDNIGHT (1798070400 * SECOND)

enum { HOSTS = 192, SECONDS = 900, BEGINS = 350, ENDS = 370 };

enum watched { NOISY, ITS_NEIGHBOUR, STALLED, DROPPING, BYSTANDER, UNANSWERING, WATCHED_COUNT };

static const char *const watched_ports[WATCHED_COUNT] = {
    "leaf0002/3", "leaf0002/9", "spine0004/40", "spine0005/2", "core0002/5", "gpu0020 mlx5_0"};

/* What a replay shows at one sweep. */
struct moment_seen {
    micros wall;
    double tx[WATCHED_COUNT];
    bool is_stale[WATCHED_COUNT];
    size_t stale_ports;
    uint64_t alarms, all_rates; /* digests */
};

struct replay {
    VECTOR(struct moment_seen) moments;
    uint64_t sums; /* a digest of every counter's growth over the whole folder */
    size_t events;
    micros errors_began;
    off_t size;
};

static struct moment_seen look(const struct fabric *fabric)
{
    struct moment_seen seen = {fabric->sweep.wall};
    for (int i = 0; i < WATCHED_COUNT; i++) {
        const struct port *port = port_called(fabric, watched_ports[i]);
        seen.tx[i] = port_rates(fabric, port, SCOPE_INTERVAL).tx;
        seen.is_stale[i] = port_is_stale(fabric, port);
    }
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        double tx = port_rates(fabric, port, SCOPE_INTERVAL).tx;
        seen.stale_ports += port_is_stale(fabric, port);
        seen.all_rates += digest_of(&tx, sizeof tx);
    }
    FOR_EACH (finding, &fabric->findings)
        seen.alarms += finding->severity == SEVERITY_INFO ? 0 : finding->key;
    return seen;
}

static uint64_t digest_sums(const struct fabric *fabric)
{
    uint64_t sum = 0;
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        const struct counter_deltas *sums =
            port_deltas(fabric, port, SCOPE_MARK, &(struct counter_deltas){0});
        sum += digest_of(sums->count, sizeof sums->count);
    }
    return sum;
}

static struct replay replay(const char *folder)
{
    struct replay replay = {0};
    struct policy policy = policy_default();
    struct fabric *fabric = fabric_new(&policy);
    struct archive_reader archive;
    struct period *period = period_new(fabric, false);
    assert_true(archive_reader_open(&archive, folder, false, &(struct text){0}));
    for (struct reading reading; archive_reader_next(&archive, &reading);) {
        period_before_reading(period, &reading);
        fabric_apply(fabric, &reading);
        period_after_reading(period, &reading);
        if (reading.kind == READING_SWEEP)
            VECTOR_ADD(&replay.moments, look(fabric));
    }
    assert_int_equal(period->gaps, 0);
    replay.sums = digest_sums(period_conclude(period, true));
    const struct segment_index *index = archive_reader_job_index(&archive, 0);
    FOR_EACH (event, &index->events)
        if (event->kind == EVENT_FINDING_BEGAN && event->finding_kind == FINDING_PHYSICAL_ERRORS)
            replay.errors_began = event->wall;
    replay.events = index->events.count;
    replay.size = archive.files.items->segment.size;
    archive_reader_close(&archive);
    period_free(period);
    fabric_free(fabric);
    return replay;
}

static struct model_node *node_described(const struct rig *rig, const char *description)
{
    FOR_EACH (node, &rig->model->nodes)
        if (!strcmp((*node)->description, description))
            return *node;
    abort();
}

static void record_an_incident(const char *folder)
{
    struct rig *rig = rig_scenario(text_of("fat-tree:%d", HOSTS).s);
    rig_keep(rig, &(struct archive_writer_request){.folder = folder}, MIDNIGHT);
    rig_run(rig, BEGINS - 0.5);
    for (int second = BEGINS; second < ENDS; second++) {
        node_described(rig, "leaf0002")->ports[3].errors[SYMBOL_ERRORS] += 100;
        /* These two raise no alarm, so no event names their switches. */
        node_described(rig, "spine0004")->ports[40].waits += 3e8;
        node_described(rig, "spine0005")->ports[2].errors[VL15_DROPPED]++;
        node_described(rig, "gpu0020 mlx5_0")->faults =
            second / 2 == (BEGINS + 10) / 2 ? IGNORES_COUNTER_QUERIES : 0;
        rig_run(rig, 1);
    }
    rig_run(rig, SECONDS - ENDS);
    archive_writer_rotate(rig->writer);
    rig_run(rig, 3);
    rig_free(rig);
}

static struct replay whole, thin;

static int record_and_thin(void **state)
{
    struct text folder = scratch_folder();
    segment_list segments = {0};
    record_an_incident(folder.s);
    whole = replay(folder.s);
    assert_true(archive_list(folder.s, &segments) && segments.count == 2);
    assert_true(downsample_segment(folder.s, segments.items, NULL, segments.items + 1, true));
    thin = replay(folder.s);
    free(segments.items);
    scratch_folder_remove(folder.s);
    return 0;
}

static int release(void **state)
{
    free(whole.moments.items);
    free(thin.moments.items);
    return 0;
}

static const struct moment_seen *moment_at(const struct replay *replay, micros wall)
{
    FOR_EACH (seen, &replay->moments)
        if (seen->wall >= wall)
            return seen;
    abort();
}

TEST(every_event_stays_and_every_sum_is_exact)
{
    assert_true(whole.events >= 1);
    assert_int_equal(thin.events, whole.events);
    assert_int_equal(thin.sums, whole.sums);
    /* With every port, the detail alone would be a third of the whole. */
    assert_in_range(thin.size, 1, whole.size / 10);
}

TEST(each_second_around_an_incident_has_the_alarms_and_the_unread_ports_that_it_had)
{
    size_t unanswered = 0;
    for (int second = BEGINS - 55; second < BEGINS + 55; second++) {
        const struct moment_seen *live = moment_at(&whole, MIDNIGHT + second * SECOND),
                                 *kept = moment_at(&thin, MIDNIGHT + second * SECOND);
        assert_int_equal(kept->wall, live->wall);
        assert_int_equal(kept->alarms, live->alarms);
        assert_int_equal(kept->stale_ports, live->stale_ports);
        unanswered += kept->is_stale[UNANSWERING];
    }
    assert_true(unanswered > 0);
}

TEST(the_ports_that_it_concerns_keep_each_seconds_rate_and_the_others_hold_theirs)
{
    double held = moment_at(&thin, thin.errors_began)->tx[BYSTANDER];
    for (int second = BEGINS; second < ENDS + 10; second++) {
        const struct moment_seen *live = moment_at(&whole, MIDNIGHT + second * SECOND),
                                 *kept = moment_at(&thin, MIDNIGHT + second * SECOND);
        for (int port = NOISY; port < BYSTANDER; port++)
            assert_near(kept->tx[port], live->tx[port], 0);
        assert_near(kept->tx[BYSTANDER], held, 0);
    }
}

TEST(at_the_moment_of_the_incident_every_port_is_as_it_was)
{
    assert_true(thin.errors_began);
    assert_int_equal(moment_at(&thin, thin.errors_began)->all_rates,
                     moment_at(&whole, thin.errors_began)->all_rates);
}

static size_t gaps_in(const char *folder)
{
    struct policy policy = policy_default();
    struct fabric *fabric = fabric_new(&policy);
    struct period *period = period_new(fabric, false);
    struct archive_reader archive;
    assert_true(archive_reader_open(&archive, folder, false, &(struct text){0}));
    for (struct reading reading; archive_reader_next(&archive, &reading);) {
        period_before_reading(period, &reading);
        fabric_apply(fabric, &reading);
        period_after_reading(period, &reading);
    }
    size_t gaps = period->gaps;
    archive_reader_close(&archive);
    period_free(period);
    fabric_free(fabric);
    return gaps;
}

/* Key frames are 25 s apart here, so one that begins detail may follow another within a minute. */
TEST(less_than_a_minute_without_detail_is_no_gap)
{
    for (int round = 0; round < 12; round++) {
        struct text folder = scratch_folder();
        struct rig *rig = rig_tree(1, 3, 0);
        segment_list segments = {0};
        int quiet_seconds = 100 + round / 2 * 25;
        rig->config.delay = SECOND / 4;
        rig_keep(rig, &(struct archive_writer_request){.folder = folder.s}, MIDNIGHT);
        for (int port = 1; port <= 2; port++) {
            rig_run(rig, quiet_seconds);
            rig_port(rig, "leaf1", port)->errors[SYMBOL_ERRORS] += 100;
        }
        rig_run(rig, 3000);
        rig_free(rig);
        assert_true(archive_list(folder.s, &segments) && segments.count == 1);
        assert_true(downsample_segment(folder.s, segments.items, NULL, NULL, round % 2));
        assert_int_equal(gaps_in(folder.s), 0);
        free(segments.items);
        scratch_folder_remove(folder.s);
    }
}

TEST(only_a_large_fabric_gives_up_any_of_the_day_or_of_its_ports)
{
    struct downsampling_rule usual = downsampling_rule_for(6000),
                             large = downsampling_rule_for(6001);
    assert_true(usual.age == DAY && !usual.omits_ports);
    assert_true(large.age == 16 * HOUR && large.omits_ports);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_event_stays_and_every_sum_is_exact),
        cmocka_unit_test(
            each_second_around_an_incident_has_the_alarms_and_the_unread_ports_that_it_had),
        cmocka_unit_test(
            the_ports_that_it_concerns_keep_each_seconds_rate_and_the_others_hold_theirs),
        cmocka_unit_test(at_the_moment_of_the_incident_every_port_is_as_it_was),
        cmocka_unit_test(less_than_a_minute_without_detail_is_no_gap),
        cmocka_unit_test(only_a_large_fabric_gives_up_any_of_the_day_or_of_its_ports),
    };
    return cmocka_run_group_tests(tests, record_and_thin, release);
}
