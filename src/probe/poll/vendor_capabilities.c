#include "probe/poll/vendor_capabilities.h"

#include "probe/discover/states.h"

#include <stdlib.h>

enum { MOST_MISSES = 4, MOST_PCIE_LINKS = 4 };
/* Each has a request waiting in memory, and those go out at about a thousand a second. */
enum { MOST_SURVEYS = 4096 };
#define UNRESPONSIVE_PERIOD (10 * MINUTE)

static const unsigned vendor_moves[] = {
    [VENDOR_UNASKED] = TO(VENDOR_SURVEYING) | TO(VENDOR_CLOSED),
    [VENDOR_SURVEYING] =
        TO(VENDOR_READY) | TO(VENDOR_CLOSED) | TO(VENDOR_UNRESPONSIVE) | TO(VENDOR_UNASKED),
    [VENDOR_READY] = TO(VENDOR_UNASKED),
    [VENDOR_CLOSED] = 0,
    [VENDOR_UNRESPONSIVE] = TO(VENDOR_SURVEYING),
};

struct survey {
    struct probe_context *probe;
    struct topo_port *port;
    struct register_request request;
    struct pcie_status pcie;                  /* the sum of its links so far */
    uint16_t pcie_addresses[MOST_PCIE_LINKS]; /* of those links, by index */
};

static struct vendor_agent *vendor_of(const struct survey *survey)
{
    return &agent_of(survey->port->endpoint)->vendor;
}

void capabilities_address(const struct probe_context *probe, struct endpoint *endpoint,
                          const struct register_request *request, struct query *query,
                          uint8_t *payload)
{
    const uint64_t *key = probe->config.vendor_keys ? u64_map_get(probe->config.vendor_keys,
                                                                  endpoint->base_port->info.guid)
                                                    : NULL;
    register_request_build(payload, request, key ? *key : 0);
    *query = (struct query){VENDOR,
                            request->id ? VENDOR_ACCESS_REGISTER : VENDOR_GENERAL_INFO,
                            request->id,
                            .tries = 1,
                            .priority = PRIORITY_BACKGROUND,
                            .response_time = &agent_of(endpoint)->vendor.response_time,
                            .payload = payload};
}

void capabilities_ask(struct probe_context *probe, struct endpoint *endpoint,
                      const struct register_request *request, answer_handler *done, void *subject)
{
    uint8_t payload[MAX_PAYLOAD_SIZE];
    struct query query;
    capabilities_address(probe, endpoint, request, &query, payload);
    if (probe->is_in_bit_error_pass)
        query.priority = PRIORITY_UNPACED;
    probe_ask(probe, endpoint, &query, done, NULL, subject);
}

/* No NVIDIA adapter has more than two cables, and only planes share a LID. */
unsigned register_plane(const struct topo_port *port)
{
    const struct topo_node *node = port->node;
    if (topo_is_switch(node) || node->info.port_count < 2)
        return 0;
    bool shares_lid = node->ports[1].info.lid && node->ports[1].info.lid == node->ports[2].info.lid;
    return node->info.port_count > 2 || shares_lid ? port->number : 0;
}

static void emit(const struct survey *survey, struct attribute_value value)
{
    probe_emit(survey->probe,
               &(struct reading){READING_ATTRIBUTE, 0, topo_key(survey->port), .attribute = value});
}

static void emit_text(const struct survey *survey, enum attribute id, const char *text)
{
    struct attribute_value value = {id, .text = ""};
    text_copy(value.text, sizeof value.text, text);
    emit(survey, value);
}

static void conclude(struct survey *survey, enum vendor_state state)
{
    MOVE(vendor_of(survey)->state, state, vendor_moves);
    vendor_of(survey)->due = probe_now(survey->probe) + UNRESPONSIVE_PERIOD;
    survey->probe->has_changes_for_passes |= state == VENDOR_READY;
    if (state == VENDOR_READY)
        emit_text(survey, HEALTH, "ok");
    else if (state == VENDOR_CLOSED)
        emit_text(survey, HEALTH, "unsupported");
    else if (state != VENDOR_UNASKED)
        emit_text(survey, HEALTH, "silent"); /* JSON and recordings have this word. */
    survey->probe->surveys--;
    free(survey);
}

static void on_answer(void *context, void *subject, const struct answer *answer);

static void ask(struct survey *survey, struct register_request request)
{
    survey->request = request;
    capabilities_ask(survey->probe, survey->port->endpoint, &request, on_answer, survey);
}

static void handle_general_info(struct survey *survey, const uint8_t *data)
{
    if (data) {
        emit_text(survey, FIRMWARE, general_info_firmware(data).s);
        emit_text(survey, PSID, vendor_text(data, INFO_PSID, VENDOR_TEXT_SIZE).s);
    }
    if (data && place_get(data, INFO_HAS_REGISTERS))
        ask(survey, (struct register_request){PCAM});
    else
        conclude(survey, VENDOR_CLOSED);
}

static void handle_features(struct survey *survey, const uint8_t *data)
{
    vendor_of(survey)->lacks_effective_errors = data && !place_get(data, PCAM_HAS_EFFECTIVE);
    if (!topo_is_switch(survey->port->node))
        ask(survey, (struct register_request){MPEIN});
    else if (vendor_of(survey)->needs_local_ports)
        ask(survey, (struct register_request){PLIB, .index = 1});
    else
        conclude(survey, VENDOR_READY);
}

/* An unused index has no address, and firmware that ignores the index gives one link for each. */
static bool is_new_pcie_link(const struct survey *survey, const uint8_t *data)
{
    unsigned address = place_get(data, MPEIN_ADDRESS), type = place_get(data, MPEIN_PORT_TYPE);
    for (unsigned index = 0; index < survey->request.index; index++)
        if (survey->pcie_addresses[index] == address)
            return false;
    return address && (type == PCIE_ENDPOINT || type == PCIE_UPSTREAM_PORT);
}

static void add_pcie_link(struct pcie_status *sum, const uint8_t *data)
{
    unsigned width = MIN(place_get(data, MPEIN_WIDTH_ACTIVE), 32);
    double speed = pcie_speed_of_mask(place_get(data, MPEIN_SPEED_ACTIVE));
    double slot_speed = pcie_speed_of_mask(place_get(data, MPEIN_SLOT_SPEED));
    if (!width || speed == 0)
        return;
    /* The card is judged by its slowest link. */
    if (!sum->width || speed < sum->speed ||
        (speed == sum->speed && slot_speed > sum->slot_speed)) {
        sum->speed = speed;
        sum->slot_speed = slot_speed;
    }
    sum->max_speed = MAX(sum->max_speed, pcie_speed_of_mask(place_get(data, MPEIN_SPEED_ENABLED)));
    sum->width += width;
    sum->max_width += MIN(place_get(data, MPEIN_WIDTH_ENABLED), 32);
}

/* A Socket Direct card has several links, so one that seems too little may not be the only one. */
static void handle_pcie_link(struct survey *survey, const uint8_t *data)
{
    struct pcie_status *sum = &survey->pcie;
    if (data && is_new_pcie_link(survey, data)) {
        survey->pcie_addresses[survey->request.index] = place_get(data, MPEIN_ADDRESS);
        add_pcie_link(sum, data);
    }
    bool is_full = data && sum->width && place_get(data, MPEIN_WIDTH_ACTIVE) >= 16 &&
                   sum->speed >= sum->max_speed;
    if (data && !is_full && survey->request.index + 1 < MOST_PCIE_LINKS) {
        ask(survey, (struct register_request){MPEIN, .index = survey->request.index + 1});
        return;
    }
    vendor_of(survey)->gave_pcie = sum->width;
    if (sum->width) {
        emit(survey, (struct attribute_value){PCIE_SLOT_SPEED, .real = sum->slot_speed});
        emit(survey, (struct attribute_value){PCIE_SPEED, .real = sum->speed});
        emit(survey, (struct attribute_value){PCIE_MAX_SPEED, .real = sum->max_speed});
        emit(survey, (struct attribute_value){PCIE_WIDTH, .whole = sum->width});
        emit(survey, (struct attribute_value){PCIE_MAX_WIDTH, .whole = sum->max_width});
    }
    conclude(survey, VENDOR_READY);
}

/* A chip numbers two ports for each one, in case it is split. */
static void handle_local_port(struct survey *survey, const uint8_t *data)
{
    struct topo_node *node = survey->port->node;
    unsigned number = data ? place_get(data, PLIB_IB_PORT) : 0, local = survey->request.index;
    if (number && number <= node->info.port_count &&
        !polled(&node->ports[number])->health.local_port)
        polled(&node->ports[number])->health.local_port = local;
    if (local < 2U * node->info.port_count) {
        ask(survey, (struct register_request){PLIB, .index = local + 1});
        return;
    }
    /* Without the chip's numbers, the other ports may still answer by the usual ones. */
    bool knows_any = false;
    for (number = 1; number <= node->info.port_count; number++)
        knows_any |= polled(&node->ports[number])->health.local_port != 0;
    vendor_of(survey)->needs_local_ports = knows_any;
    vendor_of(survey)->took_ib_port |= !knows_any;
    conclude(survey, VENDOR_READY);
}

/* Each miss may be a violation, so an adapter's ports that have one key share their budget. */
static int misses_of_node(const struct topo_port *port)
{
    const struct agent *own = agent_of(port->endpoint);
    if (topo_is_switch(port->node))
        return own->vendor.misses;
    int misses = 0;
    for (int number = 1; number <= port->node->info.port_count; number++) {
        struct endpoint *endpoint = port->node->ports[number].endpoint;
        if (endpoint && agent_of(endpoint)->vendor_key == own->vendor_key)
            misses += agent_of(endpoint)->vendor.misses;
    }
    return misses;
}

static void on_answer(void *context, void *subject, const struct answer *answer)
{
    struct survey *survey = subject;
    struct vendor_agent *vendor = vendor_of(survey);
    const uint8_t *data = answer->outcome == ANSWERED ? answer->data : NULL;
    if (answer->outcome == CANCELLED) {
        conclude(survey, VENDOR_UNASKED);
    } else if (answer->outcome == TIMED_OUT && misses_of_node(survey->port) + 1 >= MOST_MISSES) {
        conclude(survey, VENDOR_UNRESPONSIVE);
    } else if (answer->outcome == TIMED_OUT) {
        vendor->misses++;
        ask(survey, survey->request);
    } else {
        uint16_t id = survey->request.id;
        vendor->misses = 0;
        if (!id)
            handle_general_info(survey, data);
        else if (id == PCAM)
            handle_features(survey, data);
        else if (id == MPEIN)
            handle_pcie_link(survey, data);
        else
            handle_local_port(survey, data);
    }
}

static bool is_wanted(const struct probe_context *probe, const struct topo_port *port)
{
    const struct vendor_agent *vendor = &agent_of(port->endpoint)->vendor;
    bool is_due = vendor->state == VENDOR_UNASKED ||
                  (vendor->state == VENDOR_UNRESPONSIVE && probe_now(probe) >= vendor->due);
    return probe->config.health != HEALTH_OFF && is_due && topo_is_up(port) &&
           agent_is_readable(probe, port->endpoint) &&
           !agent_is_ibsim_sm_port(probe, port->endpoint);
}

static void begin(struct probe_context *probe, struct topo_port *port)
{
    struct survey *survey = duplicate(&(struct survey){probe, port}, sizeof *survey);
    probe->surveys++;
    if (port->node->info.vendor != NVIDIA || port->node->info.device == AGGREGATION_NODE) {
        conclude(survey, VENDOR_CLOSED);
        return;
    }
    MOVE(vendor_of(survey)->state, VENDOR_SURVEYING, vendor_moves);
    ask(survey, (struct register_request){0});
}

static bool is_full(const struct probe_context *probe)
{
    return probe->surveys >= MOST_SURVEYS && !probe->is_in_bit_error_pass;
}

const struct attribute_query vendor_capabilities = {is_wanted, .run = begin, .is_full = is_full};

bool capabilities_are_awaited(const struct probe_context *probe, const struct topo_port *port)
{
    const struct vendor_agent *vendor = &agent_of(port->endpoint)->vendor;
    return vendor->misses < MISSES_TO_PASS_OVER &&
           (vendor->state == VENDOR_SURVEYING || is_wanted(probe, port));
}

static void cancel_requests(struct probe_context *probe, struct topo_node *node)
{
    engine_cancel(probe->engine, &node->channel, UNPACED_GMP_QUEUE);
    engine_cancel(probe->engine, &node->channel, BACKGROUND_GMP_QUEUE);
}

void capabilities_ask_again(struct probe_context *probe, struct endpoint *endpoint)
{
    struct vendor_agent *vendor = &agent_of(endpoint)->vendor;
    if (vendor->state != VENDOR_READY)
        return;
    MOVE(vendor->state, VENDOR_UNASKED, vendor_moves);
    cancel_requests(probe, endpoint->base_port->node);
}
