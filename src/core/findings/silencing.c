/* Matches findings against the silences that the policy points at. */
#include "core/findings/incidents.h"
#include "core/model/host.h"
#include "core/model/names.h"
#include "core/model/planes.h"

#include <string.h>
#include <strings.h>

static bool names_node(const struct silence_matcher *matcher, const struct port *port)
{
    const struct node *node = port->node;
    if (matcher->guid)
        return matcher->guid == node->guid || matcher->guid == port->info.guid;
    return !strcasecmp(matcher->what, node->name) ||
           !strcasecmp(matcher->what, node->description) ||
           (node->guid_digits && !strcasecmp(matcher->what, node_label(node).s)) ||
           (node->chassis && !strcasecmp(matcher->what, chassis_label(node).s)) ||
           host_matcher_has_node(&matcher->hosts, node);
}

static bool names_port(const struct silence_matcher *matcher, const struct port *port)
{
    if (!port)
        return false;
    bool has_number = !matcher->port || matcher->port == port->number ||
                      matcher->port == cable_first(port)->number;
    return has_number && names_node(matcher, port);
}

static bool covers(const struct silence_matcher *matcher, const struct finding *finding)
{
    const struct port *reference_port = finding->reference_port;
    if (matcher->is_by_key)
        return matcher->key == finding->key;
    if (matcher->kind[0] && strcmp(matcher->kind, finding_types[finding->kind].name) != 0)
        return false;
    return !strcmp(matcher->what, "*") || names_port(matcher, finding->port) ||
           names_port(matcher, finding->peer) || names_port(matcher, finding->related_port) ||
           (reference_port &&
            (names_port(matcher, reference_port) || names_port(matcher, reference_port->peer)));
}

void silence_findings(const struct fabric *fabric, finding_list *found)
{
    const silence_list *silences = fabric->policy->silences;
    FOR_EACH (finding, found) {
        finding->silenced = false;
        if (!silences || finding->severity <= SEVERITY_INFO)
            continue;
        FOR_EACH (silence, silences)
            finding->silenced = finding->silenced || covers(&silence->matcher, finding);
    }
}

bool port_is_ignored(const struct fabric *fabric, const struct port *port, enum finding_kind kind)
{
    const silence_list *silences = fabric->policy->silences;
    struct finding supposed = {.kind = kind, .port = port, .peer = port->peer};
    if (!silences)
        return false;
    FOR_EACH (silence, silences)
        if (!silence->matcher.is_by_key && covers(&silence->matcher, &supposed))
            return true;
    return false;
}
