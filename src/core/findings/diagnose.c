#include "core/findings/diagnose.h"

#include "core/base/order.h"
#include "core/findings/incidents.h"
#include "core/findings/rules/rules.h"
#include "core/model/update.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Long enough to read a finding about a burst that lasted one interval. */
#define LINGER (10 * SECOND)
/* A finding keeps its harm until that changes by this factor, so that rows hold still. */
#define HARM_SLACK 1.25F
/* A warning comes before an error only if it does more harm than a link that is down. */
#define LEAST_HARM_OF_AN_ERROR 1.1F

static void run_finders_of(struct diagnosis *diagnosis, bool of_layout)
{
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        int first = 0;
        while (finding_types[first].find != finding_types[kind].find)
            first++;
        assert(kind_is(kind, OF_LAYOUT) == kind_is(first, OF_LAYOUT));
        if (first == kind && kind_is(kind, OF_LAYOUT) == of_layout)
            finding_types[kind].find(diagnosis);
    }
}

/* The rules that compare every host with its like are slow, and seldom have anything new to see. */
static finding_list run_finders(struct fabric *fabric, enum scope scope)
{
    struct diagnosis diagnosis = {fabric, scope};
    if (fabric->judged != fabric_layout(fabric)) {
        struct diagnosis of_layout = {fabric, scope};
        run_finders_of(&of_layout, true);
        free(fabric->standing.items);
        fabric->standing = of_layout.found;
        fabric->judged = fabric_layout(fabric);
    }
    run_finders_of(&diagnosis, false);
    FOR_EACH (finding, &fabric->standing)
        VECTOR_ADD(&diagnosis.found, *finding);
    return diagnosis.found;
}

/* What a link shows while we retrain it is our own doing. */
static void excuse_retraining(const struct fabric *fabric, finding_list *found)
{
    size_t kept = 0;
    FOR_EACH (finding, found) {
        const struct port *place = finding->owner ? finding->owner : finding_place(finding);
        const struct port *port = place ? fabric_port(fabric, port_key(place)) : NULL;
        if (!port || !port->outages.planned ||
            (finding->kind != FINDING_REROUTING && port->info.state == STATE_ACTIVE))
            found->items[kept++] = *finding;
    }
    found->count = kept;
}

/* Gives each finding its key, and drops any that a faulty source has made a rule raise twice. */
static struct guid_map index_by_key(finding_list *found)
{
    struct guid_map by_key = {0};
    size_t kept = 0;
    FOR_EACH (finding, found) {
        finding->key = finding_key(finding);
        if (guid_map_get(&by_key, finding->key))
            continue;
        found->items[kept] = *finding;
        guid_map_put(&by_key, finding->key, &found->items[kept++]);
    }
    found->count = kept;
    return by_key;
}

static enum congestion_role role_of(const struct finding *finding)
{
    return finding->kind == FINDING_SLOW_RECEIVER    ? CONGESTION_SLOW_HOST
           : finding->kind == FINDING_OVERSUBSCRIBED ? CONGESTION_FULL
           : finding->kind == FINDING_CONGESTED      ? CONGESTION_VICTIM
                                                     : CONGESTION_NONE;
}

/* Gives the port, which the next diagnosis will clear again. */
static struct port *flag(struct fabric *fabric, const struct port *port)
{
    return VECTOR_ADD(&fabric->flagged, fabric->ports.items[port->index]);
}

static void raise_alarm(struct port *port, const struct finding *finding)
{
    port->alarms |= FINDING_BIT(finding->kind);
    port->gravity = GREATER(port->gravity, finding->severity);
}

static void flag_ports(struct fabric *fabric, const finding_list *found)
{
    FOR_EACH_PORT_IN (port, &fabric->flagged) {
        port->alarms = port->gravity = 0;
        port->congestion = CONGESTION_NONE;
    }
    fabric->flagged.count = 0;
    FOR_EACH (finding, found) {
        if (role_of(finding) && !finding->ended) {
            struct port *port = flag(fabric, finding->port);
            port->congestion = GREATER(port->congestion, role_of(finding));
        }
        if (!finding->port || finding->severity == SEVERITY_INFO || finding->silenced ||
            finding->ended)
            continue;
        raise_alarm(flag(fabric, finding->port), finding);
        if (kind_is(finding->kind, ON_LINK) && finding->port->peer)
            raise_alarm(flag(fabric, finding->port->peer), finding);
    }
}

static bool lingers(const struct fabric *fabric, const struct finding *finding)
{
    if (fabric->policy->remembers &&
        (finding_is_cause(finding) || finding->severity > SEVERITY_INFO))
        return true;
    return (finding_is_cause(finding) || finding->cause) && fabric->now - finding->ended < LINGER;
}

static void inherit(const struct fabric *fabric, struct finding *current,
                    const struct finding *past)
{
    if (fabric->policy->remembers && current->severity < past->severity) {
        *current = *past;
        return;
    }
    /* Old errors on record say nothing of when an alarm began. */
    if (!current->since && (current->severity > SEVERITY_INFO) == (past->severity > SEVERITY_INFO))
        current->since = past->since;
    current->peak = current->since == past->since ? past->peak : 0;
    if (current->harm < past->harm * HARM_SLACK && past->harm < current->harm * HARM_SLACK)
        current->harm = past->harm;
}

/* What still holds keeps its age, and what has ended may stay a while. */
static void carry_over(const struct fabric *fabric, finding_list *found)
{
    VECTOR_RESERVE(found, found->count + fabric->findings.count); /* so that nothing moves */
    struct guid_map by_key = index_by_key(found);
    FOR_EACH (old, &fabric->findings) {
        struct finding *current = guid_map_get(&by_key, old->key), past = *old;
        past.ended = old->ended ? old->ended : fabric->now;
        if (current)
            inherit(fabric, current, &past);
        else if (past.ended && lingers(fabric, &past))
            VECTOR_ADD(found, past);
    }
    FOR_EACH (finding, found) {
        finding->since = finding->since ? finding->since : fabric->now;
        finding->peak = fmaxf(finding->peak, finding_measure(finding));
    }
    guid_map_free(&by_key);
}

/* A finding and its parts, taken together. */
struct family {
    const struct finding *whole;
    enum severity gravest;
    float harm;
    uint32_t place;
};

static uint64_t by_kind_and_name(const struct finding *finding)
{
    return (uint64_t)finding->kind << 24 | (finding->port ? finding->port->rank & 0xFFFFFF : 0);
}

/* The bits of a float that is not negative rise as it does. */
static uint64_t by_harm(enum severity severity, const struct finding *finding, float harm)
{
    uint32_t bits;
    harm = severity == SEVERITY_ERROR ? fmaxf(harm, LEAST_HARM_OF_AN_ERROR + harm / 16) : harm;
    memcpy(&bits, &harm, sizeof bits);
    uint64_t standing = severity == SEVERITY_INFO ? 2 : finding->silenced;
    return (standing << 1 | (finding->ended != 0)) << 56 | (uint64_t)(~bits >> 8) << 32 |
           by_kind_and_name(finding);
}

/* By the index of each finding: its whole's family, which has its place among the families. */
static struct family **rank_families(const finding_list *found, struct family *families)
{
    struct family **family_of = allocate(found->count, sizeof *family_of);
    struct guid_map by_key = {0};
    ranking order = {0};
    for (size_t i = 0; i < found->count; i++) {
        families[i].whole = &found->items[i];
        if (!found->items[i].part_of)
            guid_map_put(&by_key, found->items[i].key, &families[i]);
    }
    for (size_t i = 0; i < found->count; i++) {
        const struct finding *finding = &found->items[i];
        struct family *family = family_of[i] =
            finding->part_of ? guid_map_get(&by_key, finding->part_of) : &families[i];
        assert(family);
        family->gravest = GREATER(family->gravest, finding->severity);
        family->harm += finding->harm;
    }
    for (struct family *family = families; family < families + found->count; family++)
        if (!family->whole->part_of)
            VECTOR_ADD(&order, (struct ranked){
                                   by_harm(family->gravest, family->whole, family->harm), family});
    order_sort(&order);
    for (size_t place = 0; place < order.count; place++)
        families[(const struct family *)order.items[place].item - families].place = place;
    guid_map_free(&by_key);
    free(order.items);
    return family_of;
}

static finding_list in_order(const finding_list *found)
{
    struct family *families = allocate(found->count, sizeof *families),
                  **family_of = rank_families(found, families);
    finding_list sorted = {0};
    ranking order = {0};
    for (size_t i = 0; i < found->count; i++) {
        const struct finding *finding = &found->items[i];
        uint64_t key = (uint64_t)family_of[i]->place << 33 | (uint64_t)(finding->part_of != 0)
                                                                 << 32;
        VECTOR_ADD(&order, (struct ranked){key | by_kind_and_name(finding), finding});
    }
    order_sort(&order);
    struct finding *whole = VECTOR_RESERVE(&sorted, order.count);
    FOR_EACH (entry, &order) {
        struct finding *finding = &sorted.items[sorted.count++];
        *finding = *(const struct finding *)entry->item;
        whole = finding->part_of ? whole : finding;
        finding->kin = 0;
        finding->parts = whole->parts = finding - whole;
        whole->kin += finding != whole && finding->kind == whole->kind;
    }
    free(order.items);
    free(family_of);
    free(families);
    return sorted;
}

static struct guid_map index_incidents(const finding_list *list)
{
    struct guid_map incidents = {0};
    FOR_EACH (finding, list)
        if (finding_is_incident(finding) && !finding->ended)
            guid_map_put(&incidents, finding->key, finding);
    return incidents;
}

static const char *fate_of(const struct fabric *fabric, const struct finding *old)
{
    FOR_EACH (finding, &fabric->findings)
        if (finding->key == old->key && !finding->ended && finding->severity > SEVERITY_INFO)
            return finding->silenced ? "Silenced" : "Now part of a larger incident";
    return "Ended";
}

static void log_incidents(struct fabric *fabric, const finding_list *before)
{
    struct guid_map old = index_incidents(before), current = index_incidents(&fabric->findings);
    FOR_EACH (finding, before)
        if (guid_map_get(&old, finding->key) && !guid_map_get(&current, finding->key))
            fabric_log(fabric, EVENT_FINDING_ENDED, finding->port, "%s after %s%s%s: %s",
                       fate_of(fabric, finding),
                       text_duration(GREATER(fabric->now - finding->since, SECOND)).s,
                       finding_peak_text(finding).length ? ", with a peak of " : "",
                       finding_peak_text(finding).s, finding_explain(fabric, finding).what.s);
    FOR_EACH (finding, &fabric->findings)
        if (guid_map_get(&current, finding->key) && !guid_map_get(&old, finding->key))
            fabric_log(fabric, EVENT_FINDING_BEGAN, finding->port, "%s",
                       finding_explain(fabric, finding).what.s);
    guid_map_free(&old);
    guid_map_free(&current);
}

static void settle(struct fabric *fabric, finding_list *found, bool logs)
{
    finding_list before = fabric->findings;
    silence_findings(fabric, found);
    join_findings(fabric, found);
    flag_ports(fabric, found);
    fabric->findings = in_order(found);
    if (logs && fabric->origin.kind != ORIGIN_FILES)
        log_incidents(fabric, &before);
    free(before.items);
    free(found->items);
    fabric->version++;
}

void fabric_diagnose(struct fabric *fabric, enum scope scope)
{
    finding_list found = run_finders(fabric, scope);
    if (fabric->is_retraining)
        excuse_retraining(fabric, &found);
    carry_over(fabric, &found);
    settle(fabric, &found, scope == SCOPE_INTERVAL);
}

static void resettle(struct fabric *fabric, bool with_ended)
{
    finding_list kept = {0};
    FOR_EACH (finding, &fabric->findings) {
        struct finding copy = *finding;
        copy.part_of = copy.ended ? copy.part_of : 0;
        if (with_ended || !copy.ended)
            VECTOR_ADD(&kept, copy);
    }
    settle(fabric, &kept, true);
}

void fabric_forget_ended(struct fabric *fabric)
{
    resettle(fabric, false);
}

void fabric_apply_ignored(struct fabric *fabric)
{
    resettle(fabric, true);
}

void fabric_recall_findings(struct fabric *fabric)
{
    fabric->findings.count = 0;
    finding_list kept = {0}, raised = run_finders(fabric, SCOPE_INTERVAL);
    struct guid_map found = index_by_key(&raised);
    FOR_EACH (old, &fabric->recalled) {
        struct finding *current = old->port ? old : guid_map_get(&found, old->key);
        if (!current)
            continue;
        current->since = old->since;
        current->harm = old->harm;
        current->peak = old->peak;
        VECTOR_ADD(&kept, *current);
    }
    guid_map_free(&found);
    found = index_by_key(&kept);
    guid_map_free(&found);
    free(raised.items);
    fabric->recalled.count = 0;
    settle(fabric, &kept, false);
}
