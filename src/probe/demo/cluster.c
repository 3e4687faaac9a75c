/* The two demos that tell a story: a cluster with every kind of fault, and two hosts alone. */
#include "probe/demo/flows.h"
#include "probe/demo/scenarios.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAVES = 8,
    SPINES = 4,
    HOSTS_A_LEAF = 12,
    HOSTS = LEAVES * HOSTS_A_LEAF,
    FIRST_UPLINK = 21,
    SWITCH_PORTS = 40
};

/* Each job has two racks that lie opposite, as the traffic between racks does. */
const char cluster_jobs[] = "7301|train|gpu[001-012,049-060]\n"
                            "7302|climate|gpu[013-024,061-072]\n"
                            "7303|infer|gpu[025-036,073-084]\n"
                            "7304|genome|gpu[037-048,085-096]\n";

#define CYCLE_SECONDS 60.0
#define STEP_SECONDS 0.25

static struct model_port *host(const struct model *model, int number)
{
    return &model->nodes.items[number - 1]->ports[1];
}

static struct model_node *leaf(const struct model *model, int number)
{
    return model->nodes.items[HOSTS + number - 1];
}

static bool during(double time, double from, double to)
{
    return time >= from && time < to;
}

static bool at(double time, double moment)
{
    return during(time, moment, moment + STEP_SECONDS);
}

/* The senders and receivers of the two jams below. */
static bool is_in_a_jam(int number)
{
    static const int special[] = {5, 20, 40, 71, 26, 33, 86, 27};
    for (size_t i = 0; i < COUNT_OF(special); i++)
        if (special[i] == number)
            return true;
    return false;
}

/* An all-reduce round each rack that swells and ebbs, and a trickle to the rack opposite. */
static void add_background(struct model *model, flow_list *flows, double seconds)
{
    for (int index = 0; index < HOSTS; index++) {
        int rack = index / HOSTS_A_LEAF,
            next = rack * HOSTS_A_LEAF + (index + 1) % HOSTS_A_LEAF + 1;
        int opposite = (index + HOSTS / 2) % HOSTS + 1;
        double swell = 0.45 + 0.2 * sin(seconds / 4 + rack * 0.3) + 0.05 * model_random(model);
        /* Little is asked of the hosts that have stories of their own, or slower links. */
        bool is_weak = next == 17 || next == 58 || next == 90;
        VECTOR_ADD(flows, (struct flow){host(model, index + 1), host(model, next),
                                        is_in_a_jam(index + 1) || is_in_a_jam(next) ? 0.02
                                        : is_weak                                   ? 0.1
                                                                                    : swell});
        VECTOR_ADD(flows, (struct flow){host(model, index + 1), host(model, opposite),
                                        0.03 + 0.04 * model_random(model)});
    }
}

/* Several hosts send `demand` each to one, which takes `drain` of its link at most. */
static void converge(struct model *model, flow_list *flows, const int senders[3], int receiver,
                     double demand, double drain)
{
    for (int i = 0; i < 3; i++)
        VECTOR_ADD(flows,
                   (struct flow){host(model, senders[i]), host(model, receiver), demand, drain});
}

static void send_traffic(struct model *model, double seconds, double time)
{
    flow_list flows = {0};
    add_background(model, &flows, seconds);
    if (!during(time, 42, 52))
        converge(model, &flows, (int[]){5, 20, 40}, 71, 0.2, 0.15 + 0.02 * sin(seconds));
    if (during(time, 2, 28))
        converge(model, &flows, (int[]){26, 33, 86}, 27, 0.4, 0);
    flows_send(model, &flows);
    free(flows.items);
}

static void corrupt(struct model *model, struct model_port *port)
{
    port->errors[SYMBOL_ERRORS] += (uint32_t)(model_random(model) * 20);
    port->errors[RCV_ERRORS] += model_random(model) < 0.3;
    port->errors[LINK_RECOVERIES] += model_random(model) < 0.03;
}

static void change_links(struct model *model, double time)
{
    model_plug(host(model, 58), !during(time, 3, 5) && !during(time, 18, 19));
    if (at(time, 18) || at(time, 48))
        model_limit(host(model, 58), time < 30 ? WIDTH_2X : WIDTH_4X, SPEED_HDR);
    model_plug(&leaf(model, 1)->ports[FIRST_UPLINK], !during(time, 36, 46));
    if (at(time, 36))
        model->rerouted_at = model->now + 3 * SECOND;
}

static void step_cluster(struct model *model, double seconds)
{
    double time = fmod(seconds, CYCLE_SECONDS);
    change_links(model, time);
    send_traffic(model, seconds, time);
    if (!during(time, 25, 45))
        corrupt(model, host(model, 41)->peer);

    host(model, 84)->node->faults = during(time, 0.5, 32) ? IS_HUNG : 0;
    host(model, 9)->node->faults = during(time, 8, 24) ? IGNORES_COUNTER_QUERIES : 0;
    if (at(time, 14))
        model_clear(host(model, 3)->peer, NARROW_COUNTERS, ALL_COUNTERS);
    if (at(time, 22))
        model_set_lid(host(model, 62), host(model, 62)->lid == 62 ? 500 : 62);
    if (at(time, 30) || at(time, 40))
        host(model, 50)->peer->lanes[WIDTH].enabled ^= WIDTH_2X;
    if (at(time, 54)) {
        model->manager = host(model, model->sm_lid == 1 ? 2 : 1)->node;
        model->sm_lid = model->manager->ports[1].lid;
    }
}

static void add_lasting_faults(struct model *model)
{
    model_limit(host(model, 17), WIDTH_1X, SPEED_HDR);
    model_limit(&leaf(model, 6)->ports[FIRST_UPLINK + 3], WIDTH_4X, SPEED_EDR);
    host(model, 90)->lanes[SPEED].enabled &= ~SPEED_HDR;
    model_train(host(model, 90));
    host(model, 12)->peer->errors[RCV_ERRORS] = 912;
    model->pcie = (struct pcie_status){16, 16, 8, 16};
    host(model, 1)->node->pcie_width = 8;
    host(model, 71)->node->pcie_width = 2;
    host(model, 30)->node->has_old_firmware = true;
    micros worn = model->now - MINUTE; /* so that a check finds errors on record */
    leaf(model, 3)->ports[FIRST_UPLINK + 1].cable_fault =
        (struct cable_fault){worn, 2e-9F, 5e-11F, .dim_lane = 2};
    host(model, 77)->cable_fault = (struct cable_fault){worn, .retries_a_second = 1800};
    host(model, 77)->peer->cable_fault = (struct cable_fault){worn, 4e-11F};
    host(model, 64)->peer->cable_fault = (struct cable_fault){worn, 2e-12F};

    struct model_node *store = model_add(model, NODE_CA, 2, SPEED_FDR, "store1 mlx4_0");
    store->generation = COUNTS_TRAFFIC_IN_64_BITS;
    store->ports[1].waits = UINT32_MAX;
    model_cable(&store->ports[1], &leaf(model, 7)->ports[13]);
    model_cable(&store->ports[2], &leaf(model, 8)->ports[13]);
    struct model_node *backup = model_add(model, NODE_CA, 1, SPEED_QDR, "backup1 HCA-1");
    model_cable(&backup->ports[1], &leaf(model, 8)->ports[14]);
    model_limit(&backup->ports[1], WIDTH_1X, SPEED_DDR);
    model_cable(&model_add(model, NODE_ROUTER, 1, SPEED_EDR, "gateway")->ports[1],
                &leaf(model, 1)->ports[13]);
}

void build_cluster(struct model *model, int unused)
{
    for (int number = 1; number <= HOSTS; number++)
        model_add(model, NODE_CA, 1, SPEED_HDR, text_of("gpu%03d mlx5_0", number).s);
    for (int number = 1; number <= LEAVES; number++)
        model_add(model, NODE_SWITCH, SWITCH_PORTS, SPEED_HDR,
                  text_of("MF0;leaf%02d:MQM8700/U1", number).s);
    for (int index = 0; index < HOSTS; index++)
        model_cable(host(model, index + 1),
                    &leaf(model, index / HOSTS_A_LEAF + 1)->ports[index % HOSTS_A_LEAF + 1]);
    for (int index = 0; index < SPINES; index++) {
        struct model_node *spine = model_add(model, NODE_SWITCH, SWITCH_PORTS, SPEED_HDR,
                                             text_of("MF0;spine%02d:MQM8700/U1", index + 1).s);
        for (int link = 0; link < 2 * LEAVES; link++)
            model_cable(&spine->ports[link + 1],
                        &leaf(model, link / 2 + 1)->ports[FIRST_UPLINK + 2 * index + link % 2]);
    }
    add_lasting_faults(model);
    FOR_EACH (node, &model->nodes) /* setting the faults up took links down */
        for (int number = 1; number <= (*node)->identity.info.port_count; number++)
            (*node)->ports[number].errors[LINK_DOWNED] = 0;
    model->step = step_cluster;
    model->step_period = (micros)(STEP_SECONDS * SECOND);
}

/* Someone set 1X SDR. OpenSM has since put 4X back into Enabled, and the link has not retrained. */
void build_back_to_back(struct model *model, int unused)
{
    struct model_port *ends[2];
    for (int i = 0; i < 2; i++) {
        struct model_node *node =
            model_add(model, NODE_CA, 2, SPEED_QDR, text_of("store%d HCA-1", i + 1).s);
        node->generation = COUNTS_TRAFFIC_IN_64_BITS;
        ends[i] = &node->ports[1];
        ends[i]->lanes[WIDTH].enabled = WIDTH_1X;
        ends[i]->lanes[SPEED].enabled = SPEED_SDR;
    }
    model_cable(ends[0], ends[1]);
    ends[0]->lanes[WIDTH].enabled = ends[1]->lanes[WIDTH].enabled = WIDTH_1X | WIDTH_4X;
}
