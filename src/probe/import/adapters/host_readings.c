/* Turns a pasted host into the readings that --local gives for the same ports. */
#include "core/ib/adapters.h"
#include "probe/import/adapters/host_ports.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The mask of a RoCE port has no bits but these: a connection manager, and GIDs made from IPs. */
enum { ETHERNET_CAPABILITIES = 0x04010000 };

struct adapter {
    struct pasted_port *first, *end; /* its ports */
};

struct host_paste {
    struct import *import;
    struct snapshot *snapshot;
    VECTOR(struct adapter) adapters;
    VECTOR(struct adapter_facts) facts; /* in the same order */
    struct text name, management;
    struct ethernet_ports ethernet;
    size_t judged, with_rate, stateless;
};

/* Who has a GUID, as far as the pastes have said. */
struct guid_owner {
    char host[DESCRIPTION_SIZE], adapter[DESCRIPTION_SIZE];
    bool is_named;
};

/* Where grep has taken the link layer away, an Active port without a LID is no InfiniBand port. */
static enum link_layer layer_of(const struct pasted_port *port)
{
    if (port->layer)
        return port->layer;
    if ((port->info.state == STATE_ACTIVE && port->has_lid_zero) ||
        (port->capabilities && !(port->capabilities & ~ETHERNET_CAPABILITIES)))
        return LAYER_ETHERNET;
    return LAYER_INFINIBAND;
}

static bool is_judged(const struct pasted_port *port)
{
    return layer_of(port) == LAYER_INFINIBAND && port->info.state;
}

static int by_name_and_number(const void *left, const void *right)
{
    const struct pasted_port *a = left, *b = right;
    int order = strverscmp(a->adapter, b->adapter);
    return order ? order : a->number - b->number;
}

/* ibstatus knows an adapter only by the GUIDs of its ports. */
static struct adapter_facts facts_of(const struct adapter *adapter)
{
    const struct pasted_port *first = adapter->first;
    struct adapter_facts facts = {
        .guid = first->node_guid,
        .system_guid = first->node.system_guid,
        .capabilities = first->capabilities,
        .device = first->node.device,
        .port_count = MAX(first->node.port_count, adapter->end[-1].number),
        .gbps = pasted_port_gbps(first),
        .role = strncmp(first->adapter, "smi", 3) ? ROLE_CABLED : ROLE_SMI,
    };
    for (struct pasted_port *port = adapter->first; port < adapter->end; port++) {
        facts.has_infiniband |= is_judged(port);
        if (!facts.guid && is_judged(port))
            facts.guid = port->info.guid;
    }
    return facts;
}

static void list_adapters(struct host_paste *host, pasted_port_list *ports)
{
    qsort(ports->items, ports->count, sizeof *ports->items, by_name_and_number);
    FOR_EACH (port, ports) {
        if (port == ports->items || strcmp(port->adapter, port[-1].adapter) != 0)
            VECTOR_ADD(&host->adapters, (struct adapter){port});
        host->adapters.items[host->adapters.count - 1].end = port + 1;
    }
    FOR_EACH (adapter, &host->adapters)
        VECTOR_ADD(&host->facts, facts_of(adapter));
    adapters_classify(host->facts.items, host->facts.count);
}

static void count_ports(struct host_paste *host, const struct adapter *adapter,
                        const struct adapter_facts *facts)
{
    if (facts->role == ROLE_MANAGEMENT)
        text_join(&host->management, ", ", adapter->first->adapter);
    if (facts->role != ROLE_CABLED)
        return;
    for (struct pasted_port *port = adapter->first; port < adapter->end; port++) {
        if (layer_of(port) == LAYER_ETHERNET)
            ethernet_ports_add(&host->ethernet, facts, port->adapter, port->number);
        host->judged += is_judged(port);
        host->with_rate += is_judged(port) && pasted_port_gbps(port) > 0;
        host->stateless += layer_of(port) == LAYER_INFINIBAND && !port->info.state;
    }
}

static struct text refusal_of(const struct host_paste *host)
{
    if (host->stateless)
        return text_of("no port's state is shown; load all that ibstat prints, without -s");
    if (host->ethernet.names.length && !host->management.length)
        return ethernet_ports_refusal(&host->ethernet);
    if (host->ethernet.names.length)
        return text_of("but for those that manage NVSwitches, %s",
                       ethernet_ports_refusal(&host->ethernet).s);
    if (host->management.length)
        return text_of("its only InfiniBand ports manage NVSwitches");
    return text_of("no InfiniBand port with a cable of its own is shown");
}

/* A host that nothing names is called "host", and the next one "host#2". */
static struct text name_of(const struct host_paste *host, size_t place)
{
    struct import *import = host->import;
    if (*import->host)
        return place ? text_of("%.30s#%zu", import->host, place + 1) : text_of("%s", import->host);
    FOR_EACH (facts, &host->facts) {
        const struct guid_owner *owner = u64_map_get(&import->guid_owners, facts->guid);
        if (owner && !place)
            return text_of("%s", owner->host);
    }
    if (!import->nameless_hosts++)
        return text_of("host");
    struct text name = text_of("host#%zu", import->nameless_hosts);
    import_notice(import, text_of("%s is the host at line %ld of %s.", name.s,
                                  host->adapters.items[0].first->line, import->file.path)
                              .s);
    return name;
}

/* People blank out GUIDs with one that is the same everywhere, and that must not join adapters. */
static bool claim_guid(const struct host_paste *host, uint64_t guid, const char *adapter)
{
    struct u64_map *owners = &host->import->guid_owners;
    struct guid_owner *owner = u64_map_get(owners, guid), claim = {.is_named = *host->import->host};
    text_copy(claim.host, sizeof claim.host, host->name.s);
    text_copy(claim.adapter, sizeof claim.adapter, adapter);
    if (!owner && guid)
        u64_map_put(owners, guid, duplicate(&claim, sizeof claim));
    if (!owner)
        return guid;
    return !strcmp(owner->adapter, claim.adapter) &&
           (!strcmp(owner->host, claim.host) || (claim.is_named && !owner->is_named));
}

/* A GUID that was blanked out may be as small as one that is made up here. */
static uint64_t stand_in_guid(const struct host_paste *host, struct text name, const char *adapter)
{
    uint64_t guid = import_synthetic_guid(host->import, name.s);
    while (!claim_guid(host, guid, adapter))
        guid = import_synthetic_guid(host->import, text_of("%.64s %" PRIu64, name.s, guid).s);
    return guid;
}

static void add_port(const struct host_paste *host, uint64_t guid, const struct pasted_port *port)
{
    struct port_key key = {guid, port->number};
    struct reading reading = {READING_PORT, 0, key, .port = port->info};
    reading.port.is_sm = port->capabilities & CAPABILITY_IS_SM;
    /* A port that is down gives a rate too, which means nothing. */
    if (port->info.state == STATE_DOWN)
        memset(reading.port.lanes, 0, sizeof reading.port.lanes);
    import_add(host->import, host->snapshot, &reading);
    if (port->info.state > STATE_DOWN && port->gbps > 0)
        import_add_real(host->import, host->snapshot, key, STATED_RATE, port->gbps);
}

static void add_text(const struct host_paste *host, struct port_key key, enum attribute id,
                     const char *text)
{
    if (*text)
        import_add_text(host->import, host->snapshot, key, id, text);
}

static void add_adapter(const struct host_paste *host, const struct adapter *adapter,
                        const struct adapter_facts *facts)
{
    struct import *import = host->import;
    const struct pasted_port *first = adapter->first;
    struct text name = text_of("%.*s %s", (int)(DESCRIPTION_SIZE - 2 - strlen(first->adapter)),
                               host->name.s, first->adapter);
    bool has_guid = claim_guid(host, facts->guid, first->adapter);
    struct port_key key = {has_guid ? facts->guid : stand_in_guid(host, name, first->adapter)};
    struct node_info node = first->node;
    node.type = NODE_CA;
    node.port_count = facts->port_count;
    import_add_node(import, host->snapshot, key.guid, &node, name.s);
    for (struct pasted_port *port = adapter->first; port < adapter->end; port++) {
        if (!is_judged(port))
            continue;
        key.port = port->number;
        port->info.guid = has_guid ? port->info.guid : 0;
        add_port(host, key.guid, port);
    }
    import_add_whole(import, host->snapshot, key, CARD_PORTS, facts->card_ports);
    add_text(host, key, FIRMWARE, first->firmware);
    add_text(host, key, PSID, first->board);
    add_text(host, key, ETHERNET_PORTS, ethernet_ports_text(&host->ethernet).s);
}

static void tell_of_gaps(const struct host_paste *host, const struct pasted_port *port)
{
    struct import *import = host->import;
    bool lacks_rate = port->info.state > STATE_DOWN && !(pasted_port_gbps(port) > 0);
    if (layer_of(port) != LAYER_INFINIBAND)
        return;
    if (!port->info.state || (lacks_rate && host->with_rate))
        import_unjudged(import,
                        text_of("The %s of %s %s is not shown.", lacks_rate ? "rate" : "state",
                                host->name.s, port->adapter)
                            .s,
                        "Load all that ibstat prints.");
    else if (lacks_rate)
        import_notice(import, "No rate is shown, so a slow link would pass. ibstat, ibstatus and "
                              "ibv_devinfo -v show it.");
    if (!port->layer && !port->info.lid && !port->capabilities)
        import_notice(import, "No link layer is shown, so every port is taken for InfiniBand.");
}

static void add_host(struct host_paste *host)
{
    if (host->management.length)
        import_notice(host->import,
                      text_of("%s manage NVSwitches, and are left out.", host->management.s).s);
    for (size_t i = 0; i < host->adapters.count; i++) {
        const struct adapter *adapter = &host->adapters.items[i];
        const struct adapter_facts *facts = &host->facts.items[i];
        if (facts->role != ROLE_CABLED)
            continue;
        for (struct pasted_port *port = adapter->first; port < adapter->end; port++)
            tell_of_gaps(host, port);
        if (facts->has_infiniband)
            add_adapter(host, adapter, facts);
    }
}

static struct host_paste survey(struct import *import, pasted_port_list *ports)
{
    struct host_paste host = {import};
    list_adapters(&host, ports);
    assert(host.adapters.items); /* A host begins with its first port. */
    for (size_t i = 0; i < host.adapters.count; i++)
        count_ports(&host, &host.adapters.items[i], &host.facts.items[i]);
    return host;
}

static void release(struct host_paste *host)
{
    free(host->adapters.items);
    free(host->facts.items);
}

/* Returns whether any host has a port to judge. If none has, the error is the first one's. */
static bool check_any_is_judged(const struct pasted_hosts *hosts, struct import *import)
{
    struct text refusal = text_of("no port is shown");
    bool any = false;
    for (size_t i = 0; i < hosts->hosts.count && !any; i++) {
        struct host_paste host = survey(import, hosts->hosts.items[i]);
        any = host.judged;
        if (!i && !any) {
            refusal = refusal_of(&host);
            import->file.line = host.adapters.items[0].first->line;
        }
        release(&host);
    }
    return any || text_file_fail(&import->file, "%s", refusal.s);
}

bool pasted_hosts_emit(struct pasted_hosts *hosts, struct import *import)
{
    if (!check_any_is_judged(hosts, import))
        return false;
    struct snapshot *snapshot = import_snapshot(import);
    snapshot->is_of_hosts = true;
    for (size_t i = 0; i < hosts->hosts.count; i++) {
        struct host_paste host = survey(import, hosts->hosts.items[i]);
        host.snapshot = snapshot;
        host.name = name_of(&host, i);
        if (host.judged)
            add_host(&host);
        else
            import_unjudged(import, text_of("On %s, %s.", host.name.s, refusal_of(&host).s).s,
                            "Leave that host out if it needs no InfiniBand.");
        release(&host);
    }
    return true;
}
