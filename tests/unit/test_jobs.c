/* What held a job up, which trunks lie between its hosts, and whether its traffic has stopped. */
#include "core/key_frame/key_frame.h"
#include "core/query/between.h"
#include "core/query/jobs.h"
#include "probe/demo/flows.h"
#include "support/rig.h"
#include "support/unit.h"
#include "ui/report/job_report.h"

/* Three leaves have four hosts each, and one trunk each to the spine. */
static const char usual_jobs[] = "100|alice|h[1,5]\n200|bob|h[2-3,6-7]\n300|carol|h[9-12]\n";

static struct {
    struct rig *rig;
    struct period *period;
    struct selection selection;
    flow_list flows;
} run;

static void before_reading(void *context, const struct reading *reading)
{
    period_before_reading(run.period, reading);
}

static void after_reading(void *context, const struct reading *reading)
{
    period_after_reading(run.period, reading);
}

static struct model_port *host(int number)
{
    return rig_port(run.rig, text_of("h%d", number).s, 1);
}

static void add_flow(int from, int to, double demand)
{
    VECTOR_ADD(&run.flows, (struct flow){host(from), host(to), demand});
}

/* Sends the flows that have been added, and forgets them. */
static void send_for(double seconds)
{
    flows_send(run.rig->model, &run.flows);
    run.flows.count = 0;
    rig_run(run.rig, seconds);
}

static int set_up(void **state)
{
    struct rig *rig = rig_tree(3, 4, 1);
    run = (__typeof__(run)){rig, .selection = {.of_job = true}};
    assert_true(hostlist_parse(&run.selection.hosts, "h[1,5]", &(struct text){0}));
    rig->policy.job = 100;
    rig->policy.job_hosts = &run.selection.hosts;
    run.period = period_new(rig->fabric, true);
    rig->early_tap = (struct sink){before_reading};
    rig->tap = (struct sink){after_reading};
    rig->fabric->event_sink = period_event_sink(run.period);
    send_for(0.5);
    rig_set_jobs(rig, usual_jobs);
    return 0;
}

static int tear_down(void **state)
{
    period_free(run.period);
    rig_free(run.rig);
    selection_release(&run.selection);
    free(run.flows.items);
    return 0;
}

static struct job_answer assert_answer(enum job_cause cause, const char *part)
{
    selection_refresh(&run.selection, period_conclude(run.period, true));
    struct job_question question = job_question_of_period(run.period, &run.selection);
    struct job_answer answer = job_answer_find(&question);
    assert_contains(job_answer_sentence(&answer).s, part);
    assert_int_equal(answer.cause, cause);
    return answer;
}

static void compete_for(double seconds)
{
    add_flow(1, 5, 0.6);
    add_flow(2, 6, 0.9);
    add_flow(3, 7, 0.9);
    send_for(seconds);
}

static void run_alone_for(double seconds)
{
    add_flow(1, 5, 0.6);
    send_for(seconds);
}

TEST(another_job_is_named_with_its_trunk_and_its_part_of_the_run)
{
    run_alone_for(30);
    compete_for(40);
    run_alone_for(30);
    struct job_answer answer = assert_answer(
        CAUSE_OTHER_JOB, "Job 100 was held up by another job: job 200 (bob) sent about 75% of the "
                         "traffic on the full trunks leaf1/21 and spine1/2 for ");
    assert_near(answer.share_of_run, 0.4, 0.05);
    assert_int_equal(run.rig->ever_alarms, 0);
    size_t ended = 0;
    FOR_EACH (finding, &run.period->conclusion->findings)
        ended += finding->kind == FINDING_INTERFERENCE && finding->ended;
    assert_int_equal(ended, 2);
}

TEST(a_rival_whose_share_cannot_be_told_only_may_be_the_cause)
{
    rig_set_jobs(run.rig, "100|alice|h[1,5]\n200|bob|h[2-3,6-7]\n300|carol|h[2-3,6-7]\n");
    compete_for(20);
    assert_contains(jobs_sharing_text(run.rig->fabric).s, "job 100 may share 2 full trunks");
    char *json = json_of(run.rig->fabric);
    assert_contains(json, "full, and job 100 may share it");
    free(json);
    assert_answer(CAUSE_OTHER_JOB, "Job 100 may have been held up by another job: job 200 (bob) "
                                   "may have sent some of the traffic on the full trunks");
}

TEST(a_brief_meeting_does_not_explain_a_run)
{
    compete_for(3);
    run_alone_for(97);
    assert_answer(CAUSE_NOT_FABRIC, "it also shared a full trunk with job 200 (bob) for ");
}

TEST(a_full_trunk_that_the_job_does_not_cross_is_not_blamed)
{
    add_flow(1, 5, 0.5);
    add_flow(6, 2, 0.9);
    add_flow(7, 3, 0.9);
    send_for(10);
    assert_null(strstr(assert_answer(CAUSE_NOT_FABRIC, "was not held up").clause.s, "200"));
}

TEST(a_job_that_fills_its_trunks_alone_is_told_so)
{
    rig_set_jobs(run.rig, "100|alice|h[1-2,5-6]\n");
    assert_true(hostlist_parse(&run.selection.hosts, "h[2,6]", &(struct text){0}));
    add_flow(1, 5, 0.8);
    add_flow(2, 6, 0.8);
    send_for(10);
    assert_answer(CAUSE_OWN_TRAFFIC, "its own traffic: it filled the trunks leaf1/21 and spine1/2");
}

TEST(without_slurm_a_host_list_is_told_of_the_other_hosts)
{
    rig_set_jobs(run.rig, "");
    run.rig->policy.job = 0;
    add_flow(1, 5, 0.4);
    add_flow(2, 6, 0.95);
    send_for(10);
    assert_answer(CAUSE_OTHER_JOB, "The job was held up by other traffic: h2 sent about 70%");
}

TEST(a_broken_link_of_its_own_comes_before_another_job)
{
    model_limit(host(5), WIDTH_2X, SPEED_HDR);
    compete_for(10);
    struct job_answer answer = assert_answer(CAUSE_BROKEN, "a fault on its hosts' links: ");
    assert_contains(answer.clause.s, "h5 mlx5_0");
    assert_contains(answer.clause.s, "job 200");
}

TEST(only_a_bad_trunk_between_its_hosts_is_blamed)
{
    rig_port(run.rig, "leaf3", 21)->errors[SYMBOL_ERRORS] += 9000;
    run_alone_for(5);
    rig_port(run.rig, "leaf3", 21)->errors[SYMBOL_ERRORS] += 9000;
    run_alone_for(5);
    assert_answer(CAUSE_NOT_FABRIC, "was not held up");
    rig_port(run.rig, "leaf2", 21)->errors[SYMBOL_ERRORS] += 9000;
    run_alone_for(5);
    assert_answer(CAUSE_BROKEN, "a fault between its hosts: leaf2/21");
}

TEST(a_slow_trunk_is_the_cause_only_once_it_is_full)
{
    struct model_port *trunk = rig_port(run.rig, "leaf1", 21);
    trunk->lanes[SPEED].active = trunk->peer->lanes[SPEED].active = SPEED_EDR;
    add_flow(1, 5, 0.2);
    send_for(5);
    assert_answer(CAUSE_NOT_FABRIC, "also a fault between its hosts: leaf1/21");
    run_alone_for(20);
    assert_answer(CAUSE_BROKEN, "leaf1/21");
}

TEST(missing_counters_never_clear_the_fabric)
{
    rig_node(run.rig, "spine1")->faults = IGNORES_COUNTER_QUERIES;
    rig_node(run.rig, "leaf2")->faults = IGNORES_COUNTER_QUERIES;
    run_alone_for(10);
    assert_answer(CAUSE_UNKNOWN, "held up job 100: 1 trunk between its hosts gave no counters.");
}

TEST(while_squeue_fails_the_job_is_not_blamed_on_its_own_hosts)
{
    rig_set_jobs(run.rig, "");
    compete_for(10);
    assert_null(strstr(assert_answer(CAUSE_OTHER_JOB, "by other traffic: h").clause.s, "h1"));
}

static struct job_summary summary_in(const struct fabric *fabric, uint64_t id)
{
    job_summary_list jobs = jobs_summarise(fabric, SCOPE_INTERVAL);
    struct job_summary found = {0};
    FOR_EACH (job, &jobs)
        if (job->name.id == id)
            found = *job;
    free(jobs.items);
    assert_int_equal(found.name.id, id);
    return found;
}

static struct job_summary summary_of(uint64_t id)
{
    return summary_in(run.rig->fabric, id);
}

/* Job 300's hosts send round a ring, but for the one that is left out. */
static void ring_for(double seconds, int left_out)
{
    for (int number = 9; number <= 12; number++)
        if (number != left_out)
            add_flow(number, number == 12 ? 9 : number + 1, 0.5);
    send_for(seconds);
}

TEST(each_job_knows_whom_it_shares_full_trunks_with)
{
    compete_for(5);
    struct job_summary victim = summary_of(100), other = summary_of(200), idle = summary_of(300);
    assert_string_equal(job_neighbours_text(&victim).s, "job 200");
    assert_string_equal(job_neighbours_text(&other).s, "job 100");
    assert_string_equal(job_neighbours_text(&idle).s, "");
    assert_int_equal(victim.hosts, 2);
    assert_near(job_traffic_sent(&victim.traffic), 0.98 * 0.25 * 25e9, 0.02);
    assert_near(job_traffic_stall(&victim.traffic), 0.93 * (1 - 0.245), 0.02);
}

TEST(a_job_that_hangs_is_marked_with_its_first_host_and_a_key_frame_keeps_that)
{
    ring_for(30, 0);
    ring_for(4, 11);
    send_for(60);
    assert_int_equal(summary_of(300).state, JOB_PAUSED);
    send_for(40);
    struct fabric *restored = fabric_new(&run.rig->policy);
    struct sink sink = fabric_sink(restored);
    key_frame_emit(run.rig->fabric, &sink);
    run.rig->early_tap = sink;
    send_for(2);
    const struct fabric *fabrics[] = {run.rig->fabric, restored};
    for (size_t i = 0; i < COUNT_OF(fabrics); i++) {
        struct job_summary job = summary_in(fabrics[i], 300);
        assert_int_equal(job.state, JOB_STOPPED);
        assert_string_equal(host_name(job.first_to_stop).s, "h11");
        assert_near(job.lead, 4, 0.3);
        assert_int_equal(summary_in(fabrics[i], 100).state, JOB_UNUSED);
    }
    run.rig->early_tap = (struct sink){0};
    fabric_free(restored);
}

TEST(hosts_that_stop_within_a_sweep_have_no_first)
{
    ring_for(30, 0);
    ring_for(0.9, 11);
    send_for(100);
    assert_int_equal(summary_of(300).state, JOB_STOPPED);
    assert_null(summary_of(300).first_to_stop);
}

TEST(a_job_may_pause_as_long_as_it_has_before)
{
    ring_for(30, 0);
    send_for(100);
    ring_for(30, 0);
    assert_int_equal(summary_of(300).state, JOB_SENDING);
    send_for(150);
    assert_int_equal(summary_of(300).state, JOB_PAUSED);
    send_for(60);
    assert_int_equal(summary_of(300).state, JOB_STOPPED);
}

TEST(a_new_job_does_not_inherit_the_traffic_of_the_last)
{
    ring_for(30, 0);
    rig_set_jobs(run.rig, "301|dave|h[9-12]\n");
    send_for(100);
    assert_int_equal(summary_of(301).state, JOB_UNUSED);
}

enum { SWITCHES = 90, FAR = 1000 };

static void measure_distances(const struct fabric *fabric, int distance[SWITCHES][SWITCHES])
{
    for (int a = 0; a < SWITCHES; a++)
        for (int b = 0; b < SWITCHES; b++)
            distance[a][b] = a == b ? 0 : FAR;
    FOR_EACH_PORT_IN (port, &fabric->linked_ports)
        distance[port->node->index][port->peer->node->index] = 1;
    for (int by = 0; by < SWITCHES; by++)
        for (int a = 0; a < SWITCHES; a++)
            for (int b = 0; b < SWITCHES; b++)
                distance[a][b] = MIN(distance[a][b], distance[a][by] + distance[by][b]);
}

static struct fabric *random_switches(uint64_t *seed)
{
    struct fabric *fabric = fabric_new(&run.rig->policy);
    uint8_t used[SWITCHES] = {0};
    for (uint64_t guid = 1; guid <= SWITCHES; guid++)
        fabric_apply(fabric,
                     &(struct reading){
                         READING_NODE, 1, {guid}, .node = {.type = NODE_SWITCH, .port_count = 64}});
    for (int cable = 0; cable < 150; cable++) {
        uint64_t a = random_below(seed, SWITCHES);
        uint64_t b = (a + 1 + random_below(seed, SWITCHES - 1)) % SWITCHES;
        struct port_key ends[] = {{a + 1, ++used[a]}, {b + 1, ++used[b]}};
        for (int end = 0; end < 2; end++)
            fabric_apply(fabric, &(struct reading){READING_PORT, 1, ends[end],
                                                   .port = {.state = STATE_ACTIVE}});
        fabric_apply(fabric, &(struct reading){READING_LINK, 1, ends[0], .peer = ends[1]});
    }
    fabric_apply(fabric, &(struct reading){READING_SWEEP, 2});
    return fabric;
}

TEST(the_trunks_between_are_those_on_shortest_paths)
{
    static int distance[SWITCHES][SWITCHES];
    for (uint64_t seed = 1, round = 0; round < 8; round++) {
        struct fabric *fabric = random_switches(&seed);
        switch_list leaves = {0};
        bool *is_between = allocate(fabric->ports.count, sizeof *is_between);
        FOR_EACH (node, &fabric->nodes)
            if (random_below(&seed, 100) < (round ? 2 * round : 85))
                VECTOR_ADD(&leaves, *node);
        assert_int_equal(fabric->linked_ports.count, 300);
        measure_distances(fabric, distance);
        trunks_mark_between(fabric, &leaves, is_between);
        FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
            bool is_on_a_path = false;
            FOR_EACH (from, &leaves)
                FOR_EACH (to, &leaves)
                    is_on_a_path |= distance[(*from)->index][port->node->index] + 1 +
                                        distance[port->peer->node->index][(*to)->index] ==
                                    distance[(*from)->index][(*to)->index];
            assert_int_equal(is_between[port->index], is_on_a_path);
        }
        free(is_between);
        free(leaves.items);
        fabric_free(fabric);
    }
}

int main(void)
{
#define ON_A_TREE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        ON_A_TREE(another_job_is_named_with_its_trunk_and_its_part_of_the_run),
        ON_A_TREE(a_rival_whose_share_cannot_be_told_only_may_be_the_cause),
        ON_A_TREE(a_brief_meeting_does_not_explain_a_run),
        ON_A_TREE(a_full_trunk_that_the_job_does_not_cross_is_not_blamed),
        ON_A_TREE(a_job_that_fills_its_trunks_alone_is_told_so),
        ON_A_TREE(without_slurm_a_host_list_is_told_of_the_other_hosts),
        ON_A_TREE(a_broken_link_of_its_own_comes_before_another_job),
        ON_A_TREE(only_a_bad_trunk_between_its_hosts_is_blamed),
        ON_A_TREE(a_slow_trunk_is_the_cause_only_once_it_is_full),
        ON_A_TREE(missing_counters_never_clear_the_fabric),
        ON_A_TREE(while_squeue_fails_the_job_is_not_blamed_on_its_own_hosts),
        ON_A_TREE(each_job_knows_whom_it_shares_full_trunks_with),
        ON_A_TREE(a_job_that_hangs_is_marked_with_its_first_host_and_a_key_frame_keeps_that),
        ON_A_TREE(hosts_that_stop_within_a_sweep_have_no_first),
        ON_A_TREE(a_job_may_pause_as_long_as_it_has_before),
        ON_A_TREE(a_new_job_does_not_inherit_the_traffic_of_the_last),
        ON_A_TREE(the_trunks_between_are_those_on_shortest_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
