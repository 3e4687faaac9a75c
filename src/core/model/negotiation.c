#include "core/model/negotiation.h"

#include "core/model/names.h"

enum { FORCE_ALL_WIDTHS = 255 };

static unsigned supported(const struct port *port, enum aspect aspect)
{
    return port->info.lanes[aspect].supported;
}

static unsigned enabled(const struct port *port, enum aspect aspect)
{
    return port->info.lanes[aspect].enabled & supported(port, aspect);
}

static unsigned best_of_both(unsigned (*mask)(const struct port *, enum aspect),
                             const struct port *port, enum aspect aspect)
{
    return port->peer ? lanes_best(mask(port, aspect) & mask(port->peer, aspect)) : 0;
}

enum shortfall link_shortfall(const struct policy *policy, const struct port *port,
                              enum aspect aspect)
{
    unsigned active = link_active(port, aspect), allowed = best_of_both(enabled, port, aspect);
    if (!active)
        return SHORTFALL_NONE;
    if (active < allowed)
        return SHORTFALL_TRAINED;
    if (policy->expected[aspect])
        return active < policy->expected[aspect] ? SHORTFALL_EXPECTED : SHORTFALL_NONE;
    return allowed && active < best_of_both(supported, port, aspect) ? SHORTFALL_HELD
                                                                     : SHORTFALL_NONE;
}

/* "X enables only 1X", for the end or ends whose mask lacks what is wanted. */
static struct text who_lacks(unsigned (*mask)(const struct port *, enum aspect), const char *verb,
                             const struct port *port, enum aspect aspect, unsigned wanted)
{
    const struct port *peer = port->peer;
    bool near = !(mask(port, aspect) & wanted), far = !(mask(peer, aspect) & wanted);
    if (near && far)
        return text_of("neither end %ss %s", verb, lanes_name(aspect, wanted));
    const struct port *limit = near ? port : peer;
    return text_of("%s %ss only %s", port_label(limit).s, verb,
                   lanes_list(aspect, mask(limit, aspect)).s);
}

struct text link_limit_text(const struct policy *policy, const struct port *port,
                            enum aspect aspect)
{
    unsigned active = link_active(port, aspect);
    if (!active || !port->peer || !enabled(port, aspect) || !enabled(port->peer, aspect))
        return text_of("%s", "");
    unsigned allowed = best_of_both(enabled, port, aspect),
             possible = best_of_both(supported, port, aspect);
    unsigned either = lanes_best(supported(port, aspect) | supported(port->peer, aspect));

    if (active < allowed)
        return text_of("both ends enable %s", lanes_name(aspect, allowed));
    if (active > allowed)
        return text_of("%s, which takes effect at the next training",
                       who_lacks(enabled, "enable", port, aspect, active).s);
    if (active < possible)
        return text_of("%s, though both support %s",
                       who_lacks(enabled, "enable", port, aspect, possible).s,
                       lanes_name(aspect, possible));
    unsigned wanted = GREATER(either, policy->expected[aspect]);
    return active < wanted ? who_lacks(supported, "support", port, aspect, wanted)
                           : text_of("%s", "");
}

unsigned sm_enabled_value(const struct sm_options *sm, const struct port *port, enum aspect aspect,
                          unsigned now)
{
    unsigned possible = supported(port, aspect);
    if (aspect == WIDTH)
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

struct text sm_overwrite_text(const struct sm_options *sm, enum aspect aspect)
{
    const char *options =
        aspect == WIDTH ? "force_link_width is" : "force_link_speed and force_link_speed_ext are";
    if (!sm->known)
        return text_of("OpenSM writes Enabled back unless %s 0.", options);
    if (aspect == WIDTH ? !sm->force_width : !sm->force_speed && !sm->force_speed_ext)
        return text_of("OpenSM leaves Enabled alone, since %s 0.", options);
    if (aspect == WIDTH)
        return text_of("OpenSM writes Enabled back, since %s %u and not 0.", options,
                       sm->force_width);
    return text_of("OpenSM writes Enabled back, since %s %u and %u, not 0.", options,
                   sm->force_speed, sm->force_speed_ext);
}
