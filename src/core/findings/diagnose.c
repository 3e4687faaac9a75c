#include "core/findings/diagnose.h"

#include "core/findings/findings.h"
#include "core/findings/incidents.h"
#include "core/findings/ruled_out.h"
#include "core/findings/rules/access.h"
#include "core/findings/rules/rules.h"
#include "core/model/update.h"

#include <stdlib.h>

/* A finding about a burst that lasted one interval stays this long, so that it can be read. */
#define HOLD_TIME (10 * SECOND)
/* A finding keeps its harm until that changes by this factor, so that rows hold still. */
#define IMPACT_SLACK 1.25F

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
        finding->ruled_out = rule_out(fabric, finding, scope);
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
        if (!port || !port_outages(port)->planned ||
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

static void finalize_findings(struct fabric *fabric, finding_list *found, bool logs)
{
    finding_list before = fabric->findings;
    drop_findings_of_unseen(found);
    silence_findings(fabric, found);
    join_findings(fabric, found);
    mark_alarmed_ports(fabric, found);
    fabric->findings = findings_in_order(found);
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
            current->ruled_out = rule_out(fabric, current, SCOPE_INTERVAL);
        VECTOR_ADD(&kept, *current);
    }
    u64_map_free(&found);
    found = index_by_key(&kept); /* This drops any that a damaged key frame has twice. */
    u64_map_free(&found);
    free(raised.items);
    fabric->restored.count = 0;
    finalize_findings(fabric, &kept, false);
}
