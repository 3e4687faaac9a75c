/* Which findings the --ignore file covers. */
#include "core/findings/incidents.h"
#include "core/model/host.h"
#include "core/model/names.h"

#include <string.h>
#include <strings.h>

static bool names_node(const struct ignore_rule *rule, const struct port *port)
{
    const struct node *node = port->node;
    if (rule->guid)
        return rule->guid == node->guid || rule->guid == port->info.guid;
    return !strcasecmp(rule->what, node->name) || !strcasecmp(rule->what, node->description) ||
           (node->guid_digits && !strcasecmp(rule->what, node_label(node).s)) ||
           host_matcher_has_node(&rule->hosts, node);
}

static bool names_port(const struct ignore_rule *rule, const struct port *port)
{
    return port && (!rule->port || rule->port == port->number) && names_node(rule, port);
}

static bool covers(const struct ignore_rule *rule, const struct finding *finding)
{
    const struct port *reference_port = finding->reference_port;
    if (rule->kind[0] && strcmp(rule->kind, finding_types[finding->kind].name) != 0)
        return false;
    return !strcmp(rule->what, "*") || names_port(rule, finding->port) ||
           names_port(rule, finding->peer) || names_port(rule, finding->related_port) ||
           (reference_port &&
            (names_port(rule, reference_port) || names_port(rule, reference_port->peer)));
}

void silence_findings(const struct fabric *fabric, finding_list *found)
{
    FOR_EACH (finding, found) {
        finding->silenced = false;
        FOR_EACH (key, &fabric->policy->silenced)
            finding->silenced |= *key == finding->key && finding->severity > SEVERITY_INFO;
        FOR_EACH (rule, &fabric->policy->ignored)
            finding->silenced =
                finding->silenced || (finding->severity > SEVERITY_INFO && covers(rule, finding));
    }
}

bool port_is_ignored(const struct fabric *fabric, const struct port *port, enum finding_kind kind)
{
    struct finding supposed = {.kind = kind, .port = port, .peer = port->peer};
    FOR_EACH (rule, &fabric->policy->ignored)
        if (covers(rule, &supposed))
            return true;
    return false;
}
