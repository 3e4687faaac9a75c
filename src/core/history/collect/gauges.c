/* Takes serials, light and temperature as modules are read, and error ratios once an hour. */
#include "core/history/collect/state.h"
#include "core/model/health.h"

#include <math.h>

/* In a shorter time, a single error would pass for a bad ratio. */
#define SHORTEST_WINDOW (30 * MINUTE)

void gauges_take_serial(struct collector *collector, const struct port *port)
{
    struct text serial = attributes_text(&port->attributes, CABLE_SERIAL);
    if (!serial.length)
        return;
    struct tracked_link *link = tracked_link_of(collector, port);
    int end = tracked_link_end(link, port);
    uint32_t digest = serial_digest(serial.s);
    if (digest == link->serials[end] || link->is_retired)
        return;
    if (link->serials[end])
        faults_note_new_cable(collector, link);
    link->serials[end] = digest;
    struct entry entry = {ENTRY_CABLE, link->id, .cable = {collector_now(collector), end}};
    text_copy(entry.cable.serial, sizeof entry.cable.serial, serial.s);
    collector_put(collector, &entry);
    collector->has_news = true;
}

static void put_gauges(struct collector *collector, const struct port *port, struct gauges *gauges)
{
    bool has_value = false;
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        has_value |= !isnan(gauges->value[slot]);
    if (!has_value)
        return;
    struct tracked_link *link = tracked_link_of(collector, port);
    gauges->end = tracked_link_end(link, port);
    collector_put(collector, &(struct entry){ENTRY_GAUGES, link->id, .gauges = *gauges});
}

/* The high limit follows the low one. */
static void take_gauge(struct gauges *gauges, const struct port *port, enum gauge gauge,
                       enum attribute first, enum attribute low_limit)
{
    int first_lane = port->plane && gauge_lanes(gauge) > 1 ? port->plane - 1 : 0;
    int lanes = MIN(port_module_lanes(port), gauge_lanes(gauge) - first_lane);
    for (int lane = 0; lane < lanes; lane++)
        gauges->value[gauge_slot(gauge, first_lane + lane)] =
            (float)port_attribute(port, first + lane);
    gauges->low[gauge] = (float)port_attribute(port, low_limit);
    gauges->high[gauge] = (float)port_attribute(port, low_limit + 1);
}

static void take_module(struct collector *collector, const struct port *port)
{
    struct gauges gauges = gauges_unread(collector_now(collector), 0);
    take_gauge(&gauges, port, GAUGE_RX_POWER, RX_POWER_0, RX_POWER_LOW);
    take_gauge(&gauges, port, GAUGE_TX_POWER, TX_POWER_0, TX_POWER_LOW);
    take_gauge(&gauges, port, GAUGE_TEMPERATURE, MODULE_TEMPERATURE, TEMPERATURE_LOW);
    put_gauges(collector, port, &gauges);
}

static struct ratio_start *ratio_start_of(struct collector *collector, const struct port *port)
{
    while (collector->ratio_starts.count <= port->index)
        VECTOR_ADD(&collector->ratio_starts, (struct ratio_start){0});
    return &collector->ratio_starts.items[port->index];
}

static void take_ratios(struct collector *collector, const struct port *port)
{
    struct ratio_start *start = ratio_start_of(collector, port);
    micros now = collector->fabric->now, span = now - start->time;
    /* A link's training brings errors, and an outage may have brought another cable. */
    bool is_sound = start->time && port_outages(port)->last < start->time &&
                    !port_outages(port)->planned && port->phy->step_seconds > 0;
    micros began = start->time + collector->offset;
    if (is_sound && (span < SHORTEST_WINDOW || began / HOUR == collector_now(collector) / HOUR))
        return;
    struct phy_totals totals = phy_totals_of(&port->attributes);
    if (is_sound) {
        struct gauges gauges = gauges_unread(began + span / 2, 0);
        for (enum ber ber = 0; ber < BER_COUNT; ber++) {
            gauges.value[SLOT_RATIOS + ber] = (float)phy_ratio_between(
                &start->totals, &totals, ber, to_seconds(span) * link_capacity(port) * 8);
            gauges.high[ber] = (float)ber_limit(port, ber);
        }
        put_gauges(collector, port, &gauges);
    }
    *start = (struct ratio_start){now, totals};
}

void gauges_take_attribute(struct collector *collector, const struct port *port, enum attribute id)
{
    if (id == CABLE_SERIAL)
        gauges_take_serial(collector, port);
    else if (id == (enum attribute)LAST_OF_A_MODULE && port_is_up(port))
        take_module(collector, port);
    else if (id == PHY_SYMBOL_ERRORS && port_is_up(port))
        take_ratios(collector, port);
}
