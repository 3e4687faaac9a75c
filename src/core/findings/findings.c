#include "core/findings/findings.h"

#include "core/model/host.h"
#include "core/model/names.h"
#include "core/model/planes.h"

#include <string.h>

/* The key rests on the kind's name, since its number changes when a row is added. */
uint64_t finding_key(const struct finding *finding)
{
    const char *name = finding_types[finding->kind].name;
    const struct port *place = finding_place(finding);
    uint64_t parts[] = {digest_of(name, strlen(name)), place ? place->node->guid : 0,
                        place ? place->number : 0, finding->instance};
    return digest_of(parts, sizeof parts);
}

micros finding_since_wall(const struct fabric *fabric, const struct finding *finding)
{
    if (finding->since_wall)
        return finding->since_wall;
    return fabric_wall(fabric, finding->since);
}

struct text finding_id(const struct finding *finding)
{
    const struct port *place = finding_place(finding);
    struct text id = text_of("%s", finding_types[finding->kind].name);
    if (place)
        text_add(&id, ":%s/%u", text_guid(place->node->guid).s, place->number);
    if (finding->instance)
        text_add(&id, ":%u", finding->instance);
    return id;
}

/* People know a host's link by its host. */
static struct text usual_where(const struct finding *finding)
{
    const struct port *place = finding_place(finding);
    if (!place)
        return text_of("the fabric");
    const struct port *peer = finding->port ? finding->peer : place->peer;
    if (kind_is(finding->kind, ON_LINK) && peer && node_is_host(peer->node))
        return port_label(peer);
    if (!place->number)
        return chassis_label(place->node);
    return port_label(place);
}

static bool is_listed(const struct fabric *fabric, const struct finding *finding)
{
    uintptr_t offset = (uintptr_t)finding - (uintptr_t)fabric->findings.items;
    return offset < fabric->findings.count * sizeof *finding;
}

size_t finding_listed_parts(const struct fabric *fabric, const struct finding *finding)
{
    return is_listed(fabric, finding) && !finding->part_of ? finding->parts : 0;
}

struct text finding_jobs(const struct fabric *fabric, const struct finding *finding)
{
    struct text jobs = {0};
    if (!fabric->has_jobs || finding->ended || finding->severity == SEVERITY_INFO)
        return jobs;
    for (size_t i = 0; i <= finding_listed_parts(fabric, finding); i++) {
        const struct port *link =
            finding[i].related_port ? finding[i].related_port : finding[i].port;
        if (link && link_host(link))
            jobs_merge(&jobs, host_jobs(link_host(link)).s);
    }
    return jobs;
}

static unsigned all_planes_of(const struct finding *finding)
{
    const struct port *place = finding_place(finding);
    unsigned planes = place->cable_planes;
    if (!planes && finding->reference_port)
        planes = finding->reference_port->cable_planes;
    FOR_EACH_CHIP (chip, place->node)
        planes |= place->number ? 0 : PLANE_BIT(chip->plane);
    return planes;
}

/* The rules word a fault as the cable's or the switch's, and this says how much of it is meant. */
static void explain_planes(const struct finding *finding, struct explanation *out)
{
    const finding_set of_whole_cables = KIND(DEGRADED_WIDTH) | KIND(HOST_DOWN) |
                                        KIND(UNEVEN_LINKS) | KIND(STRAGGLER) | KIND(WRONG_RAIL) |
                                        KIND(SUSPECT_SWITCH) | KIND(FIRMWARE_MISMATCH);
    bool is_of_plan = !finding->reference_port &&
                      FINDING_BIT(finding->kind) & (KIND(MISSING_LINK) | KIND(CHANGED_LINK));
    unsigned planes = finding->planes | PLANE_BIT(finding_plane(finding));
    if (!finding_plane(finding) || FINDING_BIT(finding->kind) & of_whole_cables || is_of_plan)
        return;
    if (__builtin_popcount(planes) > 1 && planes == all_planes_of(finding)) {
        text_add(&out->what, " This is on all %d planes.", __builtin_popcount(planes));
        return;
    }
    text_add(&out->what, " This is on %s.", planes_text(planes).s);
    out->brief = text_of("%s: %s", planes_text(planes).s, out->brief.s);
}

/* This is what the finding's rule says of it, whatever incident it belongs to. */
static struct explanation explain_alone(const struct fabric *fabric, const struct finding *finding)
{
    struct explanation explanation = {0};
    finding_types[finding->kind].explain(fabric, finding, &explanation);
    assert(explanation.what.length && explanation.next.length);
    if (!explanation.brief.length)
        explanation.brief = text_of("%s", finding_types[finding->kind].title);
    if (!explanation.where.length)
        explanation.where = usual_where(finding);
    explain_planes(finding, &explanation);
    struct text ruled_out = ruled_out_text(finding->ruled_out);
    if (ruled_out.length)
        text_join(&explanation.next, " ", ruled_out.s);
    return explanation;
}

/* A module or the firmware may name the cause of a link's fault. Otherwise this is NULL. */
static const struct finding *part_with_cause(const struct fabric *fabric,
                                             const struct finding *whole)
{
    const finding_set name_causes = KIND(CABLE_ALARM) | KIND(LINK_STATUS);
    if (!kind_is(whole->kind, OF_CABLE) || FINDING_BIT(whole->kind) & name_causes)
        return NULL;
    for (size_t i = 1; i <= finding_listed_parts(fabric, whole); i++)
        if (FINDING_BIT(whole[i].kind) & name_causes)
            return &whole[i];
    return NULL;
}

/* An incident has one piece of advice, so that its parts can neither repeat nor contradict it. */
static void advise_as_incident(const struct fabric *fabric, const struct finding *finding,
                               struct explanation *out)
{
    const struct finding *cause = part_with_cause(fabric, finding);
    if (cause) {
        out->next = explain_alone(fabric, cause).next;
    } else if (finding->part_of && is_listed(fabric, finding)) {
        struct explanation whole = explain_alone(fabric, finding_primary(finding));
        out->next = text_of("See %s (%s), which this is part of.", whole.where.s,
                            finding_types[finding_primary(finding)->kind].title);
    }
}

struct explanation finding_explain(const struct fabric *fabric, const struct finding *finding)
{
    struct explanation explanation = explain_alone(fabric, finding);
    advise_as_incident(fabric, finding, &explanation);
    /* These kinds are worded in the past tense, and give their own times. */
    const finding_set of_the_past = KIND(LINK_DOWN) | KIND(HOST_DOWN) | KIND(SWITCH_LOST);
    if (finding->ended && !(FINDING_BIT(finding->kind) & of_the_past))
        text_add(&explanation.what, " This ended %s ago.",
                 text_duration(MAX(fabric->now - finding->ended, SECOND)).s);
    struct text jobs = finding_jobs(fabric, finding);
    if (jobs.length) {
        text_add(&explanation.what, " It affects %s.", jobs_text(jobs.s, 3).s);
        text_join(&explanation.impact, ", ", jobs_text(jobs.s, 1).s);
    }
    return explanation;
}

static struct measure measure_of(const struct finding *finding)
{
    const struct rule *rule = finding_types[finding->kind].rule;
    return rule->measure ? rule->measure(finding) : (struct measure){0};
}

float finding_measure(const struct finding *finding)
{
    return measure_of(finding).value;
}

struct text finding_peak_text(const struct finding *finding)
{
    struct measure measure = measure_of(finding);
    if (!measure.unit || !(finding->peak > 0))
        return (struct text){0};
    if (measure.is_ratio)
        return text_of("%s %s", measure.unit, text_ratio(finding->peak).s);
    return text_of("%s %s", text_quantity(finding->peak).s, measure.unit);
}
