#include "probe/poll/vendor.h"

#include "probe/poll/vendor_capabilities.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* These periods count sweeps. A ratio needs two readings, so the first few rounds come sooner. */
enum { EARLY_ROUNDS = 5, EARLY_PERIOD = 2, PERIOD = 10, ERROR_WATCH_TIME = 30, SUSPECT_MEMORY = 2 };
enum { MODULE_SECONDS = 300, REFUSAL_SECONDS = 600, RAW_LANES = 8 };
#define FIRST_MODULE_ROUND MINUTE
enum { ROUTER_IN_SWITCH = 0xC839 };

enum ask { STATISTICS, RETRIES, DROP, MODULE, STATUS, BINS, HISTOGRAM, PCIE_COUNTERS };

static const struct register_request requests[] = {
    [STATISTICS] = {PPCNT, GROUP_STATISTICS}, [RETRIES] = {PPCNT, GROUP_PLR},
    [DROP] = {PDDR, PAGE_LINK_DOWN},          [MODULE] = {PDDR, PAGE_MODULE},
    [STATUS] = {PDDR, PAGE_STATUS},           [BINS] = {PPHCR},
    [HISTOGRAM] = {PPCNT, GROUP_HISTOGRAM},   [PCIE_COUNTERS] = {MPCNT},
};

/* A port that leads to an engine inside its own chip has no physical layer, and no cage. */
static bool is_internal(const struct topo_port *port)
{
    const struct node_info *own = &port->node->info;
    if (own->device == QUANTUM_2 && port->number == own->port_count &&
        port->number % QUANTUM_2_PORTS == 1)
        return true;
    return port->peer && (port->peer->node->info.device == AGGREGATION_NODE ||
                          port->peer->node->info.device == ROUTER_IN_SWITCH);
}

static bool has_refused(const struct probe_context *probe, const struct port_health *health,
                        enum ask ask)
{
    return health->refused >> ask & 1 && probe_now(probe) / SECOND < health->refused_until;
}

static bool may_ask(const struct probe_context *probe, const struct topo_port *port, enum ask ask)
{
    const struct vendor_agent *vendor = &agent_of(port->endpoint)->vendor;
    return vendor->state == VENDOR_READY && !has_refused(probe, &polled(port)->health, ask) &&
           !is_internal(port) && agent_is_readable(probe, port->endpoint) &&
           (!vendor->needs_local_ports || polled(port)->health.local_port) &&
           (ask != PCIE_COUNTERS || !topo_is_switch(port->node)) &&
           (topo_is_up(port) || ask == DROP || ask == MODULE || ask == STATUS);
}

static bool is_for_bit_error_pass(const struct probe_context *probe, enum ask ask)
{
    return probe->is_in_bit_error_pass && (ask == STATISTICS || ask == RETRIES);
}

static void address(const struct probe_context *probe, struct query *query,
                    const struct topo_port *port, uint8_t *payload, enum ask ask)
{
    struct register_request request = requests[ask];
    if (ask != PCIE_COUNTERS) {
        request.by_ib_port = !agent_of(port->endpoint)->vendor.needs_local_ports;
        request.index = request.by_ib_port ? port->number : polled(port)->health.local_port;
        request.plane = register_plane(port);
        if (request.plane)
            request.index = 1;
    }
    capabilities_address(probe, port->endpoint, &request, query, payload);
    if (is_for_bit_error_pass(probe, ask))
        query->priority = PRIORITY_UNPACED;
}

/* A refusal of one port, such as one with no cage, says nothing of the others. */
static void handle_refusal(struct probe_context *probe, struct topo_port *port,
                           const struct answer *answer, enum ask ask)
{
    struct vendor_agent *vendor = &agent_of(port->endpoint)->vendor;
    struct port_health *health = &polled(port)->health;
    if ((answer->status & 0xFF) == STATUS_BAD_PARAMETER && ask == STATISTICS &&
        topo_is_switch(port->node) && !vendor->took_ib_port && !vendor->needs_local_ports) {
        vendor->needs_local_ports = true;
        health->statistics_due = 0;
        capabilities_ask_again(probe, port->endpoint);
        return;
    }
    uint32_t now = (uint32_t)(probe_now(probe) / SECOND);
    if (now >= health->refused_until) {
        health->refused = 0;
        health->refused_until = now + REFUSAL_SECONDS;
    }
    health->refused |= 1U << ask;
}

/* The light has to wait until it is known which lanes are the port's. */
static void note_module(struct probe_context *probe, struct topo_port *port, const uint8_t *data)
{
    struct port_health *health = &polled(port)->health;
    struct attribute_value type = {CABLE_TYPE, .text = ""};
    if (data)
        module_read(data, &health->lanes, &type);
    health->module_due = (uint32_t)(probe_now(probe) / SECOND) + MODULE_SECONDS;
    health->read_module_while_down = !topo_is_up(port);
    health->awaits_lanes =
        !strcmp(type.text, "optical") && !agent_of(port->endpoint)->vendor.lanes.is_done;
    probe->has_changes_for_passes |= health->awaits_lanes;
}

/* The node is asked afresh who it is, but a check has no time for that after each lost MAD. */
static void handle_timeout(struct probe_context *probe, struct topo_port *port, enum ask ask)
{
    struct vendor_agent *vendor = &agent_of(port->endpoint)->vendor;
    bool is_in_pass = ask == STATISTICS && probe->is_in_bit_error_pass;
    if (is_in_pass && ++vendor->statistics_misses < MISSES_TO_PASS_OVER)
        return;
    vendor->misses = 1;
    if (is_in_pass)
        vendor->misses = MISSES_TO_PASS_OVER;
    capabilities_ask_again(probe, port->endpoint);
}

static void note_growth(const struct probe_context *probe, struct port_health *health,
                        uint16_t *last, uint64_t total, bool is_first)
{
    if (!is_first && (uint16_t)total != *last)
        health->errors_until = probe->sweeps + ERROR_WATCH_TIME;
    *last = (uint16_t)total;
}

static uint64_t effective_errors(const struct vendor_agent *vendor, const uint8_t *data)
{
    return vendor->lacks_effective_errors ? 0 : place_get(data, STATISTICS_EFFECTIVE);
}

static void answered(struct probe_context *probe, struct topo_port *port,
                     const struct answer *answer, enum ask ask)
{
    struct vendor_agent *vendor = &agent_of(port->endpoint)->vendor;
    struct port_health *health = &polled(port)->health;
    if (answer->outcome == CANCELLED)
        return;
    if (answer->outcome == TIMED_OUT)
        handle_timeout(probe, port, ask);
    else if (ask == STATISTICS)
        vendor->statistics_misses = 0;
    const uint8_t *data = answer->outcome == ANSWERED ? answer->data : NULL;
    uint32_t next = probe->sweeps + (health->rounds < EARLY_ROUNDS ? EARLY_PERIOD : PERIOD);
    if (ask == STATISTICS) {
        if (data)
            note_growth(probe, health, &health->errors,
                        place_get(data, STATISTICS_EFFECTIVE) + place_get(data, STATISTICS_SYMBOL),
                        !health->rounds);
        if (data && probe->is_in_bit_error_pass)
            error_watch_note(error_watch_of(port), effective_errors(vendor, data),
                             place_get(data, STATISTICS_SYMBOL), probe_now(probe));
        vendor->took_ib_port |= data != NULL;
        health->rounds += health->rounds < EARLY_ROUNDS;
        health->statistics_due = next;
    } else if (ask == RETRIES) {
        if (data)
            note_growth(probe, health, &health->retries, place_get(data, PLR_RETRY_EVENTS),
                        !health->retries_due);
        health->retries_due = next;
    } else if (ask == MODULE) {
        note_module(probe, port, data);
    } else if (ask == DROP && answer->outcome != TIMED_OUT) {
        health->has_dropped = false;
        health->module_due = 0; /* the cable may be another now */
        health->refused = 0;
        /* An adapter may also have other firmware, or another PCIe link. */
        if (!topo_is_switch(port->node))
            capabilities_ask_again(probe, port->endpoint);
    }
    if (answer->outcome == REFUSED)
        handle_refusal(probe, port, answer, ask);
}

/* Returns when the bit-error pass is to ask this of the port, or NEVER. */
static micros due_in_pass(const struct topo_port *port, enum ask ask)
{
    const struct port_health *health = &polled(port)->health;
    if (agent_of(port->endpoint)->vendor.statistics_misses >= MISSES_TO_PASS_OVER)
        return NEVER;
    if (ask == STATISTICS)
        return error_watch_of(port)->due;
    /* The limit for effective errors depends on whether the link retransmits. */
    return error_watch_of(port)->has_errors && !health->retries_due ? 0 : NEVER;
}

bool vendor_awaits_bit_errors(const struct probe_context *probe, const struct topo_port *port)
{
    return (due_in_pass(port, STATISTICS) != NEVER && may_ask(probe, port, STATISTICS)) ||
           (due_in_pass(port, RETRIES) != NEVER && may_ask(probe, port, RETRIES));
}

/* Counts the hourly rounds that have begun by that second of the prober's clock. */
static int64_t module_rounds(const struct probe_context *probe, int64_t second)
{
    int64_t age = second - (probe->began + FIRST_MODULE_ROUND) / SECOND;
    return probe->config.reads_modules_hourly && age >= 0 ? 1 + age / (HOUR / SECOND) : 0;
}

static bool may_read_all_modules(const struct probe_context *probe)
{
    return probe->config.health == HEALTH_CABLES || probe->config.reads_modules_hourly;
}

bool vendor_reads_all_modules(const struct probe_context *probe)
{
    return probe->config.health == HEALTH_CABLES ||
           (probe->config.reads_modules_hourly && module_rounds(probe, probe_now(probe) / SECOND));
}

static enum urgency module_urgency(const struct probe_context *probe, const struct topo_port *port,
                                   bool is_suspect)
{
    const struct port_health *health = &polled(port)->health;
    int64_t now = probe_now(probe) / SECOND;
    /* A link that has come back may have another cable. */
    bool has_come_back = health->read_module_while_down && topo_is_up(port);
    if (now < health->module_due && !has_come_back)
        return URGENCY_NONE;
    if (is_suspect)
        return URGENCY_HIGH;
    if (!vendor_reads_all_modules(probe) || !topo_is_up(port) ||
        !agent_of(port->endpoint)->vendor.lanes.is_done)
        return URGENCY_NONE;
    int64_t last_read = (int64_t)health->module_due - MODULE_SECONDS;
    bool is_due = probe->config.health == HEALTH_CABLES || has_come_back ||
                  module_rounds(probe, last_read) < module_rounds(probe, now);
    return is_due ? URGENCY_DUE : URGENCY_NONE;
}

static inline enum urgency urgency(const struct probe_context *probe, const struct topo_port *port,
                                   enum ask ask)
{
    const struct port_health *health = &polled(port)->health;
    bool is_suspect = probe->sweeps < health->suspect_until;
    if (is_for_bit_error_pass(probe, ask)) {
        if (probe_now(probe) < due_in_pass(port, ask))
            return URGENCY_NONE;
        return error_watch_of(port)->readings ? URGENCY_HIGH : URGENCY_DUE;
    }
    if (ask == DROP)
        return health->has_dropped ? URGENCY_HIGH : URGENCY_NONE;
    if (ask == MODULE)
        return is_suspect || health->awaits_lanes || may_read_all_modules(probe)
                   ? module_urgency(probe, port, is_suspect || health->awaits_lanes)
                   : URGENCY_NONE;
    uint32_t due = ask == STATISTICS ? health->statistics_due : health->retries_due;
    bool was_just_read = due == probe->sweeps + EARLY_PERIOD || due == probe->sweeps + PERIOD;
    if ((is_suspect || probe->sweeps < health->errors_until) && !was_just_read)
        return URGENCY_HIGH;
    return probe->sweeps >= due ? URGENCY_DUE : URGENCY_NONE;
}

/* The scheduler's hooks for one of the requests above. */
#define VENDOR_QUERY(name, ask, needs)                                                          \
    static bool name##_applies(const struct probe_context *probe, const struct topo_port *port) \
    {                                                                                           \
        return may_ask(probe, port, ask);                                                       \
    }                                                                                           \
    static void name##_complete(const struct probe_context *probe, struct query *query,         \
                                const struct topo_port *port, uint8_t *payload)                 \
    {                                                                                           \
        address(probe, query, port, payload, ask);                                              \
    }                                                                                           \
    static enum urgency name##_urgency(const struct probe_context *probe,                       \
                                       const struct topo_port *port)                            \
    {                                                                                           \
        return urgency(probe, port, ask);                                                       \
    }                                                                                           \
    static void name##_answered(struct probe_context *probe, struct topo_port *port,            \
                                const struct answer *answer)                                    \
    {                                                                                           \
        answered(probe, port, answer, ask);                                                     \
    }                                                                                           \
    const struct attribute_query name = {name##_applies, {VENDOR},       name##_complete,       \
                                         needs,          name##_urgency, name##_answered}

VENDOR_QUERY(vendor_statistics, STATISTICS, NULL);
VENDOR_QUERY(vendor_retransmissions, RETRIES, NULL);
VENDOR_QUERY(vendor_down_reason, DROP, NULL);
VENDOR_QUERY(vendor_module, MODULE, NULL);
VENDOR_QUERY(vendor_status, STATUS, NULL);
VENDOR_QUERY(vendor_bins, BINS, NULL);
VENDOR_QUERY(vendor_histogram, HISTOGRAM, &vendor_bins);
VENDOR_QUERY(vendor_pcie_counters, PCIE_COUNTERS, NULL);

void vendor_suspect(const struct probe_context *probe, const struct topo_port *port)
{
    polled(port)->health.suspect_until = probe->sweeps + SUSPECT_MEMORY;
}

void vendor_recheck(struct probe_context *probe, struct endpoint *endpoint)
{
    capabilities_ask_again(probe, endpoint);
    struct lane_search *lanes = &agent_of(endpoint)->vendor.lanes;
    *lanes = (struct lane_search){.is_running = lanes->is_running};
    for (struct topo_port *port = endpoint->base_port; port <= last_port(endpoint); port++) {
        struct port_health *health = &polled(port)->health;
        health->module_due = 0;
        health->has_own_lanes = false;
    }
}

/* Each bin becomes a letter: 'a' for no codewords, and one further on for each power of ten. */
static void decode_histogram(const struct reply *reply, char *letters)
{
    unsigned bins = reply->needed ? place_get(reply->needed, PPHCR_BINS) : MOST_BINS;
    for (unsigned bin = 0; bin < MIN(bins, MOST_BINS); bin++) {
        uint64_t count = place_get(reply->answer->data, HISTOGRAM_BIN(bin));
        letters[bin] = (char)('a' + (count ? 1 + (int)log10((double)count) : 0));
    }
}

static void decode_status(const uint8_t *data, struct attribute_value *value)
{
    struct text said = vendor_text(data, STATUS_TEXT, ATTRIBUTE_TEXT_SIZE - 1);
    unsigned code = place_get(data, STATUS_CODE);
    if (!said.length)
        said = code ? text_of("status %u", code) : text_of("no issue");
    text_copy(value->text, sizeof value->text, said.s);
}

static uint64_t raw_errors(const uint8_t *data)
{
    uint64_t sum = 0;
    for (int lane = 0; lane < RAW_LANES; lane++)
        sum += place_get(data, STATISTICS_RAW(lane));
    return sum;
}

static uint64_t number_in(const uint8_t *data, enum attribute id)
{
    // clang-format off
    switch (id) {
    case PHY_MILLISECONDS:     return place_get(data, STATISTICS_TIME);
    case PHY_BITS:             return place_get(data, STATISTICS_BITS);
    case PHY_RAW_ERRORS:       return raw_errors(data);
    case PHY_EFFECTIVE_ERRORS: return place_get(data, STATISTICS_EFFECTIVE);
    case PHY_SYMBOL_ERRORS:    return place_get(data, STATISTICS_SYMBOL);
    case PLR_CODEWORDS:        return place_get(data, PLR_RECEIVED);
    case PLR_RETRIES:          return place_get(data, PLR_RETRY_EVENTS);
    case DOWN_INTENT:          return place_get(data, LINK_DOWN_INTENT);
    case DOWN_REASON:          return place_get(data, LINK_DOWN_REASON);
    case PCIE_WRITE_STALL:     return place_get(data, MPCNT_WRITE_STALL);
    default:                   abort();
    }
    // clang-format on
}

bool vendor_decode(const struct reply *reply, int field, struct attribute_value *value)
{
    const uint8_t *data = reply->answer->data;
    if (value->id == FEC_HISTOGRAM)
        decode_histogram(reply, value->text);
    else if (value->id == LINK_STATUS)
        decode_status(data, value);
    else
        value->whole = number_in(data, value->id);
    return value->id != PHY_EFFECTIVE_ERRORS ||
           !agent_of(reply->port->endpoint)->vendor.lacks_effective_errors;
}

bool module_decode(const struct reply *reply, int field, struct attribute_value *value)
{
    const struct port_health *health = &polled(reply->port)->health;
    module_read(reply->answer->data, &health->lanes, value);
    return !health->awaits_lanes || value->id < RX_POWER_0;
}
