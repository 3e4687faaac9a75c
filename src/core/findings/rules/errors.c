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

static void judge_errors(struct diagnosis *diagnosis, const struct port *port)
{
    const struct meter *meter = &port->activity->meter;
    struct error_evidence errors = {.counters = grown(diagnosis, port)};
    if (port_retransmission(port) > (double)diagnosis->fabric->policy->max_retransmission)
        errors.retransmission = (float)port_retransmission(port);
    bool alarm = errors.counters || errors.retransmission > 0;
    if (!alarm)
        errors.counters = meter->nonzero & PHYSICAL_COUNTERS;
    FOR_EACH_COUNTER (counter, errors.counters)
        errors.count[counter] =
            (float)(!alarm                           ? meter_total(meter, counter)
                    : diagnosis->scope == SCOPE_MARK ? meter->since_mark.count[counter]
                                                     : meter->errors[counter].burst);
    if (alarm || errors.counters)
        diagnosis_add(diagnosis, FINDING_PHYSICAL_ERRORS, alarm ? SEVERITY_ERROR : SEVERITY_INFO,
                      port)
            ->evidence.errors = errors;
}

void find_counter_trouble(struct diagnosis *diagnosis)
{
    FOR_EACH_PORT_IN (port, &diagnosis->fabric->listed) {
        if (!port->activity || !port->has_trouble)
            continue;
        judge_errors(diagnosis, port);
        if (port->activity->meter.saturated)
            diagnosis_add(diagnosis, FINDING_SATURATED, SEVERITY_INFO, port)->evidence.stuck =
                port->activity->meter.saturated;
    }
}

static struct text list_counts(const struct error_evidence *errors, const char *sign)
{
    struct text list = {0};
    FOR_EACH_COUNTER (counter, errors->counters)
        text_join(&list, ", ",
                  text_of("%s %s%s", counter_types[counter].name, sign,
                          text_quantity(errors->count[counter]).s)
                      .s);
    return list;
}

void explain_physical_errors(const struct fabric *fabric, const struct finding *finding,
                             struct explanation *out)
{
    const struct error_evidence *errors = &finding->evidence.errors;
    if (finding->severity == SEVERITY_INFO) {
        text_add(&out->what, "%s has errors on record that raise no alarm now: %s.",
                 port_label(finding->port).s, list_counts(errors, "").s);
        text_add(&out->next,
                 "Nothing, unless they grow: the totals may be as old as the last reset.");
        return;
    }
    struct text growth = list_counts(errors, "+");
    if (errors->retransmission > 0)
        text_join(&growth, ", ",
                  text_of("max_retransmission_rate %s (over %s)",
                          text_quantity(errors->retransmission).s,
                          text_quantity((double)fabric->policy->max_retransmission).s)
                      .s);
    text_add(&out->what, "%s counts errors", port_label(finding->port).s);
    if (finding->peer)
        text_add(&out->what, " on its link to %s", port_label(finding->peer).s);
    text_add(&out->what, ": %s.", growth.s);
    text_add(&out->next,
             "Reseat the cable at both ends; if the errors go on, clean or replace it.");
}

void explain_saturated(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out)
{
    struct text names = {0};
    FOR_EACH_COUNTER (counter, finding->evidence.stuck)
        text_join(&names, ", ", counter_types[counter].name);
    text_add(&out->what, "%s can count no further, so growth is unknown: %s.",
             port_label(finding->port).s, names.s);
    text_add(&out->next, "If no other tool depends on the totals, clear them: run with "
                         "--allow-writes --clear-saturated, or use perfquery -R.");
}
