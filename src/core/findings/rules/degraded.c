/* Finds links that run below their best. */
#include "core/findings/rules/odd_links.h"
#include "core/findings/rules/rules.h"
#include "core/model/downtime.h"
#include "core/model/negotiation.h"
#include "core/model/planes.h"
#include "core/model/reference.h"

/* A file may not say what a link's ends support, so the link is compared with similar ones. */

enum { ALL_LINKS = 1 };

/* 0 if either model is not known. */
static uint64_t models_of(const struct port *port)
{
    unsigned own = port->node->info.device, far = port->peer ? port->peer->node->info.device : 0;
    return own && far ? (uint64_t)MIN(own, far) << 16 | MAX(own, far) : 0;
}

/* Counts the links at each width and speed, by model. The caller frees it, with its values. */
static struct u64_map similar_links_count(const struct fabric *fabric)
{
    struct u64_map similar_links = {0};
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        if (!port->is_primary_end || port->plane || port->is_internal)
            continue;
        rate_tally_add(&similar_links, ALL_LINKS, port);
        if (models_of(port))
            rate_tally_add(&similar_links, models_of(port), port);
    }
    odd_links_count(fabric, &similar_links);
    return similar_links;
}

/* The most that three quarters of them reach; 0 if there are none. */
static unsigned usual_of(const struct rate_tally *similar, enum link_property property)
{
    size_t reaching = 0;
    for (int bit = LANE_BITS - 1; similar && bit >= 0; bit--) {
        reaching += similar->at[property][bit];
        if (reaching && 4 * reaching >= 3 * similar->links[property])
            return 1U << bit;
    }
    return 0;
}

/* Gives the link SHORTFALL_LIKELY, if it deserves that. */
static void suspect_link(const struct fabric *fabric, const struct u64_map *similar_links,
                         const struct port *port, struct negotiation *link)
{
    enum link_property property = link->property;
    const struct port *reference_port = port_in_reference(fabric, port);
    if (!link->active || link->expected || (link->supported.near && link->supported.far) ||
        (reference_port && link_active(reference_port, property) <= link->active))
        return;
    unsigned enabled = port->info.lanes[property].enabled |
                       (port->peer ? port->peer->info.lanes[property].enabled : 0),
             said = lanes_best(property == WIDTH ? enabled & (2 * WIDTH_4X - 1) : enabled),
             usual = models_of(port)
                         ? usual_of(u64_map_get(similar_links, models_of(port)), property)
                         : 0;
    if (usual <= link->active && link->active == 1) /* 1X or SDR */
        usual = usual_of(u64_map_get(similar_links, ALL_LINKS), property);
    /* Before NDR no cable had a single lane. */
    if (property == WIDTH && MAX(said, usual) <= WIDTH_1X && port->peer && !port->plane &&
        link_active(port, SPEED) && link_active(port, SPEED) < SPEED_NDR)
        said = WIDTH_4X;
    link->by_similar = said <= link->active;
    if (MAX(said, usual) <= link->active) {
        odd_links_check(similar_links, port, link);
        return;
    }
    link->likely = link->by_similar ? usual : said;
    link->shortfall = SHORTFALL_LIKELY;
}

struct overwrite_evidence {
    enum link_property property;
    unsigned enabled, forced;
};

static bool will_be_overwritten(const struct policy *policy, const struct port *port,
                                enum link_property property)
{
    const struct lanes *lanes = port ? &port->info.lanes[property] : NULL;
    unsigned enabled = lanes ? lanes->enabled & lanes->supported : 0;
    return policy->sm.known && enabled &&
           sm_enabled_value(&policy->sm, port, property, enabled) != enabled;
}

static enum severity severity_of(const struct negotiation *link)
{
    if (link->shortfall <= SHORTFALL_HELD || link->may_be_older)
        return SEVERITY_INFO;
    return link->shortfall == SHORTFALL_LIKELY ? SEVERITY_WARNING : SEVERITY_ERROR;
}

/*
 * A cable that is being pulled may be seen without some planes just before it loses the rest. A
 * plane whose chip has gone is part of that loss.
 */
static bool is_explained(const struct fabric *fabric, const struct port *plane)
{
    if (port_is_up(plane))
        return false;
    if (downtime_lasts(&plane->node->downtime) ||
        (plane->peer && downtime_lasts(&plane->peer->node->downtime)))
        return true;
    return source_traits(fabric)->has_sweeps && port_outages(plane)->last &&
           fabric->now - port_outages(plane)->last < fabric->sweep.delay * 3 / 2;
}

/* A cable's width is told once, at its first plane that is up. */
static bool speaks_for_cable(const struct fabric *fabric, const struct port *port)
{
    FOR_EACH_PLANE (plane, port)
        if (is_explained(fabric, plane))
            return false;
    return port == cable_first_up(port);
}

static void check_link(struct diagnosis *diagnosis, const struct u64_map *similar_links,
                       const struct port *port, enum link_property property)
{
    const struct policy *policy = diagnosis->fabric->policy;
    enum finding_kind kind = property == WIDTH ? FINDING_DEGRADED_WIDTH : FINDING_DEGRADED_SPEED;
    struct negotiation link = link_negotiation(diagnosis->fabric, port, property);
    /* odd_rate.c compares a host's own ports, so only their Enabled masks are judged here. */
    bool is_judged_here =
        !port_is_own(diagnosis->fabric, port) || port->info.lanes[property].enabled;
    if (link.shortfall == SHORTFALL_NONE && similar_links && !port->is_internal && is_judged_here &&
        !port_runs_at_best(policy, port))
        suspect_link(diagnosis->fabric, similar_links, port, &link);
    bool is_told = !link.lanes || speaks_for_cable(diagnosis->fabric, port);
    if (link.shortfall != SHORTFALL_NONE && is_told)
        diagnosis_add(diagnosis, kind, severity_of(&link), port)->evidence.negotiation = link;

    const struct port *end = will_be_overwritten(policy, port, property) ? port : port->peer;
    if (!will_be_overwritten(policy, end, property))
        return;
    struct finding *finding = diagnosis_add(diagnosis, FINDING_SM_OVERWRITES, SEVERITY_INFO, end);
    unsigned enabled = end->info.lanes[property].enabled;
    unsigned forced = sm_enabled_value(&policy->sm, end, property, enabled);
    finding->instance = property;
    PUT_EVIDENCE(finding, (struct overwrite_evidence){property, enabled, forced});
}

static bool may_be_degraded(const struct fabric *fabric, const struct port *port)
{
    return port->is_primary_end &&
           (fabric->policy->sm.known || !port_runs_at_best(fabric->policy, port));
}

static void find_degraded_links(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    bool is_imported = source_traits(fabric)->is_imported;
    struct u64_map similar_links = is_imported ? similar_links_count(fabric) : (struct u64_map){0};
    FOR_EACH_PORT_IN (port, diagnosis->ports) {
        if (!port_is_up(port) || !port->is_primary_end)
            continue;
        check_link(diagnosis, is_imported ? &similar_links : NULL, port, WIDTH);
        check_link(diagnosis, is_imported ? &similar_links : NULL, port, SPEED);
    }
    u64_map_free_with_values(&similar_links);
}

const struct rule degraded_link_rule = {.find = find_degraded_links,
                                        .trigger = {may_be_degraded, ASK_ON_NEW_LAYOUT}};

/* Where a rate in Gb/s is expected, the link's is given too, as in "HDR (200 Gb/s)". */
static struct text with_gbps(const char *active, const struct negotiation *link)
{
    if (!(link->gbps > 0))
        return text_of("%s", active);
    return active ? text_of("%s (%g Gb/s)", active, link->gbps) : text_of("%g Gb/s", link->gbps);
}

static void advise_accepted(const struct negotiation *link, struct explanation *out)
{
    text_add(&out->next, "No action is needed: that is what %s.",
             link->expected ? "is expected" : "the reference has");
}

/* OpenSM's settings matter only where the Enabled masks are what holds the link back. */
static void advise_degraded(const struct fabric *fabric, const struct finding *finding,
                            struct explanation *out)
{
    const struct negotiation *link = &finding->evidence.negotiation;
    const char *property = link_property_name(link->property);
    if (link->shortfall == SHORTFALL_ACCEPTED) {
        advise_accepted(link, out);
    } else if (link->shortfall == SHORTFALL_TRAINED) {
        advise_link_repair(finding, RETRAIN_STEP, out);
    } else if (!link->active || !link->enabled.near || !link->enabled.far) {
        text_add(&out->next,
                 "Check the cable, and what both ends support and enable (ibportstate).");
    } else if (lanes_best(link->enabled.near & link->enabled.far) < negotiation_aim(link)) {
        text_add(
            &out->next,
            "If that is not intended, enable the higher %s with ibportstate and reset the port. %s",
            property, sm_overwrite_text(&fabric->policy->sm, link->property).s);
    } else {
        text_add(&out->next,
                 "The cable is not at fault: an end supports no higher %s. Check its model and its "
                 "port configuration, or expect less of this link.",
                 property);
    }
}

static void explain_degraded(const struct fabric *fabric, const struct finding *finding,
                             struct explanation *out)
{
    const struct negotiation *link = &finding->evidence.negotiation;
    enum link_property property = link->property;
    bool came_up_low =
        link->shortfall == SHORTFALL_TRAINED || link->shortfall == SHORTFALL_ACCEPTED;
    unsigned wanted = link->expected ? link->expected : negotiation_aim(link);
    if (came_up_low)
        wanted = lanes_best(link->enabled.near & link->enabled.far);
    struct text limit = negotiation_limit_text(link, finding->port, finding->peer);

    text_add(&out->what, "%s runs at %s", finding_link(finding).s,
             with_gbps(lanes_name(property, link->active), link).s);
    if (link->shortfall == SHORTFALL_EXPECTED)
        text_add(&out->what, ", not the expected %s", negotiation_expected_text(link).s);
    if (limit.length)
        text_add(&out->what, "%s%s", came_up_low ? " although " : ": ", limit.s);
    text_add(&out->what, ".");

    if (link->gbps > 0 && !came_up_low) {
        out->brief = text_of("link at %g Gb/s, not %g", link->gbps, link->expected_gbps);
    } else {
        out->brief = text_of("link at %s", lanes_name(property, link->active));
        if (wanted)
            text_add(&out->brief, ", not %s", lanes_name(property, wanted));
    }
    out->impact = finding_far_end(finding);
    advise_degraded(fabric, finding, out);
}

static void explain_narrow_cable(const struct finding *finding, struct explanation *out)
{
    const struct negotiation *cable = &finding->evidence.negotiation;
    struct text missing = negotiation_limit_text(cable, finding->port, finding->peer);
    text_add(&out->what, "%s runs at %s", finding_link(finding).s,
             with_gbps(text_of("%uX", cable->lanes).s, cable).s);
    out->brief = text_of("cable at %uX", cable->lanes);
    out->impact = finding_far_end(finding);
    if (missing.length) {
        text_add(&out->what, ": %s.", missing.s);
        text_add(&out->brief, ", no %s", planes_text(cable->missing_planes).s);
    } else {
        text_add(&out->what, ", not the expected %s.", negotiation_expected_text(cable).s);
        text_add(&out->brief, ", not %s", lanes_name(WIDTH, cable->expected));
    }
    if (cable->shortfall == SHORTFALL_ACCEPTED)
        advise_accepted(cable, out);
    else
        advise_link_repair(
            finding,
            "clean and reseat the cable, and check that both ends are configured for all planes.",
            out);
}

static void explain_suspected(const struct finding *finding, struct explanation *out)
{
    const struct negotiation *link = &finding->evidence.negotiation;
    const char *active = lanes_name(link->property, link->active),
               *likely = lanes_name(link->property, link->likely);
    const char *grounds = finding->peer ? "and could run at" : "although this end enables";
    if (link->by_similar)
        grounds = "while most similar links run at";
    if (link->may_be_older)
        grounds = "while most links run at";
    text_add(&out->what, "%s runs at %s, %s %s.", finding_link(finding).s, active, grounds, likely);
    out->brief = text_of("link at %s, not %s", active, likely);
    out->impact = finding_far_end(finding);
    if (link->may_be_older) {
        text_add(&out->next,
                 "One end may be an older model. iblinkinfo shows what the link could run at.");
        return;
    }
    text_add(&out->next, "%s",
             finding->peer ? "Check with ibportstate what both ends enable. If both allow more, "
                             "reseat or replace the cable."
                           : "The other end may be the limit: load its PortInfo too.");
}

void explain_degraded_width(const struct fabric *fabric, const struct finding *finding,
                            struct explanation *out)
{
    if (finding->evidence.negotiation.is_of_own_port)
        explain_odd_rate(fabric, finding, out);
    else if (finding->evidence.negotiation.lanes)
        explain_narrow_cable(finding, out);
    else if (finding->evidence.negotiation.likely)
        explain_suspected(finding, out);
    else
        explain_degraded(fabric, finding, out);
    explain_lost_ipoib(fabric, finding, out);
}

void explain_degraded_speed(const struct fabric *fabric, const struct finding *finding,
                            struct explanation *out)
{
    explain_degraded_width(fabric, finding, out); /* the evidence says which it is */
}

void explain_sm_overwrites(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    const struct sm_options *sm = &fabric->policy->sm;
    struct overwrite_evidence overwrite = EVIDENCE(finding, struct overwrite_evidence);
    enum link_property property = overwrite.property;
    unsigned enabled = overwrite.enabled;
    struct text forced = lanes_list(property, overwrite.forced);
    text_add(&out->what, "%s enables %s, which OpenSM will overwrite with %s (",
             port_label(finding->port).s, lanes_list(property, enabled).s,
             forced.length ? forced.s : "nothing usable");
    if (property == WIDTH)
        text_add(&out->what, "force_link_width %u).", sm->force_width);
    else
        text_add(&out->what, "force_link_speed %u, force_link_speed_ext %u).", sm->force_speed,
                 sm->force_speed_ext);
    text_add(&out->next, "To keep the port's value, set %s to 0 in opensm.conf.",
             property == WIDTH ? "that option" : "both options");
}
