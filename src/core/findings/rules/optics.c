/* Finds cables that are failing behind FEC and retransmission, by their devices' own data. */
#include "core/findings/phy_evidence.h"
#include "core/findings/rules/rules.h"

#include <math.h>

/* A port's window is shorter than this only when it has just begun, as after a clear. */
#define YOUNG_WINDOW_SECONDS 300
/* A port is clean if its former ratio would have brought this many errors, and none came. */
#define TELLING_ERRORS 20

static void check_bit_errors(struct diagnosis *diagnosis, const struct port *port,
                             const struct phy_rates *phy)
{
    for (enum ber ber = BER_SYMBOL; ber > BER_RAW; ber--) {
        if (!phy_is_telling(phy, ber) || !(phy->ratio[ber] > ber_limit(port, ber)))
            continue;
        bool is_hidden = ber == BER_EFFECTIVE && port_uses_plr(port);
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

/* A clear or a new LID restarts the window, which then needs time to show anything either way. */
static bool is_undecided(const struct finding *before)
{
    const struct phy_evidence *former = &EVIDENCE(before, struct phy_evidence);
    struct phy_rates phy = phy_rates(before->port->phy);
    if (before->kind == FINDING_RETRANSMISSIONS)
        return isnan(phy.retries_a_second);
    enum ber ber = former->ber == BER_SYMBOL ? BER_SYMBOL : BER_EFFECTIVE;
    if (phy.seconds >= YOUNG_WINDOW_SECONDS || phy_is_trend(phy.grew[ber], phy.errors[ber]))
        return false;
    double expected = former->figure * phy.seconds * link_capacity(before->port) * 8;
    return phy.errors[ber] > 0 || !(expected >= TELLING_ERRORS);
}

/* If the port has given a finding in this sweep, that one comes first and this one is dropped. */
static void keep_undecided(struct diagnosis *diagnosis)
{
    FOR_EACH (before, &diagnosis->fabric->findings) {
        bool is_of_phy =
            before->kind == FINDING_BIT_ERRORS || before->kind == FINDING_RETRANSMISSIONS;
        if (!is_of_phy || before->ended || !before->port || !before->port->phy ||
            before->port->phy->is_stated || !port_is_up(before->port) || !is_undecided(before))
            continue;
        struct finding *finding =
            diagnosis_add(diagnosis, before->kind, before->severity, before->port);
        finding->impact = before->impact;
        finding->evidence = before->evidence;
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
        struct phy_rates phy = port_phy(port);
        check_bit_errors(diagnosis, port, &phy);
        if (phy.retries_a_second > most_retries)
            PUT_EVIDENCE(
                diagnosis_add(diagnosis, FINDING_RETRANSMISSIONS, SEVERITY_WARNING, port),
                (struct phy_evidence){.figure = (float)phy.retries_a_second, (float)most_retries});
    }
    keep_undecided(diagnosis);
}

static struct measure measure_phy(const struct finding *finding)
{
    if (finding->kind == FINDING_CABLE_ALARM)
        return (struct measure){0};
    float figure = EVIDENCE(finding, struct phy_evidence).figure;
    if (finding->kind == FINDING_BIT_ERRORS)
        return (struct measure){figure, "BER", .is_ratio = true};
    return (struct measure){figure, "retries/s"};
}

const struct rule failing_cable_rule = {.find = find_failing_links,
                                        .trigger = {shows_cable_fault, ASK_AT_EVERY_SWEEP},
                                        .measure = measure_phy};

static struct text end_text(const struct port *port)
{
    return port ? port_place_text(port) : text_of("the far end");
}

/* Dirt at the receiver's connector is the likeliest cause. */
static void advise_cleaning(const struct finding *finding, const struct port *sender,
                            const struct port *receiver, struct explanation *out)
{
    struct text step =
        text_of("clean and reseat the connectors, first at %s and next at %s. If that does not "
                "help, replace the cable%s.",
                end_text(receiver).s, end_text(sender).s, cable_serial_text(finding->port).s);
    advise_link_repair(finding, step.s, out);
}

static struct text span_text(const struct finding *finding)
{
    float seconds = EVIDENCE(finding, struct phy_evidence).seconds;
    if (isnan(seconds))
        return text_of("since its counters were cleared");
    struct text span = text_duration((micros)(seconds * SECOND));
    if (port_phy(finding->port).is_stated)
        return text_of("in the %s since its counters were cleared", span.s);
    return text_of("over %s", span.s);
}

void explain_bit_errors(const struct fabric *fabric, const struct finding *finding,
                        struct explanation *out)
{
    const struct phy_evidence *phy = &EVIDENCE(finding, struct phy_evidence);
    const char *name = phy->ber == BER_SYMBOL ? "symbol" : "effective";
    text_add(&out->what, "%s RX: %s BER %s (limit %s) %s", port_label(finding->port).s, name,
             text_ratio(phy->figure).s, text_ratio(phy->limit).s, span_text(finding).s);
    if (finding->peer)
        text_add(&out->what, ", on the link from %s", port_label(finding->peer).s);
    text_add(&out->what, ". %s.",
             finding->severity == SEVERITY_ERROR
                 ? "These errors get past FEC and corrupt packets"
                 : "Retransmission (PLR) still corrects these errors");
    out->brief = text_of("%s cable, BER %s", finding->severity == SEVERITY_ERROR ? "bad" : "weak",
                         text_ratio(phy->figure).s);
    out->impact = finding_far_end(finding);
    advise_cleaning(finding, finding->peer, finding->port, out);
    if (port_phy(finding->port).is_stated)
        text_add(&out->next, " The errors may be old: mlxlink -pc clears them for a new reading.");
}

void explain_retransmissions(const struct fabric *fabric, const struct finding *finding,
                             struct explanation *out)
{
    const struct phy_evidence *phy = &EVIDENCE(finding, struct phy_evidence);
    text_add(&out->what, "%s TX: %s retransmissions/s (limit %s/s), so %s receives a poor signal.",
             port_label(finding->port).s, text_quantity(roundf(phy->figure)).s,
             text_quantity(phy->limit).s,
             finding->peer ? port_label(finding->peer).s : "the far end");
    out->brief = text_of("weak cable, %s retries/s", text_quantity(roundf(phy->figure)).s);
    out->impact = finding_far_end(finding);
    advise_cleaning(finding, finding->port, finding->peer, out);
}

void explain_cable_alarm(const struct fabric *fabric, const struct finding *finding,
                         struct explanation *out)
{
    const struct module_fault *fault = &EVIDENCE(finding, struct module_fault);
    const struct port *port = finding->port;
    bool is_received = fault->attribute >= RX_POWER_0 && fault->attribute < RX_POWER_LOW;
    text_add(&out->what, "%s module: %s.", port_label(port).s, module_fault_text(fault).s);
    out->impact = finding_far_end(finding);
    if (fault->attribute == MODULE_TEMPERATURE) {
        out->brief = text_of("module at %.0f C", fault->value);
        text_add(
            &out->next,
            "Check the airflow at %s; if the modules beside it are cool, replace the module%s.",
            end_text(port).s, cable_serial_text(port).s);
    } else if (is_received) {
        out->brief = text_of("%s light, lane %d", fault->value < fault->limit ? "dim" : "too much",
                             fault->attribute - RX_POWER_0 + 1);
        advise_cleaning(finding, finding->peer, port, out);
    } else {
        out->brief = text_of("failing module");
        struct text step =
            text_of("replace the module in %s%s.", end_text(port).s, cable_serial_text(port).s);
        advise_link_repair(finding, step.s, out);
    }
}
