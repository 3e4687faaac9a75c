/* Follows each alarm, and each cause of congestion, through its episodes. */
#include "core/period/period.h"
#include "core/period/records.h"

#include <math.h>
#include <string.h>

void finding_port_fields(struct finding *finding, const struct port **fields[FINDING_PORTS])
{
    const struct port **all[FINDING_PORTS] = {
        &finding->port,       &finding->peer, &finding->reference_port, &finding->cause,
        &finding->cause_peer, &finding->next, &finding->related_port};
    memcpy(fields, all, sizeof all);
}

static void keep_finding(struct period *period, struct period_alarm *alarm,
                         const struct finding *finding)
{
    const port_list *own = &period->fabric->ports;
    const struct port **fields[FINDING_PORTS];
    float peak = fmaxf(alarm->finding.peak, finding->peak);
    alarm->finding = *finding;
    alarm->finding.peak = peak;
    alarm->offset = period->offset;
    finding_port_fields(&alarm->finding, fields);
    for (int i = 0; i < FINDING_PORTS; i++) {
        const struct port *port = *fields[i];
        alarm->ports[i] = NULL;
        /* The others are the reference's, which outlives every restart. */
        if (port && port->index < own->count && own->items[port->index] == port) {
            alarm->ports[i] = period_port_of(period, port);
            *fields[i] = NULL;
        }
    }
}

static void hold(struct period *period, struct period_alarm *alarm)
{
    if (!alarm->is_open)
        VECTOR_ADD(&period->open_alarms, alarm);
    alarm->is_open = true;
    alarm->sweep = period->sweeps;
    alarm->episodes.last = period->now;
}

void period_note_alarm(struct period *period, const struct finding *finding)
{
    struct period_alarm *alarm = u64_map_get(&period->alarms_by_key, finding->key);
    if (!alarm) {
        alarm = NEW(struct period_alarm);
        u64_map_put(&period->alarms_by_key, finding->key, alarm);
        VECTOR_ADD(&period->alarms, alarm);
    }
    if (!alarm->is_open && !period_continues(period, alarm->sweep)) {
        alarm->since = finding->since + period->offset;
        alarm->since_wall = finding->since_wall;
        if (!alarm->episodes.count++) {
            alarm->episodes.first = MAX(alarm->since, period->began);
        } else if (alarm->since < alarm->episodes.last) {
            alarm->since = alarm->episodes.last;
            alarm->since_wall = 0;
        }
    }
    if (finding->severity >= alarm->finding.severity)
        keep_finding(period, alarm, finding);
    alarm->part_of = finding->part_of;
    hold(period, alarm);
    if (finding->severity > SEVERITY_INFO)
        alarm->link = period_link_alarm(period, finding, MAX(alarm->since, period->began));
}

static bool was_outage(const struct finding *finding)
{
    if (FINDING_BIT(finding->kind) & OUTAGE_FINDINGS)
        return !finding->evidence.outage.is_up;
    return FINDING_BIT(finding->kind) & LOSS_FINDINGS && !finding->evidence.loss.downtime.until;
}

/* A run that began afresh does not miss what went before it, but a restart is no repair. */
static bool is_still_missing(const struct period *period, const struct period_alarm *alarm)
{
    const struct period_port *place = alarm->ports[0];
    if (!place || alarm->offset == period->offset || !was_outage(&alarm->finding))
        return false;
    const struct port *port = fabric_port(period->fabric, place->key);
    return !port || (port->number && !port->was_up);
}

static void hold_missing(struct period *period, struct period_alarm *alarm)
{
    hold(period, alarm);
    if (!alarm->link)
        return;
    alarm->link->alarmed_sweep = period->sweeps;
    alarm->link->last = period->now;
}

static bool is_followed(const struct finding *finding)
{
    return finding->severity > SEVERITY_INFO || finding_is_cause(finding) ||
           finding->kind == FINDING_INTERFERENCE;
}

void period_note_findings(struct period *period, micros watched)
{
    const struct fabric *fabric = period->fabric;
    FOR_EACH (alarm, &period->open_alarms)
        if ((*alarm)->sweep < period->sweeps)
            (*alarm)->episodes.duration += watched;
    FOR_EACH (finding, &fabric->findings)
        if (!finding->ended && is_followed(finding))
            period_note_alarm(period, finding);
    /* A run's first sweep has no interval, and so cannot show that a fault has ended. */
    if (fabric->sweeps < 2)
        return;
    size_t kept = 0;
    FOR_EACH (each, &period->open_alarms) {
        struct period_alarm *alarm = *each;
        if (alarm->sweep < period->sweeps && is_still_missing(period, alarm))
            hold_missing(period, alarm);
        if (alarm->sweep == period->sweeps) {
            period->open_alarms.items[kept++] = alarm;
            continue;
        }
        alarm->is_open = false;
        alarm->episodes.last += watched;
        alarm->has_ended_alone |= !alarm->part_of;
    }
    period->open_alarms.count = kept;
}

const struct episodes *period_episodes(const struct period *period, const struct finding *finding)
{
    const struct period_alarm *alarm = u64_map_get(&period->alarms_by_key, finding->key);
    if (!alarm)
        return NULL;
    return &alarm->episodes;
}
