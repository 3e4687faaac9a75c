/* An XDR fabric in four planes: Q3400 switches of four chips, and adapters with a port a plane. */
#include "probe/demo/scenarios.h"

enum { PLANES = 4, PANEL_PORTS = 144, QUANTUM_3 = 0xD2F4, CONNECTX8 = 0x1023 };
enum { HOSTS = 8, RAILS = 4, LEAVES = 4, SPINES = 2, UPLINKS = 4, FIRST_UPLINK = 73 };
enum { ADAPTERS = HOSTS * RAILS, NOISY_ADAPTER = 9, NOISY_PLANE = 3, NARROW_ADAPTER = 22 };

static struct model_node *add_node(struct model *model, enum node_type type, int port_count,
                                   const char *description)
{
    struct model_node *node = model_add(model, type, port_count, SPEED_XDR, description);
    node->identity.info.device = type == NODE_SWITCH ? QUANTUM_3 : CONNECTX8;
    for (int number = 0; number <= port_count; number++)
        node->ports[number].lanes[WIDTH] = (struct lanes){WIDTH_1X, WIDTH_1X};
    return node;
}

static void add_adapter(struct model *model, const char *description)
{
    struct model_node *node = add_node(model, NODE_CA, PLANES, description);
    node->has_planes = true;
    for (int plane = 2; plane <= PLANES; plane++) {
        model_set_lid(&node->ports[plane], 0);
        node->ports[plane].lid = node->ports[1].lid;
    }
}

/* Each chip is linked to the other three, by ports past those of the front panel. */
static void add_chassis(struct model *model, const char *name)
{
    struct model_node *chips[PLANES];
    for (int i = 0; i < PLANES; i++) {
        chips[i] = add_node(model, NODE_SWITCH, PANEL_PORTS + PLANES,
                            text_of("MF0;%s:Q3400_RA/U%d", name, i + 1).s);
        chips[i]->identity.info.system_guid = chips[0]->identity.guid;
        chips[i]->plane = i + 1;
        chips[i]->ports_a_module = 2;
        for (int j = 0; j < i; j++)
            model_cable(&chips[i]->ports[PANEL_PORTS + 1 + j],
                        &chips[j]->ports[PANEL_PORTS + 1 + i]);
    }
}

static struct model_port *chip_port(const struct model *model, int chassis, int plane, int number)
{
    return &model->nodes.items[ADAPTERS + chassis * PLANES + plane - 1]->ports[number];
}

static void connect_busy(struct model_port *a, struct model_port *b)
{
    model_cable(a, b);
    model_send(a, 0.5, 1);
    model_send(b, 0.5, 1);
}

void build_sound_xdr(struct model *model)
{
    for (int i = 0; i < ADAPTERS; i++)
        add_adapter(model, text_of("gpu%02d mlx5_%d", i / RAILS + 1, i % RAILS).s);
    for (int i = 0; i < LEAVES; i++)
        add_chassis(model, text_of("leaf%d", i + 1).s);
    for (int i = 0; i < SPINES; i++)
        add_chassis(model, text_of("spine%d", i + 1).s);
    for (int plane = 1; plane <= PLANES; plane++) {
        for (int i = 0; i < ADAPTERS; i++)
            connect_busy(&model->nodes.items[i]->ports[plane],
                         chip_port(model, i % RAILS, plane, i / RAILS + 1));
        for (int i = 0; i < LEAVES * UPLINKS; i++)
            connect_busy(chip_port(model, i / UPLINKS, plane, FIRST_UPLINK + i % UPLINKS),
                         chip_port(model, LEAVES + i % SPINES, plane, i / SPINES + 1));
    }
}

static void add_faults(struct model *model, double seconds)
{
    model->nodes.items[NOISY_ADAPTER]->ports[NOISY_PLANE].errors[SYMBOL_ERRORS] += 40;
    for (int plane = 1; seconds >= 5 && plane <= PLANES; plane++)
        model_plug(chip_port(model, 2, plane, FIRST_UPLINK + 1), false);
}

/* One plane of a cable has errors, another cable lacks a plane, and an uplink is soon pulled. */
void build_xdr(struct model *model, int unused)
{
    build_sound_xdr(model);
    model_plug(&model->nodes.items[NARROW_ADAPTER]->ports[2], false);
    model->step = add_faults;
    model->step_period = SECOND;
}
