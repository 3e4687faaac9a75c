#include "ui/report/alert_subject.h"

#include "core/model/host.h"
#include "core/model/names.h"
#include "core/model/planes.h"

/* Any of a host's links may lead an incident of these kinds, and another the next time. */
#define KINDS_OF_HOSTS                                                               \
    (KIND(HOST_DOWN) | KIND(UNRESPONSIVE) | KIND(NO_COUNTERS) | KIND(UNEVEN_LINKS) | \
     KIND(WRONG_RAIL))
/* These are about the host only when they show on several of its links. */
#define KINDS_OF_HOSTS_IF_REPEATED (KIND(LINK_FLAP) | KIND(MISSING_LINK))

static const struct host *host_at(const struct port *port)
{
    return port ? port->node->host : NULL;
}

static bool is_about_host(const struct finding *incident, const struct host *host)
{
    finding_set kinds = KINDS_OF_HOSTS;
    if (incident->same_kind_count)
        kinds |= KINDS_OF_HOSTS_IF_REPEATED;
    return FINDING_BIT(incident->kind) & kinds && host_link_count(host) > 1;
}

static bool comes_first(const struct port *a, const struct port *b)
{
    if (node_is_switch(a->node) != node_is_switch(b->node))
        return node_is_switch(a->node);
    return a->node->guid != b->node->guid ? a->node->guid < b->node->guid : a->number < b->number;
}

static struct alert_subject of_link(const struct port *port, const struct port *peer)
{
    struct alert_subject link = {ALERT_LINK, .port = cable_first(port),
                                 .peer = peer ? cable_first(peer) : NULL};
    if (link.peer && !comes_first(link.port, link.peer))
        link = (struct alert_subject){ALERT_LINK, .port = link.peer, .peer = link.port};
    link.key = key_digest(port_key(link.port));
    link.host = host_at(link.peer) ? host_at(link.peer) : host_at(link.port);
    return link;
}

static struct alert_subject of_switch(const struct port *port)
{
    return (struct alert_subject){ALERT_SWITCH, node_chassis(port->node)->guid, port};
}

struct alert_subject alert_subject_of(const struct fabric *fabric, const struct finding *incident)
{
    const struct port *port = finding_place(incident);
    if (incident->kind == FINDING_ADAPTER_LOST && fabric->local)
        return (struct alert_subject){ALERT_OWN_PORT, 0, fabric->local,
                                      .host = host_at(fabric->local)};
    if (!port)
        return (struct alert_subject){ALERT_FABRIC, incident->key};
    if (!port->number)
        return of_switch(port);

    const struct port *peer = incident->peer;
    if (!peer && incident->reference_port)
        peer = incident->reference_port->peer;
    struct alert_subject link = of_link(port, peer);
    if (incident->kind == FINDING_UNRESPONSIVE) {
        /* Each recorder reaches an unresponsive switch by another link. */
        if (peer && node_is_switch(peer->node))
            return of_switch(peer);
        if (incident->related_port)
            link.host = link_host(incident->related_port);
    }
    if (link.host && is_about_host(incident, link.host))
        return (struct alert_subject){ALERT_HOST, node_host_key(link.host->adapters), port,
                                      .host = link.host};
    return link;
}

/* A fabric has no name that two recorders would agree on, but they see the same nodes. */
static uint64_t lowest_guid(const struct fabric *fabric)
{
    uint64_t lowest = UINT64_MAX;
    FOR_EACH (node, &fabric->nodes)
        lowest = MIN(lowest, (*node)->guid);
    return lowest;
}

static struct text port_id(const struct port *port)
{
    return text_of("%s/%u", text_guid(port->node->guid).s, port->number);
}

/* People know a host's link by its host. */
static void name_link(const struct alert_subject *link, struct alert_names *names)
{
    names->id = text_of("link:%s", port_id(link->port).s);
    names->place = port_label(link->port);
    if (host_at(link->peer)) {
        names->peer = names->place;
        names->place = port_label(link->peer);
    } else if (link->peer) {
        names->peer = port_label(link->peer);
    }
}

struct alert_names alert_subject_names(const struct fabric *fabric, const struct finding *incident)
{
    struct alert_subject subject = alert_subject_of(fabric, incident);
    struct alert_names names = {0};
    if (subject.host)
        names.host = host_name(subject.host);
    switch (subject.scope) {
    case ALERT_LINK:
        name_link(&subject, &names);
        break;
    case ALERT_HOST:
        names.id = text_of("host:%s", names.host.s);
        names.place = names.host;
        break;
    case ALERT_SWITCH:
        names.id = text_of("switch:%s", text_guid(subject.key).s);
        names.place = chassis_label(subject.port->node);
        break;
    case ALERT_OWN_PORT:
        names.id = text_of("recorder:%s", port_id(subject.port).s);
        names.place = port_label(subject.port);
        break;
    case ALERT_FABRIC:
        names.id =
            text_of("fabric:%s:%s", text_guid(lowest_guid(fabric)).s, finding_id(incident).s);
        names.place = finding_explain(fabric, incident).where;
        break;
    }
    return names;
}
