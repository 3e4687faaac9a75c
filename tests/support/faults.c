#include "support/faults.h"

#include "probe/demo/scenarios.h"
#include "support/unit.h"

struct model_port *random_link(struct model *model)
{
    for (;;) {
        struct model_node *node =
            model->nodes.items[(size_t)(model_random(model) * (double)model->nodes.count)];
        struct model_port *port =
            &node->ports[1 + (int)(model_random(model) * node->identity.info.port_count)];
        if (port->peer)
            return port;
    }
}

void set_fault(struct model_port *port, int kind, bool is_on)
{
    struct model *model = port->node->model;
    switch (kind % FAULT_KINDS) {
    case 0:
        model_plug(port, !is_on);
        break;
    case 1:
        model_limit(port, is_on ? WIDTH_1X : WIDTH_4X, lanes_best(port->lanes[SPEED].supported));
        break;
    case 2:
        port->errors[SYMBOL_ERRORS] += 100;
        port->errors[XMIT_DISCARDS] += 100;
        break;
    case 3:
        port->node->faults = is_on && port->node->index ? IS_HUNG : 0;
        break;
    case 4:
        port->node->faults = is_on ? IGNORES_COUNTER_QUERIES : 0;
        break;
    case 5:
        model_send(port, 0.1, is_on ? 3000 : 0);
        break;
    default:
        port->cable_fault = is_on ? (struct cable_fault){model->now, 1e-9F, 1e-10F, 900, 1}
                                  : (struct cable_fault){0};
    }
}

struct rig *rig_with_key(const char *name)
{
    struct rig *rig = rig_scenario(name);
    rig->model->has_port_keys = false;
    rig->config.engine.m_key = rig->model->m_key;
    return rig;
}

/* The refusal of an unknown name lists every scenario, as in "cluster, fat-tree[:HOSTS]". */
struct text scenario_name(size_t index, int hosts)
{
    struct text refusal;
    assert_null(scenario_build("?", 0, &refusal));
    char *names = strstr(refusal.s, "there are "), *rest;
    assert_non_null(names);
    char *name = strtok_r(names + strlen("there are "), ", ", &rest);
    for (; name && index; index--)
        name = strtok_r(NULL, ", ", &rest);
    if (!name)
        return (struct text){0};
    int length = (int)strcspn(name, "[");
    return name[length] ? text_of("%.*s:%d", length, name, hosts) : text_of("%s", name);
}
