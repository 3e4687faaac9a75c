#include "support/rig.h"

#include "app/monitor/monitor_readings.h"
#include "core/findings/incidents.h"
#include "core/findings/rules/rules.h"
#include "core/model/host.h"
#include "core/model/negotiation.h"
#include "probe/demo/scenarios.h"
#include "probe/slurm/squeue.h"
#include "support/unit.h"

enum { FIRST_UPLINK = 21, SWITCH_PORTS = 64 };

/* What is kept from sweep to sweep must be what a fresh look would find. */
static void check_standing(const struct fabric *fabric)
{
    struct diagnosis fresh = {fabric, SCOPE_INTERVAL};
    size_t links = 0;
    ipoib_rule.find(&fresh);
    uneven_links_rule.find(&fresh);
    wrong_rail_rule.find(&fresh);
    assert_int_equal(fabric->index.layout_findings.count, fresh.found.count);
    for (size_t i = 0; i < fresh.found.count; i++)
        assert_int_equal(finding_key(&fabric->index.layout_findings.items[i]),
                         finding_key(&fresh.found.items[i]));
    free(fresh.found.items);
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        links += port->is_primary_end && link_is_up(port);
        for (int property = 0;
             port_runs_at_best(fabric->policy, port) && property < LINK_PROPERTY_COUNT; property++)
            assert_int_equal(link_shortfall(fabric, port, property), SHORTFALL_NONE);
    }
    assert_int_equal(fabric->counts.links, links);
}

static void fail_on_warning(void *context, const struct reading *warning)
{
    fail_msg("%s", warning->note.text);
}

static void accept_reading(void *context, const struct reading *reading)
{
    struct rig *rig = context;
    if (rig->early_tap.accept)
        sink_put(&rig->early_tap, reading);
    pipeline_take(rig->fabric, rig->writer, reading, (struct sink){fail_on_warning});
    if (rig->tap.accept)
        sink_put(&rig->tap, reading);
    /* The first sweep after a restart leaves the findings as they were. */
    if (reading->kind != READING_SWEEP || (rig->fabric->restarted && rig->fabric->sweeps == 1))
        return;
    check_standing(rig->fabric);
    struct table_block blocks[MAX_WANTED_BLOCKS];
    prober_read_blocks(rig->prober, blocks, shares_wanted_blocks(rig->fabric, blocks));
    FOR_EACH (finding, &rig->fabric->findings)
        rig->ever_alarms |= finding->severity == SEVERITY_INFO ? 0 : FINDING_BIT(finding->kind);
    FOR_EACH (port, &rig->fabric->linked_ports)
        rig->highest_load =
            fmax(rig->highest_load, port_rates(rig->fabric, *port, SCOPE_INTERVAL).load);
}

static void accept_from_prober(void *context, const struct reading *reading)
{
    struct rig *rig = context;
    if (!rig->resumer) {
        accept_reading(rig, reading);
        return;
    }
    struct sink sink = resumer_sink(rig->resumer);
    struct reading since_boot = *reading;
    if (since_boot.time)
        since_boot.time -= rig->booted;
    sink_put(&sink, &since_boot);
}

struct rig *rig_new(void)
{
    struct rig *rig = NEW(struct rig);
    rig->clock = 1000 * SECOND;
    rig->model = model_new(rig->clock);
    rig->config =
        (struct probe_config){.engine = ENGINE_DEFAULTS, .delay = SECOND, .ask_fdr10 = true};
    rig->policy = policy_default();
    rig->fabric = fabric_new(&rig->policy);
    return rig;
}

struct rig *rig_scenario(const char *name)
{
    struct rig *rig = rig_new();
    struct text error;
    model_free(rig->model);
    rig->model = scenario_build(name, rig->clock, &error);
    assert_non_null(rig->model);
    return rig;
}

static void keep_busy(struct model *model)
{
    FOR_EACH (node, &model->nodes)
        for (int number = 1; number <= (*node)->identity.info.port_count; number++)
            model_send(&(*node)->ports[number], 0.25, 1);
}

struct rig *rig_tree(int leaves, int hosts_a_leaf, int spines)
{
    struct rig *rig = rig_new();
    struct model *model = rig->model;
    int hosts = leaves * hosts_a_leaf;
    for (int i = 0; i < hosts; i++)
        model_add(model, NODE_CA, 1, SPEED_HDR, text_of("h%d mlx5_0", i + 1).s);
    for (int i = 0; i < leaves + spines; i++)
        model_add(
            model, NODE_SWITCH, SWITCH_PORTS, SPEED_HDR,
            text_of("%s%d ", i < leaves ? "leaf" : "spine", i < leaves ? i + 1 : i - leaves + 1).s);
    struct model_node **nodes = model->nodes.items;
    for (int i = 0; i < hosts; i++)
        model_cable(&nodes[i]->ports[1],
                    &nodes[hosts + i / hosts_a_leaf]->ports[i % hosts_a_leaf + 1]);
    for (int i = 0; i < leaves * spines; i++)
        model_cable(&nodes[hosts + i / spines]->ports[FIRST_UPLINK + i % spines],
                    &nodes[hosts + leaves + i % spines]->ports[i / spines + 1]);
    keep_busy(model);
    return rig;
}

struct rig *rig_rails(int hosts, int rails)
{
    enum { SPINES = 4 };
    struct rig *rig = rig_new();
    struct model *model = rig->model;
    int adapters = hosts * rails;
    for (int i = 0; i < adapters; i++)
        model_add(model, NODE_CA, 1, SPEED_HDR,
                  text_of("gpu%d mlx5_%d ", i / rails + 1, i % rails).s);
    for (int i = 0; i < rails + SPINES; i++)
        model_add(model, NODE_SWITCH, SWITCH_PORTS, SPEED_HDR,
                  text_of("%s%d ", i < rails ? "rail" : "spine", i < rails ? i : i - rails + 1).s);
    struct model_node **nodes = model->nodes.items;
    for (int i = 0; i < adapters; i++)
        model_cable(&nodes[i]->ports[1], &nodes[adapters + i % rails]->ports[i / rails + 1]);
    for (int i = 0; i < rails * SPINES; i++)
        model_cable(&nodes[adapters + i / SPINES]->ports[FIRST_UPLINK + i % SPINES],
                    &nodes[adapters + rails + i % SPINES]->ports[i / SPINES + 1]);
    keep_busy(model);
    return rig;
}

void rig_cut(struct rig *rig, const char *node, int number, double seconds)
{
    model_plug(rig_port(rig, node, number), false);
    rig->model->rerouted_at = rig->clock + (micros)(seconds * SECOND);
}

void rig_set_jobs(struct rig *rig, const char *lines)
{
    struct job_table table = {0};
    struct text spoiled = text_of("%s", lines);
    job_table_parse(&table, spoiled.s, NULL);
    FOR_EACH_PORT_IN (port, &rig->fabric->host_ports) {
        const char *jobs = u64_map_get(&table.by_host, name_digest(node_host_name(port->node).s));
        struct reading reading = {READING_ATTRIBUTE, rig->fabric->now, port_key(port),
                                  .attribute = {JOBS}};
        text_copy(reading.attribute.text, sizeof reading.attribute.text, jobs ? jobs : "");
        if (strcmp(attributes_text(&port->node->attributes, JOBS).s, reading.attribute.text) != 0)
            accept_reading(rig, &reading);
    }
    job_table_release(&table);
}

void rig_plug_all(struct model_node *node, bool plugged)
{
    for (int number = 1; number <= node->identity.info.port_count; number++)
        model_plug(&node->ports[number], plugged);
}

void rig_free(struct rig *rig)
{
    rig_stop_recorder(rig);
    if (rig->transport)
        rig->transport->close(rig->transport);
    else
        model_free(rig->model);
    fabric_free(rig->fabric);
    judgement_free(rig->judgement);
    policy_release(&rig->policy);
    free(rig);
}

static struct {
    const micros *clock;
    micros offset;
} calendar;

static micros time_of_day(void)
{
    return *calendar.clock + calendar.offset;
}

void rig_set_wall(struct rig *rig, micros wall)
{
    calendar.clock = &rig->clock;
    calendar.offset = wall - rig->clock;
    rig->config.wall = time_of_day;
}

void rig_keep(struct rig *rig, const struct archive_writer_request *request, micros wall)
{
    struct text error;
    rig_set_wall(rig, wall);
    if (!(rig->writer = archive_writer_open(request, wall, &error)))
        fail_msg("%s", error.s);
    rig->fabric->event_sink = archive_writer_event_sink(rig->writer);
}

static void count_and_record(void *context, const struct event *event,
                             const struct finding *finding)
{
    struct rig *rig = context;
    struct event_sink recording = archive_writer_event_sink(rig->writer);
    rig->began += event->kind == EVENT_FINDING_BEGAN;
    rig->ended += event->kind == EVENT_FINDING_ENDED;
    recording.accept(recording.context, event, finding);
}

void rig_start_recorder(struct rig *rig, const char *folder, micros wall)
{
    fabric_free(rig->fabric);
    judgement_free(rig->judgement);
    rig->fabric = fabric_new(&rig->policy);
    rig->judgement = judgement_new(&(struct judgement_request){.policy = &rig->policy});
    rig_keep(rig, &(struct archive_writer_request){.folder = folder}, wall);
    rig->fabric->event_sink = (struct event_sink){count_and_record, rig};
    struct run_setup setup = {.boot_id = rig->booted + 1, .health = rig->config.health};
    rig->resumer = resumer_open(&(struct resumer_request){folder,
                                                          rig->fabric,
                                                          rig->judgement,
                                                          rig->writer,
                                                          {accept_reading, rig},
                                                          setup,
                                                          rig->clock - rig->booted,
                                                          wall});
    accept_from_prober(rig, &(struct reading){READING_ORIGIN, .origin = {ORIGIN_DEMO, "rig"}});
}

void rig_stop_recorder(struct rig *rig)
{
    if (rig->prober)
        prober_free(rig->prober);
    resumer_close(rig->resumer);
    archive_writer_close(rig->writer);
    rig->prober = NULL;
    rig->resumer = NULL;
    rig->writer = NULL;
}

void rig_wait(struct rig *rig, double seconds)
{
    rig->clock += (micros)(seconds * SECOND);
    model_advance(rig->model, rig->clock);
    /* The replies to a prober that has gone must not reach the next. */
    struct packet packet;
    while (demo_transport_next_reply(rig->transport) <= rig->clock)
        rig->transport->receive(rig->transport, &packet);
}

bool rig_try(struct rig *rig, double seconds)
{
    micros end = rig->clock + (micros)(seconds * SECOND);
    if (!rig->transport)
        rig->transport = demo_transport_new(rig->model, &rig->clock);
    if (!rig->prober)
        rig->prober =
            prober_new(rig->transport, &rig->config, (struct sink){accept_from_prober, rig});
    for (int idle_turns = 0; rig->clock < end;) {
        if (!prober_run(rig->prober))
            return false;
        micros next = MIN(
            MIN(prober_next_deadline(rig->prober), demo_transport_next_reply(rig->transport)), end);
        rig->wake_ups += next > rig->clock;
        idle_turns = next > rig->clock ? 0 : idle_turns + 1;
        assert_true(idle_turns < 1000); /* on a real clock, this would be a spin */
        rig->clock = MAX(rig->clock, next);
    }
    model_advance(rig->model, rig->clock);
    return true;
}

void rig_run(struct rig *rig, double seconds)
{
    assert_true(rig_try(rig, seconds));
}

struct model_node *rig_node(struct rig *rig, const char *node)
{
    struct text first_word = text_of("%s ", node);
    FOR_EACH (each, &rig->model->nodes)
        if (!strncmp((*each)->description, first_word.s, first_word.length))
            return *each;
    fail_msg("no node is called %s", node);
    abort();
}

struct model_port *rig_port(struct rig *rig, const char *node, int number)
{
    return &rig_node(rig, node)->ports[number];
}

struct rates rig_rates(const struct rig *rig, const char *port)
{
    return port_rates(rig->fabric, port_called(rig->fabric, port), SCOPE_INTERVAL);
}
