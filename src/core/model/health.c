#include "core/model/health.h"

#include "core/ib/module_lanes.h"
#include "core/model/names.h"
#include "core/model/planes.h"

#include <math.h>
#include <string.h>

static struct phy_rates stated_rates(const struct port *port)
{
    struct phy_rates rates = {port_attribute(port, PHY_MILLISECONDS) / 1000,
                              .retries_a_second = NAN, .is_stated = true};
    for (int ber = 0; ber < BER_COUNT; ber++) {
        rates.ratio[ber] = port_attribute(port, STATED_RAW_BER + ber);
        rates.errors[ber] = port_attribute(port, PHY_RAW_ERRORS + ber);
    }
    return rates;
}

struct phy_rates port_phy(const struct port *port)
{
    if (port->phy && port->phy->is_stated)
        return stated_rates(port);
    struct phy_rates rates = phy_rates(port->phy);
    for (int ber = 0; port->phy && ber < BER_COUNT; ber++)
        if (rates.errors[ber] == 0 && isnan(port_attribute(port, PHY_RAW_ERRORS + ber)))
            rates.ratio[ber] = NAN;
    return rates;
}

/* Old firmware names no PLR beside the low-latency code, but its symbol errors show it at work. */
bool port_uses_plr(const struct port *port)
{
    if (!port->phy || !port->phy->is_stated)
        return port->phy && port->phy->uses_plr;
    struct text fec = attributes_text(&port->attributes, FEC_MODE);
    return strcasestr(fec.s, "PLR") ||
           (strcasestr(fec.s, "LL") &&
            port_attribute(port, STATED_SYMBOL_BER) < port_attribute(port, STATED_EFFECTIVE_BER));
}

/* NVIDIA's limits for NDR. With retransmission, most effective errors never reach the data. */
double ber_limit(const struct port *port, enum ber ber)
{
    if (ber == BER_RAW)
        return NAN;
    return ber == BER_EFFECTIVE && port_uses_plr(port) ? 1e-11 : 1e-14;
}

int port_module_lanes(const struct port *port)
{
    int lanes = width_lane_count(port->info.lanes[WIDTH].active);
    return lanes ? MIN(lanes, MODULE_LANES) : MODULE_LANES;
}

/* The high limit follows the low one. */
static struct module_fault check_health(const struct port *port, enum attribute id,
                                        enum attribute low_limit)
{
    double value = port_attribute(port, id), low = port_attribute(port, low_limit),
           high = port_attribute(port, low_limit + 1);
    bool is_outside = low < high && (value < low || value > high);
    return (struct module_fault){is_outside ? id : 0, (float)value,
                                 (float)(value < low ? low : high)};
}

struct module_fault port_module_fault(const struct port *port)
{
    struct module_fault fault = check_health(port, MODULE_TEMPERATURE, TEMPERATURE_LOW);
    if (!fault.attribute)
        fault = check_health(port, MODULE_VOLTAGE, VOLTAGE_LOW);
    for (int lane = 0; !fault.attribute && lane < port_module_lanes(port); lane++)
        fault = check_health(port, TX_POWER_0 + lane, TX_POWER_LOW);
    for (int lane = 0; !fault.attribute && lane < port_module_lanes(port); lane++)
        fault = check_health(port, RX_POWER_0 + lane, RX_POWER_LOW);
    return fault;
}

struct text module_fault_text(const struct module_fault *fault)
{
    const struct attribute_spec *spec = &attribute_specs[fault->attribute];
    enum attribute id = fault->attribute;
    struct text what;
    if (id == MODULE_TEMPERATURE)
        what = text_of("temperature");
    else if (id == MODULE_VOLTAGE)
        what = text_of("supply voltage");
    else if (id >= TX_POWER_0)
        what = text_of("lane %d TX power", id - TX_POWER_0 + 1);
    else
        what = text_of("lane %d RX power", id - RX_POWER_0 + 1);
    return text_of("%s %.3g %s (%s limit %.3g)", what.s, fault->value, spec->unit,
                   fault->value < fault->limit ? "low" : "high", fault->limit);
}

struct pcie node_pcie(const struct node *node)
{
    const struct attributes *attributes = &node->attributes;
    double width = attributes_number(attributes, PCIE_WIDTH),
           max_width = attributes_number(attributes, PCIE_MAX_WIDTH);
    double speed = attributes_number(attributes, PCIE_SPEED),
           max_speed = attributes_number(attributes, PCIE_MAX_SPEED);
    if (!(width <= UINT8_MAX && max_width <= UINT8_MAX && pcie_generation(speed)))
        return (struct pcie){0};
    double slot_speed = attributes_number(attributes, PCIE_SLOT_SPEED);
    if (slot_speed >= speed && slot_speed < max_speed)
        max_speed = slot_speed;
    return (struct pcie){(float)speed, (float)(pcie_generation(max_speed) ? max_speed : speed),
                         (uint8_t)width, (uint8_t)max_width};
}

bool pcie_is_degraded(const struct pcie *pcie)
{
    return pcie->speed < pcie->max_speed || pcie->width < pcie->max_width;
}

int pcie_generation(double speed)
{
    static const double speeds[] = {2.5, 5, 8, 16, 32, 64, 128};
    for (size_t i = 0; i < COUNT_OF(speeds); i++)
        if (speed == speeds[i])
            return (int)i + 1;
    return 0;
}

/* The rate is net of encoding: 8b/10b below 8 GT/s, 128b/130b from there, and flits from 64. */
double pcie_gbps(const struct pcie *pcie)
{
    double efficiency = 242.0 / 256;
    if (pcie->speed < 8)
        efficiency = 0.8;
    else if (pcie->speed < 64)
        efficiency = 128.0 / 130;
    return pcie->speed * pcie->width * efficiency;
}

struct text pcie_text(const struct pcie *pcie)
{
    struct text text = {0};
    if (pcie->width < pcie->max_width)
        text_add(&text, "x%u of x%u", pcie->width, pcie->max_width);
    if (pcie->speed < pcie->max_speed)
        text_join(&text, ", ",
                  text_of("Gen%d of Gen%d", pcie_generation(pcie->speed),
                          pcie_generation(pcie->max_speed))
                      .s);
    return text.length || !pcie->width
               ? text
               : text_of("Gen%d x%u", pcie_generation(pcie->speed), pcie->width);
}

/* A device that leaves the field empty gives zeros. */
struct text node_firmware(const struct node *node)
{
    struct text version = attributes_text(&node->attributes, FIRMWARE);
    return strcmp(version.s, "0.0.0") != 0 ? version : (struct text){0};
}

bool chassis_has_firmware(const struct node *node)
{
    FOR_EACH_CHIP (chip, node)
        if (!node_firmware(chip).length)
            return false;
    return true;
}

const struct port *node_finding_port(const struct node *node)
{
    return node_is_switch(node) && node_port(node, 0) ? node_port(node, 0) : node_first_link(node);
}

struct text port_panel_label(const struct port *port)
{
    const struct node_info *info = &port->node->info;
    struct text label = attributes_text(&port->attributes, PANEL_LABEL);
    /* Two ports share each cage. A switch with more ports is split, and numbered otherwise. */
    if (!label.length && info->device == QUANTUM_2 && info->port_count >= QUANTUM_2_PORTS &&
        info->port_count <= QUANTUM_2_PORTS + 1 && port->number && port->number <= QUANTUM_2_PORTS)
        text_add(&label, "1/%u/%u", (port->number + 1) / 2, 2 - port->number % 2);
    return label;
}

struct text port_place_text(const struct port *port)
{
    struct text text = port_label(port), panel = port_panel_label(port);
    if (panel.length)
        text_add(&text, " (panel %s)", panel.s);
    return text;
}

struct text cable_serial_text(const struct port *port)
{
    struct text serial = attributes_text(&port->attributes, CABLE_SERIAL);
    if (!serial.length && port->peer)
        serial = attributes_text(&port->peer->attributes, CABLE_SERIAL);
    return serial.length ? text_of(" (serial %s)", serial.s) : serial;
}
