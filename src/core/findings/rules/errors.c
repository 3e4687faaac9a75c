/* Error counters that grow, and counters that can count no further. */
#include "core/findings/rules/rules.h"

/* In a whole run, every error since the mark is news, however long ago. */
static counter_set grown(const struct diagnosis *diagnosis, const struct port *port)
{
    const struct policy *policy = diagnosis->fabric->policy;
    counter_set counters = 0;
    if (diagnosis->scope != SCOPE_MARK)
        return port_alarming_errors(diagnosis->fabric, port);
    FOR_EACH_COUNTER (counter, policy->alarming & ERROR_COUNTERS)
        if (port->activity->meter.since_mark.count[counter] > policy->error_threshold[counter])
            counters |= COUNTER_BIT(counter);
    return counters;
}

void find_counter_trouble(struct diagnosis *diagnosis)
{
    const struct policy *policy = diagnosis->fabric->policy;
    FOR_EACH_PORT_IN (port, &diagnosis->fabric->listed) {
        if (!port->activity || !port->has_trouble)
            continue;
        counter_set growing = grown(diagnosis, port);
        bool alarm = growing || port_retransmission(port) > (double)policy->max_retransmission;
        if (alarm || port->activity->meter.nonzero & PHYSICAL_COUNTERS) {
            struct finding *finding = diagnosis_add(diagnosis, FINDING_PHYSICAL_ERRORS,
                                                    alarm ? SEVERITY_ERROR : SEVERITY_INFO, port);
            finding->count = growing;
            finding->variant = diagnosis->scope;
        }
        if (port->activity->meter.saturated)
            diagnosis_add(diagnosis, FINDING_SATURATED, SEVERITY_INFO, port);
    }
}

static void explain_old_errors(const struct port *port, struct explanation *out)
{
    const struct meter *meter = &port->activity->meter;
    struct text totals = {0};
    FOR_EACH_COUNTER (counter, meter->nonzero & PHYSICAL_COUNTERS)
        text_join(&totals, ", ",
                  text_of("%s %s", counter_types[counter].name,
                          text_quantity((double)meter_total(meter, counter)).s)
                      .s);
    text_add(&out->what, "%s has errors on record that raise no alarm now: %s.", port_label(port).s,
             totals.s);
    text_add(&out->next, "Nothing, unless they grow: the totals may be as old as the last reset.");
}

void explain_physical_errors(const struct fabric *fabric, const struct finding *finding,
                             struct explanation *out)
{
    const struct port *port = finding->port;
    const struct meter *meter = &port->activity->meter;
    struct text evidence = {0};
    if (finding->severity == SEVERITY_INFO) {
        explain_old_errors(port, out);
        return;
    }
    FOR_EACH_COUNTER (counter, finding->count) {
        uint64_t growth = finding->variant == SCOPE_MARK ? meter->since_mark.count[counter]
                                                         : meter->errors[counter].burst;
        text_join(
            &evidence, ", ",
            text_of("%s +%s", counter_types[counter].name, text_quantity((double)growth).s).s);
    }
    if (port_retransmission(port) > (double)fabric->policy->max_retransmission)
        text_join(&evidence, ", ",
                  text_of("max_retransmission_rate %s (over %s)",
                          text_quantity(port_retransmission(port)).s,
                          text_quantity((double)fabric->policy->max_retransmission).s)
                      .s);
    text_add(&out->what, "%s counts errors", port_label(port).s);
    if (port->peer)
        text_add(&out->what, " on its link to %s", port_label(port->peer).s);
    text_add(&out->what, ": %s.", evidence.s);
    text_add(&out->next,
             "Reseat the cable at both ends; if the errors go on, clean or replace it.");
}

void explain_saturated(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out)
{
    counter_set stuck = finding->port->activity->meter.saturated;
    struct text names = {0};
    FOR_EACH_COUNTER (counter, stuck)
        text_join(&names, ", ", counter_types[counter].name);
    text_add(&out->what, "%s can count no further, so growth is unknown: %s.",
             port_label(finding->port).s, names.s);
    text_add(&out->next, "If no other tool depends on the totals, clear them: run with "
                         "--allow-writes --clear-saturated, or use perfquery -R.");
}
