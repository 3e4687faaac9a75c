#include "core/findings/diagnose.h"

#include "core/base/sort_list.h"
#include "core/findings/findings.h"
#include "core/findings/incidents.h"
#include "core/findings/rules/access.h"
#include "core/findings/rules/rules.h"
#include "core/model/planes.h"
#include "core/model/update.h"

#include <stdlib.h>
#include <string.h>

/* The map leads from a key to the finding, for each alarm that holds. */
static struct u64_map index_alarms(const finding_list *list)
{
    struct u64_map alarms = {0};
    FOR_EACH (finding, list)
        if (finding->severity > SEVERITY_INFO && !finding->ended)
            u64_map_put(&alarms, finding->key, finding);
    return alarms;
}

static bool is_open_incident(const struct finding *finding)
{
    return finding && finding_is_incident(finding) && !finding->ended;
}

/* A fault of a cable is named by both of its ends. */
static struct text subject_of(const struct fabric *fabric, const struct finding *finding)
{
    if (kind_is(finding->kind, OF_CABLE) && finding->port && finding->peer)
        return finding_link(finding);
    return finding_explain(fabric, finding).where;
}

static struct event event_of(const struct fabric *fabric, enum event_kind kind,
                             const struct finding *finding)
{
    struct text text = kind == EVENT_FINDING_BEGAN ? finding_explain(fabric, finding).what
                                                   : subject_of(fabric, finding);
    struct event event = event_about(fabric, kind, finding->port, text.s);
    const struct port *place = finding_place(finding);
    if (place) {
        const struct port *peer = finding->peer ? finding->peer : place->peer;
        event.link = link_id_of(place, peer);
        event.cable = cable_id_of(place, peer);
    }
    event.severity = finding->severity;
    event.finding_key = finding->key;
    event.finding_kind = finding->kind;
    return event;
}

/* `successor` is the same finding now, if it still holds. */
static void emit_end(struct fabric *fabric, const struct finding *finding,
                     const struct finding *successor)
{
    struct event event = event_of(fabric, EVENT_FINDING_ENDED, finding);
    event.duration = fabric->now - finding->since;
    event.peak = finding->peak;
    if (successor)
        event.cause = successor->silenced ? EVENT_CAUSE_SILENCED : EVENT_CAUSE_MERGED;
    fabric_emit(fabric, &event, finding);
}

/* Emits an event for each incident that has ended or begun since the findings were `before`. */
static void emit_incident_events(struct fabric *fabric, const finding_list *before)
{
    struct u64_map old = index_alarms(before), current = index_alarms(&fabric->findings);
    FOR_EACH (finding, before) {
        const struct finding *successor = u64_map_get(&current, finding->key);
        if (is_open_incident(finding) && !is_open_incident(successor))
            emit_end(fabric, finding, successor);
    }
    FOR_EACH (finding, &fabric->findings) {
        if (is_open_incident(finding) && !is_open_incident(u64_map_get(&old, finding->key))) {
            struct event event = event_of(fabric, EVENT_FINDING_BEGAN, finding);
            fabric_emit(fabric, &event, finding);
        }
    }
    u64_map_free(&old);
    u64_map_free(&current);
}

/* A finding about a burst that lasted one interval stays this long, so that it can be read. */
#define HOLD_TIME (10 * SECOND)
/* A finding keeps its harm until that changes by this factor, so that rows hold still. */
#define IMPACT_SLACK 1.25F
/* A warning comes before an error only if it does more harm than a link that is down. */
#define LEAST_IMPACT_OF_AN_ERROR 1.1F

void fabric_select_ports(struct fabric *fabric)
{
    struct port_trigger triggers[FINDING_KIND_COUNT] = {0};
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        triggers[first_kind_of(finding_types[kind].rule)] = finding_types[kind].rule->trigger;
    index_end_sweep(fabric, triggers, COUNT_OF(triggers));
}

enum rule_stage { OF_LAYOUT, OF_STATE, OF_FINDINGS };

static enum rule_stage stage_of(const struct rule *rule)
{
    if (rule->rests_on_findings)
        return OF_FINDINGS;
    return rule->rests_on_layout ? OF_LAYOUT : OF_STATE;
}

static void run_rules_of(struct diagnosis *diagnosis, enum rule_stage stage)
{
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        const struct rule *rule = finding_types[kind].rule;
        if (stage_of(rule) != stage || first_kind_of(rule) != kind)
            continue;
        assert(stage != OF_LAYOUT || !rule->trigger.holds ||
               rule->trigger.when != ASK_AT_EVERY_SWEEP);
        diagnosis->ports = rule_ports(diagnosis->fabric, rule);
        rule->find(diagnosis);
    }
}

/* The rules that compare hosts with each other are slow, and seldom have anything new to see. */
static finding_list run_rules(struct fabric *fabric, enum scope scope)
{
    struct diagnosis diagnosis = {fabric, scope};
    if (!index_has_layout_findings(fabric)) {
        struct diagnosis of_layout = {fabric, scope};
        run_rules_of(&of_layout, OF_LAYOUT);
        index_keep_layout_findings(fabric, of_layout.found);
    }
    run_rules_of(&diagnosis, OF_STATE);
    FOR_EACH (finding, &fabric->index.layout_findings)
        VECTOR_ADD(&diagnosis.found, *finding);
    run_rules_of(&diagnosis, OF_FINDINGS);
    FOR_EACH (finding, &diagnosis.found)
        finding->ruled_out = rule_out(fabric, finding);
    return diagnosis.found;
}

/* What a link shows while we retrain it is our own doing. */
static void suppress_retraining(const struct fabric *fabric, finding_list *found)
{
    size_t kept = 0;
    FOR_EACH (finding, found) {
        const struct port *place =
            finding->related_port ? finding->related_port : finding_place(finding);
        const struct port *port = place ? fabric_port(fabric, port_key(place)) : NULL;
        if (!port || !port->outages.planned ||
            (finding->kind != FINDING_REROUTING && port->info.state == STATE_ACTIVE))
            found->items[kept++] = *finding;
    }
    found->count = kept;
}

/* Gives each finding its key, and drops any that a faulty source has made a rule raise twice. */
static struct u64_map index_by_key(finding_list *found)
{
    struct u64_map by_key = {0};
    size_t kept = 0;
    FOR_EACH (finding, found) {
        finding->key = finding_key(finding);
        if (u64_map_get(&by_key, finding->key))
            continue;
        found->items[kept] = *finding;
        u64_map_put(&by_key, finding->key, &found->items[kept++]);
    }
    found->count = kept;
    return by_key;
}

static enum congestion_role role_of(const struct finding *finding)
{
    if (finding->kind == FINDING_SLOW_RECEIVER)
        return CONGESTION_SLOW_HOST;
    if (finding->kind == FINDING_OVERSUBSCRIBED)
        return CONGESTION_FULL;
    return finding->kind == FINDING_CONGESTED ? CONGESTION_VICTIM : CONGESTION_NONE;
}

static void mark_alarmed_ports(struct fabric *fabric, const finding_list *found)
{
    index_clear_alarms(fabric);
    FOR_EACH (finding, found) {
        const struct port *port = finding->port;
        if (!port || finding->ended)
            continue;
        if (role_of(finding))
            index_add_congestion(fabric, port, role_of(finding));
        if (finding->severity == SEVERITY_INFO || finding->silenced)
            continue;
        index_add_alarm(fabric, port, FINDING_BIT(finding->kind), finding->severity);
        if (kind_is(finding->kind, ON_LINK) && port->peer)
            index_add_alarm(fabric, port->peer, FINDING_BIT(finding->kind), finding->severity);
    }
}

static bool is_held(const struct fabric *fabric, const struct finding *finding)
{
    return (finding_is_cause(finding) || finding->cause) &&
           fabric->now - finding->ended < HOLD_TIME;
}

static void inherit(struct finding *current, const struct finding *past)
{
    /* Old errors on record say nothing of when an alarm began. */
    if (!current->since && (current->severity > SEVERITY_INFO) == (past->severity > SEVERITY_INFO))
        current->since = past->since;
    if (current->since == past->since)
        current->since_wall = past->since_wall;
    current->peak = current->since == past->since ? past->peak : 0;
    if (current->impact < past->impact * IMPACT_SLACK &&
        past->impact < current->impact * IMPACT_SLACK)
        current->impact = past->impact;
}

/* What still holds keeps its age, and what has ended may stay a while. */
static void carry_over(const struct fabric *fabric, finding_list *found)
{
    VECTOR_RESERVE(found, found->count + fabric->findings.count); /* so that nothing moves */
    struct u64_map by_key = index_by_key(found);
    FOR_EACH (old, &fabric->findings) {
        struct finding *current = u64_map_get(&by_key, old->key), past = *old;
        past.ended = old->ended ? old->ended : fabric->now;
        if (current)
            inherit(current, &past);
        else if (past.ended && is_held(fabric, &past))
            VECTOR_ADD(found, past);
    }
    FOR_EACH (finding, found) {
        finding->since = finding->since ? finding->since : fabric->now;
        finding->since_wall = finding_since_wall(fabric, finding);
        finding->peak = fmaxf(finding->peak, finding_measure(finding));
    }
    u64_map_free(&by_key);
}

/* A finding and its parts, taken together. */
struct incident {
    const struct finding *whole;
    enum severity max_severity;
    float impact;
    uint32_t place;
};

static uint64_t by_kind_and_name(const struct finding *finding)
{
    return (uint64_t)finding->kind << 24 | (finding->port ? finding->port->rank & 0xFFFFFF : 0);
}

/* The bits of a float that is not negative rise as it does. */
static uint64_t by_impact(enum severity severity, const struct finding *finding, float impact)
{
    uint32_t bits;
    impact =
        severity == SEVERITY_ERROR ? fmaxf(impact, LEAST_IMPACT_OF_AN_ERROR + impact / 16) : impact;
    memcpy(&bits, &impact, sizeof bits);
    uint64_t tier = severity == SEVERITY_INFO ? 2 : finding->silenced;
    return (tier << 1 | (finding->ended != 0)) << 56 | (uint64_t)(~bits >> 8) << 32 |
           by_kind_and_name(finding);
}

/* Puts the incidents in order, and gives each finding's incident by the finding's index. */
static struct incident **rank_incidents(const finding_list *found, struct incident *incidents)
{
    struct incident **incident_of = allocate(found->count, sizeof *incident_of);
    struct u64_map by_key = {0};
    sort_list order = {0};
    for (size_t i = 0; i < found->count; i++) {
        incidents[i].whole = &found->items[i];
        if (!found->items[i].part_of)
            u64_map_put(&by_key, found->items[i].key, &incidents[i]);
    }
    for (size_t i = 0; i < found->count; i++) {
        const struct finding *finding = &found->items[i];
        struct incident *incident = incident_of[i] =
            finding->part_of ? u64_map_get(&by_key, finding->part_of) : &incidents[i];
        assert(incident);
        incident->max_severity = MAX(incident->max_severity, finding->severity);
        incident->impact += finding->impact;
    }
    for (struct incident *incident = incidents; incident < incidents + found->count; incident++)
        if (!incident->whole->part_of)
            VECTOR_ADD(&order, (struct sort_item){by_impact(incident->max_severity, incident->whole,
                                                            incident->impact),
                                                  incident});
    sort_list_sort(&order);
    for (size_t place = 0; place < order.count; place++)
        incidents[(const struct incident *)order.items[place].item - incidents].place = place;
    u64_map_free(&by_key);
    free(order.items);
    return incident_of;
}

/* Within an incident, the first finding of a kind on a cable speaks for the other planes. */
static void note_plane(struct u64_map *first_planes, struct finding *finding,
                       const struct finding *whole)
{
    finding->planes = PLANE_BIT(finding_plane(finding));
    finding->repeats_plane = false;
    if (!finding->planes)
        return;
    uint64_t key = DIGEST(finding_planes_digest(finding), whole->key, finding->kind,
                          finding->instance, finding->severity, finding->ended != 0);
    struct finding *first = u64_map_get(first_planes, key);
    if (!first) {
        u64_map_put(first_planes, key, finding);
    } else if (!(first->planes & finding->planes)) {
        first->planes |= finding->planes;
        finding->repeats_plane = true;
    }
}

static finding_list in_order(const finding_list *found)
{
    struct incident *incidents = allocate(found->count, sizeof *incidents),
                    **incident_of = rank_incidents(found, incidents);
    finding_list sorted = {0};
    sort_list order = {0};
    for (size_t i = 0; i < found->count; i++) {
        const struct finding *finding = &found->items[i];
        uint64_t key = (uint64_t)incident_of[i]->place << 33 | (uint64_t)(finding->part_of != 0)
                                                                   << 32;
        VECTOR_ADD(&order, (struct sort_item){key | by_kind_and_name(finding), finding});
    }
    sort_list_sort(&order);
    struct u64_map first_planes = {0};
    struct finding *whole = VECTOR_RESERVE(&sorted, order.count);
    FOR_EACH (entry, &order) {
        struct finding *finding = &sorted.items[sorted.count++];
        *finding = *(const struct finding *)entry->item;
        whole = finding->part_of ? whole : finding;
        finding->same_kind_count = 0;
        finding->parts = whole->parts = finding - whole;
        note_plane(&first_planes, finding, whole);
        whole->same_kind_count +=
            finding != whole && finding->kind == whole->kind && !finding->repeats_plane;
    }
    u64_map_free(&first_planes);
    free(order.items);
    free(incident_of);
    free(incidents);
    return sorted;
}

static void finalize_findings(struct fabric *fabric, finding_list *found, bool logs)
{
    finding_list before = fabric->findings;
    drop_findings_of_unseen(found);
    silence_findings(fabric, found);
    join_findings(fabric, found);
    mark_alarmed_ports(fabric, found);
    fabric->findings = in_order(found);
    if (logs && source_traits(fabric)->has_clock)
        emit_incident_events(fabric, &before);
    free(before.items);
    free(found->items);
    fabric->version++;
}

void fabric_diagnose(struct fabric *fabric, enum scope scope)
{
    finding_list found = run_rules(fabric, scope);
    if (fabric->is_retraining)
        suppress_retraining(fabric, &found);
    carry_over(fabric, &found);
    finalize_findings(fabric, &found, scope == SCOPE_INTERVAL);
}

void fabric_replace_findings(struct fabric *fabric, finding_list *found)
{
    finalize_findings(fabric, found, false);
}

static void refinalize(struct fabric *fabric, bool with_ended)
{
    finding_list kept = {0};
    FOR_EACH (finding, &fabric->findings) {
        struct finding copy = *finding;
        copy.part_of = copy.ended ? copy.part_of : 0;
        if (with_ended || !copy.ended)
            VECTOR_ADD(&kept, copy);
    }
    finalize_findings(fabric, &kept, true);
}

void fabric_forget_ended(struct fabric *fabric)
{
    refinalize(fabric, false);
}

void fabric_apply_ignored(struct fabric *fabric)
{
    refinalize(fabric, true);
}

void fabric_restore_findings(struct fabric *fabric)
{
    fabric->findings.count = 0;
    finding_list kept = {0}, raised = run_rules(fabric, SCOPE_INTERVAL);
    struct u64_map found = index_by_key(&raised);
    FOR_EACH (old, &fabric->restored) {
        struct finding *current = old->port ? old : u64_map_get(&found, old->key);
        if (!current)
            continue;
        current->since = old->since;
        current->since_wall = old->since_wall;
        current->impact = old->impact;
        current->peak = old->peak;
        if (!current->ended)
            current->ruled_out = rule_out(fabric, current);
        VECTOR_ADD(&kept, *current);
    }
    u64_map_free(&found);
    found = index_by_key(&kept);
    u64_map_free(&found);
    free(raised.items);
    fabric->restored.count = 0;
    finalize_findings(fabric, &kept, false);
}
