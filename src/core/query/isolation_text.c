#include "core/query/isolation_text.h"

#include "core/model/host.h"
#include "core/model/names.h"

#include <ctype.h>
#include <string.h>

const char *isolation_verdict_name(enum isolation_verdict verdict)
{
    static const char *const names[] = {[ISOLATION_SAFE] = "safe",
                                        [ISOLATION_RISKY] = "risky",
                                        [ISOLATION_CUTS_OFF] = "cuts_off",
                                        [ISOLATION_DONE] = "disabled"};
    return names[verdict];
}

static struct text remaining_text(const struct isolation *isolation)
{
    const char *noun = isolation->are_uplinks ? "uplink" : "trunk";
    struct text name = chassis_label(isolation->base);
    struct text text = text_of("%s has no other %s that is up", name.s, noun);
    if (isolation->remaining)
        text =
            text_of("%zu of %zu %ss remain%s on %s", isolation->remaining, isolation->remaining + 1,
                    noun, isolation->remaining == 1 ? "s" : "", name.s);
    if (isolation->bad == 1 && isolation->remaining == 1)
        text_add(&text, ", and it is bad too");
    else if (isolation->bad)
        text_add(&text, ", and %zu of those %s bad too", isolation->bad,
                 isolation->bad == 1 ? "is" : "are");
    if (isolation->down)
        text_add(&text, " (%zu more %s down)", isolation->down,
                 isolation->down == 1 ? "is" : "are");
    return text;
}

static struct text cut_text(const struct isolation *isolation)
{
    size_t partly = isolation->hosts_with_other_links, wholly = isolation->cut_hosts - partly;
    struct text text = {0};
    if (wholly)
        text = text_count(wholly, "host");
    if (partly)
        text_join(&text, " and ", text_of("some links of %s", text_count(partly, "host").s).s);
    text_join(&text, " behind ", chassis_label(isolation->cut_switch).s);
    if (isolation->cuts_off_sm)
        text_add(&text, ", with the subnet manager");
    if (isolation->cuts_off_us)
        text_add(&text, "%s ibfabtop's own port", isolation->cuts_off_sm ? " and" : ", with");
    return text;
}

static struct text risk_text(const struct isolation *isolation)
{
    struct text text = text_of("The link is risky to disable: %s.", remaining_text(isolation).s);
    if (isolation->cut_switch)
        text = text_of("The link is risky to disable: this cuts off %s, but no host.",
                       chassis_label(isolation->cut_switch).s);
    if (isolation->leaves_apart)
        text_add(&text,
                 " %s would share no spine with %zu %s, and up/down or fat-tree routing needs one.",
                 chassis_label(isolation->base).s, isolation->leaves_apart,
                 isolation->leaves_apart == 1 ? "leaf" : "leaves");
    if (isolation->lacks_sm)
        text_add(&text, " There is no subnet manager to route around it.");
    return text;
}

struct text isolation_sentence(const struct isolation *isolation)
{
    if (isolation->verdict == ISOLATION_DONE)
        return text_of("%s is disabled.", port_label(isolation->end).s);
    if (isolation->verdict == ISOLATION_CUTS_OFF)
        return text_of("The link is not safe to disable: this cuts off %s.", cut_text(isolation).s);
    if (isolation->verdict == ISOLATION_RISKY)
        return risk_text(isolation);
    return text_of("The link is safe to disable: %s.", remaining_text(isolation).s);
}

/* The label, such as "mlx5_0/1", may come from a stranger's recording, and goes into a shell. */
static struct text adapter_options(const struct fabric *fabric)
{
    const char *label = fabric->origin.label, *slash = label;
    uint64_t port;
    while (isalnum((unsigned char)*slash) || (slash > label && *slash && strchr("_.-", *slash)))
        slash++;
    if (source_traits(fabric)->is_imported || slash == label || *slash != '/' ||
        !parse_unsigned(slash + 1, &port) || port > MAX_PORT_NUMBER)
        return (struct text){0};
    return text_of(" -C %.*s -P %u", (int)(slash - label), label, (unsigned)port);
}

struct text isolation_instruction(const struct fabric *fabric, const struct isolation *isolation)
{
    struct text text = text_of("As root");
    if (fabric->local && node_is_switch(fabric->local->node))
        text_add(&text, " on %s", chassis_label(fabric->local->node).s);
    else if (fabric->local && !node_is_anonymous(fabric->local->node))
        text_add(&text, " on %s", node_host_name(fabric->local->node).s);
    else if (fabric->local)
        text_add(&text, " on the host with adapter %s", text_guid(fabric->local->node->guid).s);
    else if (isolation->cut_switch)
        text_add(&text, " on a host on the side of %s", chassis_label(isolation->end->node).s);
    if (fabric->origin.has_m_keys)
        text_add(&text, ", adding \"-y ask\" to be asked for the switch's M_Key");
    if (isolation->verdict == ISOLATION_DONE)
        text_add(&text, ", enable it after the repair:");
    else
        text_add(&text, ", disable %s, and later enable it:", port_label(isolation->end).s);
    return text;
}

static struct text address_text(const struct fabric *fabric, const struct isolation *isolation,
                                const struct port *plane)
{
    const struct port *base_port = port_base(plane);
    enum addressing addressing = isolation_addressing(fabric, isolation, plane);
    if (addressing == BY_DIRECT_PATH)
        return text_of("-D %s", path_text(&base_port->reachability->path).s);
    if (addressing == BY_SWITCH_LID)
        return text_of("%u", port_lid(plane));
    uint64_t guid = base_port->info.guid ? base_port->info.guid : plane->node->guid;
    return text_of("-G %s", text_guid(guid).s);
}

struct text isolation_command(const struct fabric *fabric, const struct isolation *isolation,
                              const struct port *plane, enum port_command command)
{
    return text_of("ibportstate%s %s %u %s", adapter_options(fabric).s,
                   address_text(fabric, isolation, plane).s, plane->number,
                   command == COMMAND_DISABLE ? "disable" : "enable");
}
