#include "probe/demo/agents.h"

#include "core/ib/ipoib.h"
#include "probe/mad/sa.h"

#include <infiniband/mad.h>
#include <string.h>

enum {
    OK = 0,
    UNSUPPORTED = 0x0C,
    BAD_VALUE = 0x1C,
    MTU_4096 = 5,
    PATH_BYTE = 128,
    PROTECTS_GETS = 2,
    SM_STATE_MASTER = 3
};

static unsigned field(struct packet *packet, enum MAD_FIELDS name)
{
    return mad_get_field(packet->mad, 0, name);
}

static bool is_smp(struct packet *packet)
{
    return field(packet, IB_MAD_MGMTCLASS_F) == IB_SMI_CLASS ||
           field(packet, IB_MAD_MGMTCLASS_F) == IB_SMI_DIRECT_CLASS;
}

/* An SMP needs the M_Key and no P_Key. Any other MAD needs a full member at one end. */
static bool is_violation(const struct model_port *port, struct packet *request)
{
    const struct model_node *own = port->node->model->nodes.items[0];
    uint64_t m_key = model_m_key(port);
    if (is_smp(request))
        return m_key && mad_get_field64(request->mad, 0, IB_MAD_MKEY_F) != m_key;
    return port->node != own && port->node->is_limited && own->is_limited;
}

struct model_port *agents_address(struct model *model, struct packet *request)
{
    struct path path = {MIN(field(request, IB_DRSMP_HOPCNT_F), MAX_HOPS)};
    unsigned class = field(request, IB_MAD_MGMTCLASS_F);
    memcpy(path.exit, request->mad + PATH_BYTE + 1, MAX_HOPS);
    struct model_port *port = class == IB_SMI_DIRECT_CLASS ? model_at_path(model, &path)
                                                           : model_at_lid(model, request->to.lid);
    if (!port)
        return NULL;
    if (is_violation(port, request)) {
        port->node->violations++;
        return NULL;
    }

    unsigned faults = port->node->faults, attribute = field(request, IB_MAD_ATTRID_F);
    bool ignored =
        faults & ANSWERS_ONLY_NODE_INFO && !(is_smp(request) && attribute == SMP_NODE_INFO);
    if (is_smp(request))
        ignored |=
            faults & IGNORES_SMPS || (attribute == SMP_SM_INFO && port->node != model->manager);
    else if (class == IB_SA_CLASS)
        ignored |= port->node != model->manager || model->administrator_unresponsive;
    else
        ignored |= faults & IGNORES_COUNTER_QUERIES || request->to.qp != 1 ||
                   request->to.qkey != IB_DEFAULT_QP1_QKEY;
    if (class == mad_classes[VENDOR].code)
        ignored |= !vendor_agent_hears(port->node, request->mad + MAD_HEADER_SIZE);
    return ignored ? NULL : port;
}

static void describe_port(struct model_port *port, uint8_t *data)
{
    const struct model *model = port->node->model;
    bool up = model_is_up(port) || !port->number;
    struct port_info info = {
        .lid = model->configured ? port->lid : 0,
        .sm_lid = model->configured ? model->sm_lid : 0,
        .lanes = {port->lanes[WIDTH], port->lanes[SPEED]},
        .state = !up                                                       ? STATE_DOWN
                 : model->configured && model->now >= port->inactive_until ? STATE_ACTIVE
                                                                           : STATE_INIT,
        .physical = up               ? PHYSICAL_LINK_UP
                    : port->disabled ? PHYSICAL_DISABLED
                                     : PHYSICAL_POLLING,
        .mtu = MTU_4096,
        .mtu_cap = MTU_4096,
        .is_sm = port->node == model->manager && port->number <= 1,
    };
    const struct model_port *first = &port->node->ports[1];
    port_info_encode(data, port_role(port->node->identity.info.type, port->number), &info,
                     (unsigned[]){first->lanes[WIDTH].supported, first->lanes[SPEED].supported});
}

static void change_port(struct model_port *port, uint8_t *data)
{
    unsigned width = mad_get_field(data, 0, IB_PORT_LINK_WIDTH_ENABLED_F),
             physical = mad_get_field(data, 0, IB_PORT_PHYS_STATE_F);
    struct lanes *speed = &port->lanes[SPEED];
    if (width)
        port->lanes[WIDTH].enabled = width_from_code(width) & port->lanes[WIDTH].supported;
    speed->enabled = port_info_enabled_speeds(data, speed->enabled) & speed->supported;
    if (physical)
        model_disable(port, physical == PHYSICAL_DISABLED);
    if (physical == PHYSICAL_POLLING)
        model_train(port);
}

static unsigned answer_about_port(struct model_port *arrival, struct packet *packet, uint8_t *data)
{
    struct model_node *node = arrival->node;
    unsigned number = field(packet, IB_MAD_ATTRMOD_F) & 0xFF;
    if (number > node->identity.info.port_count)
        return BAD_VALUE;
    struct model_port *port =
        number || node->identity.info.type == NODE_SWITCH ? &node->ports[number] : arrival;
    bool is_port_info = field(packet, IB_MAD_ATTRID_F) == SMP_PORT_INFO;
    if (is_port_info && field(packet, IB_MAD_METHOD_F) == IB_MAD_METHOD_SET)
        change_port(port, data);
    memset(data, 0, IB_SMP_DATA_SIZE);
    if (!is_port_info) {
        fdr10_encode(data, &port->lanes[SPEED]);
        return OK;
    }
    describe_port(port, data);
    mad_set_field64(data, 0, IB_PORT_MKEY_F, model_m_key(port));
    mad_set_field(data, 0, IB_PORT_MKEY_PROT_BITS_F, model_m_key(port) ? PROTECTS_GETS : 0);
    mad_set_field(data, 0, IB_PORT_LOCAL_PORT_F, arrival->number);
    return OK;
}

static unsigned answer_smp(struct model_port *arrival, struct packet *packet)
{
    struct model_node *node = arrival->node;
    struct identity identity = node->identity;
    uint8_t *data = packet->mad + IB_SMP_DATA_OFFS;
    bool is_switch = identity.info.type == NODE_SWITCH;
    identity.arrival_port = arrival->number;
    identity.port_guid = model_port_guid(arrival);

    switch (field(packet, IB_MAD_ATTRID_F)) {
    case SMP_NODE_DESCRIPTION:
        memcpy(data, node->description, IB_SMP_DATA_SIZE);
        return OK;
    case SMP_NODE_INFO:
        node_info_encode(data, &identity);
        return OK;
    case SMP_SWITCH_INFO:
        switch_info_encode(data, true, node->model->top_lid);
        return is_switch ? OK : UNSUPPORTED;
    case SMP_PORT_INFO:
    case SMP_MELLANOX_PORT_INFO:
        return answer_about_port(arrival, packet, data);
    case SMP_FORWARDING_TABLE:
        for (int i = 0; is_switch && i < LIDS_A_BLOCK; i++)
            data[i] = model_exit(node, field(packet, IB_MAD_ATTRMOD_F) * LIDS_A_BLOCK + i);
        return is_switch ? OK : UNSUPPORTED;
    case SMP_SM_INFO:
        mad_set_field64(data, 0, IB_SMINFO_GUID_F, identity.port_guid);
        mad_set_field64(data, 0, IB_SMINFO_KEY_F, node->model->m_key);
        mad_set_field(data, 0, IB_SMINFO_STATE_F, SM_STATE_MASTER);
        return OK;
    default:
        return UNSUPPORTED;
    }
}

static unsigned answer_counters(struct model_port *port, struct packet *packet, uint8_t *data)
{
    unsigned attribute = field(packet, IB_MAD_ATTRID_F);
    bool wide = attribute == PMA_PORT_COUNTERS_EXTENDED;
    struct counter_sample sample;
    if (field(packet, IB_MAD_METHOD_F) == IB_MAD_METHOD_SET) {
        counter_set selected = counters_selected(data, attribute);
        model_clear(port, wide ? 0 : selected, wide ? selected : 0);
    }
    model_read(port, &sample);
    counters_encode(data, attribute, wide ? &sample.wide : &sample.narrow);
    return wide && !sample.wide.present ? UNSUPPORTED : OK;
}

static unsigned answer_performance(struct model_node *node, struct packet *packet)
{
    uint8_t *data = packet->mad + IB_PC_DATA_OFFS;
    unsigned number = mad_get_field(data, 0, IB_PC_PORT_SELECT_F),
             attribute = field(packet, IB_MAD_ATTRID_F);
    struct pma_capabilities pma = model_pma_capabilities(node);
    if (attribute == PMA_CLASS_PORT_INFO) {
        class_port_info_encode(data, &pma);
        return OK;
    }
    if (number > node->identity.info.port_count)
        return BAD_VALUE;

    struct model_port *port = &node->ports[number];
    switch (attribute) {
    case PMA_PORT_COUNTERS:
    case PMA_PORT_COUNTERS_EXTENDED:
        return answer_counters(port, packet, data);
    case PMA_SAMPLES_CONTROL:
        mad_set_field(data, 0, IB_PSC_TICK_F, MODEL_TICK_BYTES - 1);
        return OK;
    case PMA_ERROR_DETAILS:
        mad_set_field(data, 0, IB_PC_RCV_LOCAL_PHY_ERR_F,
                      MIN(port->errors[RCV_ERRORS], UINT16_MAX));
        return OK;
    case PMA_DISCARD_DETAILS:
        mad_set_field(data, 0, IB_PC_XMT_SW_HOL_DISC_F,
                      MIN(port->errors[XMIT_DISCARDS], UINT16_MAX));
        return OK;
    case PMA_VL_XMIT_WAIT:
        mad_set_field(data, 0, IB_PC_PORT_VL_XMIT_WAIT0_F, (uint32_t)MIN(port->waits, UINT16_MAX));
        return OK;
    case PMA_FEC_COUNTERS:
        mad_set_field(data, 0, IB_PESC_FEC_CORR_BLOCK_CTR_LANE0_F,
                      port->errors[SYMBOL_ERRORS] * 40);
        mad_set_field(data, 0, IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE0_F, port->errors[RCV_ERRORS]);
        return OK;
    default:
        return UNSUPPORTED;
    }
}

static unsigned answer_administration(const struct model *model, struct packet *packet)
{
    struct group wanted;
    if (field(packet, IB_MAD_ATTRID_F) != SA_GROUP_RECORD ||
        field(packet, IB_MAD_METHOD_F) != IB_MAD_METHOD_GET)
        return UNSUPPORTED;
    if (!group_decode(packet->mad + IB_SA_DATA_OFFS, &wanted) ||
        (wanted.pkey & ~FULL_MEMBER) != model->group.pkey || !model->group.rate)
        return STATUS_NO_RECORDS;
    group_encode(packet->mad + IB_SA_DATA_OFFS, model->group);
    return OK;
}

void agents_answer(struct model_port *arrival, struct packet *packet)
{
    struct model *model = arrival->node->model;
    unsigned class = field(packet, IB_MAD_MGMTCLASS_F), status = UNSUPPORTED;
    model->sets += field(packet, IB_MAD_METHOD_F) == IB_MAD_METHOD_SET;
    model->smps += is_smp(packet);
    if (is_smp(packet))
        status = answer_smp(arrival, packet);
    else if (class == IB_PERFORMANCE_CLASS)
        status = answer_performance(arrival->node, packet);
    else if (class == IB_SA_CLASS)
        status = answer_administration(model, packet);
    else if (class == mad_classes[VENDOR].code)
        status =
            vendor_agent_answer(arrival->node, field(packet, IB_MAD_ATTRID_F),
                                field(packet, IB_MAD_ATTRMOD_F), packet->mad + MAD_HEADER_SIZE);

    int data = class == mad_classes[VENDOR].code ? MAD_HEADER_SIZE : IB_SMP_DATA_OFFS;
    for (int i = data; arrival->node->faults & ANSWERS_GARBAGE && i < MAD_SIZE; i++)
        packet->mad[i] = (uint8_t)(model_random(model) * 256);
    mad_set_field(packet->mad, 0, IB_MAD_METHOD_F, IB_MAD_METHOD_GET);
    mad_set_field(packet->mad, 0, IB_MAD_RESPONSE_F, 1);
    mad_set_field(packet->mad, 0, IB_MAD_STATUS_F, status);
    if (class == IB_SMI_DIRECT_CLASS)
        mad_set_field(packet->mad, 0, IB_DRSMP_DIRECTION_F, 1);
}
