/* Carries each port over a restart, so that its totals tell what happened in the gap. */
#include "core/findings/incidents.h"
#include "core/period/records.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void save_counters(const struct period *period, struct period_port *record,
                          const struct activity *activity)
{
    record->suppressed_seen = 0;
    struct counter_state *counters = &record->former->counters;
    counter_state_release(counters);
    *counters = activity->counter_state;
    counters->errors = NULL;
    counters->carried = NULL;
    counter_state_unshare(counters);
    counters->time += period->offset;
    if (record->former->is_resumed) {
        counters->narrow_present &= ~ERROR_COUNTERS;
        counters->wide_present &= ~ERROR_COUNTERS;
    }
    record->former->has_counters = true;
}

void period_save_ports(struct period *period, bool is_resumed)
{
    if (period->has_offset)
        period_add_gap_growth(period);
    /* A run that never ended a sweep is passed over, and becomes part of the gap. */
    FOR_EACH (record, &period->resumed_ports) {
        free((*record)->first_sample);
        (*record)->first_sample = NULL;
    }
    period->resumed_ports.count = 0;
    FOR_EACH_PORT_IN (port, &period->fabric->ports) {
        if (!period->has_offset)
            break;
        struct period_port *record = period_port_of(period, port);
        if (!record->former)
            record->former = NEW(struct former_port);
        struct former_port *former = record->former;
        former->node = port->node->info;
        memcpy(former->description, port->node->description, sizeof former->description);
        former->info = port->info;
        former->is_resumed = is_resumed;
        former->was_up |= port->was_up;
        former->was_replaced = port->replaced;
        former->uncounted_drops = port_outages(port)->uncounted;
        if (port->peer)
            former->peer = port_key(port->peer);
        if (port->activity)
            save_counters(period, record, port->activity);
    }
    period->ports_by_index.count = 0;
}

static struct finding gap_finding(const struct period *period, enum finding_kind kind,
                                  enum severity severity, const struct port *port)
{
    struct finding finding = {.kind = kind,
                              .severity = severity,
                              .port = port,
                              .peer = port->peer,
                              .impact = finding_types[kind].impact,
                              .since = period->fabric->now};
    finding.key = finding_key(&finding);
    finding.silenced = port_is_ignored(period->fabric, port, kind);
    return finding;
}

/* No rule sees the growth in a gap, so the period raises its alarms itself. */
static void judge_gap_errors(struct period *period, const struct port *port,
                             const struct counter_deltas *growth)
{
    const struct policy *policy = period->fabric->policy;
    struct error_evidence errors = {.rate = NAN, .last = period->fabric->now};
    uint64_t sum = 0;
    FOR_EACH_COUNTER (counter, policy_checked_errors(policy) & ~COUNTER_BIT(XMIT_DISCARDS)) {
        if (growth->count[counter] <= policy->error_threshold[counter])
            continue;
        errors.counters |= COUNTER_BIT(counter);
        sum += growth->count[counter];
    }
    /* So few may have come as a trickle, in each hour of the gap. */
    if (sum <= TRICKLE * (uint64_t)(1 + growth->span / HOUR))
        return;
    struct finding finding = gap_finding(period, FINDING_PHYSICAL_ERRORS, SEVERITY_ERROR, port);
    finding.evidence.errors = errors;
    period_note_alarm(period, &finding);
}

/* Both ends count a drop, so the link has had as many as the end that counted more. */
static void add_gap_drops(struct period *period, const struct port *port, uint64_t drops)
{
    struct period_link *link = period_link_fault(period, link_id_of(port, port->peer), period->now);
    uint64_t known = 0;
    if (link->gap_sweep == period->sweeps)
        known = link->gap_drops;
    link->gap_sweep = period->sweeps;
    link->gap_drops = MAX(known, drops);
    link->drops += link->gap_drops - known;
    if (!port->is_primary_end && port->peer)
        port = port->peer;
    struct finding finding = gap_finding(period, FINDING_LINK_DOWN, SEVERITY_WARNING, port);
    finding.evidence.outage.last = period->fabric->now;
    finding.evidence.outage.is_up = port_has_link(port);
    period_note_alarm(period, &finding);
}

static void add_growth_in_gap(struct period *period, struct period_port *record)
{
    const struct reading *sample = record->first_sample;
    const struct port *port = fabric_port(period->fabric, record->key);
    struct counter_state *counters = &record->former->counters;
    micros gap = MAX(sample->time + period->offset - counters->time, 0);
    counters->time = 1;
    counter_state_sample(counters, 1 + gap, &sample->counters, link_capacity(port));
    /* A key frame's older sample only looks like a reset, and a resumed fabric has counted one. */
    if (counters->reset && (!gap || record->former->is_resumed))
        return;
    struct counter_deltas growth = counter_state_interval(counters);
    counter_state_add_interval(counters, &record->totals);
    period_add_link_errors(period, port, &growth, period->now);
    judge_gap_errors(period, port, &growth);
    /* A port that is read later was cut off, and its peer has told of that. */
    bool is_first_sweep = period->sweeps <= period->restart_sweep + 1;
    if (is_first_sweep && growth.count[LINK_DOWNED] > record->former->uncounted_drops)
        add_gap_drops(period, port, growth.count[LINK_DOWNED] - record->former->uncounted_drops);
}

void period_add_gap_growth(struct period *period)
{
    FOR_EACH (each, &period->resumed_ports) {
        struct period_port *record = *each;
        add_growth_in_gap(period, record);
        counter_state_release(&record->former->counters);
        record->former->counters = (struct counter_state){0};
        record->former->has_counters = false;
        free(record->first_sample);
        record->first_sample = NULL;
    }
    period->resumed_ports.count = 0;
}

static void delay_if_before(micros *time, micros limit, micros amount)
{
    if (*time <= limit)
        *time += amount;
}

/* A clock that was ahead at a restart made the gap seem longer, until it is set back. */
void period_note_clock_step(struct period *period, micros step)
{
    period->clock_advance += step;
    micros excess = -period->clock_advance;
    if (excess <= 0)
        return;
    period->clock_advance = 0;
    if (excess > period->longest_gap.length)
        return;
    micros limit = period->longest_gap.began;
    period->longest_gap.began += excess;
    period->longest_gap.length -= excess;
    delay_if_before(&period->began, limit, excess);
    FOR_EACH (link, &period->links) {
        delay_if_before(&(*link)->first, limit, excess);
        delay_if_before(&(*link)->last, limit, excess);
    }
    FOR_EACH (each, &period->alarms) {
        struct period_alarm *alarm = *each;
        if (alarm->episodes.last <= limit)
            alarm->offset += excess;
        delay_if_before(&alarm->since, limit, excess);
        delay_if_before(&alarm->episodes.first, limit, excess);
        delay_if_before(&alarm->episodes.last, limit, excess);
    }
}
