#include "probe/poll/agents.h"

#include "probe/discover/states.h"

#include <stdlib.h>

/* The P_Key table is reread this often while we are limited, or while an agent does not answer. */
#define MEMBERSHIP_PERIOD (30 * SECOND)

static const unsigned class_info_moves[] = {
    [CLASS_INFO_UNKNOWN] = TO(CLASS_INFO_ASKED),
    [CLASS_INFO_ASKED] = TO(CLASS_INFO_KNOWN) | TO(CLASS_INFO_UNKNOWN),
    [CLASS_INFO_KNOWN] = TO(CLASS_INFO_UNKNOWN),
};

static const unsigned agent_moves[] = {
    [AGENT_TRUSTED] = TO(AGENT_TRUSTED) | TO(AGENT_SUSPECT),
    [AGENT_SUSPECT] = TO(AGENT_TRUSTED) | TO(AGENT_SUSPECT) | TO(AGENT_UNRESPONSIVE),
    [AGENT_UNRESPONSIVE] = TO(AGENT_TRUSTED),
};

static size_t port_count(const struct endpoint *endpoint)
{
    return last_port(endpoint) - endpoint->base_port + 1;
}

struct agent *agent_new(const struct endpoint *endpoint)
{
    struct agent *agent =
        allocate(1, sizeof(struct agent) + port_count(endpoint) * sizeof(struct polled_port));
    if (topo_is_switch(endpoint->base_port->node))
        agent->vendor.sensors = NEW(struct sensor_agent);
    return agent;
}

struct error_watch *error_watch_of(const struct topo_port *port)
{
    struct agent *agent = agent_of(port->endpoint);
    if (!agent->watches)
        agent->watches = allocate(port_count(port->endpoint), sizeof *agent->watches);
    return &agent->watches[port - port->endpoint->base_port];
}

void agents_release(struct agents *agents)
{
    FOR_EACH (endpoint, &agents->probe->topology.endpoints) {
        struct agent *agent = (*endpoint)->agent;
        if (!agent)
            continue;
        free(agent->round.held.items);
        free(agent->watches);
        free(agent->vendor.sensors);
        free(agent);
    }
}

/* LID-routed queries need a route, and so Active ports at both ends. */
static bool is_routed(const struct endpoint *endpoint)
{
    return endpoint->address.lid && endpoint->base_port->info.state == STATE_ACTIVE;
}

static bool is_worth_asking(const struct probe_context *probe, struct endpoint *endpoint)
{
    return is_routed(endpoint) && is_routed(probe->topology.local) &&
           (is_reachable(endpoint) || !agent_of(endpoint)->backoff.failures);
}

bool agent_is_readable(const struct probe_context *probe, struct endpoint *endpoint)
{
    return agent_of(endpoint)->class_info == CLASS_INFO_KNOWN && is_worth_asking(probe, endpoint);
}

bool agent_is_ibsim_sm_port(const struct probe_context *probe, const struct endpoint *endpoint)
{
    const struct port_info *info = &endpoint->base_port->info;
    return probe->transport->is_ibsim &&
           (info->is_sm || info->lid == probe->topology.local->base_port->info.sm_lid);
}

bool agent_takes_optional(const struct probe_context *probe, struct endpoint *endpoint)
{
    return !agent_is_ibsim_sm_port(probe, endpoint) && agent_is_readable(probe, endpoint) &&
           agent_of(endpoint)->capabilities.optional_attributes;
}

static void move(struct agents *agents, struct endpoint *endpoint, enum agent_state next)
{
    struct agent *agent = agent_of(endpoint);
    struct reading reading = {READING_AGENT, 0, topo_key(endpoint->base_port)};
    reading.answers = next != AGENT_UNRESPONSIVE;
    if (agent->state == AGENT_UNRESPONSIVE || next == AGENT_UNRESPONSIVE)
        probe_emit(agents->probe, &reading);
    MOVE(agent->state, next, agent_moves);
}

static void forget_class_info(struct agent *agent)
{
    if (agent->class_info == CLASS_INFO_KNOWN)
        MOVE(agent->class_info, CLASS_INFO_UNKNOWN, class_info_moves);
}

void agents_note_success(struct agents *agents, struct endpoint *endpoint)
{
    agent_of(endpoint)->backoff = (struct backoff){0};
    move(agents, endpoint, AGENT_TRUSTED);
}

/* What failed with the old P_Key says nothing of any agent. */
static bool follow_pkey(struct agents *agents)
{
    if (!credentials_follow_pkey(&agents->credentials, agents->probe))
        return false;
    FOR_EACH (endpoint, &agents->probe->topology.endpoints) {
        agent_of(*endpoint)->backoff = (struct backoff){0};
        if (agent_of(*endpoint)->state == AGENT_SUSPECT)
            move(agents, *endpoint, AGENT_TRUSTED);
    }
    return true;
}

/* Returns whether the endpoint has another vendor key than before. */
static bool note_vendor_key(const struct probe_context *probe, struct endpoint *endpoint)
{
    const struct u64_map *keys = probe->config.vendor_keys;
    const uint64_t *key = keys ? u64_map_get(keys, endpoint->address.guid) : NULL;
    uint64_t before = agent_of(endpoint)->vendor_key;
    agent_of(endpoint)->vendor_key = key ? *key : 0;
    return agent_of(endpoint)->vendor_key != before;
}

static bool is_limited(const struct agents *agents)
{
    return agents->probe->transport->local.default_pkey.membership != MEMBER_FULL;
}

void agents_step(struct agents *agents)
{
    struct probe_context *probe = agents->probe;
    struct credentials *credentials = &agents->credentials;
    if (credentials_follow_keys(credentials, probe))
        FOR_EACH (endpoint, &probe->topology.endpoints)
            if (note_vendor_key(probe, *endpoint))
                agent_of(*endpoint)->vendor.due = 0;
    if (is_limited(agents) && probe_now(probe) >= credentials->table_read + MEMBERSHIP_PERIOD)
        credentials->is_table_doubted = true;
    if (probe->topology.local)
        follow_pkey(agents);
}

/* Each MAD that a limited member sends to another is a P_Key violation. */
static bool may_violate_partition(const struct agents *agents, const struct endpoint *endpoint)
{
    return is_limited(agents) && endpoint != agents->probe->topology.local;
}

/* Each port of an adapter has an agent, and they share their node's budget of violations. */
static int agents_of_node(const struct endpoint *endpoint)
{
    const struct topo_node *node = endpoint->base_port->node;
    return topo_is_switch(node) ? 1 : node->info.port_count;
}

static micros limited_retry_period(struct endpoint *endpoint)
{
    int misses = KEY_FIRST_TRIES + agent_of(endpoint)->backoff.failures - 1;
    if (agents_of_node(endpoint) == 1 && misses < KEY_EARLY_TRIES)
        return KEY_EARLY_PERIOD;
    return KEY_RETRY_PERIOD * agents_of_node(endpoint);
}

/* Returns 0 for the engine's own number. */
static int class_info_tries(const struct agents *agents, struct endpoint *endpoint)
{
    const struct agent *agent = agent_of(endpoint);
    if (agent->state == AGENT_UNRESPONSIVE)
        return 1;
    if (!may_violate_partition(agents, endpoint))
        return 0;
    return agent->backoff.failures ? 1 : MAX(KEY_FIRST_TRIES / agents_of_node(endpoint), 1);
}

/* An agent is unresponsive only if it fails again after its node has answered an SMP by LID. */
void agents_note_failure(struct agents *agents, struct endpoint *endpoint)
{
    struct agent *agent = agent_of(endpoint);
    bool is_local = endpoint == agents->probe->topology.local;
    forget_class_info(agent);
    /* A MAD names its partition by an index into a table that the SM may have rewritten. */
    agents->credentials.is_table_doubted |=
        agent->state != AGENT_UNRESPONSIVE ||
        probe_now(agents->probe) >= agents->credentials.table_read + MEMBERSHIP_PERIOD;
    if (!probe_is_closing(agents->probe) && follow_pkey(agents))
        return;
    if (agent->state == AGENT_TRUSTED && is_local && agent->backoff.failures)
        move(agents, endpoint, AGENT_SUSPECT); /* no path or route can be at fault */
    if (agent->state == AGENT_SUSPECT)
        move(agents, endpoint, AGENT_UNRESPONSIVE);
    if (!agent->backoff.failures || agent->state != AGENT_UNRESPONSIVE)
        walk_recheck(agents->walk, endpoint);
    backoff_fail(&agent->backoff, probe_now(agents->probe));
    if (agent->state == AGENT_UNRESPONSIVE && may_violate_partition(agents, endpoint))
        agent->backoff.due = probe_now(agents->probe) + limited_retry_period(endpoint);
}

static void on_class_port_info(void *context, void *subject, const struct answer *answer)
{
    static const struct pma_capabilities basic = {.narrow = BASIC_COUNTERS};
    struct agents *agents = context;
    struct endpoint *endpoint = subject;
    struct agent *agent = agent_of(endpoint);
    bool is_sound = answer->outcome == ANSWERED && class_port_info_is_plausible(answer->data);
    agents->pending--;
    if (is_sound || answer->outcome == REFUSED) {
        agent->capabilities = is_sound ? class_port_info_decode(answer->data) : basic;
        MOVE(agent->class_info, CLASS_INFO_KNOWN, class_info_moves);
        return;
    }
    MOVE(agent->class_info, CLASS_INFO_UNKNOWN, class_info_moves);
    if (answer->outcome != CANCELLED)
        agents_note_failure(agents, endpoint);
}

static bool has_wanted_port(const struct probe_context *probe, const struct endpoint *endpoint)
{
    for (const struct topo_port *port = first_port(endpoint);
         probe->config.only.includes && port <= last_port(endpoint); port++)
        if (probe_reads_counters_of(probe, port))
            return true;
    return !probe->config.only.includes;
}

static void ask_class_port_info(struct agents *agents, struct endpoint *endpoint)
{
    struct agent *agent = agent_of(endpoint);
    if (agent->class_info != CLASS_INFO_UNKNOWN || agent->round.state != ROUND_IDLE ||
        !is_worth_asking(agents->probe, endpoint) || !has_wanted_port(agents->probe, endpoint))
        return;
    struct query query = {PERFORMANCE, PMA_CLASS_PORT_INFO};
    query.tries = class_info_tries(agents, endpoint);
    MOVE(agent->class_info, CLASS_INFO_ASKED, class_info_moves);
    agents->pending++;
    probe_ask(agents->probe, endpoint, &query, on_class_port_info, agents, endpoint);
}

void agents_retry_if_due(struct agents *agents, struct endpoint *endpoint, micros now)
{
    if (now >= agent_of(endpoint)->backoff.due)
        ask_class_port_info(agents, endpoint);
}

void agents_note_endpoint(struct agents *agents, struct endpoint *endpoint, bool new_lid)
{
    struct agent *agent = agent_of(endpoint);
    if (new_lid) {
        note_vendor_key(agents->probe, endpoint);
        agent->backoff = (struct backoff){0};
        forget_class_info(agent);
    }
    /* A node that has only just been given its LID may not have been routed yet. */
    bool has_no_excuse = agent->backoff.failures || agents->probe->stage != STAGE_SWEEPING;
    if (agent->state != AGENT_UNRESPONSIVE && agent->class_info != CLASS_INFO_ASKED)
        move(agents, endpoint, has_no_excuse ? AGENT_SUSPECT : AGENT_TRUSTED);
    if (agent->state != AGENT_UNRESPONSIVE || new_lid)
        ask_class_port_info(agents, endpoint);
}
