#include "probe/demo/model.h"

#include "core/base/u64_map.h"
#include "core/ib/ipoib.h"

#include <stdlib.h>

enum { QUANTUM = 0xD2F0, CONNECTX6 = 0x101B };

struct model *model_new(micros now)
{
    struct model *model = NEW(struct model);
    *model = (struct model){
        .by_lid = allocate(MAX_UNICAST_LID + 1, sizeof *model->by_lid),
        .began = now,
        .now = now,
        .last_step = now,
        .random = 1,
        .label = "demo",
        .sm_lid = 1,
        .configured = true,
        .group = {DEFAULT_PKEY, DEFAULT_GROUP_RATE, DEFAULT_GROUP_MTU},
    };
    return model;
}

void model_free(struct model *model)
{
    FOR_EACH (node, &model->nodes) {
        for (int number = 0; number <= (*node)->identity.info.port_count; number++)
            free((*node)->ports[number].cleared_at);
        free((*node)->hops);
        free(*node);
    }
    free(model->nodes.items);
    free(model->by_lid);
    free(model);
}

void model_advance(struct model *model, micros now)
{
    while (model->step && model->last_step + model->step_period <= now) {
        /* After a long sleep, the faults that were missed are not worth replaying. */
        model->last_step = MAX(model->last_step + model->step_period, now - MINUTE);
        model->now = MAX(model->now, model->last_step);
        model->step(model, to_seconds(model->last_step - model->began));
    }
    model->now = MAX(model->now, now);
}

double model_random(struct model *model)
{
    model->random = model->random * 6364136223846793005U + 1442695040888963407U;
    return (double)(model->random >> 11) / 0x1p53;
}

static bool is_switch(const struct model_node *node)
{
    return node->identity.info.type == NODE_SWITCH;
}

uint64_t model_port_guid(const struct model_port *port)
{
    const struct identity *identity = &port->node->identity;
    return identity->port_guid + (identity->info.type == NODE_SWITCH ? 0 : port->number);
}

uint64_t model_m_key(const struct model_port *port)
{
    const struct model *model = port->node->model;
    return model->has_port_keys ? DIGEST(model->m_key, model_port_guid(port)) : model->m_key;
}

struct model_port *model_base_port(struct model_port *port)
{
    return is_switch(port->node) ? &port->node->ports[0] : port;
}

void model_set_lid(struct model_port *port, unsigned lid)
{
    struct model *model = port->node->model;
    model->by_lid[port->lid] = NULL;
    port->lid = lid_is_valid(lid) ? lid : 0;
    model->by_lid[port->lid] = port->lid ? port : NULL;
    model->top_lid = MAX(model->top_lid, port->lid);
}

struct model_node *model_add(struct model *model, enum node_type type, int port_count,
                             unsigned speed, const char *description)
{
    struct model_node *node = allocate(1, sizeof *node + (port_count + 1) * sizeof *node->ports);
    uint64_t guid = (type == NODE_SWITCH ? 0x02DE300200000000U : 0x02DE300100000000U) +
                    model->first_guid + 0x10 * (model->nodes.count + 1);
    unsigned widths = WIDTH_1X | WIDTH_4X | (speed >= SPEED_HDR ? WIDTH_2X : 0);
    unsigned speeds =
        (2 * speed - 1) & ~(speed == SPEED_FDR10 || speed == SPEED_FDR ? 0 : SPEED_FDR10);
    node->model = model;
    node->identity = (struct identity){
        guid, guid, 0, {guid, NVIDIA, type == NODE_SWITCH ? QUANTUM : CONNECTX6, type, port_count}};
    node->index = model->nodes.count;
    node->generation = COUNTS_ALL_IN_64_BITS;
    text_copy(node->description, sizeof node->description, description);
    for (int number = 0; number <= port_count; number++) {
        struct model_port *port = &node->ports[number];
        *port = (struct model_port){node,
                                    NULL,
                                    {{widths, widths}, {speeds, speeds}},
                                    {UINT16_MAX, UINT16_MAX},
                                    .number = number};
        if (is_switch(node) == (number == 0))
            model_set_lid(port, model->top_lid + 1);
    }
    if (!model->nodes.count)
        model->manager = node;
    VECTOR_ADD(&model->nodes, node);
    return node;
}

static bool is_stopped(const struct model_port *port)
{
    return port->unplugged || port->disabled || !port->lanes[WIDTH].active ||
           !port->lanes[SPEED].active;
}

bool model_is_up(const struct model_port *port)
{
    return port->peer && !is_stopped(port) && !is_stopped(port->peer);
}

static void link_changed(struct model_port *port, bool was_up)
{
    struct model_port *ends[] = {port, port->peer};
    for (int i = 0; was_up && i < 2; i++) {
        ends[i]->errors[LINK_DOWNED]++;
        model_send(ends[i], 0, 0);
    }
    struct model *model = port->node->model;
    if (!is_switch(port->node) || !is_switch(port->peer->node) || !model->has_routes)
        return;
    FOR_EACH (node, &model->nodes) {
        free((*node)->hops);
        (*node)->hops = NULL;
    }
    model->has_routes = false;
}

void model_train(struct model_port *port)
{
    struct model_port *peer = port->peer;
    if (!peer)
        return;
    bool was_up = model_is_up(port);
    for (int property = 0; property < LINK_PROPERTY_COUNT; property++) {
        unsigned common = port->lanes[property].enabled & peer->lanes[property].enabled &
                          port->cable_carries[property] & peer->cable_carries[property];
        port->lanes[property].active = peer->lanes[property].active = lanes_best(common);
    }
    link_changed(port, was_up);
}

void model_cable(struct model_port *a, struct model_port *b)
{
    struct model_port *ends[] = {a, b};
    for (int i = 0; i < 2; i++) {
        if (ends[i]->peer) {
            link_changed(ends[i], model_is_up(ends[i]));
            ends[i]->peer->peer = NULL;
        }
        ends[i]->peer = NULL;
        ends[i]->lanes[WIDTH].active = 0;
    }
    a->peer = b;
    b->peer = a;
    model_train(a);
}

void model_limit(struct model_port *port, unsigned width, unsigned speed)
{
    port->cable_carries[WIDTH] = 2 * width - 1;
    port->cable_carries[SPEED] = 2 * speed - 1;
    model_train(port);
}

static void set_stop(struct model_port *port, bool *stop, bool value)
{
    bool was_up = model_is_up(port);
    if (*stop == value)
        return;
    *stop = value;
    if (port->peer)
        link_changed(port, was_up);
}

void model_plug(struct model_port *port, bool plugged)
{
    set_stop(port, &port->unplugged, !plugged);
}

void model_disable(struct model_port *port, bool disabled)
{
    set_stop(port, &port->disabled, disabled);
}

static double elapsed(const struct model_port *port)
{
    return to_seconds(port->node->model->now - port->since);
}

void model_send(struct model_port *port, double load, double ratio)
{
    double bytes = model_is_up(port) ? load * link_bytes_per_second(port->lanes[WIDTH].active,
                                                                    port->lanes[SPEED].active)
                                     : 0;
    port->words += port->words_a_second * elapsed(port);
    port->waits += port->waits_a_second * elapsed(port);
    port->since = port->node->model->now;
    port->words_a_second = bytes / BYTES_A_WORD;
    port->waits_a_second = bytes / MODEL_PACKET_BYTES * ratio;
}

struct pma_capabilities model_pma_capabilities(const struct model_node *node)
{
    struct pma_capabilities pma = {.narrow = NARROW_COUNTERS};
    if (node->generation != COUNTS_IN_32_BITS)
        pma.wide = node->generation == COUNTS_ALL_IN_64_BITS
                       ? ALL_COUNTERS
                       : ALL_COUNTERS & ~ERROR_COUNTERS & ~COUNTER_BIT(XMIT_WAIT);
    return pma;
}

static void count_all(const struct model_port *port, uint64_t value[COUNTER_COUNT])
{
    const struct model_port *peer = port->peer;
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        value[counter] = counter < ERROR_COUNTER_COUNT ? port->errors[counter] : 0;
    value[XMIT_DATA] = (uint64_t)(port->words + port->words_a_second * elapsed(port));
    value[RCV_DATA] = peer ? (uint64_t)(peer->words + peer->words_a_second * elapsed(peer)) : 0;
    value[XMIT_PACKETS] = value[UNICAST_XMIT_PACKETS] =
        value[XMIT_DATA] / (MODEL_PACKET_BYTES / BYTES_A_WORD);
    value[RCV_PACKETS] = value[UNICAST_RCV_PACKETS] =
        value[RCV_DATA] / (MODEL_PACKET_BYTES / BYTES_A_WORD);
    value[XMIT_WAIT] = (uint64_t)(port->waits + port->waits_a_second * elapsed(port));
}

void model_read(const struct model_port *port, struct counter_sample *sample)
{
    struct pma_capabilities pma = model_pma_capabilities(port->node);
    count_all(port, sample->wide.value);
    sample->narrow = sample->wide;
    sample->narrow.present = pma.narrow;
    sample->wide.present = pma.wide;
    for (int counter = 0; port->cleared_at && counter < COUNTER_COUNT; counter++) {
        sample->narrow.value[counter] -=
            MIN(port->cleared_at->narrow.value[counter], sample->narrow.value[counter]);
        sample->wide.value[counter] -=
            MIN(port->cleared_at->wide.value[counter], sample->wide.value[counter]);
    }
}

void model_clear(struct model_port *port, counter_set narrow, counter_set wide)
{
    uint64_t value[COUNTER_COUNT];
    count_all(port, value);
    if (!port->cleared_at)
        port->cleared_at = NEW(struct counter_sample);
    FOR_EACH_COUNTER (counter, narrow)
        port->cleared_at->narrow.value[counter] = value[counter];
    FOR_EACH_COUNTER (counter, wide)
        port->cleared_at->wide.value[counter] = value[counter];
}
