/* Sixteen hosts with eight rails each, and the storage subnet that they are on too. */
#include "probe/demo/scenarios.h"

enum { HOSTS = 16, RAILS = 8, SPINES = 4, SERVERS = 4, FIRST_UPLINK = 21, SWITCH_PORTS = 40 };
enum { BUSY_HOSTS = 12, LAGGING_HOST = 4, LAGGING_RAIL = 3 };

const char gpu_jobs[] = "8812|train|gpu[01-08]\n8840|infer|gpu[09-12]\n";

static void send_both_ways(struct model_port *port, double load)
{
    model_send(port, load, 1);
    model_send(port->peer, load, 1);
}

void build_gpu_rails(struct model *model, int unused)
{
    model->label = "demo:compute";
    for (int i = 0; i < HOSTS * RAILS; i++)
        model_add(model, NODE_CA, 1, SPEED_NDR,
                  text_of("gpu%02d mlx5_%d", i / RAILS + 1, i % RAILS).s);
    for (int i = 0; i < RAILS + SPINES; i++)
        model_add(model, NODE_SWITCH, SWITCH_PORTS, SPEED_NDR,
                  (i < RAILS ? text_of("rail%d", i) : text_of("spine%d", i - RAILS + 1)).s);
    struct model_node **adapters = model->nodes.items,
                      **switches = &adapters[(size_t)HOSTS * RAILS];
    for (int i = 0; i < RAILS * SPINES; i++)
        model_cable(&switches[i / SPINES]->ports[FIRST_UPLINK + i % SPINES],
                    &switches[RAILS + i % SPINES]->ports[i / SPINES + 1]);
    for (int i = 0; i < HOSTS * RAILS; i++) {
        struct model_port *port = &adapters[i]->ports[1];
        model_cable(port, &switches[i % RAILS]->ports[i / RAILS + 1]);
        if (i == LAGGING_HOST * RAILS + LAGGING_RAIL)
            model_limit(port, WIDTH_1X, SPEED_NDR);
        send_both_ways(port, i / RAILS < BUSY_HOSTS ? 0.8 : 0);
    }
}

void build_gpu_storage(struct model *model, int unused)
{
    model->label = "demo:storage";
    model->first_guid = (uint64_t)1 << 24;
    for (int i = 0; i < HOSTS + SERVERS; i++)
        model_add(
            model, NODE_CA, 1, SPEED_HDR,
            (i < HOSTS ? text_of("gpu%02d mlx5_8", i + 1) : text_of("oss%d mlx5_0", i - HOSTS + 1))
                .s);
    struct model_node *leaf = model_add(model, NODE_SWITCH, SWITCH_PORTS, SPEED_HDR, "storage1");
    for (int i = 0; i < HOSTS + SERVERS; i++) {
        struct model_port *port = &model->nodes.items[i]->ports[1];
        model_cable(port, &leaf->ports[i + 1]);
        if (i == HOSTS + 1)
            model_limit(port, WIDTH_4X, SPEED_EDR);
        send_both_ways(port, i < HOSTS ? 0.05 : 0.2);
    }
}
