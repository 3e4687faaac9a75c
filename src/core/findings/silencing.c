#include "core/findings/silencing.h"

#include "core/findings/incidents.h"
#include "core/model/host.h"
#include "core/model/names.h"
#include "core/model/planes.h"

#include <string.h>
#include <strings.h>

bool silence_names_node(const struct silence_matcher *matcher, const struct port *port)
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
    return has_number && silence_names_node(matcher, port);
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

static bool has_ended_by(const struct fabric *fabric, const struct silence *silence, micros time)
{
    return source_traits(fabric)->has_clock && silence->end <= fabric_wall(fabric, time);
}

bool silence_has_ended(const struct fabric *fabric, const struct silence *silence)
{
    return has_ended_by(fabric, silence, fabric->now);
}

/* A finding that ended under a silence raises no alarm when the silence ends after it. */
bool silence_hides(const struct fabric *fabric, const struct silence *silence,
                   const struct finding *finding)
{
    return !has_ended_by(fabric, silence, finding->ended ? finding->ended : fabric->now) &&
           covers(&silence->matcher, finding);
}

void silence_findings(const struct fabric *fabric, finding_list *found)
{
    const silence_list *silences = fabric->policy->silences;
    FOR_EACH (finding, found) {
        finding->silenced = false;
        if (!silences || finding->severity <= SEVERITY_INFO)
            continue;
        FOR_EACH (silence, silences)
            finding->silenced = finding->silenced || silence_hides(fabric, silence, finding);
    }
}

bool port_is_ignored(const struct fabric *fabric, const struct port *port, enum finding_kind kind)
{
    const silence_list *silences = fabric->policy->silences;
    struct finding supposed = {.kind = kind, .port = port, .peer = port->peer};
    if (!silences)
        return false;
    FOR_EACH (silence, silences)
        if (!silence->matcher.is_by_key && silence_hides(fabric, silence, &supposed))
            return true;
    return false;
}

/* A long host list is cut in `what`, so its own items are taken. */
uint64_t silence_place_id(const struct silence_matcher *matcher)
{
    uint64_t id = matcher->guid ? matcher->guid : name_digest(matcher->what);
    FOR_EACH (name, &matcher->hosts.names)
        id += name_digest(*name);
    FOR_EACH (item, &matcher->hosts.ranged)
        id += name_digest(*item);
    return DIGEST(id, matcher->port, matcher->key);
}

uint64_t silence_id(const struct silence *silence)
{
    return DIGEST(silence_place_id(&silence->matcher), name_digest(silence->matcher.kind),
                  silence->end, silence->made, name_digest(silence->reason),
                  name_digest(silence->author));
}

struct text silence_place_text(const struct silence_matcher *matcher)
{
    return matcher->port ? text_of("%s/%d", matcher->what, matcher->port)
                         : text_of("%s", matcher->what);
}

struct text finding_place_text(const struct finding *finding)
{
    const struct port *place = finding_place(finding);
    return place ? port_label(place) : text_of("*");
}

bool silence_span_parse(const char *text, micros *span)
{
    *span = NEVER;
    return !strcasecmp(text, "never") || parse_duration(text, span);
}

micros silence_end_after(micros now, micros span)
{
    return span == NEVER ? NEVER : (now + MAX(span, SECOND)) / SECOND * SECOND;
}
