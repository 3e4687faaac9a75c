/* Records 40 minutes of a small fabric by a fake clock, for the tests of alerts and panels. */
#include "app/monitor/monitor_readings.h"
#include "support/rig.h"

#include <stdio.h>
#include <stdlib.h>

#define LENGTH (40 * MINUTE)
#define STEP (5 * SECOND)
enum { HOSTS = 12 };

static struct rig *rig;

static bool during(double minute, double from, double to)
{
    return minute >= from && minute < to;
}

static bool at(double minute, double moment)
{
    return fabs(minute - moment) < to_seconds(STEP) / 120;
}

static struct model_port *adapter(const char *host, int rail)
{
    return rig_port(rig, text_of("%s mlx5_%d", host, rail).s, 1);
}

static void reboot(struct model_port *port, double minute)
{
    model_plug(port, !during(minute, 2, 12));
    if (during(minute, 2, 3))
        port->peer->errors[SYMBOL_ERRORS] = 40;
    if (at(minute, 11))
        model_clear(port, NARROW_COUNTERS, ALL_COUNTERS);
}

/* It drops, runs narrow, and counts errors now at one end and now at the other. */
static void spoil(struct model_port *port, double minute)
{
    model_plug(port, !during(minute, 2, 2.5) && !during(minute, 4, 4.5) && !during(minute, 22, 23));
    (fmod(minute, 8) < 4 ? port : port->peer)->errors[SYMBOL_ERRORS] += minute >= 3 ? 9 : 0;
    if (at(minute, 14))
        model_limit(port, WIDTH_2X, SPEED_HDR);
}

static void step_faults(struct model *model, double seconds)
{
    double minute = seconds / 60;
    bool is_hung = during(minute, 2, 20) && fmod(seconds, 60) < 30;
    model_plug(rig_port(rig, "rail0", 21), !during(minute, 2, 25));
    model_plug(adapter("gpu2", 0), minute < 2);
    for (int rail = 0; rail < 2; rail++) {
        model_plug(adapter("gpu3", rail), minute < 2);
        reboot(adapter("gpu4", rail), minute);
        adapter("gpu5", rail)->node->faults = is_hung ? IS_HUNG : 0;
    }
    reboot(adapter("store1", 0), minute);
    spoil(adapter("gpu9", 1), minute);
    adapter("gpu10", 0)->peer->errors[SYMBOL_ERRORS] += 9;
    adapter("gpu11", 1)->peer->errors[SYMBOL_ERRORS] = minute >= 10 ? 500 : 0;
}

static void build_faults(void)
{
    rig = rig_rails(HOSTS, 2);
    struct model *model = rig->model;
    model_cable(&model_add(model, NODE_CA, 1, SPEED_HDR, "store1 mlx5_0 ")->ports[1],
                rig_port(rig, "rail1", 30));
    adapter("gpu6", 0)->cable_fault = (struct cable_fault){model->now, .dim_lane = 2};
    adapter("gpu7", 1)->node->pcie_width = 4;
    adapter("gpu8", 0)->cable_fault = (struct cable_fault){model->now, .retries_a_second = 10};
    adapter("gpu8", 0)->peer->cable_fault = (struct cable_fault){model->now, 4e-11F};
    model->step = step_faults;
}

/* The same faults are seen from the last host's second adapter, which is on another switch. */
static void build_faults_from_afar(void)
{
    build_faults();
    struct model_node **nodes = rig->model->nodes.items, *own = adapter("gpu12", 1)->node;
    nodes[own->index] = nodes[0];
    nodes[own->index]->index = own->index;
    nodes[0] = own;
    own->index = 0;
}

/* Each of leaf1's ports has two bad minutes in turn, and each is worse than the one before. */
static void step_turns(struct model *model, double seconds)
{
    double minute = seconds / 60;
    for (int number = 1; number <= HOSTS; number++) {
        struct model_port *port = rig_port(rig, "leaf1", number);
        double start = 8 + 2 * number, load = 0.3 + 0.05 * number;
        if (at(minute, start)) {
            model_send(port, load, model_ratio(load, 0.01 * number));
            port->errors[SYMBOL_ERRORS] += 10 * number;
            port->errors[RCV_ERRORS] += 4 * number;
            port->errors[XMIT_DISCARDS] += 3 * number;
            port->errors[LINK_DOWNED] += number;
        } else if (at(minute, start + 2)) {
            model_send(port, 0.25, 1);
        }
    }
    /* An old total goes unread for a while, and has grown by 3 when it is read again. */
    struct model_port *old = rig_port(rig, "h2", 1);
    old->node->faults = during(minute, 3, 5) ? IGNORES_COUNTER_QUERIES : 0;
    old->errors[SYMBOL_ERRORS] = minute < 4 ? 53 : 56;
}

static void build_turns(void)
{
    rig = rig_tree(1, HOSTS, 0);
    for (int number = 1; number <= HOSTS; number++)
        rig_port(rig, "leaf1", number)->cable_fault = (struct cable_fault){
            rig->model->now, 1e-12F * (float)number, 2e-13F * (float)number, 20 * (float)number};
    rig->model->step = step_turns;
    step_turns(rig->model, 0);
}

static const struct story {
    const char *name;
    void (*build)(void);
} stories[] = {
    {"faults", build_faults}, {"faults-from-afar", build_faults_from_afar}, {"turns", build_turns}};

int main(int count, char **arguments)
{
    for (size_t i = 0; count == 4 && i < COUNT_OF(stories); i++)
        if (!strcmp(arguments[2], stories[i].name))
            stories[i].build();
    if (!rig) {
        fprintf(stderr, "Usage: record_story FILE STORY SECONDS_SINCE_1970\n");
        return EXIT_FAILURE;
    }
    rig->model->step_period = STEP;
    rig->config.delay = 15 * SECOND;
    rig->config.health = HEALTH_CABLES;
    rig_keep(rig, &(struct archive_writer_request){.file = arguments[1]},
             strtoll(arguments[3], NULL, 10) * SECOND);
    struct reading origin = {READING_ORIGIN, .origin = {ORIGIN_DEMO, "demo"}};
    pipeline_take(rig->fabric, rig->writer, &origin, fabric_sink(rig->fabric));
    rig_run(rig, to_seconds(LENGTH));
    rig_free(rig);
    return EXIT_SUCCESS;
}
