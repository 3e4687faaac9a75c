/* What each end reports of its signal, its module and its device. */
#include "core/model/health.h"
#include "core/ib/attributes.h"
#include "core/model/names.h"
#include "core/model/sensors.h"
#include "ui/format.h"
#include "ui/link/pane.h"

#include <math.h>
#include <string.h>

enum { STALLED_PERCENT = 10 };

static struct text text_attribute(const struct port *port, enum attribute id)
{
    return attributes_text(port_attributes(port, id), id);
}

static void describe_ratio(const struct port *port, enum ber ber, struct cell *cell)
{
    double ratio = port_phy(port).ratio[ber];
    if (isnan(ratio))
        return;
    cell->text = text_ratio(ratio);
    cell->style = ratio > 0 ? STYLE_PLAIN : STYLE_DIM;
    if (port->alarms & FINDING_BIT(FINDING_BIT_ERRORS) && ratio > ber_limit(port, ber)) {
        text_add(&cell->text, "! (limit %s)", text_ratio(ber_limit(port, ber)).s);
        cell->style = STYLE_BAD;
    }
}

static void describe_raw(const struct pane *pane, const struct port *port, struct cell *cell)
{
    describe_ratio(port, BER_RAW, cell);
    if (cell->text.length && !isnan(port_phy(port).seconds))
        text_add(&cell->text, " (last %s)",
                 text_duration((micros)(fmin(port_phy(port).seconds, 1e9) * SECOND)).s);
}

static void describe_effective(const struct pane *pane, const struct port *port, struct cell *cell)
{
    describe_ratio(port, BER_EFFECTIVE, cell);
    if (port_phy(port).errors[BER_EFFECTIVE] > 0 && !port_phy(port).is_stated)
        text_add(&cell->text, " %s",
                 format_phy_trend(port, PHY_TREND_LENGTH / 2, pane->page->unicode).s);
}

static void describe_symbol(const struct pane *pane, const struct port *port, struct cell *cell)
{
    describe_ratio(port, BER_SYMBOL, cell);
}

static void describe_retries(const struct pane *pane, const struct port *port, struct cell *cell)
{
    double rate = port_phy(port).retries_a_second;
    bool alarms = port->alarms & FINDING_BIT(FINDING_RETRANSMISSIONS);
    if (!isnan(rate) && (port->phy->uses_plr || rate > 0))
        cell->text = text_of("%s/s%s", format_number(rate).s, alarms ? "  <- too many" : "");
    cell->style = rate > 0 ? STYLE_PLAIN : STYLE_DIM;
    if (alarms)
        cell->style = STYLE_WARNING;
}

/* Codewords by how many of their symbols FEC corrected. A long tail warns of failure. */
static void describe_histogram(const struct pane *pane, const struct port *port, struct cell *cell)
{
    struct text bins = text_attribute(port, FEC_HISTOGRAM);
    int top = 1, last = 0;
    for (size_t bin = 0; bin < bins.length; bin++) {
        top = MAX(top, bins.s[bin] - 'a');
        last = bins.s[bin] > 'a' ? (int)bin : last;
    }
    for (size_t bin = 0; bin < bins.length; bin++)
        if (bins.s[bin] > 'a')
            text_add(&cell->text, "%s",
                     spark_glyph((double)(bins.s[bin] - 'a') / top, pane->page->unicode));
        else
            text_add(&cell->text, "%s", pane->page->unicode ? "·" : " ");
    if (bins.length)
        text_add(&cell->text, " %d of %zu", last, bins.length - 1);
}

static void describe_status(const struct pane *pane, const struct port *port, struct cell *cell)
{
    cell->text = text_attribute(port, LINK_STATUS);
}

static void describe_drop(const struct pane *pane, const struct port *port, struct cell *cell)
{
    if (port_attribute(port, DOWN_REASON) > 0)
        cell->text = down_reason_text((unsigned)fmin(port_attribute(port, DOWN_REASON), UINT8_MAX));
}

static void describe_cable(const struct pane *pane, const struct port *port, struct cell *cell)
{
    cell->text = text_attribute(port, CABLE_VENDOR);
    text_join(&cell->text, " ", text_attribute(port, CABLE_PART).s);
}

static void describe_serial(const struct pane *pane, const struct port *port, struct cell *cell)
{
    cell->text = text_attribute(port, CABLE_SERIAL);
    if (text_attribute(port, CABLE_TYPE).length)
        text_join(&cell->text, ", ", text_attribute(port, CABLE_TYPE).s);
    if (port_attribute(port, CABLE_LENGTH) > 0)
        text_join(&cell->text, ", ", text_of("%g m", port_attribute(port, CABLE_LENGTH)).s);
}

/* Some lanes' values, with a mark on each that is outside the limits that follow them. */
static void describe_sensor(const struct port *port, enum attribute first, int lanes,
                            enum attribute low_limit, struct cell *cell)
{
    double low = port_attribute(port, low_limit), high = port_attribute(port, low_limit + 1);
    bool is_measured = false;
    for (int lane = 0; lane < lanes; lane++) {
        double value = port_attribute(port, first + lane);
        bool is_outside = port_is_up(port) && low < high && (value < low || value > high);
        is_measured |= !isnan(value);
        text_join(&cell->text, " ",
                  isnan(value) ? "?" : text_of("%.1f%s", value, is_outside ? "!" : "").s);
        cell->style = is_outside ? STYLE_WARNING : cell->style;
    }
    if (!is_measured)
        cell->text = (struct text){0};
    else if (low < high)
        text_add(&cell->text, " [%.2g..%.2g]", low, high);
}

static void describe_temperature(const struct pane *pane, const struct port *port,
                                 struct cell *cell)
{
    describe_sensor(port, MODULE_TEMPERATURE, 1, TEMPERATURE_LOW, cell);
}

static void describe_voltage(const struct pane *pane, const struct port *port, struct cell *cell)
{
    describe_sensor(port, MODULE_VOLTAGE, 1, VOLTAGE_LOW, cell);
}

static void describe_rx_power(const struct pane *pane, const struct port *port, struct cell *cell)
{
    describe_sensor(port, RX_POWER_0, port_module_lanes(port), RX_POWER_LOW, cell);
}

static void describe_tx_power(const struct pane *pane, const struct port *port, struct cell *cell)
{
    describe_sensor(port, TX_POWER_0, port_module_lanes(port), TX_POWER_LOW, cell);
}

static void describe_pcie(const struct pane *pane, const struct port *port, struct cell *cell)
{
    struct pcie pcie = node_pcie(port->node);
    double stall = port_attribute(port, PCIE_WRITE_STALL);
    cell->text = pcie_text(&pcie);
    if (pcie.width && pcie.max_speed < port_attribute(port, PCIE_MAX_SPEED))
        text_add(&cell->text, ", a Gen%d slot", pcie_generation(pcie.max_speed));
    if (!isnan(stall))
        text_join(&cell->text, ", ", text_of("writes stall %.0f%%", stall).s);
    cell->style = pcie_is_degraded(&pcie) || stall >= STALLED_PERCENT ? STYLE_WARNING : STYLE_PLAIN;
}

static void describe_firmware(const struct pane *pane, const struct port *port, struct cell *cell)
{
    struct text health = text_attribute(port, HEALTH);
    cell->text = text_attribute(port, FIRMWARE);
    text_join(&cell->text, " ", text_attribute(port, PSID).s);
    if (!cell->text.length && health.length) {
        cell->text = text_of("%s", strcmp(health.s, "silent") ? "not offered"
                                                              : "no answer; needs a VS key?");
        cell->style = STYLE_DIM;
    }
}

/* Sound sensors are left to the switch's own page, since here they would crowd out the charts. */
static bool shows_sensors(const struct pane *pane, const struct port *port)
{
    return port_base(port)->alarms & KIND(SWITCH_ALARM) || !source_traits(pane->fabric)->has_sweeps;
}

static void describe_chip(const struct pane *pane, const struct port *port, struct cell *cell)
{
    struct temperature chip = node_sensors(port->node).temperatures[THERMOMETER_CHIP];
    if (isnan(chip.now) || !shows_sensors(pane, port))
        return;
    cell->text = text_of("%.0f%s", chip.now, temperature_is_over(&chip) ? "!" : "");
    if (!isnan(chip.limit))
        text_add(&cell->text, " [..%g]", chip.limit);
    cell->style = temperature_is_over(&chip) ? STYLE_WARNING : STYLE_PLAIN;
}

static void describe_fans(const struct pane *pane, const struct port *port, struct cell *cell)
{
    if (!shows_sensors(pane, port))
        return;
    struct sensors sensors = node_sensors(port->node);
    cell->text = fans_range_text(&sensors.fans);
    if (sensors.slow_fans || sensors.fast_fans) {
        text_add(&cell->text, "!");
        cell->style = STYLE_WARNING;
    }
}

static void describe_supplies(const struct pane *pane, const struct port *port, struct cell *cell)
{
    if (shows_sensors(pane, port))
        cell->text = text_attribute(port, POWER_SUPPLIES);
}

/* The lanes matter only of an optical module that the port does not use from its first lane. */
static void describe_lanes(const struct pane *pane, const struct port *port, struct cell *cell)
{
    struct text lanes = text_attribute(port, LANES_IN_MODULE);
    if (!strcmp(text_attribute(port, CABLE_TYPE).s, "optical") && strcmp(lanes.s, "1 2 3 4") != 0)
        cell->text = lanes;
}

static const struct {
    const char *label;
    describer *describe;
} rows[] = {
    {"RX raw BER", describe_raw},
    {"RX effective BER", describe_effective},
    {"RX symbol BER", describe_symbol},
    {"retries", describe_retries},
    {"RX power, dBm", describe_rx_power},
    {"TX power, dBm", describe_tx_power},
    {"module lanes", describe_lanes},
    {"cable", describe_cable},
    {"serial", describe_serial},
    {"module, C", describe_temperature},
    {"module, V", describe_voltage},
    {"FEC histogram", describe_histogram},
    {"link diagnosis", describe_status},
    {"last down reason", describe_drop},
    {"PCIe", describe_pcie},
    {"firmware", describe_firmware},
    {"chip, C", describe_chip},
    {"fans, rpm", describe_fans},
    {"power supplies", describe_supplies},
};

bool pane_has_health(const struct pane *pane)
{
    struct cell cell = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        for (int end = 0; end < 2 && pane->ends[end] && !cell.text.length; end++)
            rows[i].describe(pane, pane->ends[end], &cell);
    return cell.text.length;
}

bool pane_has_failing_cable(const struct pane *pane)
{
    return (pane->ends[0]->alarms | (pane->ends[1] ? pane->ends[1]->alarms : 0)) &
           FAILING_CABLE_FINDINGS;
}

/* The receiver counts errors and the sender retransmissions, so both name one direction. */
static void print_direction(const struct pane *pane, const struct port *from, const struct port *to)
{
    int dim = -1;
    for (int lane = port_module_lanes(to) - 1; lane >= 0; lane--)
        dim = port_attribute(to, RX_POWER_0 + lane) < port_attribute(to, RX_POWER_LOW) ? lane : dim;
    if (!(to->alarms & FINDING_BIT(FINDING_BIT_ERRORS)) &&
        !(from->alarms & FINDING_BIT(FINDING_RETRANSMISSIONS)) && (dim < 0 || !port_is_up(to)))
        return;
    struct text text = text_of("from %s to %s", port_label(from).s, port_label(to).s);
    if (dim >= 0) {
        double sent = port_attribute(from, TX_POWER_0 + dim);
        text_add(&text, ", on lane %d", dim + 1);
        if (sent < port_attribute(from, TX_POWER_LOW))
            text_add(&text, ", where the module in %s transmits too weakly", port_label(from).s);
        else if (!isnan(sent))
            text_add(&text, ", which loses %.0f dB in the fibre or its connectors",
                     sent - port_attribute(to, RX_POWER_0 + dim));
    }
    pane_begin_row(pane, "bad direction", PANE_LABEL_WIDTH);
    page_wrap(pane->page, STYLE_WARNING, text.s);
}

void pane_print_health(const struct pane *pane)
{
    for (int end = 0; end < 2 && pane->ends[1]; end++)
        print_direction(pane, pane->ends[!end], pane->ends[end]);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        pane_row(pane, rows[i].label, rows[i].describe);
}
