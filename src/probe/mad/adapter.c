#include "probe/mad/adapter.h"

#include "core/ib/ipoib.h"

#include <endian.h>
#include <infiniband/umad.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FULL_MEMBER = 0x8000, SM_DISABLED = 0x400 };

struct search {
    const char *name;
    int number;
    uint64_t guid;
    int adapters, ports;
    int best_score;
    struct adapter_port *best;
};

static bool is_infiniband(const umad_port_t *port)
{
    return !strcmp(port->link_layer, "InfiniBand") || !strcmp(port->link_layer, "IB");
}

/* A link counts most; then whether the port can send SMPs itself; then how far it has come. */
static int score(const umad_port_t *port)
{
    bool has_link = port->state > STATE_DOWN || port->phys_state == PHYSICAL_LINK_UP;
    return 1 + has_link * 16 + !(be32toh(port->capmask) & SM_DISABLED) * 8 +
           (int)LESSER(port->state, STATE_ACTIVE);
}

static void consider_adapter(struct search *search, const char *name)
{
    umad_ca_t adapter;
    if ((search->name && strcmp(search->name, name) != 0) || umad_get_ca(name, &adapter) < 0)
        return;
    search->adapters++;
    for (int number = 0; number <= adapter.numports && number < UMAD_CA_MAX_PORTS; number++) {
        const umad_port_t *port = adapter.ports[number];
        if (!port || (search->number != ANY_PORT && number != search->number) ||
            (search->guid && be64toh(port->port_guid) != search->guid))
            continue;
        search->ports++;
        if (is_infiniband(port) && score(port) > search->best_score) {
            search->best_score = score(port);
            search->best->number = number;
            search->best->guid = be64toh(port->port_guid);
            text_copy(search->best->name, sizeof search->best->name, name);
        }
    }
    umad_release_ca(&adapter);
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(a, b);
}

bool adapter_choose(const struct adapter_port *wanted, struct adapter_port *chosen,
                    struct text *problem)
{
    /* Adapters may come back under each other's names when their driver is loaded again. */
    const char *name = wanted->name[0] && !wanted->guid ? wanted->name : NULL;
    int number = wanted->number;
    struct search search = {name, number, wanted->guid, .best = chosen};
    struct umad_device_node *devices = umad_get_ca_device_list();
    VECTOR(struct adapter_port) found = {0};
    struct text names = {0};
    for (const struct umad_device_node *device = devices; device; device = device->next) {
        VECTOR_ADD(&found, (struct adapter_port){0});
        text_copy(found.items[found.count - 1].name, ADAPTER_NAME_SIZE, device->ca_name);
    }
    umad_free_ca_device_list(devices);
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, by_name);
    FOR_EACH (adapter, &found) {
        text_join(&names, ", ", adapter->name);
        consider_adapter(&search, adapter->name);
    }
    free(found.items);

    if (search.best_score)
        return true;
    if (wanted->guid)
        return fail_with(problem, "the adapter %s/%d has gone", wanted->name, number);
    if (!names.length)
        return fail_with(problem,
                         "no InfiniBand adapter found. If this host has one, load its driver "
                         "(modprobe mlx5_ib); to look round without hardware, run ibfabtop --demo");
    if (!search.adapters)
        return fail_with(problem, "no adapter is called '%s'; this host has %s", name ? name : "",
                         names.s);
    if (!search.ports)
        return fail_with(problem, "%s has no port %d; ibstat lists the ports",
                         name ? name : "this host", number);
    return fail_with(problem,
                     "%s only Ethernet (RoCE) ports, which cannot manage an InfiniBand fabric. "
                     "Choose another with -C and -P, or run ibfabtop --demo",
                     name || number != ANY_PORT ? "that choice has" : "this host has");
}

static double read_number(const char *directory, const char *name)
{
    char line[64] = "";
    FILE *file = fopen(text_of("%s/%s", directory, name).s, "re");
    if (!file)
        return 0;
    double value = fgets(line, sizeof line, file) ? strtod(line, NULL) : 0;
    fclose(file);
    return value > 0 && value < UINT8_MAX ? value : 0;
}

struct pcie_status pcie_read(const char *directory)
{
    struct pcie_status link = {
        .speed = read_number(directory, "current_link_speed"),
        .max_speed = read_number(directory, "max_link_speed"),
        .width = (uint8_t)read_number(directory, "current_link_width"),
        .max_width = (uint8_t)read_number(directory, "max_link_width"),
    };
    /* A virtual function says "Unknown" and 0. */
    return link.speed > 0 && link.width ? link : (struct pcie_status){0};
}

static void list_partitions(const pkey_table *pkeys, struct local_port *local)
{
    local->pkey_count = 0;
    local->pkeys[local->pkey_count++] = DEFAULT_PKEY;
    FOR_EACH (pkey, pkeys) {
        uint16_t partition = *pkey & ~FULL_MEMBER;
        bool is_new = partition != 0;
        for (int i = 0; i < local->pkey_count; i++)
            is_new = is_new && local->pkeys[i] != partition;
        if (is_new && local->pkey_count < MAX_GROUPS)
            local->pkeys[local->pkey_count++] = partition;
    }
}

void adapter_describe(const struct adapter_port *port, struct local_port *local, pkey_table *pkeys)
{
    umad_port_t facts;
    if (umad_get_port(port->name, port->number, &facts) >= 0) {
        pkeys->count = 0;
        for (unsigned i = 0; i < facts.pkeys_size; i++)
            VECTOR_ADD(pkeys, facts.pkeys[i]);
        local->sm_sl = facts.sm_sl;
        umad_release_port(&facts);
    }
    list_partitions(pkeys, local);
    text_copy(local->label, sizeof local->label, text_of("%s/%d", port->name, port->number).s);
    local->pcie = pcie_read(text_of(SYS_INFINIBAND "/%s/device", port->name).s);
}

int pkey_index(const pkey_table *pkeys, uint16_t pkey)
{
    int limited = -1;
    for (size_t index = 0; index < pkeys->count; index++) {
        if (pkeys->items[index] == (pkey | FULL_MEMBER))
            return (int)index;
        if (pkeys->items[index] == (pkey & ~FULL_MEMBER) && limited < 0)
            limited = (int)index;
    }
    return GREATER(limited, 0);
}
