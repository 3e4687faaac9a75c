#include "probe/demo/agents.h"

#include "probe/mad/classes.h"
#include "probe/mad/registers.h"

#include <math.h>
#include <string.h>

enum { OK = 0, NO_CLASS = 0x04, NO_ATTRIBUTE = 0x0C };
enum {
    GEN4 = 16,
    FULL_WIDTH = 16,
    TRANSCEIVER = 2,
    PASSIVE_COPPER = 3,
    CO_PACKAGED = 6,
    CABLE_UNPLUGGED = 23,
    EMPTY_CAGE = 4,
    BAD_SIGNAL = 15
};

enum { CHIP_LIMIT_DEGREES = 105, BOARD_LIMIT_DEGREES = 60 };

#define UPTIME DAY
#define SOUND_RAW_BER 2e-9
#define CLEAR_BIT PLACE(REGISTER + 4, 31, 31)

static bool is_switch(const struct model_node *node)
{
    return node->identity.info.type == NODE_SWITCH;
}

static void put_text(uint8_t *data, size_t at, const char *text)
{
    for (; *text; text++)
        data[at++] = (uint8_t)*text;
}

static void encode_general_info(const struct model_node *node, uint8_t *data)
{
    unsigned version[] = {is_switch(node) ? 27 : 20,
                          is_switch(node)          ? 2012
                          : node->has_old_firmware ? 36
                                                   : 39,
                          1002};
    bool is_modern = node->generation == COUNTS_ALL_IN_64_BITS;
    for (int part = 0; part < 3; part++)
        place_set(data, INFO_FIRMWARE(part), version[part]);
    put_text(data, INFO_PSID,
             is_switch(node) ? "DEMO_SWITCH"
             : is_modern     ? "DEMO_ADAPTER"
                             : "DEMO_OLD");
    place_set(data, INFO_HAS_REGISTERS, is_modern);
}

static unsigned encode_pcie(const struct model_node *node, unsigned link, uint8_t *data)
{
    unsigned width = node->pcie_width ? node->pcie_width : FULL_WIDTH;
    if (node->ignores_pcie_index)
        link = 0;
    /* An index that is not in use has no address, but is otherwise filled in. */
    if (link < MAX(node->pcie_links, 1U))
        place_set(data, MPEIN_ADDRESS, 0x1800 + 0x8000 * link);
    place_set(data, MPEIN_WIDTH_ACTIVE, width);
    place_set(data, MPEIN_WIDTH_ENABLED, node->pcie_max_width ? node->pcie_max_width : FULL_WIDTH);
    place_set(data, MPEIN_SPEED_ACTIVE, node->pcie_speed ? node->pcie_speed : GEN4);
    place_set(data, MPEIN_SPEED_ENABLED, node->pcie_max_speed ? node->pcie_max_speed : GEN4);
    place_set(data, MPEIN_SLOT_SPEED, node->pcie_slot_speed ? node->pcie_slot_speed : GEN4);
    return OK;
}

static void encode_temperature(const struct model_node *node, unsigned sensor, uint8_t *data)
{
    double degrees = sensor ? node->sensors.board_degrees : node->sensors.chip_degrees;
    unsigned limit = sensor ? BOARD_LIMIT_DEGREES : CHIP_LIMIT_DEGREES;
    if (degrees == 0)
        degrees = sensor ? 27 : 48 + (double)(node->index * 5 % 13);
    place_set(data, MTMP_TEMPERATURE, (uint64_t)(8 * degrees));
    place_set(data, MTMP_LIMIT, 8ULL * limit);
    place_set(data, MTMP_NORMAL, 8ULL * (limit - 10));
}

static void encode_supplies(const struct model_sensors *sensors, uint8_t *data)
{
    for (int supply = 0; supply < POWER_SUPPLY_COUNT; supply++) {
        bool is_lost = supply == 1 && sensors->has_lost_supply;
        place_set(data, MSPS_STATE(supply), is_lost ? 4 : 5);
        place_set(data, MSPS_OUTPUT(supply), !is_lost);
        place_set(data, MSPS_FAN(supply), 2);
    }
}

static unsigned encode_sensor(struct model_node *node, unsigned id, const uint8_t *request,
                              uint8_t *data)
{
    const struct model_sensors *sensors = &node->sensors;
    unsigned fans = sensors->fans ? sensors->fans : 4, fan = place_get(request, FAN_TACHOMETER);
    if (!is_switch(node))
        return STATUS_NO_REGISTER;
    if ((id == MFSM || id == MFSL) && (fan < 1 || fan > fans))
        return STATUS_BAD_PARAMETER;
    switch (id) {
    case MTMP:
        encode_temperature(node, place_get(request, MTMP_SENSOR), data);
        return OK;
    case MTWE:
        place_set(data, MTWE_BOARD_SENSORS, sensors->board_degrees > BOARD_LIMIT_DEGREES ? 2 : 0);
        return OK;
    case MFCR:
        place_set(data, MFCR_TACHOMETERS, (2U << fans) - 2);
        return OK;
    case MFSM:
        place_set(data, MFSM_RPM, sensors->stopped_fans >> fan & 1 ? 0 : 6000 + 50 * fan);
        return OK;
    case MFSL:
        place_set(data, MFSL_LEAST_RPM, 3000);
        place_set(data, MFSL_MOST_RPM, 25000);
        return OK;
    case FORE:
        place_set(data, FORE_TOO_SLOW, sensors->stopped_fans);
        return OK;
    case MSPS:
        encode_supplies(sensors, data);
        return OK;
    default:
        return STATUS_NO_REGISTER;
    }
}

static unsigned lanes_a_port(const struct model_node *node)
{
    if (node->plane || node->has_planes)
        return 1;
    return node->ports_a_module ? LANES_OF_A_MODULE / node->ports_a_module : MODULE_LANES;
}

static unsigned first_lane(const struct model_port *port)
{
    if (port->node->has_planes)
        return port->number - 1U;
    if (port->node->plane)
        return (port->number - 1U) % 2 * MODULE_LANES + port->node->plane - 1;
    return (port->number - 1U) % MAX(port->node->ports_a_module, 1U) * lanes_a_port(port->node);
}

static void encode_lane_map(const struct model_port *port, uint8_t *data)
{
    place_set(data, PMLP_WIDTH, lanes_a_port(port->node));
    for (unsigned lane = 0; lane < lanes_a_port(port->node); lane++)
        place_set(data, PMLP_TX_LANE(lane), first_lane(port) + lane);
}

static void encode_light(const struct model_port *port, uint8_t *data)
{
    for (unsigned lane = 0; lane < lanes_a_port(port->node); lane++) {
        size_t offset = 2 * (size_t)(first_lane(port) + lane);
        place_set(data, HALF_AT(module_offset(TX_POWER_0) + offset), 1300 + 40 * lane);
        double microwatts = lane + 1 == port->cable_fault.dim_lane ? 120 : 1100 + 30 * lane;
        if (lane + 1 == port->cable_fault.fading_lane)
            microwatts *= pow(10, -port->cable_fault.lost_decibels / 10);
        place_set(data, HALF_AT(module_offset(RX_POWER_0) + offset), (uint64_t)microwatts);
    }
}

static bool is_optical(const struct model_port *port)
{
    return port->peer && ((is_switch(port->node) && is_switch(port->peer->node)) ||
                          port->cable_fault.dim_lane || port->peer->cable_fault.dim_lane);
}

static void encode_counters(const struct model_port *port, unsigned group, uint8_t *data)
{
    const struct model *model = port->node->model;
    const struct cable_fault *cable_fault = &port->cable_fault;
    double seconds = to_seconds(model->now - model->began + UPTIME),
           worn = to_seconds(model->now - cable_fault->since);
    double rate =
        8 * fmax(link_bytes_per_second(port->lanes[WIDTH].active, port->lanes[SPEED].active), 0);
    if (group == GROUP_STATISTICS) {
        place_set(data, STATISTICS_TIME, (uint64_t)(seconds * 1000));
        place_set(data, STATISTICS_BITS, (uint64_t)(seconds * rate));
        place_set(data, STATISTICS_RAW(0),
                  (uint64_t)(rate *
                             (seconds * SOUND_RAW_BER + worn * sqrtf(cable_fault->effective_ber))));
        place_set(data, STATISTICS_EFFECTIVE, (uint64_t)(worn * rate * cable_fault->effective_ber));
        place_set(data, STATISTICS_SYMBOL, (uint64_t)(worn * rate * cable_fault->symbol_ber));
    } else if (group == GROUP_PLR && !is_optical(port)) {
        place_set(data, PLR_RECEIVED, (uint64_t)(seconds * rate / 2720));
        place_set(data, PLR_RETRY_EVENTS, (uint64_t)(worn * cable_fault->retries_a_second));
    }
    for (int bin = 0; group == GROUP_HISTOGRAM && bin < MOST_BINS; bin++)
        place_set(data, HISTOGRAM_BIN(bin),
                  (uint64_t)(1e12 * pow(cable_fault->effective_ber > 0 ? 0.18 : 0.002, bin)));
}

static void encode_module(const struct model_port *port, uint8_t *data)
{
    static const struct {
        enum attribute id;
        uint16_t raw;
    } limits[] = {{TEMPERATURE_HIGH, 80 * 256}, {MODULE_VOLTAGE, 33000}, {VOLTAGE_LOW, 29700},
                  {VOLTAGE_HIGH, 36300},        {RX_POWER_LOW, 251},     {RX_POWER_HIGH, 2512},
                  {TX_POWER_LOW, 398},          {TX_POWER_HIGH, 2512}};
    const struct model_port *first =
        port->peer && port->peer->node->index < port->node->index ? port->peer : port;
    put_text(data, module_offset(CABLE_VENDOR), "Demo Cables");
    put_text(data, module_offset(CABLE_PART), is_optical(port) ? "AOC-200G-030" : "DAC-200G-002");
    struct text serial = text_of("DC%05zu%02u", first->node->index + 1, first->number);
    if (port->cable_fault.replacements)
        text_add(&serial, "R%u", port->cable_fault.replacements);
    put_text(data, module_offset(CABLE_SERIAL), port->serial ? port->serial : serial.s);
    place_set(data, MODULE_TYPE, is_optical(port) ? TRANSCEIVER : PASSIVE_COPPER);
    if (port->cable_fault.is_co_packaged)
        place_set(data, MODULE_TYPE, CO_PACKAGED);
    if (port->cable_fault.is_pulled_out)
        place_set(data, MODULE_TYPE, EMPTY_CAGE);
    place_set(data, MODULE_LENGTH, is_optical(port) ? 30 : 2);
    if (!is_optical(port))
        return;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        place_set(data, HALF_AT(module_offset(limits[i].id)), limits[i].raw);
    place_set(data, HALF_AT(module_offset(MODULE_TEMPERATURE)),
              (port->cable_fault.is_hot ? 84 : 52) * 256);
    /* The page has the light of every port that shares the module. */
    unsigned sharing = MAX(port->node->ports_a_module, 1U);
    unsigned number = port->number - (port->number - 1U) % sharing;
    for (; sharing-- && number <= port->node->identity.info.port_count; number++)
        encode_light(&port->node->ports[number], data);
}

static void encode_page(const struct model_port *port, unsigned page, uint8_t *data)
{
    if (page == PAGE_MODULE)
        encode_module(port, data);
    if (page == PAGE_LINK_DOWN && port->errors[LINK_DOWNED]) {
        unsigned reason = port->cable_fault.down_reason;
        place_set(data, LINK_DOWN_REASON, reason ? reason : CABLE_UNPLUGGED);
        place_set(data, LINK_DOWN_INTENT, port->cable_fault.down_intent);
    }
    if (page == PAGE_STATUS && port->cable_fault.effective_ber > 0) {
        place_set(data, STATUS_CODE, BAD_SIGNAL);
        put_text(data, STATUS_TEXT, "Bad signal integrity");
    }
}

/* A switch chip numbers its ports backwards, so a request by the wrong number reads another's. */
static unsigned number_of_local(const struct model_node *node, unsigned local)
{
    unsigned count = node->identity.info.port_count;
    return local > count ? 0 : is_switch(node) ? count + 1 - local : local;
}

static unsigned encode_register(struct model_node *node, unsigned id, const uint8_t *request,
                                uint8_t *data)
{
    unsigned index =
        place_get(request, REGISTER_PORT_HIGH) << 8 | place_get(request, REGISTER_PORT);
    bool by_ib_port = place_get(request, REGISTER_BY_IB_PORT);
    unsigned number = by_ib_port ? index : number_of_local(node, index);
    unsigned plane = place_get(request, id == PPCNT ? PPCNT_PLANE : REGISTER_PLANE);
    if (node->has_planes)
        number = number == 1 ? MAX(plane, 1U) : 0;
    node->sensors.reads += id >= MFCR && id <= MSPS;
    if (id == node->lacks_register)
        return STATUS_NO_REGISTER;
    switch (id) {
    case PCAM:
        place_set(data, PCAM_HAS_EFFECTIVE, true);
        return OK;
    case MPEIN:
        return encode_pcie(node, index, data);
    case MPCNT:
        place_set(data, MPCNT_WRITE_STALL, node->pcie_width && !node->pcie_links ? 80 : 0);
        return OK;
    case PLIB:
        place_set(data, PLIB_IB_PORT, number);
        return OK;
    case PPHCR:
        place_set(data, PPHCR_BINS, MOST_BINS);
        return OK;
    case PMLP:
    case PPCNT:
    case PDDR:
        break;
    default:
        return encode_sensor(node, id, request, data);
    }
    if (!number || number > node->identity.info.port_count ||
        (by_ib_port && node->vendor_mode == REFUSES_IB_PORT_NUMBERS))
        return STATUS_BAD_PARAMETER;
    if (node->ports[number].cable_fault.refuses_registers)
        return NO_ATTRIBUTE;
    if (id == PMLP)
        encode_lane_map(&node->ports[number], data);
    else if (id == PPCNT)
        encode_counters(&node->ports[number], place_get(request, PPCNT_GROUP), data);
    else
        encode_page(&node->ports[number], place_get(request, PDDR_PAGE), data);
    return OK;
}

bool vendor_agent_hears(struct model_node *node, const uint8_t *data)
{
    node->vendor_mads++;
    node->model->clearing_gets += place_get(data, CLEAR_BIT);
    return node->vendor_mode != IGNORES_VENDOR_CLASS && place_get(data, VS_KEY) == node->vs_key;
}

unsigned vendor_agent_answer(struct model_node *node, unsigned attribute, unsigned modifier,
                             uint8_t *data)
{
    uint8_t request[MAX_PAYLOAD_SIZE];
    memcpy(request, data, sizeof request);
    if (node->vendor_mode == REFUSES_VENDOR_CLASS)
        return NO_CLASS;
    if (attribute == VENDOR_ACCESS_REGISTER)
        return encode_register(node, modifier, request, data);
    if (attribute != VENDOR_GENERAL_INFO)
        return NO_ATTRIBUTE;
    encode_general_info(node, data);
    return OK;
}
