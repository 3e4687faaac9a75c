/* Finds cables that are failing behind FEC and retransmission, by their devices' own data. */
#include "core/findings/rules/rules.h"

#include <math.h>

/* One lost codeword is a burst of errors at one moment, and no trend. */
enum { LEAST_PAIRS = 2, MOST_HARMLESS_ERRORS = 3 };

struct phy_evidence {
    enum ber ber;
    float figure, limit, seconds;
};

static void check_bit_errors(struct diagnosis *diagnosis, const struct port *port,
                             const struct phy_rates *phy)
{
    for (enum ber ber = BER_SYMBOL; ber > BER_RAW; ber--) {
        if (phy->grew[ber] < LEAST_PAIRS || phy->errors[ber] <= MOST_HARMLESS_ERRORS ||
            !(phy->ratio[ber] > ber_limit(port, ber)))
            continue;
        bool is_hidden = ber == BER_EFFECTIVE && port->phy->uses_plr;
        struct finding *finding = diagnosis_add(
            diagnosis, FINDING_BIT_ERRORS, is_hidden ? SEVERITY_WARNING : SEVERITY_ERROR, port);
        PUT_EVIDENCE(finding,
                     (struct phy_evidence){ber, (float)phy->ratio[ber], (float)ber_limit(port, ber),
                                           (float)phy->seconds});
        finding->impact = (is_hidden ? 1 : finding->impact) +
                          (float)log10(phy->ratio[ber] / ber_limit(port, ber));
        return;
    }
}

static bool shows_cable_fault(const struct fabric *fabric, const struct port *port)
{
    return port->has_phy_errors || port->has_module_fault;
}

static void find_failing_links(struct diagnosis *diagnosis)
{
    double most_retries = (double)diagnosis->fabric->policy->max_retransmission;
    FOR_EACH_PORT_IN (port, diagnosis->ports) {
        if (port->has_module_fault && port_is_up(port) && port_module_fault(port).attribute)
            PUT_EVIDENCE(diagnosis_add(diagnosis, FINDING_CABLE_ALARM, SEVERITY_WARNING, port),
                         port_module_fault(port));
        if (!port->phy || !port_is_up(port))
            continue;
        struct phy_rates phy = phy_rates(port->phy);
        check_bit_errors(diagnosis, port, &phy);
        if (phy.retries_a_second > most_retries)
            PUT_EVIDENCE(
                diagnosis_add(diagnosis, FINDING_RETRANSMISSIONS, SEVERITY_WARNING, port),
                (struct phy_evidence){.figure = (float)phy.retries_a_second, (float)most_retries});
    }
}

static struct measure measure_phy(const struct finding *finding)
{
    if (finding->kind == FINDING_CABLE_ALARM)
        return (struct measure){0};
    float figure = EVIDENCE(finding, struct phy_evidence).figure;
    if (finding->kind == FINDING_BIT_ERRORS)
        return (struct measure){figure, "errors a bit", .is_ratio = true};
    return (struct measure){figure, "resends/s"};
}

const struct rule failing_cable_rule = {.find = find_failing_links,
                                        .trigger = {shows_cable_fault, ASK_AT_EVERY_SWEEP},
                                        .measure = measure_phy};

static struct text end_text(const struct port *port)
{
    return port ? port_place_text(port) : text_of("the far end");
}

static struct text direction_advice(const struct port *sender, const struct port *receiver)
{
    return text_of("Clean and reseat the connector at %s, then at %s; if that does not help, "
                   "replace the cable%s.",
                   end_text(receiver).s, end_text(sender).s,
                   cable_serial_text(receiver ? receiver : sender).s);
}

void explain_bit_errors(const struct fabric *fabric, const struct finding *finding,
                        struct explanation *out)
{
    const struct phy_evidence *phy = &EVIDENCE(finding, struct phy_evidence);
    const char *name = phy->ber == BER_SYMBOL ? "symbol" : "effective";
    text_add(&out->what, "What %s receives", port_label(finding->port).s);
    if (finding->peer)
        text_add(&out->what, " from %s", port_label(finding->peer).s);
    text_add(&out->what, " has had %s %s bit-error ratio of %s for %s, over the limit of %s. %s.",
             phy->ber == BER_SYMBOL ? "a" : "an", name, text_ratio(phy->figure).s,
             text_duration((micros)(phy->seconds * SECOND)).s, text_ratio(phy->limit).s,
             finding->severity == SEVERITY_ERROR ? "These errors reach the data"
                                                 : "Retransmission still hides them");
    out->brief = text_of("%s cable, BER %s", finding->severity == SEVERITY_ERROR ? "bad" : "weak",
                         text_ratio(phy->figure).s);
    out->impact = finding_far_end(finding);
    out->next = direction_advice(finding->peer, finding->port);
}

void explain_retransmissions(const struct fabric *fabric, const struct finding *finding,
                             struct explanation *out)
{
    const struct phy_evidence *phy = &EVIDENCE(finding, struct phy_evidence);
    text_add(
        &out->what,
        "%s has to send again %s times a second, over the limit of %s, so %s receives it badly.",
        port_label(finding->port).s, text_quantity(roundf(phy->figure)).s,
        text_quantity(phy->limit).s, finding->peer ? port_label(finding->peer).s : "the far end");
    out->brief = text_of("weak cable, %s resends/s", text_quantity(roundf(phy->figure)).s);
    out->impact = finding_far_end(finding);
    out->next = direction_advice(finding->port, finding->peer);
}

void explain_cable_alarm(const struct fabric *fabric, const struct finding *finding,
                         struct explanation *out)
{
    const struct module_fault *fault = &EVIDENCE(finding, struct module_fault);
    const struct port *port = finding->port;
    bool is_received = fault->attribute >= RX_POWER_0 && fault->attribute < RX_POWER_LOW;
    text_add(&out->what, "The module in %s is outside its own limits: %s.", port_label(port).s,
             module_fault_text(fault).s);
    out->impact = finding_far_end(finding);
    if (fault->attribute == MODULE_TEMPERATURE) {
        out->brief = text_of("module at %.0f C", fault->value);
        text_add(&out->next,
                 "Check the airflow at %s; if its neighbours are cool, replace the module%s.",
                 end_text(port).s, cable_serial_text(port).s);
    } else if (is_received) {
        out->brief = text_of("%s light, lane %d", fault->value < fault->limit ? "dim" : "too much",
                             fault->attribute - RX_POWER_0 + 1);
        out->next = direction_advice(finding->peer, port);
    } else {
        out->brief = text_of("failing module");
        text_add(&out->next, "Replace the module in %s%s.", end_text(port).s,
                 cable_serial_text(port).s);
    }
}
