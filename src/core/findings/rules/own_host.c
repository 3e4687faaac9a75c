/* Finds the faults that only the host itself can see. */
#include "core/findings/rules/rules.h"
#include "core/model/host.h"

#include <string.h>

struct memory_evidence {
    uint64_t corrected, uncorrected;
};

struct governor_evidence {
    char name[24];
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

static void find_host_faults(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    if (!source_traits(fabric)->sees_own_host)
        return;
    check_named_adapters(diagnosis);
    if (!fabric->linked_ports.count)
        return;
    check_hidden_counters(diagnosis);
    check_surroundings(diagnosis, fabric->linked_ports.items[0]);
    FOR_EACH_PORT_IN (port, &fabric->linked_ports)
        if (port_is_up(port) && port->info.state != STATE_ACTIVE)
            PUT_EVIDENCE(diagnosis_add(diagnosis, FINDING_NOT_ACTIVE, SEVERITY_ERROR, port),
                         (enum port_state)port->info.state);
}

const struct rule own_host_rule = {.find = find_host_faults};

void explain_not_active(const struct fabric *fabric, const struct finding *finding,
                        struct explanation *out)
{
    out->brief = text_of("stays in %s", port_state_name(EVIDENCE(finding, enum port_state)));
    text_add(&out->what, "%s has a link but %s, so it carries no traffic.",
             port_label(finding->port).s, out->brief.s);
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
                                    "Run ibstat on it. If its link layer is meant to be Ethernet, "
                                    "take it out of -C."},
    };
    struct named_adapter adapter = EVIDENCE(finding, struct named_adapter);
    assert(adapter.fault && adapter.fault < COUNT_OF(words));
    if (!finding->port)
        out->where = text_of("%s", adapter.name);
    out->brief = text_of("%s", words[adapter.fault].fault);
    text_add(&out->what, "%s %s, and -C names it as needed.", adapter.name, out->brief.s);
    text_add(&out->next, "%s", words[adapter.fault].cure);
}

void explain_counters_hidden(const struct fabric *fabric, const struct finding *finding,
                             struct explanation *out)
{
    out->where = node_host_name(finding->port->node);
    text_add(&out->what,
             "The kernel shows no counters for %s of %s, as in a container, so only state and "
             "rate are judged.",
             text_count(EVIDENCE(finding, uint32_t), "port").s, out->where.s);
    text_add(&out->next, "To see errors and traffic, run in the host's own network namespace.");
}

void explain_memory_errors(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    out->where = node_host_name(finding->port->node);
    text_add(
        &out->what, "%s has had %s and %s since it started.", out->where.s,
        text_count(EVIDENCE(finding, struct memory_evidence).corrected, "corrected memory error").s,
        text_count(EVIDENCE(finding, struct memory_evidence).uncorrected, "uncorrected one").s);
    text_add(&out->next,
             "Many can make it a slow receiver. ras-mc-ctl --error-count names the module.");
}

void explain_cpu_governor(const struct fabric *fabric, const struct finding *finding,
                          struct explanation *out)
{
    out->where = node_host_name(finding->port->node);
    text_add(&out->what, "%s's CPU governor is %s, which can make it a slow receiver.",
             out->where.s, EVIDENCE(finding, struct governor_evidence).name);
    text_add(&out->next, "If it is slow, run: cpupower frequency-set -g performance");
}
