/* Finds hosts and switches that have fewer links than similar ones, without a reference. */
#include "core/base/sort_list.h"
#include "core/findings/rules/rules.h"
#include "core/ib/adapters.h"
#include "core/model/planes.h"
#include "core/model/rails.h"

#include <ctype.h>
#include <stdlib.h>

/* A comparison needs at least this many similar hosts or switches. */
enum { LEAST_SIMILAR = 4 };

/* An explanation names at most this many ports. */
enum { MOST_NAMED = 4 };

struct member {
    const struct node *node; /* a switch, or a host's first adapter */
    unsigned links;
};

typedef VECTOR(struct member) member_list;

/* Hosts are alike if their names differ only in digits; switches, if theirs begin alike. */
static uint64_t likeness(const struct node *node)
{
    size_t letters = 0;
    while (isalpha((unsigned char)node->name[letters]))
        letters++;
    uint64_t family =
        node_is_switch(node) ? digest_of(node->name, letters) : node_host_family(node);
    /* The low bits are left for the number of links. */
    return DIGEST(family, node->info.device, node->tier,
                  node_is_switch(node) ? node->info.port_count : 0)
           << 16;
}

static bool is_unnamed_peer(const struct port *port)
{
    return port->peer ? node_is_host(port->peer->node) && node_is_anonymous(port->peer->node)
                      : port->unresponsive != NULL;
}

/* Counts links that may be the node's, but whose far end is unresponsive or has no name. */
static unsigned count_unattributed(const struct node *node)
{
    unsigned links = 0;
    if (node_is_switch(node)) {
        FOR_EACH_PORT (port, node)
            links += port->unresponsive && !port->peer;
        return links;
    }
    const struct port *first = host_link_after(node->host, NULL);
    const struct host *model = first ? node_fullest_host(first->peer->node) : NULL;
    if (!model)
        return 0;
    FOR_EACH_HOST_CABLE (rail, model)
        FOR_EACH_PORT (port, rail->peer->node)
            links += is_unnamed_peer(port) && port_likely_host(port) == node->host;
    return links;
}

/* Far fewer links make another kind of host; a switch with as much less to carry needs fewer. */
static bool is_by_design(const struct member *member, const struct member *usual)
{
    if (!node_is_switch(member->node))
        return 4 * member->links <= usual->links;
    return 4 * member->links <= 3 * usual->links &&
           member->node->downlinks * usual->links <= usual->node->downlinks * member->links;
}

/* A host sees its own ports but not their peers, and of those a port that is down is the gap. */
static const struct port *place_of(const struct fabric *fabric, const struct host *host)
{
    const struct port *down = NULL;
    if (!node_is_own(fabric, host->adapters))
        return host_link_after(host, NULL);
    FOR_EACH_ADAPTER (adapter, host)
        FOR_EACH_PORT (port, adapter)
            if (!port_is_up(port) && (!down || (port->info.lid && !down->info.lid)))
                down = port;
    return down ? down : node_port_after(host->adapters, 0);
}

static void add_uneven(struct diagnosis *diagnosis, const struct member *member, unsigned usual,
                       size_t similar)
{
    const struct node *node = member->node;
    const struct port *place =
        node_is_switch(node) ? node_port(node, 0) : place_of(diagnosis->fabric, node->host);
    const struct port *gap = node_is_switch(node) ? NULL : host_likely_gap(node->host);
    if (!place)
        return;
    struct finding *finding = diagnosis_add(diagnosis, FINDING_UNEVEN_LINKS,
                                            similar ? SEVERITY_WARNING : SEVERITY_ERROR, place);
    finding->evidence.uneven = (struct uneven_evidence){
        member->links, usual, similar,
        node_is_switch(node) ? switch_uplink_set(node) : host_switch_set(node->host),
        gap ? port_key(gap) : (struct port_key){0}};
    finding->impact = similar ? (float)(usual - member->links) : 0.25F;
}

/* The members are sorted by their number of links. */
static void check_similar(struct diagnosis *diagnosis, const struct sort_item *similar,
                          size_t count)
{
    const struct member *usual = similar[count / 2].item;
    member_list short_ones = {0};
    size_t whole = 0;
    for (size_t i = 0; i < count; i++) {
        const struct member *member = similar[i].item;
        if (member->links >= usual->links)
            whole++;
        else if (!is_by_design(member, usual) &&
                 member->links + count_unattributed(member->node) < usual->links)
            VECTOR_ADD(&short_ones, *member);
    }
    size_t all = whole + short_ones.count;
    FOR_EACH (member, &short_ones)
        if (all >= LEAST_SIMILAR && 4 * whole >= 3 * all)
            add_uneven(diagnosis, member, usual->links, whole);
    free(short_ones.items);
}

static void check_members(struct diagnosis *diagnosis, const member_list *members)
{
    sort_list order = {0};
    FOR_EACH (member, members)
        VECTOR_ADD(&order, (struct sort_item){
                               likeness(member->node) | MIN(member->links, UINT16_MAX), member});
    sort_list_sort(&order);
    for (size_t first = 0, end = 0; first < order.count; first = end) {
        while (end < order.count && order.items[end].key >> 16 == order.items[first].key >> 16)
            end++;
        check_similar(diagnosis, order.items + first, end - first);
    }
    free(order.items);
}

/* A host's links on all subnets count, and the first subnet that has the host speaks for it. */
static void check_expected(struct diagnosis *diagnosis, const struct host *host)
{
    const struct fabric *fabric = diagnosis->fabric;
    struct member member = {host->adapters, host_cables_up(fabric, host)};
    bool is_later = false;
    if (source_traits(fabric)->is_imported && !host_has_known_links(host))
        return;
    FOR_EACH_FABRIC (subnet, fabric->policy) {
        is_later |= subnet == fabric;
        const struct host *rest = subnet == fabric ? NULL : fabric_similar_host(subnet, host);
        if ((rest && !is_later) || (subnet != fabric && !subnet->sweeps))
            return;
        member.links += rest ? host_cables_up(subnet, rest) : 0;
    }
    if ((int)member.links < fabric->policy->expected_links)
        add_uneven(diagnosis, &member, fabric->policy->expected_links, 0);
}

/* A cable that lacks a plane has a finding of its own, and so counts here as whole. */
static unsigned count_uplinks(const struct node *node)
{
    if (!node->chassis)
        return node->uplinks;
    unsigned cables = 0;
    FOR_EACH_CHIP (chip, node)
        FOR_EACH_PORT (port, chip)
            cables += port_stands_for_cable(port) && port_is_trunk(port) &&
                      port->peer->node->tier > chip->tier;
    return cables;
}

/* A link that was seen and has gone has a finding of its own, and so counts here as there. */
static void find_uneven_links(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    member_list members = {0};
    if (source_traits(fabric)->sees_own_host && !fabric->hosts.count &&
        fabric->policy->expected_links)
        diagnosis_add(diagnosis, FINDING_UNEVEN_LINKS, SEVERITY_ERROR, NULL)
            ->evidence.uneven.usual = fabric->policy->expected_links;
    if (fabric->origin.is_excerpt)
        return;
    FOR_EACH (host, &fabric->hosts) {
        if (node_is_anonymous(host->adapters))
            continue;
        if (fabric->policy->expected_links)
            check_expected(diagnosis, host);
        else if (node_is_own(fabric, host->adapters))
            VECTOR_ADD(&members, (struct member){host->adapters, host_cables_up(fabric, host)});
        else
            VECTOR_ADD(&members, (struct member){host->adapters, host_link_count(host)});
    }
    FOR_EACH (node, &fabric->nodes)
        if (node_chassis(*node) == *node && count_uplinks(*node) && !(*node)->replaced)
            VECTOR_ADD(&members, (struct member){*node, count_uplinks(*node)});
    if (!fabric->reference)
        check_members(diagnosis, &members);
    free(members.items);
}

const struct rule uneven_links_rule = {.find = find_uneven_links, .rests_on_layout = true};

/* The host itself shows which of its ports are down, and which are no InfiniBand ports. */
static void advise_own_host(const struct node *node, struct text *next)
{
    struct text down = {0}, ethernet = attributes_text(&node->attributes, ETHERNET_PORTS);
    size_t count = 0;
    FOR_EACH_ADAPTER (adapter, node->host)
        FOR_EACH_PORT (port, adapter)
            if (!port_is_up(port) && count++ < MOST_NAMED)
                text_join(&down, ", ", port_label(port).s);
    if (count > MOST_NAMED)
        text_add(&down, " and %zu more", count - MOST_NAMED);
    if (count)
        text_add(next,
                 count == 1 ? "%s is down: check its cable." : "%s are down: check their cables.",
                 down.s);
    else
        text_add(next, "None of its InfiniBand ports is down: look in lspci and the kernel log for "
                       "an adapter that is absent.");
    if (ethernet.length)
        text_add(next, " Ports in Ethernet mode do not count: %s. " ETHERNET_ADVICE ".",
                 ethernet.s);
}

static void explain_no_adapter(unsigned expected, struct explanation *out)
{
    out->where = text_of("this host");
    out->brief = text_of("0 of %s, and no InfiniBand port", text_count(expected, "link").s);
    text_add(&out->what, "This host has no InfiniBand port, and %s %s expected.",
             text_count(expected, "link").s, expected == 1 ? "is" : "are");
    text_add(&out->next, "Look in lspci for its adapters, and in the kernel log for their driver. "
                         "ibstat shows whether they are in Ethernet mode.");
}

void explain_uneven_links(const struct fabric *fabric, const struct finding *finding,
                          struct explanation *out)
{
    const struct uneven_evidence *uneven = &finding->evidence.uneven;
    if (!finding->port) {
        explain_no_adapter(uneven->usual, out);
        return;
    }
    const struct node *node = finding->port->node;
    const struct port *gap = fabric_port(fabric, uneven->gap);
    const char *noun = node_is_switch(node) ? "uplink" : "link";
    out->where = node_is_switch(node) ? chassis_label(node) : node_host_name(node);
    out->brief = text_of("%u of %s", uneven->links, text_count(uneven->usual, noun).s);
    text_add(&out->what, "%s has %s", out->where.s, text_count(uneven->links, noun).s);
    if (uneven->similar)
        text_add(&out->what, ", while %u similar %s have %u.", uneven->similar,
                 node_is_switch(node) ? "switches" : "hosts", uneven->usual);
    else
        text_add(&out->what, " up, and %u are expected.", uneven->usual);
    if (finding->same_kind_count) {
        out->impact = text_of("%u more lack the same", finding->same_kind_count);
        text_add(&out->what,
                 " %u more on the same switches lack as many, so a whole switch may be missing.",
                 finding->same_kind_count);
    }
    if (node_is_switch(node))
        text_add(&out->next, "List its down ports with iblinkinfo --down, and check their cables.");
    else if (gap)
        text_add(&out->next, "Run ibstat on it. The missing link would be at %s: check that cable.",
                 port_label(gap).s);
    else if (node_is_own(fabric, node) && node->host)
        advise_own_host(node, &out->next);
    else
        text_add(&out->next, "Run ibstat on it, to see which adapter is absent or down.");
}
