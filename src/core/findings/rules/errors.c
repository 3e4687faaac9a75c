/* Finds error counters that grow, and counters that can count no further. */
#include "core/findings/rules/rules.h"

#include <math.h>

static uint64_t new_errors_of(const struct diagnosis *diagnosis,
                              const struct counter_state *counter_state, enum counter counter)
{
    const struct error_growth *growth = &counter_state->errors[counter];
    return errors_are_held(diagnosis->fabric, growth->last) ? growth->burst : 0;
}

/* Gathers the counters that have grown past their thresholds. */
static struct error_evidence gather(const struct diagnosis *diagnosis, const struct port *port,
                                    counter_set counters)
{
    const struct counter_state *counter_state = &port->activity->counter_state;
    struct error_evidence errors = {0};
    FOR_EACH_COUNTER (counter, counter_state->errors ? counters : 0) {
        uint64_t new_errors = new_errors_of(diagnosis, counter_state, counter);
        if (new_errors <= diagnosis->fabric->policy->error_threshold[counter])
            continue;
        errors.counters |= COUNTER_BIT(counter);
        errors.count[counter] = (float)new_errors;
        errors.last = MAX(errors.last, counter_state->errors[counter].last);
    }
    struct counter_deltas interval = counter_state_interval(counter_state);
    errors.rate = interval.span
                      ? (float)(delta_sum(&interval, errors.counters) / to_seconds(interval.span))
                      : NAN;
    return errors;
}

static float sum_of(const struct error_evidence *errors)
{
    float sum = 0;
    FOR_EACH_COUNTER (counter, errors->counters)
        sum += errors->count[counter];
    return sum;
}

/* Each tenfold of errors counts as a few links, so that 900 a second outweigh a hung host. */
static float impact_of(const struct error_evidence *errors)
{
    float sum = sum_of(errors);
    return sum <= TRICKLE && !errors->retransmission ? sum / 100
                                                     : 4 * log10f(1 + fmaxf(errors->rate, TRICKLE));
}

static bool has_passed_trickle(const struct diagnosis *diagnosis, const struct port *end)
{
    const struct fabric *fabric = diagnosis->fabric;
    if (!end || !end->activity || !end->activity->recent_errors)
        return false;
    micros time = end->activity->recent_errors->over_trickle;
    return time && errors_are_held(fabric, time);
}

/* An operator who sets a threshold has said where a trickle ends. */
static enum severity severity_of(const struct diagnosis *diagnosis, const struct port *port,
                                 const struct error_evidence *errors)
{
    const struct fabric *fabric = diagnosis->fabric;
    FOR_EACH_COUNTER (counter, errors->counters)
        if (fabric->policy->error_threshold[counter])
            return SEVERITY_ERROR;
    if (errors->retransmission > 0)
        return SEVERITY_ERROR;
    bool are_many = sum_of(errors) > TRICKLE;
    if (has_passed_trickle(diagnosis, port) || has_passed_trickle(diagnosis, port->peer))
        return are_many ? SEVERITY_ERROR : SEVERITY_WARNING;
    /* An older recording's key frame keeps only the burst, whose errors came close together. */
    bool is_burst = source_traits(fabric)->has_sweeps;
    return are_many && is_burst ? SEVERITY_ERROR : SEVERITY_INFO;
}

static void check_errors(struct diagnosis *diagnosis, const struct port *port)
{
    const struct policy *policy = diagnosis->fabric->policy;
    const struct counter_state *counter_state = &port->activity->counter_state;
    struct error_evidence errors =
        gather(diagnosis, port, policy_checked_errors(policy) & ~COUNTER_BIT(XMIT_DISCARDS));
    if (port_retransmission(port) > (double)policy->max_retransmission)
        errors.retransmission = (float)port_retransmission(port);
    if (errors.counters || errors.retransmission > 0) {
        enum severity severity = severity_of(diagnosis, port, &errors);
        struct finding *finding = diagnosis_add(diagnosis, FINDING_PHYSICAL_ERRORS, severity, port);
        finding->evidence.errors = errors;
        if (severity == SEVERITY_INFO)
            finding->evidence.errors.is_trickle = true;
        else
            finding->impact = impact_of(&errors);
        return;
    }
    errors.counters = counter_state->nonzero & PHYSICAL_COUNTERS;
    FOR_EACH_COUNTER (counter, errors.counters)
        errors.count[counter] = (float)counter_state_total(counter_state, counter);
    errors.is_stuck = errors.counters & counter_state->saturated;
    if (errors.counters)
        diagnosis_add(diagnosis, FINDING_PHYSICAL_ERRORS, SEVERITY_INFO, port)->evidence.errors =
            errors;
}

/* Drops can come a moment before their link is seen to be down, so the first wait for one sweep. */
static bool may_be_an_outage(const struct diagnosis *diagnosis, const struct port *port)
{
    const struct counter_state *counter_state = &port->activity->counter_state;
    return source_traits(diagnosis->fabric)->has_sweeps && diagnosis->fabric->sweeps > 2 &&
           counter_state->errors[XMIT_DISCARDS].burst ==
               counter_state_growth(counter_state, XMIT_DISCARDS);
}

static void check_discards(struct diagnosis *diagnosis, const struct port *port)
{
    struct error_evidence drops = gather(diagnosis, port, COUNTER_BIT(XMIT_DISCARDS));
    if (!drops.counters || may_be_an_outage(diagnosis, port))
        return;
    drops.discard_reason = port->discard_reason;
    struct finding *finding = diagnosis_add(diagnosis, FINDING_DISCARDS, SEVERITY_WARNING, port);
    finding->evidence.errors = drops;
    finding->impact = impact_of(&drops) / 2;
}

static bool has_counted_errors(const struct fabric *fabric, const struct port *port)
{
    return port->has_errors;
}

static void find_counter_faults(struct diagnosis *diagnosis)
{
    counter_set checked =
        policy_checked_errors(diagnosis->fabric->policy) | COUNTER_BIT(LINK_DOWNED);
    FOR_EACH_PORT_IN (port, diagnosis->ports) {
        if (!port->activity)
            continue;
        counter_set stuck = port->activity->counter_state.saturated;
        check_errors(diagnosis, port);
        check_discards(diagnosis, port);
        /* Sysfs has only narrow error counters, which stick on hosts that work well. */
        bool is_alarm = stuck & checked && !source_traits(diagnosis->fabric)->sees_own_host;
        if (stuck)
            diagnosis_add(diagnosis, FINDING_SATURATED, is_alarm ? SEVERITY_WARNING : SEVERITY_INFO,
                          port)
                ->evidence.stuck = stuck;
    }
    find_old_totals(diagnosis);
}

static struct measure measure_errors(const struct finding *finding)
{
    const char *unit = finding->kind == FINDING_DISCARDS ? "drops/s" : "errors/s";
    if (finding->kind == FINDING_SATURATED || finding->severity == SEVERITY_INFO)
        return (struct measure){0};
    return (struct measure){fmaxf(finding->evidence.errors.rate, 0), unit};
}

const struct rule error_counter_rule = {.find = find_counter_faults,
                                        .trigger = {has_counted_errors, ASK_AT_EVERY_SWEEP},
                                        .measure = measure_errors};

/* The text is "900 errors/s" while errors come fast, and otherwise "3 errors". */
static struct text amount(const struct error_evidence *errors, const char *noun)
{
    if (errors->rate >= 2)
        return text_of("%s %ss/s", text_quantity(roundf(errors->rate)).s, noun);
    return text_of("%s %s%s", text_quantity(sum_of(errors)).s, noun,
                   sum_of(errors) == 1 ? "" : "s");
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
    if (finding->severity == SEVERITY_INFO && !errors->is_trickle) {
        text_add(&out->what, "%s has errors on record that raise no alarm now: %s.",
                 port_label(finding->port).s, list_counts(errors, "").s);
        out->brief = text_of("old errors on record");
        text_add(
            &out->next, "%s",
            errors->is_stuck
                ? "A stuck counter hides new errors, so clear it and watch whether it grows again."
                : "No action is needed unless they grow: the totals count from the last reset.");
        return;
    }
    struct text growth = list_counts(errors, "+");
    if (errors->retransmission > 0)
        text_join(&growth, ", ",
                  text_of("max_retransmission_rate %s (limit %s)",
                          text_quantity(errors->retransmission).s,
                          text_quantity((double)fabric->policy->max_retransmission).s)
                      .s);
    text_add(&out->what, "%s counts errors", port_label(finding->port).s);
    if (finding->peer)
        text_add(&out->what, " on its link to %s", port_label(finding->peer).s);
    text_add(&out->what, ": %s.", growth.s);
    bool are_few = finding->severity < SEVERITY_ERROR;
    if (!errors->counters)
        out->brief = text_of("bad cable, retransmits");
    else if (!are_few)
        out->brief = text_of("bad cable, %s", amount(errors, "error").s);
    else if (errors->counters == COUNTER_BIT(SYMBOL_ERRORS))
        out->brief = amount(errors, "symbol error");
    else
        out->brief = amount(errors, "error");
    out->impact = finding_far_end(finding);
    if (errors->is_trickle)
        text_add(&out->next, "No action is needed unless they come more often: so few do no harm.");
    else if (are_few)
        text_add(&out->next,
                 "The link has counted more than %d within an hour. Watch it, and reseat the cable "
                 "if they keep coming.",
                 TRICKLE);
    else
        advise_link_repair(
            finding,
            text_of("reseat the cable at both ends. If the errors go on, clean or replace it%s.",
                    cable_serial_text(finding->port).s)
                .s,
            out);
}

void explain_discards(const struct fabric *fabric, const struct finding *finding,
                      struct explanation *out)
{
    static const struct {
        const char *why, *cure;
    } reasons[HOQ_DISCARDS + 1] = {
        [0] = {NULL, "Packets are dropped when they wait too long or are too large. Check whether "
                     "the far end is stalling, then the link's MTU."},
        [INACTIVE_DISCARDS] =
            {"the port is not Active when they arrive",
             "Routes still lead to it, or the link retrains between sweeps: check its "
             "cable and the subnet manager's log."},
        [MTU_DISCARDS] =
            {"they are larger than the link's MTU",
             "Lower the sender's MTU, or raise this link's. The cable is not at fault."},
        [LIFETIME_DISCARDS] =
            {"they exceed the switch lifetime limit",
             "The far end receives too slowly: check that node, and the congestion behind it."},
        [HOQ_DISCARDS] =
            {"they wait too long at the head of the queue (HOQ)",
             "The far end stalls at times: check that node, and the congestion behind it."},
    };
    if (finding->severity == SEVERITY_INFO) {
        explain_old_total(fabric, finding, out);
        return;
    }
    const struct error_evidence *drops = &finding->evidence.errors;
    const char *why = reasons[drops->discard_reason].why;
    text_add(&out->what, "%s drops packets", port_label(finding->port).s);
    if (finding->peer)
        text_add(&out->what, " for %s", port_label(finding->peer).s);
    text_add(&out->what, " while its link is up%s%s: %s.", why ? ", since " : "", why ? why : "",
             list_counts(drops, "+").s);
    text_add(&out->next, "%s", reasons[drops->discard_reason].cure);
    out->brief = text_of("drops %s", amount(drops, "packet").s);
    out->impact = finding_far_end(finding);
}

void explain_saturated(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out)
{
    struct text names = {0};
    FOR_EACH_COUNTER (counter, finding->evidence.stuck)
        text_join(&names, ", ", counter_types[counter].name);
    text_add(&out->what, "%s has counters stuck at their maximum, so their growth is unknown: %s.",
             port_label(finding->port).s, names.s);
    text_add(&out->next, "If no other tool depends on the totals, clear them: ");
    if (source_traits(fabric)->sees_own_host)
        text_add(&out->next, "run perfquery -R as root, with -C and -P for that port.");
    else
        text_add(&out->next, "run with --allow-writes --clear-saturated, or use perfquery -R.");
}
