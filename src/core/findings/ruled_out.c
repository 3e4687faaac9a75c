#include "core/findings/ruled_out.h"

#include "core/findings/rules/rules.h"
#include "core/ib/ipoib.h"
#include "core/model/downtime.h"
#include "core/model/host.h"
#include "core/model/planes.h"
#include "core/model/sensors.h"

#include <string.h>

enum { OF_A_SLOW_HOST = USUAL_CAUSE_PCIE | USUAL_CAUSE_LINK_RATE | USUAL_CAUSE_LINK_ERRORS };

/* These are the causes that an operator would look into first, for each kind. */
static const uint16_t usual_causes[FINDING_KIND_COUNT] = {
    [FINDING_SLOW_RECEIVER] = OF_A_SLOW_HOST,
    [FINDING_STRAGGLER] = OF_A_SLOW_HOST,
    [FINDING_DISCARDS] = USUAL_CAUSE_LINK_RATE | USUAL_CAUSE_LINK_ERRORS,
    [FINDING_CANNOT_JOIN] = USUAL_CAUSE_LINK_RATE,
    [FINDING_BIT_ERRORS] = USUAL_CAUSE_MODULES,
    [FINDING_RETRANSMISSIONS] = USUAL_CAUSE_MODULES,
    [FINDING_PHYSICAL_ERRORS] = USUAL_CAUSE_MODULES,
    [FINDING_CABLE_ALARM] = USUAL_CAUSE_FAR_MODULE,
    [FINDING_LINK_DOWN] = USUAL_CAUSE_POWER_LOSS | USUAL_CAUSE_REBOOT,
    [FINDING_LINK_FLAP] = USUAL_CAUSE_REBOOT,
    [FINDING_MISSING_LINK] = USUAL_CAUSE_POWER_LOSS,
    [FINDING_UNRESPONSIVE] = USUAL_CAUSE_HUNG_HOST,
    [FINDING_SUSPECT_SWITCH] = USUAL_CAUSE_HEAT | USUAL_CAUSE_FANS,
    [FINDING_SWITCH_ALARM] = USUAL_CAUSE_FANS,
    [FINDING_NO_COUNTERS] = USUAL_CAUSE_PARTITION,
    [FINDING_NO_ROUTE] = USUAL_CAUSE_NO_SM,
    [FINDING_ROUTING_LOOP] = USUAL_CAUSE_NO_SM,
};

/* The finding's peer may be one of the reference's, of which nothing is measured. */
static bool is_on_live_link(const struct finding *finding)
{
    return link_is_up(finding->port) && finding->peer == finding->port->peer;
}

static struct pcie pcie_of_host(const struct finding *finding)
{
    bool is_far = finding->kind == FINDING_SLOW_RECEIVER;
    return node_pcie(is_far ? finding->peer->node : finding->port->node);
}

static bool pcie_is_enough(const struct fabric *fabric, const struct finding *finding)
{
    if (!is_on_live_link(finding))
        return false;
    struct pcie pcie = pcie_of_host(finding);
    return pcie_gbps(&pcie) >= cable_capacity(finding->port) * 8 / 1e9;
}

static bool runs_at_best(const struct fabric *fabric, const struct finding *finding)
{
    FOR_EACH_PLANE (plane, finding->port)
        if (!link_is_up(plane) || (!port_runs_at_best(fabric->policy, plane) &&
                                   !port_runs_at_best(fabric->policy, plane->peer)))
            return false;
    return true;
}

/* A total above zero is clean only if it has been seen to stand still. */
static bool counters_are_clean(const struct fabric *fabric, const struct port *port)
{
    if (!port->activity || port_has_pma_timeout(port_base(port)))
        return false;
    const struct counter_state *state = &port->activity->counter_state;
    if (PHYSICAL_COUNTERS & (state->saturated | ~counter_state_present(state)))
        return false;
    FOR_EACH_COUNTER (counter, state->nonzero & PHYSICAL_COUNTERS)
        if (!(state->interval.known & COUNTER_BIT(counter)) ||
            (state->errors && errors_are_held(fabric, state->errors[counter].last)))
            return false;
    return true;
}

/* FEC and retransmission hide a bad cable from the standard counters. */
static bool signal_is_clean(const struct fabric *fabric, const struct port *port)
{
    struct phy_rates phy = port_phy(port);
    for (enum ber ber = BER_EFFECTIVE; ber <= BER_SYMBOL; ber++)
        if (phy.ratio[ber] > ber_limit(port, ber))
            return false;
    return !(phy.retries_a_second > (double)fabric->policy->max_retransmission);
}

static bool counts_no_errors(const struct fabric *fabric, const struct finding *finding)
{
    FOR_EACH_PLANE (plane, finding->port)
        if (!link_is_up(plane) || !counters_are_clean(fabric, plane) ||
            !counters_are_clean(fabric, plane->peer) || !signal_is_clean(fabric, plane) ||
            !signal_is_clean(fabric, plane->peer))
            return false;
    return true;
}

/* The high limit follows the low one. */
static bool has_limits(const struct port *port, enum attribute id, enum attribute low_limit)
{
    return !isnan(port_attribute(port, id)) &&
           port_attribute(port, low_limit) < port_attribute(port, low_limit + 1);
}

static bool module_is_sound(const struct port *port)
{
    return has_limits(port, MODULE_TEMPERATURE, TEMPERATURE_LOW) &&
           has_limits(port, TX_POWER_0, TX_POWER_LOW) &&
           has_limits(port, RX_POWER_0, RX_POWER_LOW) && !port_module_fault(port).attribute;
}

static bool far_module_is_sound(const struct fabric *fabric, const struct finding *finding)
{
    return is_on_live_link(finding) && module_is_sound(finding->peer);
}

static bool modules_are_sound(const struct fabric *fabric, const struct finding *finding)
{
    return far_module_is_sound(fabric, finding) && module_is_sound(finding->port);
}

static bool has_been_up_since(const struct port *port, micros since)
{
    return link_is_up(port) && !port->is_internal && port_outages(port)->last < since &&
           port->state_since < since;
}

/* The host or switch at this end has another cable that has been up since that time. */
static bool kept_another_link(const struct port *end, micros since)
{
    if (end->node->host) {
        FOR_EACH_HOST_LINK (link, end->node->host)
            if (!share_a_cable_end(link, end) && has_been_up_since(link, since))
                return true;
        return false;
    }
    FOR_EACH_PORT (port, end->node)
        if (!share_a_cable_end(port, end) && has_been_up_since(port, since))
            return true;
    return false;
}

static bool both_ends_have_power(const struct fabric *fabric, const struct finding *finding)
{
    const struct port *port = finding->port, *far = finding->peer;
    if (finding->reference_port)
        far = fabric_port(fabric, port_key(finding->reference_port->peer));
    return far && !port_has_link(port) && kept_another_link(port, NEVER) &&
           kept_another_link(far, NEVER);
}

/* A link that is still down is no reboot's doing if both of its ends have power, which says more.
 */
static bool neither_end_rebooted(const struct fabric *fabric, const struct finding *finding)
{
    const struct outage_evidence *outage = &finding->evidence.outage;
    if (!source_traits(fabric)->has_sweeps || !finding->peer || !outage->last ||
        outage->unwatched_minutes || (finding->kind == FINDING_LINK_DOWN && !outage->is_up))
        return false;
    /* A link that has never changed has the time 0. */
    micros since = MAX(finding->since - OUTAGE_LEAD, 1);
    return kept_another_link(finding->port, since) && kept_another_link(finding->peer, since);
}

/* The adapters of a hung host are found unresponsive one by one, so a sweep must have passed. */
static bool host_answers(const struct fabric *fabric, const struct finding *finding)
{
    const struct port *known = unresponsive_port(finding);
    const struct node *node = known ? fabric_node(fabric, known->node->guid) : NULL;
    if (!node || !node->host || !source_traits(fabric)->has_sweeps)
        return false;
    FOR_EACH_HOST_LINK (link, node->host)
        if (link->peer != finding->port && link_is_up(link) && link->activity &&
            link->activity->counter_state.time > finding->since)
            return true;
    return false;
}

static bool chip_is_cool(const struct fabric *fabric, const struct finding *finding)
{
    struct sensors sensors = node_sensors(finding->port->node);
    const struct temperature *chip = &sensors.temperatures[THERMOMETER_CHIP];
    return chip->now <= chip->limit &&
           !temperature_is_over(&sensors.temperatures[THERMOMETER_BOARD]);
}

static bool fans_are_sound(const struct fabric *fabric, const struct finding *finding)
{
    const struct attributes *attributes = &finding->port->node->attributes;
    return node_sensors(finding->port->node).fans.known &&
           attributes_number(attributes, SLOW_FANS) == 0 &&
           attributes_number(attributes, FAST_FANS) == 0;
}

static bool is_full_member(const struct fabric *fabric, const struct finding *finding)
{
    return fabric->local && port_state(finding->port) != STATE_INIT &&
           port_has_pma_timeout(finding->port) &&
           !strcmp(attributes_text(&fabric->local->attributes, DEFAULT_MEMBERSHIP).s,
                   membership_name(MEMBER_FULL));
}

static bool sm_answers(const struct fabric *fabric, const struct finding *finding)
{
    return source_traits(fabric)->has_sweeps && fabric->sm == SM_MASTER;
}

static const struct check {
    enum usual_cause cause;
    bool (*rules_out)(const struct fabric *fabric, const struct finding *finding);
    const char *words;
} checks[] = {
    {USUAL_CAUSE_PCIE, pcie_is_enough, "PCIe"},
    {USUAL_CAUSE_LINK_RATE, runs_at_best, "a degraded link"},
    {USUAL_CAUSE_LINK_ERRORS, counts_no_errors, "link errors"},
    {USUAL_CAUSE_MODULES, modules_are_sound,
     "module power and temperature (within limits at both ends)"},
    {USUAL_CAUSE_FAR_MODULE, far_module_is_sound, "the module at the far end (within its limits)"},
    {USUAL_CAUSE_POWER_LOSS, both_ends_have_power, "power loss (both ends have other links up)"},
    {USUAL_CAUSE_REBOOT, neither_end_rebooted, "a reboot (other links stayed up at both ends)"},
    {USUAL_CAUSE_HUNG_HOST, host_answers, "a hung host (another of its adapters answers)"},
    {USUAL_CAUSE_HEAT, chip_is_cool, "overheating"},
    {USUAL_CAUSE_FANS, fans_are_sound, "a failed fan"},
    {USUAL_CAUSE_PARTITION, is_full_member, "the partition (this host is a full member)"},
    {USUAL_CAUSE_NO_SM, sm_answers, "a dead subnet manager (the master answers)"},
};

/* Both ends of each plane must have been read. */
static bool has_errors_in_run(const struct port *port)
{
    FOR_EACH_PLANE (plane, port) {
        struct counter_deltas near = counter_state_since_mark(&plane->activity->counter_state);
        struct counter_deltas far = counter_state_since_mark(&plane->peer->activity->counter_state);
        if (deltas_physical_errors(&near) || deltas_physical_errors(&far))
            return true;
    }
    return false;
}

struct ruled_out rule_out(const struct fabric *fabric, const struct finding *finding,
                          enum scope scope)
{
    struct ruled_out ruled_out = {0};
    unsigned causes = usual_causes[finding->kind];
    if (!causes || !finding->port || finding->severity == SEVERITY_INFO)
        return ruled_out;
    for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++)
        if (causes & check->cause && check->rules_out(fabric, finding))
            ruled_out.causes |= check->cause;
    /* A finding about a whole run needs a link that was clean throughout. */
    if (ruled_out.causes & USUAL_CAUSE_LINK_ERRORS && scope != SCOPE_INTERVAL &&
        has_errors_in_run(finding->port))
        ruled_out.causes &= ~USUAL_CAUSE_LINK_ERRORS;
    if (ruled_out.causes & USUAL_CAUSE_PCIE) {
        struct pcie pcie = pcie_of_host(finding);
        ruled_out.pcie_generation = pcie_generation(pcie.speed);
        ruled_out.pcie_width = pcie.width;
    }
    return ruled_out;
}

struct text ruled_out_text(struct ruled_out ruled_out)
{
    struct text list = {0};
    for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
        if (!(ruled_out.causes & check->cause))
            continue;
        text_join(&list, ", ", check->words);
        if (check->cause == USUAL_CAUSE_PCIE)
            text_add(&list, " (Gen%u x%u)", ruled_out.pcie_generation, ruled_out.pcie_width);
    }
    return list.length ? text_of("Ruled out: %s.", list.s) : list;
}
