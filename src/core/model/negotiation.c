#include "core/model/negotiation.h"

#include "core/model/names.h"
#include "core/model/planes.h"
#include "core/model/reference.h"

enum { FORCE_ALL_WIDTHS = 255 };

static unsigned supported(const struct port *port, enum link_property property)
{
    return port ? port->info.lanes[property].supported : 0;
}

static unsigned enabled(const struct port *port, enum link_property property)
{
    return port ? port->info.lanes[property].enabled & supported(port, property) : 0;
}

static unsigned best_of_both(struct masks masks)
{
    return lanes_best(masks.near & masks.far);
}

unsigned negotiation_aim(const struct negotiation *link)
{
    unsigned both = link->supported.near & link->supported.far;
    unsigned aim = link->property == WIDTH && both & WIDTH_4X ? WIDTH_4X : lanes_best(both);
    return link->expected > aim && both & link->expected ? link->expected : aim;
}

/*
 * A rate in Gb/s becomes a width and a speed for each link. Its speed is blamed only if four lanes
 * of it would fall short too, so 2X NDR is a narrow link where 400 Gb/s is expected.
 */
static unsigned expected_of(const struct policy *policy, const struct port *port,
                            enum link_property property)
{
    unsigned named = policy->expected[property];
    if (!policy->expected_gbps)
        return named;
    unsigned speed = speed_for_gbps(MAX(link_active(port, WIDTH), WIDTH_4X), policy->expected_gbps);
    if (property == SPEED)
        return MAX(named, speed);
    if (!cable_speed(port))
        return named;
    return MAX(named, width_for_gbps(MAX(speed, cable_speed(port)), policy->expected_gbps));
}

/* Where only a rate is known, an expected width and speed are judged by the rate that they make. */
unsigned link_expected_gbps(const struct policy *policy, const struct port *port)
{
    if (!policy->expected[WIDTH] || !policy->expected[SPEED] || link_active(port, SPEED))
        return policy->expected_gbps;
    return MAX(policy->expected_gbps,
               (unsigned)link_nominal_gbps(policy->expected[WIDTH], policy->expected[SPEED]));
}

/* ibstat gives a link's rate and nothing else, so that is judged as its speed. */
static void note_gbps(const struct fabric *fabric, const struct port *port,
                      struct negotiation *link)
{
    unsigned expected = link_expected_gbps(fabric->policy, port);
    bool is_whole_seen = !port->plane || __builtin_popcount(fabric->planes) > 1;
    if (!expected || !is_whole_seen || !(cable_gbps(port) < expected))
        return;
    link->gbps = (float)cable_gbps(port);
    link->expected_gbps = (float)expected;
    if (link->property == SPEED && !link->active)
        link->shortfall = SHORTFALL_EXPECTED;
}

static enum shortfall shortfall_of(const struct negotiation *link, unsigned formerly)
{
    unsigned allowed = best_of_both(link->enabled);
    unsigned accepted = link->expected ? link->expected : formerly;
    if (!link->active)
        return SHORTFALL_NONE;
    if (link->active < allowed)
        return accepted && link->active >= accepted ? SHORTFALL_ACCEPTED : SHORTFALL_TRAINED;
    if (link->expected)
        return link->active < link->expected ? SHORTFALL_EXPECTED : SHORTFALL_NONE;
    return allowed && link->active < negotiation_aim(link) ? SHORTFALL_HELD : SHORTFALL_NONE;
}

/* A plane that has a link and cannot be reached may well be as wide as it should. */
static bool cable_is_readable(const struct port *port)
{
    FOR_EACH_PLANE (plane, port)
        if (!link_active(plane, WIDTH))
            return false;
    return true;
}

/* The masks of a plane are not the cable's, so its width is judged by the planes that are up. */
static struct negotiation cable_negotiation(const struct fabric *fabric, const struct port *port)
{
    struct negotiation cable = {WIDTH, .expected = expected_of(fabric->policy, port, WIDTH),
                                .lanes = cable_lanes(port)};
    bool sees_other_planes = __builtin_popcount(fabric->planes) > 1;
    if (!cable.lanes || !sees_other_planes)
        return cable;
    int accepted = width_lane_count(cable.expected);
    const struct port *former = port_in_reference(fabric, cable_first(port));
    if (!accepted && former)
        accepted = cable_lanes(former);
    cable.missing_planes = cable_missing_planes(port);
    if (cable.missing_planes)
        cable.shortfall =
            accepted && cable.lanes >= accepted ? SHORTFALL_ACCEPTED : SHORTFALL_TRAINED;
    else if (cable.expected && cable_is_readable(port) && cable.lanes < accepted)
        cable.shortfall = SHORTFALL_EXPECTED;
    note_gbps(fabric, port, &cable);
    return cable;
}

struct negotiation link_negotiation(const struct fabric *fabric, const struct port *port,
                                    enum link_property property)
{
    if (port->is_internal)
        return (struct negotiation){property, .active = link_active(port, property)};
    if (port->plane && property == WIDTH)
        return cable_negotiation(fabric, port);
    struct negotiation link = {
        .property = property,
        .active = link_active(port, property),
        .expected = expected_of(fabric->policy, port, property),
        .supported = {supported(port, property), supported(port->peer, property)},
        .enabled = {enabled(port, property), enabled(port->peer, property)},
    };
    const struct port *former = port_in_reference(fabric, port);
    link.shortfall = shortfall_of(&link, former ? link_active(former, property) : 0);
    note_gbps(fabric, port, &link);
    return link;
}

enum shortfall link_shortfall(const struct fabric *fabric, const struct port *port,
                              enum link_property property)
{
    return link_negotiation(fabric, port, property).shortfall;
}

bool port_runs_at_best(const struct policy *policy, const struct port *port)
{
    if (port->plane && cable_missing_planes(port))
        return false;
    for (int property = 0; property < LINK_PROPERTY_COUNT; property++) {
        const struct lanes *lanes = &port->info.lanes[property];
        if (!lanes->active || lanes->active != lanes_best(lanes->supported) ||
            lanes->active < expected_of(policy, port, property) ||
            link_active(port, property) != lanes->active)
            return false;
    }
    return true;
}

struct text negotiation_expected_text(const struct negotiation *link)
{
    assert(link->expected || link->expected_gbps > 0);
    if (link->expected_gbps > 0)
        return text_of("%g Gb/s", link->expected_gbps);
    return text_of("%s", lanes_name(link->property, link->expected));
}

/* Names the end or ends whose mask lacks what is wanted, as in "X enables only 1X". */
static struct text who_lacks(const struct port *const ends[2], struct masks masks, const char *verb,
                             enum link_property property, unsigned wanted)
{
    bool near = !(masks.near & wanted), far = !(masks.far & wanted);
    if (near && far)
        return text_of("neither end %ss %s", verb, lanes_name(property, wanted));
    return text_of("%s %ss only %s", port_label(ends[!near]).s, verb,
                   lanes_list(property, near ? masks.near : masks.far).s);
}

struct text negotiation_limit_text(const struct negotiation *link, const struct port *near,
                                   const struct port *far)
{
    const struct port *const ends[2] = {near, far};
    enum link_property property = link->property;
    if (link->missing_planes)
        return text_of("%s %s down", planes_text(link->missing_planes).s,
                       __builtin_popcount(link->missing_planes) > 1 ? "are" : "is");
    if (!link->active || !link->enabled.near || !link->enabled.far)
        return text_of("%s", "");
    unsigned allowed = best_of_both(link->enabled), possible = negotiation_aim(link);
    unsigned either = lanes_best(link->supported.near | link->supported.far);
    unsigned wanted = MAX(property == WIDTH ? MIN(either, WIDTH_4X) : either, link->expected);

    if (link->active < allowed)
        return text_of("both ends enable %s", lanes_name(property, allowed));
    if (link->active > allowed)
        return text_of("%s, which takes effect at the next training",
                       who_lacks(ends, link->enabled, "enable", property, link->active).s);
    if (link->active < possible)
        return text_of("%s, though both support %s",
                       who_lacks(ends, link->enabled, "enable", property, possible).s,
                       lanes_name(property, possible));
    return link->active < wanted ? who_lacks(ends, link->supported, "support", property, wanted)
                                 : text_of("%s", "");
}

struct text link_limit_text(const struct fabric *fabric, const struct port *port,
                            enum link_property property)
{
    struct negotiation link = link_negotiation(fabric, port, property);
    return negotiation_limit_text(&link, port, port->peer);
}

unsigned sm_enabled_value(const struct sm_options *sm, const struct port *port,
                          enum link_property property, unsigned now)
{
    unsigned possible = supported(port, property);
    if (property == WIDTH)
        return !sm->force_width ? now
                                : possible & (sm->force_width == FORCE_ALL_WIDTHS
                                                  ? ~0U
                                                  : width_from_code(sm->force_width));

    struct speed_codes codes = speed_to_codes(now);
    if (sm->force_speed)
        codes.base = sm->force_speed;
    if (sm->force_speed_ext)
        codes.extended = sm->force_speed_ext;
    return possible & (speed_from_codes(codes) | (now & SPEED_FDR10));
}

struct text sm_overwrite_text(const struct sm_options *sm, enum link_property property)
{
    const char *options =
        property == WIDTH ? "force_link_width is" : "force_link_speed and force_link_speed_ext are";
    if (!sm->known)
        return text_of("OpenSM writes Enabled back unless %s 0.", options);
    if (property == WIDTH ? !sm->force_width : !sm->force_speed && !sm->force_speed_ext)
        return text_of("OpenSM leaves Enabled alone, since %s 0.", options);
    if (property == WIDTH)
        return text_of("OpenSM writes Enabled back, since %s %u and not 0.", options,
                       sm->force_width);
    return text_of("OpenSM writes Enabled back, since %s %u and %u, not 0.", options,
                   sm->force_speed, sm->force_speed_ext);
}
