#include "probe/poll/queries.h"

#include "probe/poll/lane_maps.h"
#include "probe/poll/switch_sensors.h"
#include "probe/poll/vendor.h"
#include "probe/poll/vendor_capabilities.h"

#include <infiniband/mad.h>

enum { FEC_LANES = 12, VIRTUAL_LANES = 16 };

/* These predicates say which ports a query applies to. */

static bool always(const struct probe_context *probe, const struct topo_port *port)
{
    return true;
}

static bool has_lid(const struct probe_context *probe, const struct topo_port *port)
{
    return port->endpoint->address.lid != 0;
}

static bool takes_optional(const struct probe_context *probe, const struct topo_port *port)
{
    return agent_takes_optional(probe, port->endpoint);
}

static bool may_use_fec(const struct probe_context *probe, const struct topo_port *port)
{
    return port->info.lanes[SPEED].active >= SPEED_FDR && takes_optional(probe, port);
}

static bool may_use_rs_fec(const struct probe_context *probe, const struct topo_port *port)
{
    return may_use_fec(probe, port) && agent_of(port->endpoint)->capabilities.rs_fec &&
           has_port_info_extended(port->endpoint->capabilities);
}

static bool is_switch(const struct probe_context *probe, const struct topo_port *port)
{
    return topo_is_switch(port->node) && takes_optional(probe, port);
}

static enum urgency if_dropping(const struct probe_context *probe, const struct topo_port *port)
{
    return polled(port)->is_dropping ? URGENCY_DUE : URGENCY_NONE;
}

static bool has_known_pcie(const struct probe_context *probe, const struct topo_port *port)
{
    return probe->transport->local.pcie.width != 0 && !agent_of(port->endpoint)->vendor.gave_pcie;
}

/* The queries. */

static const struct attribute_query ping_by_path = {always, {SMP_BY_PATH, SMP_NODE_INFO}};
static const struct attribute_query ping_by_lid = {has_lid, {SMP_BY_LID, SMP_NODE_INFO}};
static const struct attribute_query local_pcie = {has_known_pcie, .is_local = true};

static void port_as_select(const struct probe_context *probe, struct query *query,
                           const struct topo_port *port, uint8_t *payload)
{
    query->port_select = port->number;
}

static void port_as_modifier(const struct probe_context *probe, struct query *query,
                             const struct topo_port *port, uint8_t *payload)
{
    query->modifier = port->number;
}

static const struct attribute_query error_details = {
    takes_optional, {PERFORMANCE, PMA_ERROR_DETAILS}, port_as_select};
static const struct attribute_query discard_details = {
    takes_optional, {PERFORMANCE, PMA_DISCARD_DETAILS}, port_as_select, .urgency = if_dropping};
static const struct attribute_query vl_waits = {
    takes_optional, {PERFORMANCE, PMA_VL_XMIT_WAIT}, port_as_select};
static const struct attribute_query samples_control = {
    is_switch, {PERFORMANCE, PMA_SAMPLES_CONTROL}, port_as_select};
static const struct attribute_query port_info_extended = {
    may_use_rs_fec, {SMP_BY_PATH, SMP_PORT_INFO_EXTENDED}, port_as_modifier};
/* The FEC counters have two layouts, and only the mode in use tells which. */
static const struct attribute_query fec_counters = {
    may_use_fec, {PERFORMANCE, PMA_FEC_COUNTERS}, port_as_select, &port_info_extended};

/* The decoders. */

static bool field(const struct reply *reply, int name, struct attribute_value *value)
{
    value->whole = mad_get_field(reply->answer->data, 0, name);
    return true;
}

static bool checked_field(const struct reply *reply, int name, struct attribute_value *value)
{
    unsigned selected = mad_get_field(reply->answer->data, 0, IB_PSC_PORT_SELECT_F);
    return (!selected || selected == reply->answer->query->port_select) &&
           field(reply, name, value);
}

static enum fec_layout layout_of(const struct reply *reply)
{
    return reply->needed ? fec_layout_of(port_info_extended_fec_mode(reply->needed))
                         : FEC_LAYOUT_BY_LANE;
}

static bool rs_fec_field(const struct reply *reply, int name, struct attribute_value *value)
{
    return layout_of(reply) == FEC_LAYOUT_RS && field(reply, name, value);
}

/* Reed-Solomon's layout counts blocks for the port, and the other one for each lane. */
static bool fec_blocks(const struct reply *reply, int name, struct attribute_value *value)
{
    enum MAD_FIELDS lane0 = value->id == FEC_LOST_BLOCKS ? IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE0_F
                                                         : IB_PESC_FEC_CORR_BLOCK_CTR_LANE0_F;
    if (layout_of(reply) != FEC_LAYOUT_BY_LANE)
        return rs_fec_field(reply, name, value);
    for (int lane = 0; lane < FEC_LANES; lane++)
        value->whole += mad_get_field(reply->answer->data, 0, lane0 + lane);
    return true;
}

static bool fec_mode(const struct reply *reply, int name, struct attribute_value *value)
{
    static const char *const names[] = {"none", "Fire code", "RS", "low-latency RS", "RS"};
    int mode = port_info_extended_fec_mode(reply->answer->data);
    if (mode < 0)
        return false;
    struct text text =
        mode < (int)COUNT_OF(names)
            ? text_of("%s", names[mode])
            : text_of("%smode %d", fec_layout_of(mode) == FEC_LAYOUT_RS ? "RS, " : "", mode);
    text_copy(value->text, sizeof value->text, text.s);
    return true;
}

/* These counters have 16 bits and soon saturate, so they show which lanes waited, not how long. */
static bool lane_waits(const struct reply *reply, int name, struct attribute_value *value)
{
    struct text lanes = {0};
    for (int lane = 0; lane < VIRTUAL_LANES; lane++) {
        unsigned ticks = mad_get_field(reply->answer->data, 0, name + lane);
        if (ticks)
            text_join(&lanes, ", ",
                      text_of("VL%d %u%s", lane, ticks, ticks == UINT16_MAX ? "+" : "").s);
    }
    text_copy(value->text, sizeof value->text, lanes.length ? lanes.s : "none");
    return true;
}

static bool round_trip(const struct reply *reply, int name, struct attribute_value *value)
{
    value->real = to_seconds(reply->answer->round_trip);
    return true;
}

static bool pcie(const struct reply *reply, int name, struct attribute_value *value)
{
    const struct pcie_status *link = &reply->local->pcie;
    if (value->id == PCIE_SLOT_SPEED)
        value->real = link->slot_speed;
    else if (value->id == PCIE_SPEED || value->id == PCIE_MAX_SPEED)
        value->real = value->id == PCIE_SPEED ? link->speed : link->max_speed;
    else
        value->whole = value->id == PCIE_WIDTH ? link->width : link->max_width;
    return true;
}

/* Each attribute's query, its decoder, and the field that the decoder is given. */
// clang-format off
#define YIELD_TABLE(ROW) \
    ROW(LOCAL_PHYSICAL_ERRORS, &error_details,      field,         IB_PC_RCV_LOCAL_PHY_ERR_F) \
    ROW(MALFORMED_PACKETS,     &error_details,      field,         IB_PC_RCV_MALFORMED_PKT_ERR_F) \
    ROW(RCV_BUFFER_OVERRUNS,   &error_details,      field,         IB_PC_RCV_BUF_OVR_ERR_F) \
    ROW(DLID_MAPPING_ERRORS,   &error_details,      field,         IB_PC_RCV_DLID_MAP_ERR_F) \
    ROW(VL_MAPPING_ERRORS,     &error_details,      field,         IB_PC_RCV_VL_MAP_ERR_F) \
    ROW(LOOPING_ERRORS,        &error_details,      field,         IB_PC_RCV_LOOPING_ERR_F) \
    ROW(INACTIVE_DISCARDS,     &discard_details,    field,         IB_PC_XMT_INACT_DISC_F) \
    ROW(MTU_DISCARDS,          &discard_details,    field,         IB_PC_XMT_NEIGH_MTU_DISC_F) \
    ROW(LIFETIME_DISCARDS,     &discard_details,    field,         IB_PC_XMT_SW_LIFE_DISC_F) \
    ROW(HOQ_DISCARDS,          &discard_details,    field,         IB_PC_XMT_SW_HOL_DISC_F) \
    ROW(SYNC_HEADER_ERRORS,    &fec_counters,       field,         IB_PESC_SYNC_HDR_ERR_CTR_F) \
    ROW(UNKNOWN_BLOCKS,        &fec_counters,       field,         IB_PESC_UNK_BLOCK_CTR_F) \
    ROW(FEC_CORRECTED_BLOCKS,  &fec_counters,       fec_blocks,    IB_PESC_PORT_FEC_CORR_BLOCK_CTR_F) \
    ROW(FEC_LOST_BLOCKS,       &fec_counters,       fec_blocks,    IB_PESC_PORT_FEC_UNCORR_BLOCK_CTR_F) \
    ROW(FEC_CORRECTED_SYMBOLS, &fec_counters,       rs_fec_field,  IB_PESC_PORT_FEC_CORR_SYMBOL_CTR_F) \
    ROW(FEC_MODE,              &port_info_extended, fec_mode,      IB_NO_FIELD) \
    ROW(WAITS_BY_LANE,         &vl_waits,           lane_waits,    IB_PC_PORT_VL_XMIT_WAIT0_F) \
    ROW(MAX_RETRANSMISSION,    NULL,                NULL,          IB_NO_FIELD) \
    ROW(ACK_TIMEOUTS,          NULL,                NULL,          IB_NO_FIELD) \
    ROW(SEQUENCE_ERRORS,       NULL,                NULL,          IB_NO_FIELD) \
    ROW(OUT_OF_SEQUENCE,       NULL,                NULL,          IB_NO_FIELD) \
    ROW(IMPLIED_NAKS,          NULL,                NULL,          IB_NO_FIELD) \
    ROW(RNR_RETRIES,           NULL,                NULL,          IB_NO_FIELD) \
    ROW(DUPLICATE_REQUESTS,    NULL,                NULL,          IB_NO_FIELD) \
    ROW(OUT_OF_BUFFER,         NULL,                NULL,          IB_NO_FIELD) \
    ROW(COUNTERS_HIDDEN,       NULL,                NULL,          IB_NO_FIELD) \
    ROW(CPU_GOVERNOR,          NULL,                NULL,          IB_NO_FIELD) \
    ROW(MEMORY_CORRECTED,      NULL,                NULL,          IB_NO_FIELD) \
    ROW(MEMORY_UNCORRECTED,    NULL,                NULL,          IB_NO_FIELD) \
    ROW(ROUND_TRIP_BY_PATH,    &ping_by_path,       round_trip,    IB_NO_FIELD) \
    ROW(ROUND_TRIP_BY_LID,     &ping_by_lid,        round_trip,    IB_NO_FIELD) \
    ROW(IBDIAGNET_ALARM,       NULL,                NULL,          IB_NO_FIELD) \
    ROW(IBDIAGNET_NOTE,        NULL,                NULL,          IB_NO_FIELD) \
    ROW(STATED_RATE,           NULL,                NULL,          IB_NO_FIELD) \
    ROW(CARD_PORTS,            NULL,                NULL,          IB_NO_FIELD) \
    ROW(ETHERNET_PORTS,        NULL,                NULL,          IB_NO_FIELD) \
    ROW(JOBS,                  NULL,                NULL,          IB_NO_FIELD) \
    ROW(SAMPLE_TICK,           &samples_control,    checked_field, IB_PSC_TICK_F) \
    ROW(PCIE_SLOT_SPEED,       &local_pcie,         pcie,          IB_NO_FIELD) \
    ROW(PCIE_SPEED,            &local_pcie,         pcie,          IB_NO_FIELD) \
    ROW(PCIE_MAX_SPEED,        &local_pcie,         pcie,          IB_NO_FIELD) \
    ROW(PCIE_WIDTH,            &local_pcie,         pcie,          IB_NO_FIELD) \
    ROW(PCIE_MAX_WIDTH,        &local_pcie,         pcie,          IB_NO_FIELD) \
    ROW(HEALTH,                &vendor_capabilities,      NULL,          0) \
    ROW(FIRMWARE,              NULL,                NULL,          0) \
    ROW(PSID,                  NULL,                NULL,          0) \
    ROW(CHIP_TEMPERATURE,      &switch_sensors,     NULL,          0) \
    ROW(CHIP_LIMIT,            NULL,                NULL,          0) \
    ROW(CHIP_NORMAL,           NULL,                NULL,          0) \
    ROW(BOARD_TEMPERATURE,     NULL,                NULL,          0) \
    ROW(BOARD_LIMIT,           NULL,                NULL,          0) \
    ROW(BOARD_NORMAL,          NULL,                NULL,          0) \
    ROW(FAN_SPEEDS,            NULL,                NULL,          0) \
    ROW(SLOW_FANS,             NULL,                NULL,          0) \
    ROW(FAST_FANS,             NULL,                NULL,          0) \
    ROW(POWER_SUPPLIES,        NULL,                NULL,          0) \
    ROW(PCIE_WRITE_STALL,      &vendor_pcie_counters, vendor_decode, 0) \
    ROW(DEFAULT_MEMBERSHIP,    NULL,                NULL,          IB_NO_FIELD) \
    ROW(PANEL_LABEL,           NULL,                NULL,          0) \
    ROW(PHY_MILLISECONDS,      &vendor_statistics,  vendor_decode, 0) \
    ROW(PHY_BITS,              &vendor_statistics,  vendor_decode, 0) \
    ROW(PHY_RAW_ERRORS,        &vendor_statistics,  vendor_decode, 0) \
    ROW(PHY_EFFECTIVE_ERRORS,  &vendor_statistics,  vendor_decode, 0) \
    ROW(PHY_SYMBOL_ERRORS,     &vendor_statistics,  vendor_decode, 0) \
    ROW(PLR_CODEWORDS,         &vendor_retransmissions, vendor_decode, 0) \
    ROW(PLR_RETRIES,           &vendor_retransmissions, vendor_decode, 0) \
    ROW(DOWN_INTENT,           &vendor_down_reason, vendor_decode, 0) \
    ROW(DOWN_REASON,           &vendor_down_reason, vendor_decode, 0) \
    ROW(LINK_STATUS,           &vendor_status,      vendor_decode, 0) \
    ROW(STATUS_OPCODE,         NULL,                NULL,          IB_NO_FIELD) \
    ROW(STATED_RAW_BER,        NULL,                NULL,          IB_NO_FIELD) \
    ROW(STATED_EFFECTIVE_BER,  NULL,                NULL,          IB_NO_FIELD) \
    ROW(STATED_SYMBOL_BER,     NULL,                NULL,          IB_NO_FIELD) \
    ROW(FEC_HISTOGRAM,         &vendor_histogram,   vendor_decode, 0) \
    ROW(LANES_IN_MODULE,       &lane_maps,          NULL,          0) \
    ROW(CABLE_VENDOR,          &vendor_module,      module_decode, 0) \
    ROW(CABLE_PART,            &vendor_module,      module_decode, 0) \
    ROW(CABLE_SERIAL,          &vendor_module,      module_decode, 0) \
    ROW(CABLE_TYPE,            &vendor_module,      module_decode, 0) \
    ROW(CABLE_LENGTH,          &vendor_module,      module_decode, 0) \
    ROW(MODULE_TEMPERATURE,    &vendor_module,      module_decode, 0) \
    ROW(TEMPERATURE_LOW,       &vendor_module,      module_decode, 0) \
    ROW(TEMPERATURE_HIGH,      &vendor_module,      module_decode, 0) \
    ROW(MODULE_VOLTAGE,        &vendor_module,      module_decode, 0) \
    ROW(VOLTAGE_LOW,           &vendor_module,      module_decode, 0) \
    ROW(VOLTAGE_HIGH,          &vendor_module,      module_decode, 0) \
    ROW(RX_POWER_0,            &vendor_module,      module_decode, 0) \
    ROW(RX_POWER_1,            &vendor_module,      module_decode, 0) \
    ROW(RX_POWER_2,            &vendor_module,      module_decode, 0) \
    ROW(RX_POWER_3,            &vendor_module,      module_decode, 0) \
    ROW(RX_POWER_LOW,          &vendor_module,      module_decode, 0) \
    ROW(RX_POWER_HIGH,         &vendor_module,      module_decode, 0) \
    ROW(TX_POWER_0,            &vendor_module,      module_decode, 0) \
    ROW(TX_POWER_1,            &vendor_module,      module_decode, 0) \
    ROW(TX_POWER_2,            &vendor_module,      module_decode, 0) \
    ROW(TX_POWER_3,            &vendor_module,      module_decode, 0) \
    ROW(TX_POWER_LOW,          &vendor_module,      module_decode, 0) \
    ROW(TX_POWER_HIGH,         &vendor_module,      module_decode, 0)
// clang-format on

#define YIELD_ROW_NUMBER(id, ...) ROW_OF_##id,
#define YIELD_ROW(id, ...) [id] = {__VA_ARGS__},

enum { YIELD_TABLE(YIELD_ROW_NUMBER) YIELD_ROW_COUNT };
static_assert(+YIELD_ROW_COUNT == +ATTRIBUTE_COUNT, "every attribute needs its row here");

static const struct {
    const struct attribute_query *query;
    attribute_decoder *decode;
    int field;
} yields[ATTRIBUTE_COUNT] = {YIELD_TABLE(YIELD_ROW)};

const struct attribute_query *attribute_query_of(enum attribute id)
{
    return yields[id].query;
}

bool attribute_decode(enum attribute id, const struct reply *reply, struct attribute_value *value)
{
    *value = (struct attribute_value){id, .text = ""};
    return yields[id].decode && yields[id].decode(reply, yields[id].field, value);
}
