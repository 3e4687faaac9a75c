/* Whose traffic fills a trunk, and the reading of the tables that tell. */
#include "core/key_frame/key_frame.h"
#include "core/model/host.h"
#include "core/shares/fit.h"
#include "core/shares/flows.h"
#include "probe/demo/scenarios.h"
#include "support/rig.h"
#include "support/unit.h"

/* Loads are added up here, by node index and port, before the model is told of them. */
enum { MOST_NODES = 128, MOST_PORTS = 150 };
static double loads[MOST_NODES][MOST_PORTS];

static struct model_port *host_port(struct rig *rig, int host)
{
    return rig_port(rig, text_of("h%d", host).s, 1);
}

static void send_from(struct model_port *port, unsigned lid, double load)
{
    for (;;) {
        assert_true(port->node->index < MOST_NODES && port->number < MOST_PORTS);
        loads[port->node->index][port->number] += load;
        struct model_node *next = port->peer->node;
        if (next->identity.info.type != NODE_SWITCH)
            return;
        port = &next->ports[model_exit(next, lid)];
    }
}

static void send(struct rig *rig, int from, int to, double load)
{
    send_from(host_port(rig, from), host_port(rig, to)->lid, load);
}

/* Busy hosts wait for the rest of the time, so that a full trunk holds somebody up. */
static void start_traffic(struct rig *rig)
{
    FOR_EACH (each, &rig->model->nodes) {
        struct model_node *node = *each;
        for (int number = 1; number <= node->identity.info.port_count; number++) {
            double load = loads[node->index][number];
            bool waits = load > 0 && node->identity.info.type == NODE_CA;
            model_send(&node->ports[number], load, waits ? model_ratio(load, (1 - load) / 2) : 0);
        }
    }
    memset(loads, 0, sizeof loads);
}

static void put_jobs(struct rig *rig, const struct model_node *adapter, const char *jobs)
{
    struct reading reading = {
        READING_ATTRIBUTE, rig->clock, {adapter->identity.guid, 1}, .attribute = {JOBS}};
    text_copy(reading.attribute.text, sizeof reading.attribute.text, jobs);
    fabric_apply(rig->fabric, &reading);
}

/* The hosts' numbers end with a 0. */
#define PLACE(rig, jobs, ...) place(rig, jobs, (const int[]){__VA_ARGS__, 0})
static void place(struct rig *rig, const char *jobs, const int *hosts)
{
    for (; *hosts; hosts++)
        put_jobs(rig, host_port(rig, *hosts)->node, jobs);
}

static void count_blocks(void *count, const struct reading *reading)
{
    *(size_t *)count += reading->kind == READING_TABLE;
}

/* Three leaves of four hosts under two spines. Hosts two apart are reached by the same spine. */
static struct rig *quiet_tree(void)
{
    struct rig *rig = rig_tree(3, 4, 2);
    rig_run(rig, 1.5);
    return rig;
}

static const struct port *uplink_to(struct rig *rig, const char *leaf, int host)
{
    int exit = model_exit(rig_node(rig, leaf), host_port(rig, host)->lid);
    return port_called(rig->fabric, text_of("%s/%d", leaf, exit).s);
}

static const char *shares_at(struct rig *rig, const struct port *port)
{
    static struct text text;
    struct trunk_shares trunk = shares_of_port(rig->fabric, port);
    text = shares_text(rig->fabric, trunk.shares, trunk.count);
    return text.s;
}

/* Jobs 100 and 200 fill one uplink of leaf1, and job 300 has the other to itself. */
static struct rig *three_jobs(void)
{
    struct rig *rig = quiet_tree();
    PLACE(rig, "100:alice", 1, 5);
    PLACE(rig, "200:bob", 2, 7);
    PLACE(rig, "300:carol", 3, 6);
    send(rig, 1, 5, 0.29);
    send(rig, 2, 7, 0.69);
    send(rig, 3, 6, 0.7);
    start_traffic(rig);
    return rig;
}

TEST(a_full_trunk_names_its_jobs)
{
    struct rig *rig = three_jobs();
    rig_run(rig, 4);
    assert_string_equal(shares_at(rig, uplink_to(rig, "leaf1", 5)),
                        "job 200 about 70%, job 100 about 30%");
    assert_string_equal(shares_at(rig, uplink_to(rig, "leaf1", 6)), "");
    char *json = json_of(rig->fabric);
    assert_contains(json, "Its traffic, by estimate: job 200 about 70%, job 100 about 30%.");
    assert_contains(json, "\"shares\":[{\"id\":\"200\",\"user\":\"bob\",\"share\":0.7},"
                          "{\"id\":\"100\",\"user\":\"alice\",\"share\":0.3}]");
    assert_int_equal(count_findings(rig->fabric, FINDING_INTERFERENCE), 0);
    free(json);
    rig_free(rig);
}

TEST(only_a_job_that_crosses_the_trunk_is_told_of_the_other)
{
    struct rig *rig = three_jobs();
    rig->policy.job = 100;
    rig_run(rig, 4);
    /* The trunk up to the spine is full, and so is the one down from it. */
    assert_int_equal(count_findings(rig->fabric, FINDING_INTERFERENCE), 2);
    FOR_EACH (finding, &rig->fabric->findings) {
        if (finding->kind != FINDING_INTERFERENCE)
            continue;
        assert_int_equal(finding->severity, SEVERITY_INFO);
        assert_contains(finding_explain(rig->fabric, finding).what.s,
                        "is 98% full, and job 100 shares it with job 200 (bob).");
    }
    rig->policy.job = 300;
    rig_run(rig, 1);
    assert_int_equal(count_findings(rig->fabric, FINDING_INTERFERENCE), 0);
    rig_free(rig);
}

TEST(writes_to_storage_and_reads_from_it_are_the_jobs_own)
{
    struct rig *rig = quiet_tree();
    PLACE(rig, "100:alice", 1);
    PLACE(rig, "200:bob", 3);
    send(rig, 1, 9, 0.2);
    send(rig, 3, 11, 0.78);
    send(rig, 10, 1, 0.6);
    send(rig, 12, 3, 0.39);
    start_traffic(rig);
    rig_run(rig, 4);
    assert_string_equal(shares_at(rig, uplink_to(rig, "leaf1", 9)),
                        "job 200 about 80%, job 100 about 20%");
    assert_string_equal(shares_at(rig, uplink_to(rig, "leaf3", 1)),
                        "job 100 about 60%, job 200 about 40%");
    rig_free(rig);
}

TEST(hosts_in_no_job_are_no_rival_job)
{
    struct rig *rig = quiet_tree();
    rig->policy.job = 100;
    PLACE(rig, "100:alice", 1, 5);
    send(rig, 1, 5, 0.25);
    send(rig, 2, 11, 0.74);
    start_traffic(rig);
    rig_run(rig, 4);
    assert_string_equal(shares_at(rig, uplink_to(rig, "leaf1", 5)),
                        "hosts in no job about 75%, job 100 about 25%");
    assert_int_equal(count_findings(rig->fabric, FINDING_INTERFERENCE), 0);
    rig_free(rig);
}

TEST(work_outside_slurm_is_not_taken_for_storage)
{
    struct rig *rig = quiet_tree();
    PLACE(rig, "100:alice", 1);
    send(rig, 1, 9, 0.95);
    for (int host = 5; host <= 8; host++)
        send(rig, host, host == 8 ? 5 : host + 1, 0.8);
    send(rig, 2, 6, 0.1);
    send(rig, 6, 2, 0.1);
    start_traffic(rig);
    rig_run(rig, 4);
    const struct node *spine = uplink_to(rig, "leaf1", 9)->peer->node;
    assert_string_equal(shares_at(rig, node_port(spine, 3)), "job 100 about 100%");
    rig_free(rig);
}

TEST(only_even_trunks_with_room_look_adaptive)
{
    struct rig *rig = rig_tree(4, 2, 4);
    const struct {
        double usual, odd;
        bool is_adaptive;
    } cases[] = {{0.25, 0.26, true}, {0.25, 0.7, false}, {0.99, 0.99, false}, {0, 0, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        FOR_EACH (node, &rig->model->nodes)
            for (int number = 1; number <= (*node)->identity.info.port_count; number++)
                model_send(&(*node)->ports[number], number == 21 ? cases[i].odd : cases[i].usual,
                           0);
        rig_run(rig, 3);
        struct switch_groups groups = switch_groups_of(rig->fabric);
        assert_int_equal(groups.groups.count, 5);
        assert_int_equal(bundles_look_adaptive(&groups), cases[i].is_adaptive);
        switch_groups_release(&groups);
    }
    rig_free(rig);
}

TEST(jobs_on_the_same_hosts_cannot_be_told_apart)
{
    struct rig *rig = quiet_tree();
    PLACE(rig, "100:alice 200:bob", 1, 5);
    PLACE(rig, "300:carol", 2, 7);
    send(rig, 1, 5, 0.79);
    send(rig, 2, 7, 0.2);
    start_traffic(rig);
    rig_run(rig, 4);
    assert_string_equal(shares_at(rig, uplink_to(rig, "leaf1", 5)),
                        "job 300 about 20%; the rest may come from job 100 and job 200, in shares "
                        "that the counters cannot tell");
    char *json = json_of(rig->fabric);
    assert_contains(json, "{\"id\":\"100\",\"user\":\"alice\",\"share\":null}");
    free(json);
    rig_free(rig);
}

/* Eight jobs have one host on each of eight leaves. Each host sends to so many others in turn. */
static struct rig *scattered_jobs(int partners, double load)
{
    enum { JOBS_COUNT = 8, LEAVES = 8 };
    struct rig *rig = rig_tree(LEAVES, JOBS_COUNT, 4);
    uint64_t seed = 1;
    int hosts[JOBS_COUNT][LEAVES];
    rig_run(rig, 1.5);
    for (int leaf = 0; leaf < LEAVES; leaf++) {
        int first = (int)random_below(&seed, JOBS_COUNT);
        for (int job = 0; job < JOBS_COUNT; job++) {
            hosts[job][leaf] = leaf * JOBS_COUNT + (first + job) % JOBS_COUNT + 1;
            PLACE(rig, text_of("%d:alice", job + 1).s, hosts[job][leaf]);
        }
    }
    for (int job = 0; job < JOBS_COUNT; job++) {
        int step = 2 + (int)random_below(&seed, LEAVES - 3);
        for (int leaf = 0; leaf < LEAVES; leaf++)
            for (int turn = 0; turn < partners; turn++) {
                int other = (leaf + 1 + (step - 1 + turn) % (LEAVES - 1)) % LEAVES;
                send(rig, hosts[job][leaf], hosts[job][other], load / partners);
            }
    }
    start_traffic(rig);
    return rig;
}

static size_t count_uplinks(struct rig *rig, bool with_figures)
{
    size_t count = 0;
    for (size_t i = 0; i < shares_trunk_count(rig->fabric); i++) {
        const struct port *port = shares_trunk(rig->fabric, i).port;
        const char *text = shares_at(rig, port);
        assert_contains(text, "job ");
        count +=
            !strncmp(port->node->name, "leaf", 4) && (strchr(text, '%') != NULL) == with_figures;
    }
    return count;
}

TEST(a_few_flows_that_many_jobs_could_have_sent_seldom_get_figures)
{
    struct rig *rig = scattered_jobs(1, 0.3);
    rig_run(rig, 4);
    assert_true(count_uplinks(rig, false) > 10 * count_uplinks(rig, true));
    char *json = json_of(rig->fabric);
    assert_contains(json, "Its traffic, by estimate: it may come from job ");
    assert_contains(json, " and others, in shares that the counters cannot tell.");
    assert_contains(json, "\"share\":null");
    free(json);
    rig_free(rig);
}

TEST(scattered_jobs_keep_their_figures_where_the_receivers_settle_them)
{
    struct rig *rig = scattered_jobs(7, 0.46);
    size_t downlinks = 0;
    rig_run(rig, 4);
    for (size_t i = 0; i < shares_trunk_count(rig->fabric); i++) {
        struct trunk_shares trunk = shares_trunk(rig->fabric, i);
        if (strncmp(trunk.port->node->name, "spine", 5) != 0)
            continue;
        downlinks++;
        assert_int_equal(trunk.count, 2);
        assert_false(trunk.shares[0].is_uncertain);
        assert_near(trunk.shares[0].part, 0.5, 0.05);
    }
    assert_int_equal(downlinks, 32);
    rig_free(rig);
}

TEST(without_slurm_the_hosts_are_named)
{
    struct rig *rig = quiet_tree();
    send(rig, 1, 5, 0.29);
    send(rig, 2, 7, 0.69);
    start_traffic(rig);
    rig_run(rig, 4);
    assert_string_equal(shares_at(rig, uplink_to(rig, "leaf1", 5)), "h2 about 70%, h1 about 30%");
    char *json = json_of(rig->fabric);
    assert_contains(json, "{\"id\":null,\"user\":null,\"share\":0.7,\"host\":\"h2\"}");
    free(json);

    /* Now any of three hosts may be the one that takes the other uplink. */
    send(rig, 1, 5, 0.49);
    send(rig, 2, 7, 0.49);
    send(rig, 3, 6, 0.49);
    start_traffic(rig);
    rig_run(rig, 3);
    assert_contains(shares_at(rig, uplink_to(rig, "leaf1", 5)), "that the counters cannot tell");
    assert_null(strchr(shares_at(rig, uplink_to(rig, "leaf1", 5)), '%'));
    rig_free(rig);
}

TEST(traffic_that_does_not_follow_the_tables_is_spread)
{
    struct rig *rig = quiet_tree();
    PLACE(rig, "100:alice", 1, 3, 5, 7);
    PLACE(rig, "200:bob", 2, 10);
    const int flows[][2] = {{1, 5}, {3, 7}, {2, 10}};
    const double rates[] = {0.58, 0.58, 0.78};
    for (size_t i = 0; i < COUNT_OF(flows); i++) {
        struct model_port *from = host_port(rig, flows[i][0]);
        loads[from->node->index][1] += rates[i];
        for (int uplink = 21; uplink <= 22; uplink++)
            send_from(rig_port(rig, "leaf1", uplink), host_port(rig, flows[i][1])->lid,
                      rates[i] / 2);
    }
    start_traffic(rig);
    rig_run(rig, 4);
    for (int uplink = 21; uplink <= 22; uplink++) {
        const struct port *port = port_called(rig->fabric, text_of("leaf1/%d", uplink).s);
        assert_string_equal(shares_at(rig, port), "job 100 about 60%, job 200 about 40%");
        assert_false(shares_of_port(rig->fabric, port).is_rough);
    }
    rig_free(rig);
}

TEST(a_load_that_no_host_accounts_for_is_given_to_none)
{
    struct rig *rig = quiet_tree();
    PLACE(rig, "100:alice", 1, 5);
    send(rig, 1, 5, 0.1);
    start_traffic(rig);
    model_send(rig_port(rig, "leaf1", 21), 0.99, 0);
    rig_run(rig, 4);
    assert_int_equal(shares_trunk_count(rig->fabric), 1);
    assert_int_equal(shares_trunk(rig->fabric, 0).count, 0);
    rig_free(rig);
}

TEST(each_rail_of_a_host_counts_for_its_job)
{
    struct rig *rig = rig_rails(4, 2);
    rig_run(rig, 1.5);
    for (int host = 1; host <= 4; host++)
        put_jobs(rig, rig_node(rig, text_of("gpu%d mlx5_0", host).s),
                 host % 2 ? "100:alice" : "200:bob");
    unsigned lid = rig_port(rig, "gpu3 mlx5_0", 1)->lid;
    struct model_port *other = rig_port(rig, "gpu4 mlx5_0", 1);
    model_set_lid(other, lid + 400);
    rig_run(rig, 12);
    send_from(rig_port(rig, "gpu1 mlx5_1", 1), lid, 0.39);
    send_from(rig_port(rig, "gpu2 mlx5_1", 1), other->lid, 0.59);
    start_traffic(rig);
    rig_run(rig, 4);
    assert_int_equal(shares_trunk_count(rig->fabric), 2);
    assert_string_equal(shares_at(rig, shares_trunk(rig->fabric, 0).port),
                        "job 200 about 60%, job 100 about 40%");
    rig_free(rig);
}

TEST(the_planes_of_a_cable_are_estimated_each_by_itself)
{
    struct rig *rig = rig_new();
    build_sound_xdr(rig->model);
    rig_run(rig, 1.5);
    /* Each host has four adapters, on a leaf each. */
    struct model_node **adapters = rig->model->nodes.items;
    put_jobs(rig, adapters[0], "100:alice");
    put_jobs(rig, adapters[4], "200:bob");
    for (int plane = 1; plane <= 4; plane++) {
        unsigned lid = adapters[29]->ports[1].lid;
        send_from(&adapters[0]->ports[plane], lid, plane == 1 ? 0.79 : 0.2);
        send_from(&adapters[4]->ports[plane], lid, plane == 1 ? 0.2 : 0.79);
    }
    start_traffic(rig);
    rig_run(rig, 4);
    assert_int_equal(shares_trunk_count(rig->fabric), 8);
    for (size_t i = 0; i < 8; i++) {
        const struct port *port = shares_trunk(rig->fabric, i).port;
        assert_string_equal(shares_at(rig, port), port->plane == 1
                                                      ? "job 100 about 80%, job 200 about 20%"
                                                      : "job 200 about 80%, job 100 about 20%");
    }
    rig_free(rig);
}

static void give_h5_two_lids(void *context, const struct reading *reading)
{
    struct rig *rig = context;
    if (reading->kind == READING_SWEEP)
        fabric_port(rig->fabric, port_key(port_called(rig->fabric, "h5")))->info.lmc = 1;
}

TEST(traffic_to_a_later_lid_takes_that_lids_route)
{
    struct rig *rig = quiet_tree();
    rig->early_tap = (struct sink){give_h5_two_lids, rig};
    PLACE(rig, "100:alice", 1, 5);
    PLACE(rig, "200:bob", 2, 8);
    /* The model has no LMC, so the second LID is h6's, and only the last hop is put right. */
    send(rig, 1, 6, 0.29);
    loads[rig_node(rig, "leaf2")->index][2] = 0;
    loads[rig_node(rig, "leaf2")->index][1] = 0.29;
    send(rig, 2, 8, 0.69);
    start_traffic(rig);
    rig_run(rig, 4);
    assert_string_equal(shares_at(rig, uplink_to(rig, "leaf1", 8)),
                        "job 200 about 70%, job 100 about 30%");
    rig_free(rig);
}

TEST(tables_are_read_only_for_a_full_trunk_and_again_after_rerouting)
{
    size_t blocks = 0;
    struct rig *rig = quiet_tree();
    rig->tap = (struct sink){count_blocks, &blocks};
    send(rig, 1, 5, 0.85);
    start_traffic(rig);
    model_send(host_port(rig, 1), 0.85, 0);
    rig_run(rig, 5);
    assert_int_equal(blocks, 0);
    assert_null(rig->fabric->shares);

    send(rig, 1, 5, 0.99);
    start_traffic(rig);
    rig_run(rig, 40);
    assert_int_equal(blocks, 3); /* those of leaf1 and the spines */
    assert_int_equal(count_findings(rig->fabric, FINDING_ROUTES_CHECKED), 0);
    rig_cut(rig, "leaf3", 21, 0);
    rig_run(rig, 10);
    assert_int_equal(blocks, 6);
    rig_run(rig, 60);
    assert_int_equal(blocks, 9);
    rig_free(rig);
}

static uint64_t smps_in_four_sweeps(const char *scenario, size_t *blocks)
{
    struct rig *rig = rig_scenario(scenario);
    rig->model->step = NULL; /* Changing loads would even out over so long an interval. */
    rig->config.delay = 15 * SECOND;
    rig->tap = (struct sink){count_blocks, blocks};
    rig_run(rig, 14);
    uint64_t before = rig->model->smps;
    rig_run(rig, 60);
    uint64_t smps = rig->model->smps - before;
    rig_free(rig);
    return smps;
}

TEST(the_tables_are_read_within_the_usual_budget)
{
    size_t blocks = 0;
    uint64_t usual = smps_in_four_sweeps("fat-tree:768", &blocks);
    assert_int_equal(blocks, 0);
    assert_true(smps_in_four_sweeps("full:768", &blocks) <= usual + usual / 20);
    assert_true(blocks > MAX_WANTED_BLOCKS);
}

TEST(a_key_frame_has_the_shares_and_the_tables_while_they_matter)
{
    size_t blocks = 0;
    struct rig *rig = three_jobs();
    rig_run(rig, 4);
    struct fabric *copy = fabric_new(&rig->policy);
    struct sink sink = fabric_sink(copy);
    key_frame_emit(rig->fabric, &sink);
    assert_int_equal(copy->findings.count, rig->fabric->findings.count);
    for (size_t i = 0; i < copy->findings.count; i++)
        assert_string_equal(finding_explain(copy, &copy->findings.items[i]).what.s,
                            finding_explain(rig->fabric, &rig->fabric->findings.items[i]).what.s);
    rig->tap = sink;
    rig_run(rig, 1);
    assert_false(shares_trunk(copy, 0).is_rough);
    assert_int_equal(shares_trunk(copy, 0).count, 2);
    rig->tap = (struct sink){0};
    fabric_free(copy);

    start_traffic(rig);
    prober_set_delay(rig->prober, MINUTE);
    rig_run(rig, 600);
    key_frame_emit(rig->fabric, &(struct sink){count_blocks, &blocks});
    assert_int_equal(blocks, 0);
    rig_free(rig);
}

TEST(the_wording_gives_no_false_precision)
{
    const struct share few[] = {
        {7, 0.68F, SHARE_OF_JOB}, {8, 0.3F, SHARE_OF_JOB}, {9, 0.02F, SHARE_OF_JOB}};
    const struct share some[] = {{7, 0.21F, SHARE_OF_JOB}, {0, 0.09F, SHARE_OF_NO_JOB}};
    assert_string_equal(shares_text(NULL, few, COUNT_OF(few)).s,
                        "job 7 about 70%, job 8 about 30%");
    assert_string_equal(shares_text(NULL, some, COUNT_OF(some)).s,
                        "job 7 about 20%, hosts in no job about 10%, and the rest from others");
}

TEST(a_fit_meets_any_totals_that_some_flows_would_give)
{
    enum { FLOWS = 60, SUMS = 12, ROUNDS = 400 };
    for (uint64_t trial = 1; trial <= 20; trial++) {
        uint64_t seed = trial;
        struct fit fit = {0};
        float rates[FLOWS];
        for (int sum = 0; sum < SUMS; sum++)
            VECTOR_ADD(&fit.totals, 0);
        for (uint32_t flow = 0; flow < FLOWS; flow++) {
            float truth = 1e6F * (float)(1 + random_below(&seed, 1000));
            rates[flow] = 1e9F;
            for (uint32_t sum = 0; sum < SUMS; sum++) {
                if (random_below(&seed, 4))
                    continue;
                VECTOR_ADD(&fit.terms, (struct fit_term){sum, flow});
                fit.totals.items[sum] += truth;
            }
        }
        fit.totals.items[0] = NAN;
        fit_prepare(&fit);
        for (int round = 0; round < ROUNDS; round++)
            fit_round(&fit, rates);
        for (int sum = 1; sum < SUMS; sum++) {
            float fitted = 0;
            FOR_EACH_FLOW_OF (flow, &fit, sum)
                fitted += rates[*flow];
            assert_near(fitted, fit.totals.items[sum], 0.01);
        }
        fit_release(&fit);
    }
}

TEST(the_flows_of_a_huge_job_are_a_sample_that_leaves_nobody_out)
{
    enum { LEAVES = 512, PORTS = 32 * LEAVES };
    struct ends ends = {0};
    for (uint32_t leaf = 0; leaf < LEAVES; leaf++) {
        VECTOR_ADD(&ends.senders, (struct sender){leaf, 32e9F});
        VECTOR_ADD(&ends.sending, (struct member){0, leaf});
    }
    for (uint32_t port = 0; port < PORTS; port++) {
        VECTOR_ADD(&ends.receivers, (struct receiver){port / 32, port / 32, 1e9F, 1e9F, port + 1});
        VECTOR_ADD(&ends.receiving, (struct member){0, port});
    }
    traffic_flow_list flows = flows_between(&ends, 0);
    assert_true(flows.count <= (size_t)10 * PORTS);
    double *sent = allocate(LEAVES, sizeof *sent), *received = allocate(PORTS, sizeof *received);
    FOR_EACH (flow, &flows) {
        sent[flow->sender] += flow->guess;
        received[flow->receiver] += flow->guess;
    }
    for (int port = 0; port < PORTS; port++) {
        assert_near(sent[port / 32], 32e9, 0.5);
        assert_near(received[port], 1e9, 0.2);
    }
    free(sent);
    free(received);
    free(flows.items);
    ends_release(&ends);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_trunk_names_its_jobs),
        cmocka_unit_test(only_a_job_that_crosses_the_trunk_is_told_of_the_other),
        cmocka_unit_test(writes_to_storage_and_reads_from_it_are_the_jobs_own),
        cmocka_unit_test(hosts_in_no_job_are_no_rival_job),
        cmocka_unit_test(work_outside_slurm_is_not_taken_for_storage),
        cmocka_unit_test(only_even_trunks_with_room_look_adaptive),
        cmocka_unit_test(jobs_on_the_same_hosts_cannot_be_told_apart),
        cmocka_unit_test(a_few_flows_that_many_jobs_could_have_sent_seldom_get_figures),
        cmocka_unit_test(scattered_jobs_keep_their_figures_where_the_receivers_settle_them),
        cmocka_unit_test(without_slurm_the_hosts_are_named),
        cmocka_unit_test(traffic_that_does_not_follow_the_tables_is_spread),
        cmocka_unit_test(a_load_that_no_host_accounts_for_is_given_to_none),
        cmocka_unit_test(each_rail_of_a_host_counts_for_its_job),
        cmocka_unit_test(the_planes_of_a_cable_are_estimated_each_by_itself),
        cmocka_unit_test(traffic_to_a_later_lid_takes_that_lids_route),
        cmocka_unit_test(tables_are_read_only_for_a_full_trunk_and_again_after_rerouting),
        cmocka_unit_test(the_tables_are_read_within_the_usual_budget),
        cmocka_unit_test(a_key_frame_has_the_shares_and_the_tables_while_they_matter),
        cmocka_unit_test(the_wording_gives_no_false_precision),
        cmocka_unit_test(a_fit_meets_any_totals_that_some_flows_would_give),
        cmocka_unit_test(the_flows_of_a_huge_job_are_a_sample_that_leaves_nobody_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
