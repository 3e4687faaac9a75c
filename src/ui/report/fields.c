#include "ui/report/fields.h"

#include "core/model/sensors.h"

#include <string.h>

/* Who the port is, and what it is cabled to. */

enum end { OWN, PEER };

static const struct port *port_at(const struct port_row *row, enum end end)
{
    return end == PEER ? row->port->peer : row->port;
}

static struct value guid(struct port_row *row, int end)
{
    const struct port *port = port_at(row, end);
    if (!port)
        return ABSENT_VALUE;
    row->text = text_guid(port->node->guid);
    return value_word(row->text.s);
}

static struct value port_number(struct port_row *row, int end)
{
    const struct port *port = port_at(row, end);
    return port ? value_whole(port->number) : ABSENT_VALUE;
}

static struct value node_name(struct port_row *row, int end)
{
    const struct port *port = port_at(row, end);
    return port ? value_text(port->node->name) : ABSENT_VALUE;
}

static struct value description(struct port_row *row, int which)
{
    return value_text(row->port->node->description);
}

static struct value node_type(struct port_row *row, int which)
{
    return value_word(node_type_name(row->port->node->info.type));
}

static struct value lid(struct port_row *row, int which)
{
    return value_nonzero(port_lid(row->port));
}

static struct value direct_path(struct port_row *row, int which)
{
    const struct reachability *reachability = port_base(row->port)->reachability;
    if (!reachability || !reachability->reachable)
        return NULL_VALUE;
    row->text = path_text(&reachability->path);
    return value_text(row->text.s);
}

/* Its link. */

static struct value state(struct port_row *row, int which)
{
    return value_word(port_state_name(port_state(row->port)));
}

static struct value physical_state(struct port_row *row, int which)
{
    return value_word(physical_state_name(port_physical_state(row->port)));
}

static struct value is_up(struct port_row *row, int which)
{
    return value_bool(port_is_up(row->port));
}

static struct value mtu(struct port_row *row, int which)
{
    return value_nonzero(mtu_bytes(row->port->info.mtu));
}

static struct value capacity(struct port_row *row, int which)
{
    return value_real(link_capacity(row->port));
}

static struct value lane_names(struct port_row *row, enum link_property property, unsigned mask)
{
    uint32_t count = 0;
    for (unsigned bit = 1; bit <= mask; bit *= 2)
        if (mask & bit)
            row->items[count++] = value_word(lanes_name(property, bit));
    return count ? value_list(row->items, count) : NULL_VALUE;
}

static struct value supported(struct port_row *row, int property)
{
    return lane_names(row, property, row->port->info.lanes[property].supported);
}

static struct value enabled(struct port_row *row, int property)
{
    return lane_names(row, property, row->port->info.lanes[property].enabled);
}

/* As this end tells it. */
static struct value active(struct port_row *row, int property)
{
    const struct port *port = row->port;
    return value_word(
        lanes_name(property, port_is_up(port) ? port->info.lanes[property].active : 0));
}

/* As either end tells it. */
static struct value link_runs_at(struct port_row *row, int property)
{
    return value_word(lanes_name(property, link_active(row->port, property)));
}

static struct value alarms(struct port_row *row, int which)
{
    static_assert(FINDING_KIND_COUNT <= COUNT_OF(row->items), "a list has room for every kind");
    finding_set kinds = port_marks(row->port);
    uint32_t count = 0;
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (kinds & FINDING_BIT(kind))
            row->items[count++] = value_word(finding_types[kind].name);
    return value_list(row->items, count);
}

static struct value routes(struct port_row *row, int which)
{
    const struct routing *routing = &row->report->view_state->fabric->routing;
    const struct port *port = row->port;
    return port->index < routing->routes.count && port->node->forwarding.count
               ? value_whole(routing->routes.items[port->index])
               : ABSENT_VALUE;
}

/* Its counters. */

static bool has_counter(const struct port_row *row, enum counter counter)
{
    return counter_state_present(row->counter_state) & COUNTER_BIT(counter);
}

#define IS_DATA(counter) ((counter) == XMIT_DATA || (counter) == RCV_DATA)

static struct value total(struct port_row *row, int counter)
{
    return has_counter(row, counter) ? value_whole(counter_state_total(row->counter_state, counter))
                                     : ABSENT_VALUE;
}

static struct value delta(struct port_row *row, int counter)
{
    if (port_row_has_delta(row, counter))
        return value_whole(row->deltas->count[counter]);
    return has_counter(row, counter) ? NULL_VALUE : ABSENT_VALUE;
}

/* With data in bytes. A stuck or stale counter gives none, since it would pass for an idle one. */
static struct value running_total(struct port_row *row, int counter)
{
    if (!has_counter(row, counter) || row->counter_state->saturated & COUNTER_BIT(counter) ||
        row->stale)
        return NULL_VALUE;
    uint64_t count = counter_state_total(row->counter_state, counter),
             scale = IS_DATA(counter) ? BYTES_A_WORD : 1;
    return count <= UINT64_MAX / scale ? value_whole(count * scale)
                                       : value_real((double)count * (double)scale);
}

static struct value counter_names(struct port_row *row, counter_set counters)
{
    static_assert(COUNTER_COUNT <= COUNT_OF(row->items), "a list has room for every counter");
    uint32_t count = 0;
    FOR_EACH_COUNTER (counter, counters)
        row->items[count++] = value_word(counter_types[counter].name);
    return value_list(row->items, count);
}

static struct value saturated(struct port_row *row, int which)
{
    return counter_names(row, row->counter_state->saturated);
}

static struct value stuck_count(struct port_row *row, int which)
{
    return row->port->activity ? value_whole(__builtin_popcount(row->counter_state->saturated))
                               : NULL_VALUE;
}

static struct value reset(struct port_row *row, int which)
{
    return counter_names(row, row->deltas->at_least & ~row->counter_state->saturated);
}

static struct value is_stale(struct port_row *row, int which)
{
    return value_bool(row->stale);
}

static struct value span(struct port_row *row, int which)
{
    return value_seconds(row->deltas->span);
}

static struct value sweep_time(struct port_row *row, int which)
{
    return value_word(row->time.s);
}

static struct value subnet(struct port_row *row, int which)
{
    return value_text(view_state_label(row->report->view_state));
}

/* Its figures. */

#define FIGURE(member) offsetof(struct rates, member)
#define PEAK(member) offsetof(struct peaks, member)

static struct value figure(struct port_row *row, int offset)
{
    return value_real(*(const double *)((const char *)&row->rates + offset));
}

static struct value percent(struct port_row *row, int offset)
{
    struct value share = figure(row, offset);
    return value_is_known(share) ? value_real(share.real * 100) : share;
}

static struct value peak(struct port_row *row, int offset)
{
    const struct activity *activity = row->port->activity;
    return activity ? value_real(*(const float *)((const char *)&activity->peaks + offset))
                    : NULL_VALUE;
}

/* Its attributes, and its node's. */

static struct value attribute(struct port_row *row, int id)
{
    struct attribute_value value;
    if (!attributes_get(port_attributes(row->port, id), id, &value))
        return NULL_VALUE;
    switch (attribute_specs[id].type) {
    case TYPE_TOTAL:
    case TYPE_WHOLE:
        return value_whole(value.whole);
    case TYPE_REAL:
        return value_real(value.real);
    case TYPE_TEXT:
        break;
    }
    row->text = text_of("%s", value.text);
    return value_text(row->text.length ? row->text.s : NULL);
}

/* Few nodes keep them all, so one that was not read is left out. */
static struct value detail(struct port_row *row, int id)
{
    struct value value = attribute(row, id);
    return value_is_known(value) ? value : ABSENT_VALUE;
}

static struct value plane(struct port_row *row, int unused)
{
    return row->port->plane ? value_whole(row->port->plane) : NULL_VALUE;
}

/* Its device's own health data. */

static struct value panel_label(struct port_row *row, int which)
{
    row->text = port_panel_label(row->port);
    return value_text(row->text.length ? row->text.s : NULL);
}

#define PHY(member) offsetof(struct phy_rates, member)

static struct value phy_figure(struct port_row *row, int offset)
{
    return value_real(*(const double *)((const char *)&row->phy + offset));
}

static struct value down_reason(struct port_row *row, int which)
{
    double code = port_attribute(row->port, DOWN_REASON);
    if (!(code <= UINT8_MAX))
        return NULL_VALUE;
    row->text = down_reason_text((unsigned)code);
    return value_word(row->text.s);
}

static struct value lane_powers(struct port_row *row, int first)
{
    int lanes = port_module_lanes(row->port);
    if (isnan(port_attribute(row->port, first + MODULE_LANES + 1))) /* it has not even a limit */
        return NULL_VALUE;
    for (int lane = 0; lane < lanes; lane++)
        row->items[lane] = value_real(port_attribute(row->port, first + lane));
    return value_list(row->items, lanes);
}

static struct value least_power(struct port_row *row, int first)
{
    double least = NAN;
    for (int lane = 0; row->port->attributes.size && lane < port_module_lanes(row->port); lane++)
        least = fmin(least, port_attribute(row->port, first + lane));
    return value_real(least);
}

static struct value generation(struct port_row *row, int id)
{
    return value_nonzero(pcie_generation(port_attribute(row->port, id)));
}

static struct value slot_generation(struct port_row *row, int id)
{
    struct value value = generation(row, id);
    return value_is_known(value) ? value : ABSENT_VALUE;
}

static struct value fan_speeds(struct port_row *row, int id)
{
    struct fans fans = fans_unpack(attributes_text(&row->port->node->attributes, id).s);
    uint32_t count = 0;
    for (int fan = 0; fan < MAX_FANS; fan++)
        if (fans.present >> fan & 1)
            row->items[count++] = fans.known >> fan & 1 ? value_whole(fans.rpm[fan]) : NULL_VALUE;
    return count ? value_list(row->items, count) : NULL_VALUE;
}

/* Whether a JSON object is there. */

static struct value has_sensors(struct port_row *row, int which)
{
    if (!node_is_switch(row->port->node))
        return ABSENT_VALUE;
    struct sensors sensors = node_sensors(row->port->node);
    return sensors_are_known(&sensors) ? value_bool(true) : NULL_VALUE;
}

/* This spares looking for each of its members. */
static struct value null_until_read(struct port_row *row, int id)
{
    return attributes_get(port_attributes(row->port, id), id, &(struct attribute_value){0})
               ? value_bool(true)
               : NULL_VALUE;
}

static struct value always(struct port_row *row, int which)
{
    return value_bool(true);
}

static struct value in_a_run(struct port_row *row, int which)
{
    if (!row->report->run)
        return ABSENT_VALUE;
    return row->port->activity ? value_bool(true) : NULL_VALUE;
}

static struct value once_inspected(struct port_row *row, int which)
{
    for (int id = 0; row->port->attributes.size && id < HEALTH; id++)
        if (attributes_get(&row->port->attributes, id, &(struct attribute_value){0}))
            return value_bool(true);
    return ABSENT_VALUE;
}

static struct value once_read(struct port_row *row, int id)
{
    struct attribute_value value;
    return attributes_get(port_attributes(row->port, id), id, &value) ? value_bool(true)
                                                                      : ABSENT_VALUE;
}

/* The table. */

/* The number of each counter's delta_ column in CSV. Its total_ column is the next. */
enum {
    COLUMN_OF_SYMBOL_ERRORS = 23,
    COLUMN_OF_LINK_RECOVERIES = 25,
    COLUMN_OF_LINK_DOWNED = 27,
    COLUMN_OF_RCV_ERRORS = 29,
    COLUMN_OF_RCV_REMOTE_ERRORS = 31,
    COLUMN_OF_RCV_RELAY_ERRORS = 33,
    COLUMN_OF_XMIT_DISCARDS = 35,
    COLUMN_OF_XMIT_CONSTRAINT_ERRORS = 37,
    COLUMN_OF_RCV_CONSTRAINT_ERRORS = 39,
    COLUMN_OF_LINK_INTEGRITY_ERRORS = 41,
    COLUMN_OF_BUFFER_OVERRUNS = 43,
    COLUMN_OF_VL15_DROPPED = 45,
    COLUMN_OF_QP1_DROPPED = 47,
    COLUMN_OF_XMIT_DATA = 49,
    COLUMN_OF_RCV_DATA = 51,
    COLUMN_OF_XMIT_PACKETS = 53,
    COLUMN_OF_RCV_PACKETS = 55,
    COLUMN_OF_XMIT_WAIT = 57,
    COLUMN_OF_UNICAST_XMIT_PACKETS = 59,
    COLUMN_OF_UNICAST_RCV_PACKETS = 61,
    COLUMN_OF_MULTICAST_XMIT_PACKETS = 63,
    COLUMN_OF_MULTICAST_RCV_PACKETS = 65,
};

// clang-format off
#define CSV(number, heading) .column = {number, heading}
#define TINY_CSV(number, heading) .column = {number, heading, true}
#define GAUGE(name, help)    .metric = {METRIC_GAUGE, name, help}
#define COUNTER(name, help)  .metric = {METRIC_COUNTER, name, help}
#define INFO(label)          .info_label = label

/* Gives the id, and declares a name by which the compiler knows that the attribute has its row. */
#define ATTRIBUTE(id)    (int)(enum { ROW_FOR_##id = id })id
#define NOT_REPORTED(id) {.which = ATTRIBUTE(id)}

#define TOTAL_ROW(id, name, ...) {"total." name, total, id, CSV(COLUMN_OF_##id + 1, "total_" name)},
#define DELTA_ROW(id, name, ...) {"delta." name, delta, id, CSV(COLUMN_OF_##id, "delta_" name)},
#define METRIC_ROW(id, name, brief, stem, ...) \
    {NULL, running_total, id, \
     COUNTER("port_" stem "_total", IS_DATA(id) ? name ", in bytes." : name "."), \
     .lean = IS_DATA(id) ? LEAN_ALWAYS : (id) < ERROR_COUNTER_COUNT ? LEAN_UNLESS_ZERO : LEAN_NEVER},

static const struct field rows[] = {
    /* JSON                       getter          which   CSV and metrics */
    {NULL,                        sweep_time,     0,      CSV(1, "time")},
    {NULL,                        subnet,         0,      CSV(81, "subnet")},
    {"guid",                      guid,           OWN,    CSV(2, "guid")},
    {"port",                      port_number,    OWN,    CSV(3, "port")},
    {"node",                      node_name,      OWN,    CSV(4, "node")},
    {"description",               description},
    {"type",                      node_type,      0,      CSV(5, "type"), INFO("type")},
    {"lid",                       lid,            0,      CSV(6, "lid")},
    {"path",                      direct_path},

    {"state",                     state,          0,      CSV(7, "state")},
    {"physical_state",            physical_state},
    {"mtu",                       mtu},
    {"routes",                    routes},
    {"plane",                     plane},
    {NULL,                        link_runs_at,   WIDTH,  CSV(11, "width"), INFO("width")},
    {NULL,                        link_runs_at,   SPEED,  CSV(12, "speed"), INFO("speed")},
    {"peer.guid",                 guid,           PEER,   CSV(8, "peer_guid"), INFO("peer_guid")},
    {"peer.port",                 port_number,    PEER,   CSV(9, "peer_port"), INFO("peer_port")},
    {"peer.node",                 node_name,      PEER,   CSV(10, "peer_node"), INFO("peer_node")},
    {"width",                     always},
    {"width.supported",           supported,      WIDTH},
    {"width.enabled",             enabled,        WIDTH},
    {"width.active",              active,         WIDTH},
    {"speed",                     always},
    {"speed.supported",           supported,      SPEED},
    {"speed.enabled",             enabled,        SPEED},
    {"speed.active",              active,         SPEED},
    {NULL,                        alarms,         0,      CSV(21, "findings")},
    {NULL,                        is_up,          0,
        .lean = LEAN_ALWAYS, .worse = WORSE_LOWER,
        GAUGE("port_up", "Whether the port's link is up.")},
    {NULL,                        capacity,       0,
        .lean = LEAN_ALWAYS, .worse = WORSE_LOWER,
        GAUGE("port_rate_bytes_per_second", "The data rate of the port's link.")},

    {"seconds",                   span,           0,      CSV(13, "seconds")},
    {"total",                     always},
    COUNTER_TABLE(TOTAL_ROW)
    {"delta",                     always},
    COUNTER_TABLE(DELTA_ROW)
    {"saturated",                 saturated,      0,      CSV(22, "saturated")},
    {"reset",                     reset},
    {"stale",                     is_stale,       0,      CSV(67, "stale")},

    {"tx_bytes_per_second",       figure,         FIGURE(tx), CSV(14, "tx_bytes_per_second")},
    {"rx_bytes_per_second",       figure,         FIGURE(rx), CSV(15, "rx_bytes_per_second")},
    {"load_percent",              percent,        FIGURE(load), CSV(16, "load_percent")},
    {"congestion_ratio",          figure,         FIGURE(ratio), CSV(17, "congestion_ratio"),
        .lean = LEAN_ALWAYS, .worse = WORSE_HIGHER,
        GAUGE("port_congestion_ratio", "Ticks waited for each packet sent, in the last interval.")},
    {"stall_percent",             percent,        FIGURE(stall), CSV(18, "stall_percent")},
    {NULL,                        figure,         FIGURE(stall),
        .lean = LEAN_ALWAYS, .worse = WORSE_HIGHER,
        GAUGE("port_stall_ratio",
              "An estimate of the share of the last interval that a switch port spent waiting.")},
    {"peak",                      in_a_run},
    {"peak.tx_bytes_per_second",  peak,           PEAK(tx), CSV(19, "peak_tx_bytes_per_second")},
    {"peak.rx_bytes_per_second",  peak,           PEAK(rx)},
    {"peak.congestion_ratio",     peak,           PEAK(ratio), CSV(20, "peak_congestion_ratio")},

    {NULL,                        stuck_count,    0,
        .lean = LEAN_UNLESS_ZERO, .worse = WORSE_HIGHER,
        GAUGE("port_saturated_counters",
              "How many of the port's counters are saturated, and so left out.")},
    COUNTER_TABLE(METRIC_ROW)

    {"details",                                 once_inspected},
    {"details.PortLocalPhysicalErrors",         detail,    ATTRIBUTE(LOCAL_PHYSICAL_ERRORS)},
    {"details.PortMalformedPacketErrors",       detail,    ATTRIBUTE(MALFORMED_PACKETS)},
    {"details.PortBufferOverrunErrors",         detail,    ATTRIBUTE(RCV_BUFFER_OVERRUNS)},
    {"details.PortDLIDMappingErrors",           detail,    ATTRIBUTE(DLID_MAPPING_ERRORS)},
    {"details.PortVLMappingErrors",             detail,    ATTRIBUTE(VL_MAPPING_ERRORS)},
    {"details.PortLoopingErrors",               detail,    ATTRIBUTE(LOOPING_ERRORS)},
    {"details.PortInactiveDiscards",            detail,    ATTRIBUTE(INACTIVE_DISCARDS)},
    {"details.PortNeighborMTUDiscards",         detail,    ATTRIBUTE(MTU_DISCARDS)},
    {"details.PortSwLifetimeLimitDiscards",     detail,    ATTRIBUTE(LIFETIME_DISCARDS)},
    {"details.PortSwHOQLifetimeLimitDiscards",  detail,    ATTRIBUTE(HOQ_DISCARDS)},
    {"details.SyncHeaderErrorCounter",          detail,    ATTRIBUTE(SYNC_HEADER_ERRORS)},
    {"details.UnknownBlockCounter",             detail,    ATTRIBUTE(UNKNOWN_BLOCKS)},
    {"details.FECCorrectableBlocks",            detail,    ATTRIBUTE(FEC_CORRECTED_BLOCKS)},
    {"details.FECUncorrectableBlocks",          detail,    ATTRIBUTE(FEC_LOST_BLOCKS)},
    {"details.FECCorrectedSymbols",             detail,    ATTRIBUTE(FEC_CORRECTED_SYMBOLS)},
    {"details.max_retransmission_rate",         detail,    ATTRIBUTE(MAX_RETRANSMISSION)},
    {"details.local_ack_timeout_err",           detail,    ATTRIBUTE(ACK_TIMEOUTS),
     COUNTER("port_local_ack_timeout_err_total", "The driver's local_ack_timeout_err, with --local.")},
    {"details.packet_seq_err",                  detail,    ATTRIBUTE(SEQUENCE_ERRORS),
     COUNTER("port_packet_seq_err_total", "The driver's packet_seq_err, with --local.")},
    {"details.out_of_sequence",                 detail,    ATTRIBUTE(OUT_OF_SEQUENCE),
     COUNTER("port_out_of_sequence_total", "The driver's out_of_sequence, with --local.")},
    {"details.implied_nak_seq_err",             detail,    ATTRIBUTE(IMPLIED_NAKS),
     COUNTER("port_implied_nak_seq_err_total", "The driver's implied_nak_seq_err, with --local.")},
    {"details.rnr_nak_retry_err",               detail,    ATTRIBUTE(RNR_RETRIES),
     COUNTER("port_rnr_nak_retry_err_total", "The driver's rnr_nak_retry_err, with --local.")},
    {"details.duplicate_request",               detail,    ATTRIBUTE(DUPLICATE_REQUESTS),
     COUNTER("port_duplicate_request_total", "The driver's duplicate_request, with --local.")},
    {"details.out_of_buffer",                   detail,    ATTRIBUTE(OUT_OF_BUFFER),
     COUNTER("port_out_of_buffer_total", "The driver's out_of_buffer, with --local.")},
    {"details.cpu_governor",                    detail,    ATTRIBUTE(CPU_GOVERNOR)},
    {"details.memory_errors_corrected",         detail,    ATTRIBUTE(MEMORY_CORRECTED)},
    {"details.memory_errors_uncorrected",       detail,    ATTRIBUTE(MEMORY_UNCORRECTED)},
    {"details.rate_gbps",                       detail,    ATTRIBUTE(STATED_RATE)},
    {"round_trip_seconds",                      once_read, ROUND_TRIP_BY_PATH},
    {"round_trip_seconds.by_path",              attribute, ATTRIBUTE(ROUND_TRIP_BY_PATH)},
    {"round_trip_seconds.by_lid",               attribute, ATTRIBUTE(ROUND_TRIP_BY_LID)},
    NOT_REPORTED(IBDIAGNET_ALARM), NOT_REPORTED(IBDIAGNET_NOTE),
    NOT_REPORTED(CARD_PORTS), NOT_REPORTED(ETHERNET_PORTS),
    NOT_REPORTED(FEC_MODE),
    NOT_REPORTED(COUNTERS_HIDDEN),
    NOT_REPORTED(WAITS_BY_LANE),
    NOT_REPORTED(SAMPLE_TICK),
    NOT_REPORTED(DEFAULT_MEMBERSHIP),
    {"jobs",                                    detail,          ATTRIBUTE(JOBS)},
    {"label",                                   panel_label,     ATTRIBUTE(PANEL_LABEL), CSV(68, "label")},
    {"health",                                  attribute,       ATTRIBUTE(HEALTH), CSV(69, "health")},
    {"temperature_c",                           detail,          ATTRIBUTE(CHIP_TEMPERATURE)},
    {"firmware",                                null_until_read, FIRMWARE},
    {"firmware.version",                        attribute,       ATTRIBUTE(FIRMWARE), CSV(70, "firmware")},
    {"firmware.psid",                           attribute,       ATTRIBUTE(PSID)},
    {"phy",                                     null_until_read, PHY_BITS},
    {"phy.seconds",                             phy_figure,      PHY(seconds)},
    {"phy.raw_ber",                             phy_figure,      PHY(ratio[BER_RAW]), TINY_CSV(71, "raw_ber"),
        GAUGE("port_raw_ber", "Bit errors before FEC over bits received, in up to 12 minutes.")},
    {"phy.effective_ber",                       phy_figure,      PHY(ratio[BER_EFFECTIVE]), TINY_CSV(72, "effective_ber"),
        .lean = LEAN_UNLESS_ZERO, .worse = WORSE_HIGHER,
        GAUGE("port_effective_ber", "Bit errors after FEC over bits received, in up to 12 minutes.")},
    {"phy.symbol_ber",                          phy_figure,      PHY(ratio[BER_SYMBOL]), TINY_CSV(73, "symbol_ber"),
        .lean = LEAN_UNLESS_ZERO, .worse = WORSE_HIGHER,
        GAUGE("port_symbol_ber", "Bit errors after FEC and retransmission over bits received, in up to 12 minutes.")},
    {"phy.retransmissions_per_second",          phy_figure,      PHY(retries_a_second),
        CSV(74, "retransmissions_per_second"),
        .lean = LEAN_UNLESS_ZERO, .worse = WORSE_HIGHER,
        GAUGE("port_retransmissions_per_second", "Link-level retransmissions by the port, each second.")},
    {"phy.total.bits",                          attribute,       ATTRIBUTE(PHY_BITS)},
    {"phy.total.raw_errors",                    attribute,       ATTRIBUTE(PHY_RAW_ERRORS)},
    {"phy.total.effective_errors",              attribute,       ATTRIBUTE(PHY_EFFECTIVE_ERRORS)},
    {"phy.total.symbol_errors",                 attribute,       ATTRIBUTE(PHY_SYMBOL_ERRORS)},
    {"phy.total.retransmissions",               attribute,       ATTRIBUTE(PLR_RETRIES)},
    {"phy.down_reason.code",                    attribute,       ATTRIBUTE(DOWN_REASON)},
    {"phy.down_reason.text",                    down_reason},
    {"cable",                                   null_until_read, CABLE_SERIAL},
    {"cable.vendor",                            attribute,       ATTRIBUTE(CABLE_VENDOR)},
    {"cable.part",                              attribute,       ATTRIBUTE(CABLE_PART), CSV(75, "cable_part")},
    {"cable.serial",                            attribute,       ATTRIBUTE(CABLE_SERIAL), CSV(76, "cable_serial")},
    {"cable.type",                              attribute,       ATTRIBUTE(CABLE_TYPE)},
    {"cable.length_m",                          attribute,       ATTRIBUTE(CABLE_LENGTH)},
    {"cable.temperature_c",                     attribute,       ATTRIBUTE(MODULE_TEMPERATURE),
        CSV(77, "cable_temperature_c"), GAUGE("port_cable_temperature_celsius", "The temperature of the port's module.")},
    {"cable.rx_power_dbm",                      lane_powers,     ATTRIBUTE(RX_POWER_0)},
    {"cable.tx_power_dbm",                      lane_powers,     ATTRIBUTE(TX_POWER_0)},
    {NULL,                                      least_power,     RX_POWER_0, CSV(78, "least_rx_power_dbm"),
        GAUGE("port_cable_least_rx_power_dbm", "The lowest RX power among the module's lanes.")},
    {"pcie",                                    null_until_read, PCIE_WIDTH},
    {"pcie.width.enabled",                      attribute,       ATTRIBUTE(PCIE_MAX_WIDTH)},
    {"pcie.width.active",                       attribute,       ATTRIBUTE(PCIE_WIDTH), CSV(79, "pcie_width"),
        GAUGE("port_pcie_lanes", "The active width of the adapter's PCIe link.")},
    {"pcie.generation.enabled",                 generation,      ATTRIBUTE(PCIE_MAX_SPEED)},
    {"pcie.generation.active",                  generation,      ATTRIBUTE(PCIE_SPEED), CSV(80, "pcie_generation"),
        GAUGE("port_pcie_generation", "The active generation of the adapter's PCIe link.")},
    {"pcie.slot_generation",                    slot_generation, ATTRIBUTE(PCIE_SLOT_SPEED)},
    {"sensors",                                 has_sensors},
    {"sensors.temperature_c",                   attribute,       CHIP_TEMPERATURE},
    {"sensors.fans_rpm",                        fan_speeds,      ATTRIBUTE(FAN_SPEEDS)},
    NOT_REPORTED(CHIP_LIMIT), NOT_REPORTED(CHIP_NORMAL), NOT_REPORTED(BOARD_TEMPERATURE),
    NOT_REPORTED(BOARD_LIMIT), NOT_REPORTED(BOARD_NORMAL), NOT_REPORTED(SLOW_FANS),
    NOT_REPORTED(FAST_FANS), NOT_REPORTED(POWER_SUPPLIES),
    NOT_REPORTED(DOWN_INTENT), NOT_REPORTED(LANES_IN_MODULE),
    NOT_REPORTED(PCIE_WRITE_STALL), NOT_REPORTED(PHY_MILLISECONDS), NOT_REPORTED(PLR_CODEWORDS),
    NOT_REPORTED(LINK_STATUS), NOT_REPORTED(FEC_HISTOGRAM), NOT_REPORTED(MODULE_VOLTAGE),
    NOT_REPORTED(STATUS_OPCODE), NOT_REPORTED(STATED_RAW_BER), NOT_REPORTED(STATED_EFFECTIVE_BER),
    NOT_REPORTED(STATED_SYMBOL_BER),
    NOT_REPORTED(TEMPERATURE_LOW), NOT_REPORTED(TEMPERATURE_HIGH),
    NOT_REPORTED(VOLTAGE_LOW), NOT_REPORTED(VOLTAGE_HIGH),
    NOT_REPORTED(RX_POWER_1), NOT_REPORTED(RX_POWER_2), NOT_REPORTED(RX_POWER_3),
    NOT_REPORTED(TX_POWER_1), NOT_REPORTED(TX_POWER_2), NOT_REPORTED(TX_POWER_3),
    NOT_REPORTED(RX_POWER_LOW), NOT_REPORTED(RX_POWER_HIGH),
    NOT_REPORTED(TX_POWER_LOW), NOT_REPORTED(TX_POWER_HIGH),
};
// clang-format on

const struct field_table port_fields = {rows, COUNT_OF(rows)};

/* If a ROW_FOR_ name is undeclared here, give that attribute a row above, even NOT_REPORTED. */
#define HAS_ROW(id, ...) static_assert((int)ROW_FOR_##id == id, #id " has a row");
ATTRIBUTE_TABLE(HAS_ROW)

const struct field *field_named(const char *path)
{
    const struct field *found = NULL;
    FOR_EACH (field, &port_fields)
        if (field->json && !strcmp(field->json, path))
            found = field;
    assert(found);
    return found;
}
