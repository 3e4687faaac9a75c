/* Finds the faults that a host itself can see, under --local or in what its tools print. */
#include "core/findings/rules/own_ports.h"
#include "core/ib/adapters.h"
#include "core/model/host.h"

#include <stdlib.h>
#include <string.h>

struct memory_evidence {
    uint64_t corrected, uncorrected;
};

struct governor_evidence {
    char name[24];
};

struct ethernet_evidence {
    char names[ATTRIBUTE_TEXT_SIZE];
    uint32_t hosts;
};

static void check_surroundings(struct diagnosis *diagnosis, const struct port *port)
{
    struct attribute_value governor, corrected = {0}, uncorrected = {0};
    attributes_get(&port->attributes, MEMORY_CORRECTED, &corrected);
    attributes_get(&port->attributes, MEMORY_UNCORRECTED, &uncorrected);
    if (corrected.whole || uncorrected.whole) {
        enum severity severity = uncorrected.whole ? SEVERITY_WARNING : SEVERITY_INFO;
        PUT_EVIDENCE(diagnosis_add(diagnosis, FINDING_MEMORY_ERRORS, severity, port),
                     (struct memory_evidence){corrected.whole, uncorrected.whole});
    }
    if (attributes_get(&port->attributes, CPU_GOVERNOR, &governor) &&
        strcmp(governor.text, "performance") != 0) {
        struct governor_evidence evidence = {0};
        text_copy(evidence.name, sizeof evidence.name, governor.text);
        PUT_EVIDENCE(diagnosis_add(diagnosis, FINDING_CPU_GOVERNOR, SEVERITY_INFO, port), evidence);
    }
}

static void check_named_adapters(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    for (int place = 0; place < MAX_NAMED_ADAPTERS; place++) {
        const struct named_adapter *adapter = &fabric->named_adapters[place];
        if (!adapter->fault)
            continue;
        const struct port *port = fabric_port(fabric, adapter->port);
        struct finding *finding =
            diagnosis_add(diagnosis, FINDING_ADAPTER_MISSING, SEVERITY_ERROR, port);
        if (!port)
            finding->instance = place + 1;
        PUT_EVIDENCE(finding, *adapter);
    }
}

static void check_hidden_counters(struct diagnosis *diagnosis)
{
    const struct port *first = NULL;
    uint32_t count = 0;
    FOR_EACH_PORT_IN (port, &diagnosis->fabric->linked_ports)
        if (port_hides_counters(port) && !count++)
            first = port;
    if (first)
        PUT_EVIDENCE(diagnosis_add(diagnosis, FINDING_COUNTERS_HIDDEN, SEVERITY_INFO, first),
                     count);
}

static bool is_waiting(const struct port *port)
{
    return port && port_is_up(port) &&
           (port->info.state == STATE_INIT || port->info.state == STATE_ARMED);
}

/* A subnet without a manager, and a peer that does not answer, explain the waiting already. */
static void check_states(struct diagnosis *diagnosis)
{
    FOR_EACH (finding, &diagnosis->found)
        if (finding->kind == FINDING_NO_SM)
            return;
    FOR_EACH_PORT_IN (port, &diagnosis->fabric->linked_ports)
        if (is_waiting(port) && !port->unresponsive &&
            (port->is_primary_end || !is_waiting(port->peer)))
            PUT_EVIDENCE(diagnosis_add(diagnosis, FINDING_NOT_ACTIVE, SEVERITY_ERROR, port),
                         (enum port_state)port->info.state);
}

/* Hosts that have the same ports in Ethernet mode are told of once. */
static void check_ethernet(struct diagnosis *diagnosis, const port_list *ports)
{
    struct u64_map firsts = {0};
    const struct host *host = NULL;
    FOR_EACH_PORT_IN (port, ports) {
        struct text names = attributes_text(&port->node->attributes, ETHERNET_PORTS);
        if (!names.length || port->node->host == host)
            continue;
        host = port->node->host;
        struct finding *finding =
            add_folded(diagnosis, &firsts, name_digest(names.s), FINDING_ETHERNET_MODE, port);
        struct ethernet_evidence evidence = EVIDENCE(finding, struct ethernet_evidence);
        evidence.hosts++;
        text_copy(evidence.names, sizeof evidence.names, names.s);
        PUT_EVIDENCE(finding, evidence);
    }
    u64_map_free_with_values(&firsts);
}

/* A port that is still `recabled` was not announced again after a restart, and so has gone. */
static void check_own_ports(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    port_list ports = {0};
    FOR_EACH (host, &fabric->hosts)
        FOR_EACH_ADAPTER (adapter, host)
            FOR_EACH_PORT (port, adapter)
                if (node_is_own(fabric, adapter) && !port->recabled)
                    VECTOR_ADD(&ports, fabric->ports.items[port->index]);
    find_own_down_ports(diagnosis, &ports);
    find_odd_rates(diagnosis, &ports);
    check_ethernet(diagnosis, &ports);
    free(ports.items);
}

static void find_host_faults(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    const struct source_traits *traits = source_traits(fabric);
    if (!traits->sees_own_host && !traits->is_imported)
        return;
    check_named_adapters(diagnosis);
    check_states(diagnosis);
    check_own_ports(diagnosis);
    if (!traits->sees_own_host || !fabric->linked_ports.count)
        return;
    check_hidden_counters(diagnosis);
    check_surroundings(diagnosis, fabric->linked_ports.items[0]);
}

const struct rule own_host_rule = {.find = find_host_faults};

void explain_not_active(const struct fabric *fabric, const struct finding *finding,
                        struct explanation *out)
{
    out->brief = text_of("stays in %s", port_state_name(EVIDENCE(finding, enum port_state)));
    text_add(&out->what, "%s has a link but %s, so it carries no traffic.", finding_link(finding).s,
             out->brief.s);
    text_add(&out->next, "No subnet manager has set it up. Run sminfo on a host of that subnet.");
}

void explain_adapter_missing(const struct fabric *fabric, const struct finding *finding,
                             struct explanation *out)
{
    static const struct {
        const char *fault, *cure;
    } words[] = {
        [ADAPTER_DOWN] = {"is down", "Check its cable, and the switch port at the other end."},
        [ADAPTER_ABSENT] = {"is absent",
                            "Compare the name with what ibstat -l lists. If it is right, look in "
                            "lspci for the card, and in the kernel log for its driver."},
        [ADAPTER_NOT_INFINIBAND] = {"has no InfiniBand port",
                                    "Run ibstat on it. If its link layer should be Ethernet, "
                                    "take it out of -C."},
    };
    struct named_adapter adapter = EVIDENCE(finding, struct named_adapter);
    assert(adapter.fault && adapter.fault < COUNT_OF(words));
    if (!finding->port)
        out->where = text_of("%s", adapter.name);
    out->brief = text_of("%s", words[adapter.fault].fault);
    text_add(&out->what, "%s %s, but -C lists it as required.", adapter.name, out->brief.s);
    text_add(&out->next, "%s", words[adapter.fault].cure);
}

void explain_ethernet_mode(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    struct ethernet_evidence ethernet = EVIDENCE(finding, struct ethernet_evidence);
    out->where = node_host_name(finding->port->node);
    text_add(&out->what, "%s", out->where.s);
    if (ethernet.hosts > 1)
        text_add(&out->what, " and %s", text_count(ethernet.hosts - 1, "more host").s);
    text_add(&out->what, ": %s %s in Ethernet (RoCE) mode, and not judged.", ethernet.names,
             strchr(ethernet.names, ' ') ? "are" : "is");
    text_add(&out->next, ETHERNET_ADVICE ".");
}

void explain_counters_hidden(const struct fabric *fabric, const struct finding *finding,
                             struct explanation *out)
{
    out->where = node_host_name(finding->port->node);
    text_add(&out->what,
             "%s: the kernel shows no counters for %s, as in a container, so only state and rate "
             "are judged.",
             out->where.s, text_count(EVIDENCE(finding, uint32_t), "port").s);
    text_add(&out->next, "To see errors and traffic, run in the host's own network namespace.");
}

void explain_memory_errors(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    out->where = node_host_name(finding->port->node);
    text_add(
        &out->what, "%s has had %s and %s since it booted.", out->where.s,
        text_count(EVIDENCE(finding, struct memory_evidence).corrected, "corrected memory error").s,
        text_count(EVIDENCE(finding, struct memory_evidence).uncorrected, "uncorrected one").s);
    text_add(&out->next, "Find the DIMM with ras-mc-ctl --error-count. Frequent errors can make a "
                         "host a slow receiver.");
}

void explain_cpu_governor(const struct fabric *fabric, const struct finding *finding,
                          struct explanation *out)
{
    out->where = node_host_name(finding->port->node);
    text_add(&out->what, "%s's CPU governor is %s, which can make it a slow receiver.",
             out->where.s, EVIDENCE(finding, struct governor_evidence).name);
    text_add(&out->next, "If it is slow, run: cpupower frequency-set -g performance");
}
