/* Completes what a rule says of a finding with its planes, its incident and its jobs. */
#include "core/findings/findings.h"
#include "core/findings/ruled_out.h"
#include "core/model/host.h"
#include "core/model/names.h"
#include "core/model/planes.h"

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

enum remedy { REMEDY_REPAIR = 1, REMEDY_RECABLE = 2, REMEDY_RECONFIGURE = 4 };

static enum remedy remedy_of(const struct finding *finding)
{
    switch (finding->kind) {
    case FINDING_WRONG_RAIL:
        return REMEDY_RECABLE;
    case FINDING_CHANGED_LINK:
        return !finding->reference_port || finding->evidence.changed.moved ? REMEDY_RECABLE
                                                                           : REMEDY_REPAIR;
    case FINDING_LINK_DOWN:
        return finding->evidence.outage.swapped_with.guid ? REMEDY_RECABLE : REMEDY_REPAIR;
    case FINDING_DEGRADED_WIDTH:
    case FINDING_DEGRADED_SPEED: {
        const struct negotiation *link = &finding->evidence.negotiation;
        bool is_set_so =
            link->shortfall == SHORTFALL_EXPECTED && link->enabled.near && link->enabled.far;
        return is_set_so ? REMEDY_RECONFIGURE : REMEDY_REPAIR;
    }
    default:
        return REMEDY_REPAIR;
    }
}

/* A module or the firmware may name the cause of a link's fault. Otherwise this is NULL. */
static const struct finding *part_with_cause(const struct fabric *fabric,
                                             const struct finding *whole)
{
    const finding_set name_causes = KIND(CABLE_ALARM) | KIND(LINK_STATUS);
    if (FINDING_BIT(whole->kind) & name_causes || remedy_of(whole) != REMEDY_REPAIR)
        return NULL;
    for (size_t i = 1; i <= finding_listed_parts(fabric, whole); i++)
        if (FINDING_BIT(whole[i].kind) & name_causes)
            return &whole[i];
    return NULL;
}

/* A new cable does not mend a link that is also plugged into the wrong port, or set too slow. */
static void add_other_remedies(const struct fabric *fabric, const struct finding *whole,
                               struct text *next)
{
    const finding_set needing_work = FAILING_CABLE_FINDINGS | KIND(PHYSICAL_ERRORS) |
                                     KIND(LINK_FLAP) | KIND(DEGRADED_WIDTH) | KIND(DEGRADED_SPEED) |
                                     KIND(WRONG_RAIL) | KIND(CHANGED_LINK);
    unsigned given = remedy_of(whole);
    for (size_t i = 1; i <= finding_listed_parts(fabric, whole); i++) {
        const struct finding *part = &whole[i];
        if (!(FINDING_BIT(part->kind) & needing_work) || part->ended || given & remedy_of(part))
            continue;
        given |= remedy_of(part);
        text_add(next, " Also (%s): %s", finding_types[part->kind].title,
                 explain_alone(fabric, part).next.s);
    }
}

/* An incident has one piece of advice, so that its parts can neither repeat nor contradict it. */
static void advise_as_incident(const struct fabric *fabric, const struct finding *finding,
                               struct explanation *out)
{
    if (finding->part_of && finding_is_listed(fabric, finding)) {
        const struct finding *whole = finding_primary(finding);
        out->next = text_of("See %s (%s), which this is part of.",
                            explain_alone(fabric, whole).where.s, finding_types[whole->kind].title);
        return;
    }
    if (!kind_is(finding->kind, OF_CABLE))
        return;
    const struct finding *cause = part_with_cause(fabric, finding);
    if (cause)
        out->next = explain_alone(fabric, cause).next;
    add_other_remedies(fabric, finding, &out->next);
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
