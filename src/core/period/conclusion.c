/* Puts a period's sums into a copy of the fabric, so that every report can read them as usual. */
#include "core/findings/diagnose.h"
#include "core/findings/incidents.h"
#include "core/findings/rules/rules.h"
#include "core/model/update.h"
#include "core/period/period.h"
#include "core/period/records.h"

#include <stdlib.h>
#include <string.h>

/* A port that the last run never saw is listed as out of reach. */
static void restore_port(struct fabric *fabric, const struct period_port *record)
{
    const struct former_port *former = record->former;
    bool is_new_node = !fabric_node(fabric, record->key.guid);
    bool is_new_port = !fabric_port(fabric, record->key);
    struct port *port = fabric_ensure_port(fabric, record->key);
    if (!port)
        return;
    if (is_new_node) {
        port->node->info = former->node;
        port->node->replaced = port->replaced = former->was_replaced;
        memcpy(port->node->description, former->description, sizeof former->description);
        index_node_identified(fabric, port->node);
        node_rename(fabric, port->node);
    }
    if (is_new_port) {
        port->info = former->info;
        port->out_of_reach = true;
    }
    port->was_up |= former->was_up;
    if (former->has_counters && !port->activity) {
        port->activity = NEW(struct activity);
        port->activity->counter_state = former->counters;
        counter_state_unshare(&port->activity->counter_state);
    }
}

static void restore_ports(const struct period *period, struct fabric *fabric)
{
    FOR_EACH (record, &period->ports)
        if ((*record)->former)
            restore_port(fabric, *record);
    FOR_EACH (each, &period->ports) {
        const struct period_port *record = *each;
        struct port *port = fabric_port(fabric, record->key);
        struct port *peer = record->former ? fabric_port(fabric, record->former->peer) : NULL;
        if (port && peer && peer != port && !port->peer && !peer->peer) {
            port->peer = peer;
            peer->peer = port;
        }
        if (!port || !port->activity)
            continue;
        port->activity->peaks = record->peaks;
        counter_state_set_since_mark(&port->activity->counter_state, &record->totals);
    }
    index_mark_stale(fabric, STALE_ORDER);
    index_update_order(fabric);
}

static void shift(micros *time, micros by)
{
    if (*time)
        *time += by;
}

/* The finding may be from an earlier run, which had another steady clock. */
static void shift_evidence(struct finding *finding, micros by)
{
    finding_set kind = FINDING_BIT(finding->kind);
    union evidence *evidence = &finding->evidence;
    if (kind & (KIND(PHYSICAL_ERRORS) | KIND(DISCARDS))) {
        shift(&evidence->errors.last, by);
    } else if (kind & OUTAGE_FINDINGS) {
        shift(&evidence->outage.last, by);
    } else if (kind & LOSS_FINDINGS) {
        shift(&evidence->loss.downtime.since, by);
        shift(&evidence->loss.downtime.until, by);
    } else if (finding_unresponsive(finding)) {
        shift(&evidence->unresponsive.since, by);
    }
}

/* It fails if the fabric had no room for one of the finding's ports. */
static bool restore_finding(const struct period *period, const struct fabric *fabric,
                            const struct period_alarm *alarm, struct finding *finding)
{
    const struct port **fields[FINDING_PORTS];
    *finding = alarm->finding;
    finding_port_fields(finding, fields);
    for (int i = 0; i < FINDING_PORTS; i++)
        if (alarm->ports[i] && !(*fields[i] = fabric_port(fabric, alarm->ports[i]->key)))
            return false;
    shift_evidence(finding, alarm->offset - period->offset);
    finding->part_of = 0;
    if (alarm->is_open)
        return true;
    finding->ended = alarm->episodes.last - period->offset;
    if (!finding->ended)
        finding->ended = 1;
    if (!alarm->has_ended_alone)
        finding->part_of = alarm->part_of;
    if (FINDING_BIT(finding->kind) & LOSS_FINDINGS && !finding->evidence.loss.downtime.until) {
        finding->evidence.loss.downtime.until = finding->ended;
        finding->evidence.loss.links_down = 0;
    }
    return true;
}

static void put_error_totals(const struct period_alarm *alarm, struct finding *finding,
                             const struct policy *policy)
{
    const struct period_port *record = alarm->ports[0];
    struct error_evidence *errors = &finding->evidence.errors;
    if (!record || !finding->port->activity)
        return;
    if (finding->kind == FINDING_DISCARDS) {
        uint64_t all = record->totals.count[XMIT_DISCARDS];
        if (all > record->suppressed_discards)
            errors->count[XMIT_DISCARDS] = (float)(all - record->suppressed_discards);
        return;
    }
    FOR_EACH_COUNTER (counter, policy_checked_errors(policy) & ~COUNTER_BIT(XMIT_DISCARDS)) {
        if (record->totals.count[counter] <= policy->error_threshold[counter])
            continue;
        errors->counters |= COUNTER_BIT(counter);
        errors->count[counter] = (float)record->totals.count[counter];
    }
}

/* Amounts become those of the whole period, and states those at its end. */
static void put_totals(const struct period *period, const struct period_alarm *alarm,
                       struct finding *finding)
{
    finding_set kind = FINDING_BIT(finding->kind);
    finding->since = alarm->since - period->offset;
    finding->since_wall = alarm->since_wall;
    finding->severity = alarm->finding.severity;
    finding->peak = alarm->finding.peak;
    if (kind & (KIND(PHYSICAL_ERRORS) | KIND(DISCARDS)))
        put_error_totals(alarm, finding, period->fabric->policy);
    if (!(kind & OUTAGE_FINDINGS) || !finding->port)
        return;
    const struct period_link *link = period_link_at(period, finding);
    struct outage_evidence *outage = &finding->evidence.outage;
    outage->is_of_period = link && link->drops;
    if (outage->is_of_period)
        outage->count = MIN(link->drops, UINT32_MAX);
    outage->is_up = port_has_link(finding->port);
}

/* A link that flapped went down too, which is no second fault. */
static bool became_flap(const struct period *period, const struct finding *finding)
{
    if (finding->kind != FINDING_LINK_DOWN || !finding->ended)
        return false;
    struct finding flap = *finding;
    flap.kind = FINDING_LINK_FLAP;
    return u64_map_get(&period->alarms_by_key, finding_key(&flap));
}

static finding_list gather_findings(const struct period *period, const struct fabric *fabric)
{
    finding_list found = {0};
    struct u64_map present = {0};
    FOR_EACH (each, &fabric->findings) {
        struct period_alarm *alarm = u64_map_get(&period->alarms_by_key, each->key);
        struct finding finding = *each;
        bool is_alarm = finding.severity > SEVERITY_INFO;
        if (finding.ended || (alarm && !is_alarm))
            continue;
        if (alarm) {
            put_totals(period, alarm, &finding);
            u64_map_put(&present, finding.key, alarm);
        }
        finding.part_of = 0;
        VECTOR_ADD(&found, finding);
    }
    FOR_EACH (alarm, &period->alarms) {
        struct finding finding;
        if (u64_map_get(&present, (*alarm)->finding.key) ||
            !restore_finding(period, fabric, *alarm, &finding) || became_flap(period, &finding))
            continue;
        put_totals(period, *alarm, &finding);
        VECTOR_ADD(&found, finding);
    }
    u64_map_free(&present);
    return found;
}

static bool leads_before(const struct finding *a, const struct finding *b)
{
    if (!a->ended != !b->ended)
        return !a->ended;
    return a->severity > b->severity;
}

/* It is 0 if the finding is of no link. */
static uint64_t cable_of(const struct period *period, const struct finding *finding)
{
    const struct period_link *link = period_link_at(period, finding);
    return link && finding_plane(finding) ? finding_planes_digest(finding) : (uintptr_t)link;
}

/* The rules join only what holds at one time, but a link's earlier faults are the same cable's. */
static void join_ended_by_link(const struct period *period, finding_list *found)
{
    struct u64_map primaries = {0};
    FOR_EACH (finding, found) {
        const struct period_alarm *alarm = u64_map_get(&period->alarms_by_key, finding->key);
        uint64_t link = cable_of(period, finding);
        if (!alarm || !link || finding->silenced || finding->part_of ||
            (!finding->ended && alarm->part_of))
            continue;
        const struct finding *primary = u64_map_get(&primaries, link);
        if (!primary || leads_before(finding, primary))
            u64_map_put(&primaries, link, finding);
    }
    FOR_EACH (finding, found) {
        uint64_t link = cable_of(period, finding);
        if (!link || !finding->ended || finding->part_of || finding->silenced)
            continue;
        const struct finding *primary = u64_map_get(&primaries, link);
        if (primary && primary != finding)
            finding->part_of = primary->key;
    }
    u64_map_free(&primaries);
}

static void run_rule(struct diagnosis *diagnosis, const struct rule *rule)
{
    diagnosis->ports = rule_ports(diagnosis->fabric, rule);
    rule->find(diagnosis);
}

/* A mark begins one job's run. The averages of many jobs would show congestion that never was. */
static finding_list judge_traffic(const struct period *period, const struct fabric *fabric)
{
    struct diagnosis diagnosis = {fabric, SCOPE_MARK};
    if (period->is_marked)
        run_rule(&diagnosis, &congestion_rule);
    run_rule(&diagnosis, &straggler_rule);
    return diagnosis.found;
}

/* What an interval has shown comes first, since only that can tell whether it still holds. */
static void add_findings_of_whole(const struct period *period, const struct fabric *fabric,
                                  finding_list *found)
{
    finding_list of_whole = judge_traffic(period, fabric);
    struct u64_map by_key = {0};
    VECTOR_RESERVE(found, found->count + of_whole.count);
    FOR_EACH (finding, found)
        u64_map_put(&by_key, finding->key, finding);
    FOR_EACH (finding, &of_whole) {
        finding->key = finding_key(finding);
        finding->since = fabric->marked;
        const struct finding *cause = NULL;
        if (finding->cause) {
            struct finding root = {.kind = FINDING_SLOW_RECEIVER, .port = finding->cause};
            cause = u64_map_get(&by_key, finding_key(&root));
            root.kind = FINDING_OVERSUBSCRIBED;
            if (!cause)
                cause = u64_map_get(&by_key, finding_key(&root));
        }
        if (cause && cause->ended) {
            finding->ended = cause->ended;
            finding->part_of = cause->key;
        }
        if (u64_map_get(&by_key, finding->key))
            continue;
        found->items[found->count] = *finding;
        u64_map_put(&by_key, finding->key, &found->items[found->count++]);
    }
    u64_map_free(&by_key);
    free(of_whole.items);
}

const struct fabric *period_conclude(struct period *period, bool judges_traffic)
{
    fabric_free(period->conclusion);
    struct fabric *fabric = period->conclusion = fabric_snapshot(period->fabric);
    fabric->event_sink = (struct event_sink){0};
    if (!period->has_offset) {
        /* The last run ended before its first sweep, so the period ends with the run before. */
        fabric->sweep = period->sweep;
        fabric->sweeps = MIN(period->sweeps, 1);
        fabric->now = period->now - period->offset;
        fabric->wall_offset = period->sweep.wall - fabric->now;
    }
    fabric->marked = period->began - period->offset;
    if (!period->is_marked)
        fabric->started = fabric->marked;
    restore_ports(period, fabric);
    FOR_EACH (record, &period->ports)
        fabric->has_interval |= (*record)->totals.known != 0;
    fabric->has_counters |= fabric->has_interval;
    finding_list found = gather_findings(period, fabric);
    join_ended_by_link(period, &found);
    if (judges_traffic)
        add_findings_of_whole(period, fabric, &found);
    fabric_replace_findings(fabric, &found);
    return fabric;
}
