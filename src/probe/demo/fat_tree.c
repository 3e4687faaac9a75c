/* A busy three-level NDR fat tree of any size, six linked ports a host: healthy, or in constant
 * churn. */
#include "probe/demo/scenarios.h"

#include <math.h>
#include <string.h>

enum { HALF = 32, RADIX = 2 * HALF, ADAPTERS_A_HOST = 8, FAULTS_A_STEP = 2 };

/* A flow's load is up to this much above 5%. */
#define USUAL_RANGE 0.8
#define FULL_RANGE 0.95

/* The port by which a flow leaves a switch: the one opposite, or at the top the one beside. */
static struct model_port *onward(const struct model_port *arrival, bool at_top)
{
    int index = arrival->number - 1;
    struct model_port *exit =
        &arrival->node->ports[(at_top ? index ^ 1 : (index + HALF) % RADIX) + 1];
    return exit->peer ? exit : &arrival->node->ports[arrival->number];
}

/* Up a leaf's uplink to the core and down to some host, so that each port carries one flow. */
static void send_flow(struct model *model, struct model_port *uplink, bool is_held, double range)
{
    struct model_port *hops[] = {uplink[-HALF].peer, uplink, NULL, NULL, NULL, NULL};
    double load = is_held ? 0.05 + 0.2 * model_random(model) : 0.05 + range * model_random(model);
    for (size_t hop = 2; hop < COUNT_OF(hops); hop++)
        hops[hop] = onward(hops[hop - 1]->peer, hop == 3);
    for (size_t hop = 0; hop < COUNT_OF(hops); hop++)
        if (hops[hop] && (hop + 1 < COUNT_OF(hops) || hops[hop]->number <= HALF))
            model_send(hops[hop], load,
                       is_held ? model_ratio(load, 0.9 - load) : 8 * model_random(model));
}

/* Each step takes a share of the leaves, so that the model never holds up the loop for long. */
static void send_flows(struct model *model, double seconds, int held_every, double range)
{
    size_t stride = seconds > 0 ? SECOND / model->step_period : 1,
           step = (size_t)llround(seconds * (double)stride);
    for (size_t index = step % stride; index < model->nodes.count; index += stride) {
        struct model_node *node = model->nodes.items[index];
        for (int column = 0; !strncmp(node->description, "leaf", 4) && column < HALF; column++)
            send_flow(model, &node->ports[HALF + column + 1],
                      held_every && (index * HALF + column) % held_every == 0, range);
    }
}

static void vary_traffic(struct model *model, double seconds)
{
    send_flows(model, seconds, 0, USUAL_RANGE);
}

static void jam_traffic(struct model *model, double seconds)
{
    send_flows(model, seconds, 10, USUAL_RANGE);
}

static void fill_trunks(struct model *model, double seconds)
{
    send_flows(model, seconds, 0, FULL_RANGE);
}

static struct model_node *add_switch(struct model *model, const char *role, int number)
{
    return model_add(model, NODE_SWITCH, RADIX, SPEED_NDR, text_of("%s%04d", role, number + 1).s);
}

void build_fat_tree(struct model *model, int hosts)
{
    int leaves = (hosts + HALF - 1) / HALF, cores = (leaves + 1) / 2;
    for (int index = 0; index < hosts; index++)
        model_add(
            model, NODE_CA, 1, SPEED_NDR,
            text_of("gpu%04d mlx5_%d", index / ADAPTERS_A_HOST + 1, index % ADAPTERS_A_HOST).s);
    for (int index = 0; index < 2 * leaves + cores; index++)
        add_switch(model,
                   index < leaves       ? "leaf"
                   : index < 2 * leaves ? "spine"
                                        : "core",
                   index < 2 * leaves ? index % leaves : index - 2 * leaves);

    struct model_node **host = model->nodes.items, **leaf = host + hosts, **spine = leaf + leaves,
                      **core = spine + leaves;
    for (int link = 0; link < leaves * HALF; link++) {
        /* A pod is up to 32 leaves under as many spines. */
        int own = link / HALF, pod = own / HALF * HALF, size = MIN(leaves - pod, HALF),
            within = link - pod * HALF;
        if (link < hosts)
            model_cable(&host[link]->ports[1], &leaf[own]->ports[link % HALF + 1]);
        model_cable(&leaf[own]->ports[HALF + link % HALF + 1],
                    &spine[pod + within % size]->ports[within / size + 1]);
        model_cable(&spine[own]->ports[HALF + link % HALF + 1],
                    &core[link % cores]->ports[link / cores + 1]);
    }
    model->step = vary_traffic;
    model->step_period = SECOND / 20;
}

/* One host in a hundred does not answer. */
void build_unresponsive_tree(struct model *model, int hosts)
{
    build_fat_tree(model, hosts);
    for (int index = 99; index < hosts; index += 100)
        model->nodes.items[index]->faults = IS_HUNG;
}

/* One adapter in ten is a slow receiver, so a tenth of all ports wait. */
void build_jammed_tree(struct model *model, int hosts)
{
    build_fat_tree(model, hosts);
    model->step = jam_traffic;
}

/* About one trunk in ten is full at any time. */
void build_full_tree(struct model *model, int hosts)
{
    build_fat_tree(model, hosts);
    model->step = fill_trunks;
}

static void heal_some(struct model *model)
{
    FOR_EACH (each, &model->nodes) {
        struct model_node *node = *each;
        if (node->faults && model_random(model) < 0.15)
            node->faults = 0;
        for (int number = 1; number <= node->identity.info.port_count; number++)
            if (node->ports[number].unplugged && model_random(model) < 0.15)
                model_plug(&node->ports[number], true);
    }
}

/* Nobody could tell that a young counter was cleared: it outgrows its last reading at once. */
static bool has_counted_long(const struct model_port *port)
{
    const struct model *model = port->node->model;
    return !port->cleared_at && model->now - model->began > 30 * SECOND;
}

static void break_something(struct model *model)
{
    static const unsigned faults[] = {IS_HUNG, IGNORES_COUNTER_QUERIES, ANSWERS_ONLY_NODE_INFO,
                                      ANSWERS_GARBAGE};
    struct model_node *node =
        model->nodes.items[1 + (size_t)(model_random(model) * (double)(model->nodes.count - 1))];
    struct model_port *port =
        &node->ports[1 + (int)(model_random(model) * node->identity.info.port_count)];
    const struct model_node *own_leaf = model->nodes.items[0]->ports[1].peer->node;
    unsigned choice = (unsigned)(model_random(model) * 8),
             lid = 1 + (unsigned)(model_random(model) * MAX_UNICAST_LID);
    if (node == own_leaf || !port->peer)
        return;
    if (choice < COUNT_OF(faults))
        node->faults = faults[choice];
    else if (choice == COUNT_OF(faults) && has_counted_long(port))
        model_clear(port, NARROW_COUNTERS, ALL_COUNTERS);
    else if (choice == COUNT_OF(faults) + 1 && !model->by_lid[lid])
        model_set_lid(model_base_port(port), lid);
    else
        model_plug(port, false);
}

static void churn(struct model *model, double seconds)
{
    heal_some(model);
    for (int fault = 0; seconds > 0 && fault < FAULTS_A_STEP; fault++)
        break_something(model);
    vary_traffic(model, seconds);
}

void build_churning_tree(struct model *model, int hosts)
{
    build_fat_tree(model, hosts);
    model->step = churn;
    model->step_period = SECOND;
    model->loss = 0.05;
}
