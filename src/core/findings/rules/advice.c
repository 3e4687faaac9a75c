/* The steps that the advice of many kinds shares. */
#include "core/findings/rules/rules.h"

#include <ctype.h>

static bool is_host_name(const char *name)
{
    for (; *name; name++)
        if (!isalnum((unsigned char)*name) && !strchr("-_.", *name))
            return false;
    return true;
}

static struct text host_to_drain(const struct port *port)
{
    if (!port || !node_is_host(port->node) || node_is_anonymous(port->node))
        return (struct text){0};
    struct text name = node_host_name(port->node);
    return is_host_name(name.s) ? name : (struct text){0};
}

static void advise(const struct finding *finding, const struct text *hosts, const char *step,
                   struct explanation *out)
{
    assert(islower((unsigned char)*step));
    /* A host that is seen only from its own side may be called by a name that we made up. */
    bool is_seen_from_fabric = finding->peer || finding->related_port;
    if (hosts->length && is_seen_from_fabric && finding->severity > SEVERITY_INFO &&
        !finding->ended)
        text_add(&out->next, "Drain %s, then %s", hosts->s, step);
    else
        text_add(&out->next, "%c%s", toupper((unsigned char)*step), step + 1);
}

void advise_drain(const struct finding *finding, const struct port *port, const char *step,
                  struct explanation *out)
{
    struct text host = host_to_drain(port);
    advise(finding, &host, step, out);
}

void advise_link_repair(const struct finding *finding, const char *step, struct explanation *out)
{
    struct text hosts = host_to_drain(finding->port), far = host_to_drain(finding->peer);
    if (far.length && strcmp(far.s, hosts.s) != 0)
        text_join(&hosts, " and ", far.s);
    advise(finding, &hosts, step, out);
}
