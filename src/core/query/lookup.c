#include "core/query/lookup.h"

#include "core/model/host.h"
#include "core/model/names.h"
#include "core/model/planes.h"

#include <string.h>

enum closeness { NO_MATCH, BY_HOST, BY_LID, BY_NAME };

static enum closeness match(const struct port *port, const char *name)
{
    const struct node *node = port->node;
    uint64_t number;
    if (!strcasecmp(name, node->name) || !strcasecmp(name, node->description) ||
        (port->plane && node->chassis && !strcasecmp(name, chassis_label(node).s)) ||
        (node->guid_digits && !strcasecmp(name, node_label(node).s)))
        return BY_NAME;
    if (parse_hex(name, &number) && number > UINT16_MAX &&
        (number == node->guid || number == port->info.guid))
        return BY_NAME;
    if (parse_unsigned(name, &number) && number && number == port_lid(port))
        return BY_LID;
    return node_answers_to(node, name) ? BY_HOST : NO_MATCH;
}

/* The closest matches: how many there are, with the first two in `found`. A number of -1 is any. */
static size_t search(const struct fabric *fabric, const char *name, int number,
                     const struct port *found[2])
{
    enum closeness best = BY_HOST;
    size_t count = 0;
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        bool eligible = port->number && port_status(port) != PORT_REPLACED &&
                        (number < 0 ? port->was_up : port->number == number);
        /* A name that fits several planes of a cable means the cable. */
        if (port->is_later_plane && (number < 0 || port->node->chassis))
            eligible = eligible && match(cable_first(port), name) < match(port, name);
        enum closeness closeness = eligible ? match(port, name) : NO_MATCH;
        if (closeness < best)
            continue;
        count = closeness > best ? 0 : count;
        best = closeness;
        if (count < 2)
            found[count] = port;
        count++;
    }
    return count;
}

static size_t search_name(const struct fabric *fabric, const char *wanted,
                          const struct port *found[2])
{
    const char *slash = strrchr(wanted, '/');
    uint64_t number;
    size_t count = 0;
    if (slash && parse_unsigned(slash + 1, &number) && number <= MAX_PORT_NUMBER)
        count =
            search(fabric, text_of("%.*s", (int)(slash - wanted), wanted).s, (int)number, found);
    return count ? count : search(fabric, wanted, -1, found);
}

size_t fabric_count_ports(const struct fabric *fabric, const char *wanted)
{
    const struct port *found[2];
    return search_name(fabric, wanted, found);
}

const struct port *fabric_find_port(const struct fabric *fabric, const char *wanted,
                                    struct text *error)
{
    const struct port *found[2] = {0};
    size_t count = search_name(fabric, wanted, found);
    if (count == 1)
        return found[0];
    if (count == 0)
        fail_with(error, "no port is called '%s'; give NAME/PORT, GUID/PORT or LID/PORT", wanted);
    else
        fail_with(error,
                  "'%s' fits %zu ports, such as %s/%u (%s) and %s/%u (%s); give the whole name or "
                  "the GUID, and the port",
                  wanted, count, found[0]->node->name, found[0]->number,
                  text_guid(found[0]->node->guid).s, found[1]->node->name, found[1]->number,
                  text_guid(found[1]->node->guid).s);
    return NULL;
}

struct end_ports {
    const struct port *ports[MAX_ROUTES];
    size_t count;
};

static bool find_end(const struct fabric *fabric, const char *name, struct end_ports *end,
                     struct text *error)
{
    const struct host *named = NULL;
    *end = (struct end_ports){{fabric_find_port(fabric, name, error)}, 1};
    if (end->ports[0])
        return true;
    FOR_EACH (host, &fabric->hosts) {
        if (node_answers_to(host->adapters, name) && named)
            return false;
        named = node_answers_to(host->adapters, name) ? host : named;
    }
    end->count = 0;
    for (const struct port *link = NULL;
         named && end->count < MAX_ROUTES && (link = host_cable_after(named, link));)
        end->ports[end->count++] = link;
    if (end->count)
        error->length = 0;
    return end->count;
}

/* The other host's port of the same name; failing that, the one in the same place. */
static const struct port *counterpart(const struct port *port, size_t place,
                                      const struct end_ports *others)
{
    for (size_t i = 0; i < others->count; i++)
        if (others->ports[i]->number == port->number &&
            !strcmp(node_rail(others->ports[i]->node), node_rail(port->node)))
            return others->ports[i];
    assert(others->count);
    return others->ports[place % others->count];
}

bool fabric_find_routes(const struct fabric *fabric, const char *from, const char *to,
                        struct route_ends *ends, struct text *error)
{
    struct end_ports sources, targets;
    if (!find_end(fabric, from, &sources, error) || !find_end(fabric, to, &targets, error))
        return false;
    bool by_source = sources.count >= targets.count;
    ends->count = MAX(sources.count, targets.count);
    for (size_t i = 0; i < ends->count; i++) {
        ends->from[i] =
            port_key(by_source ? sources.ports[i] : counterpart(targets.ports[i], i, &sources));
        ends->to[i] =
            port_key(by_source ? counterpart(sources.ports[i], i, &targets) : targets.ports[i]);
    }
    return true;
}

const struct finding *port_finding(const struct fabric *fabric, const struct port *port,
                                   finding_set preferred)
{
    const struct finding *found = NULL;
    assert(port);
    if (preferred & FINDING_BIT(FINDING_CONGESTED))
        preferred |= CAUSE_FINDINGS;
    FOR_EACH (finding, &fabric->findings) {
        bool of_link = kind_is(finding->kind, ON_LINK);
        bool is_peers =
            finding->port && finding->port == port->peer &&
            (of_link || kind_is(finding->kind, OF_CABLE) || finding->kind == FINDING_SLOW_RECEIVER);
        if (finding->port != port && !is_peers)
            continue;
        if (preferred & FINDING_BIT(finding->kind) && (!is_peers || of_link))
            return finding;
        found = found ? found : finding;
    }
    return found;
}
