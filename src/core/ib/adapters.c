#include "core/ib/adapters.h"

#include "core/base/sort_list.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SM_DISABLED = 0x400, HAS_CONNECTION_MANAGER = 0x10000 };

/* A ConnectX-7 with four functions, at 100 Gb/s each, leads to the NVSwitches of an HGX board. */
enum { BRIDGE_DEVICE = 4129, BRIDGE_FUNCTIONS = 4, BRIDGE_GBPS = 100 };

/* The virtual functions of ConnectX-3 to ConnectX-6, and those of all later cards. */
static const uint16_t virtual_devices[] = {4100, 4114, 4116, 4118, 4120, 4122, 4124, 4126};

enum { LONGEST_NAMES = 48 };

/* Only the parent lacks QP0, and only the parent makes connections. */
bool adapter_is_parent_of(const struct adapter_facts *a, const struct adapter_facts *b)
{
    uint32_t marks_of_a = a->capabilities & (SM_DISABLED | HAS_CONNECTION_MANAGER),
             marks_of_b = b->capabilities & (SM_DISABLED | HAS_CONNECTION_MANAGER);
    if (marks_of_a != marks_of_b)
        return marks_of_a > marks_of_b;
    return a->port_count < b->port_count;
}

static bool is_virtual(const struct adapter_facts *adapter)
{
    for (size_t i = 0; i < COUNT_OF(virtual_devices); i++)
        if (adapter->device == virtual_devices[i])
            return true;
    return false;
}

static enum adapter_role role_beside(const struct adapter_facts *adapter,
                                     const struct adapter_facts *other)
{
    if (adapter->guid && adapter->guid == other->guid && adapter->port_count > other->port_count &&
        adapter_is_parent_of(other, adapter))
        return ROLE_SMI;
    if (adapter->system_guid && adapter->system_guid == other->system_guid && is_virtual(adapter) &&
        !is_virtual(other))
        return ROLE_VIRTUAL;
    return ROLE_CABLED;
}

/* Where the system's GUID is not given, the functions of a card are told by consecutive GUIDs. */
static void find_cards(struct adapter_facts *adapters, size_t count)
{
    sort_list order = {0};
    const struct adapter_facts *previous = NULL;
    for (size_t i = 0; i < count; i++)
        VECTOR_ADD(&order, (struct sort_item){adapters[i].guid, &adapters[i]});
    sort_list_sort(&order);
    FOR_EACH (entry, &order) {
        size_t place = (const struct adapter_facts *)entry->item - adapters;
        struct adapter_facts *adapter = &adapters[place];
        if (adapter->system_guid)
            adapter->card = adapter->system_guid;
        else if (previous && previous->guid && adapter->guid - previous->guid <= 1)
            adapter->card = previous->card;
        else
            adapter->card = place;
        previous = adapter;
    }
    free(order.items);
}

static bool may_be_bridge(const struct adapter_facts *adapter)
{
    return adapter->has_infiniband && adapter->card_ports == BRIDGE_FUNCTIONS &&
           adapter->port_count == 1 && (!adapter->device || adapter->device == BRIDGE_DEVICE) &&
           (!(adapter->gbps > 0) || adapter->gbps == BRIDGE_GBPS);
}

/*
 * Two of the bridge's functions may not run a subnet manager. Where no mask shows that, it is told
 * by the faster adapters beside it.
 */
static bool is_bridge(const struct adapter_facts *adapters, size_t count,
                      const struct adapter_facts *adapter)
{
    size_t functions = 0, without_sm = 0, faster = 0;
    for (const struct adapter_facts *other = adapters; other < adapters + count; other++) {
        if (other->card != adapter->card) {
            faster += other->has_infiniband && other->gbps > BRIDGE_GBPS;
        } else if (may_be_bridge(other)) {
            functions++;
            without_sm += (other->capabilities & SM_DISABLED) != 0;
        }
    }
    if (functions != BRIDGE_FUNCTIONS)
        return false;
    return adapter->capabilities ? without_sm == 2 : faster >= BRIDGE_FUNCTIONS;
}

void adapters_classify(struct adapter_facts *adapters, size_t count)
{
    struct adapter_facts *end = adapters + count;
    find_cards(adapters, count);
    for (struct adapter_facts *adapter = adapters; adapter < end; adapter++)
        for (const struct adapter_facts *other = adapters; other < end && !adapter->role; other++)
            adapter->role = role_beside(adapter, other);
    for (struct adapter_facts *adapter = adapters; adapter < end; adapter++)
        for (const struct adapter_facts *other = adapters; other < end; other++)
            if (other->role == ROLE_CABLED && other->card == adapter->card)
                adapter->card_ports += other->port_count;
    for (struct adapter_facts *adapter = adapters; adapter < end; adapter++)
        if (may_be_bridge(adapter) && is_bridge(adapters, count, adapter))
            adapter->role = ROLE_MANAGEMENT;
}

/* Old kernels leave out SDR. */
struct rate rate_from_kernel(const char *text)
{
    char width[8] = "", speed[8] = "SDR";
    if (!strchr(text, ')') || sscanf(text, "%*[^(](%7[0-9Xx] %7[A-Za-z0-9]", width, speed) < 1)
        return (struct rate){0};
    return (struct rate){lanes_parse(WIDTH, width), lanes_parse(SPEED, speed)};
}

void ethernet_ports_add(struct ethernet_ports *ports, const struct adapter_facts *adapter,
                        const char *name, unsigned number)
{
    struct text label = text_of("%.40s", name);
    if (adapter->port_count > 1)
        text_add(&label, "/%u", number);
    if (ports->unnamed || ports->names.length + label.length > LONGEST_NAMES)
        ports->unnamed++;
    else
        text_join(&ports->names, ", ", label.s);
}

struct text ethernet_ports_text(const struct ethernet_ports *ports)
{
    struct text text = ports->names;
    if (ports->unnamed)
        text_add(&text, " and %zu more", ports->unnamed);
    return text;
}

struct text ethernet_ports_refusal(const struct ethernet_ports *ports)
{
    return text_of("every port is in Ethernet (RoCE) mode: %s. " ETHERNET_ADVICE,
                   ethernet_ports_text(ports).s);
}
