/*
 * Two leaves with two trunks between them. One job has the trunks to itself in one demo, and in the
 * other loses two thirds of its bandwidth to a second job, while a third job hangs.
 */
#include "probe/demo/flows.h"
#include "probe/demo/scenarios.h"

#include <stdlib.h>

enum { HOSTS_A_LEAF = 16, HOSTS = 2 * HOSTS_A_LEAF, TRUNKS = 2, FIRST_TRUNK = 21, PORTS = 40 };
enum { FIRST_OF_RING = 9, RING_LENGTH = 4, FIRST_TO_HANG = 11 };

/* One host of the ring hangs after so many seconds, and the others run dry a little later. */
#define HANGS_AT 12
#define RUNS_DRY_AT 16

const char lone_job[] = "90|alice|node[01-02,17-18]\n";
const char competing_jobs[] = "100|alice|node[01-02,17-18]\n"
                              "200|bob|node[03-08,19-24]\n"
                              "300|carol|node[09-12]\n"
                              "400|dave|node[25-28]\n";

static struct model_port *host(const struct model *model, int number)
{
    return &model->nodes.items[number - 1]->ports[1];
}

/* Each of these hosts of the first leaf sends to its like on the second. */
static void send_across(const struct model *model, flow_list *flows, int first, int last,
                        double demand)
{
    for (int number = first; number <= last; number++)
        VECTOR_ADD(flows,
                   (struct flow){host(model, number), host(model, number + HOSTS_A_LEAF), demand});
}

static void send_round_ring(const struct model *model, flow_list *flows, double seconds)
{
    for (int i = 0; i < RING_LENGTH; i++) {
        int number = FIRST_OF_RING + i, next = FIRST_OF_RING + (i + 1) % RING_LENGTH;
        if (seconds < (number == FIRST_TO_HANG ? HANGS_AT : RUNS_DRY_AT))
            VECTOR_ADD(flows, (struct flow){host(model, number), host(model, next), 0.5});
    }
}

static void send_traffic(struct model *model, double seconds, bool has_others)
{
    flow_list flows = {0};
    send_across(model, &flows, 1, 2, 0.75);
    if (has_others) {
        send_across(model, &flows, 3, 8, 0.8);
        send_round_ring(model, &flows, seconds);
    }
    flows_send(model, &flows);
    free(flows.items);
}

static void step_alone(struct model *model, double seconds)
{
    send_traffic(model, seconds, false);
}

static void step_together(struct model *model, double seconds)
{
    send_traffic(model, seconds, true);
}

void build_lone_job(struct model *model, int unused)
{
    struct model_node *leaves[2];
    for (int number = 1; number <= HOSTS; number++)
        model_add(model, NODE_CA, 1, SPEED_HDR, text_of("node%02d mlx5_0", number).s);
    for (int i = 0; i < 2; i++)
        leaves[i] = model_add(model, NODE_SWITCH, PORTS, SPEED_HDR, text_of("leaf%02d", i + 1).s);
    for (int i = 0; i < HOSTS; i++)
        model_cable(host(model, i + 1), &leaves[i / HOSTS_A_LEAF]->ports[i % HOSTS_A_LEAF + 1]);
    for (int number = FIRST_TRUNK; number < FIRST_TRUNK + TRUNKS; number++)
        model_cable(&leaves[0]->ports[number], &leaves[1]->ports[number]);
    model->step = step_alone;
    model->step_period = SECOND;
}

void build_competing_jobs(struct model *model, int unused)
{
    build_lone_job(model, 0);
    model->step = step_together;
}
