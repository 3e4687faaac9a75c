#include "probe/mad/adapter.h"

#include "core/base/u64_map.h"
#include "core/ib/ipoib.h"
#include "probe/local/sysfs.h"

#include <endian.h>
#include <glob.h>
#include <infiniband/umad.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SM_DISABLED = 0x400 };

/* A port ranks first by having a link, then by being able to send SMPs, and then by its state. */
enum { FIT_BY_LINK = 16, FIT_BY_QP0 = 8 };

/* The inventory lists the ports of every adapter in this host. */
struct inventory {
    adapter_port_list ports; /* those of Ethernet have no fitness */
    struct text names;
};

static bool is_infiniband(const umad_port_t *port)
{
    return !strcmp(port->link_layer, "InfiniBand") || !strcmp(port->link_layer, "IB");
}

static void add_ports(adapter_port_list *ports, const char *name, const char *sysfs)
{
    umad_ca_t adapter;
    if (umad_get_ca(name, &adapter) < 0)
        return;
    for (int number = 0; number <= adapter.numports && number < UMAD_CA_MAX_PORTS; number++) {
        const umad_port_t *facts = adapter.ports[number];
        if (!facts)
            continue;
        struct adapter_port port = {.number = number,
                                    be64toh(facts->port_guid),
                                    sysfs,
                                    .has_link = facts->state > STATE_DOWN ||
                                                facts->phys_state == PHYSICAL_LINK_UP,
                                    .lacks_qp0 = be32toh(facts->capmask) & SM_DISABLED};
        if (is_infiniband(facts))
            port.fitness = 1 + port.has_link * FIT_BY_LINK + !port.lacks_qp0 * FIT_BY_QP0 +
                           (int)MIN(facts->state, STATE_ACTIVE);
        text_copy(port.name, sizeof port.name, name);
        VECTOR_ADD(ports, port);
    }
    umad_release_ca(&adapter);
}

static int by_name(const void *left, const void *right)
{
    const struct adapter_port *a = left, *b = right;
    return strcmp(a->name, b->name) ? strverscmp(a->name, b->name) : a->number - b->number;
}

/* An SMI device has its parent's port GUID and a port a plane. The first linked one is used. */
static void pair_smi_devices(adapter_port_list *ports)
{
    FOR_EACH (port, ports) {
        const struct adapter_port *best = NULL;
        FOR_EACH (smi, ports)
            if (port->lacks_qp0 && port->fitness && !smi->lacks_qp0 && smi->guid == port->guid &&
                smi->fitness > (best ? best->fitness : 0))
                best = smi;
        if (!best)
            continue;
        memcpy(port->smi_name, best->name, sizeof port->smi_name);
        port->smi_number = best->number;
        port->fitness += FIT_BY_QP0;
    }
}

static struct inventory read_inventory(const char *sysfs)
{
    struct inventory all = {0};
    umad_init();
    struct umad_device_node *devices = umad_get_ca_device_list();
    for (const struct umad_device_node *device = devices; device; device = device->next)
        add_ports(&all.ports, device->ca_name, sysfs);
    umad_free_ca_device_list(devices);
    qsort(VECTOR_RESERVE(&all.ports, 0), all.ports.count, sizeof *all.ports.items, by_name);
    pair_smi_devices(&all.ports);
    FOR_EACH (port, &all.ports)
        if (port == all.ports.items || strcmp(port[-1].name, port->name) != 0)
            text_join(&all.names, ", ", port->name);
    return all;
}

static bool is_smi_device(const struct inventory *all, const struct adapter_port *port)
{
    FOR_EACH (parent, &all->ports)
        if (!strcmp(parent->smi_name, port->name))
            return true;
    return false;
}

/* A fit says how closely a port meets a request. */
enum fit { OTHER_ADAPTER, OTHER_PORT, IS_ETHERNET, IS_MANAGEMENT, FITS };

static enum fit fit_of(const struct adapter_port *port, const struct adapter_port *wanted)
{
    /* Adapters may come back under each other's names when their driver is loaded again. */
    bool is_named = wanted->guid || wanted->name[0];
    bool is_other = is_named && strcmp(port->name, wanted->name) != 0 &&
                    strcmp(port->smi_name, wanted->name) != 0;
    if (wanted->guid)
        is_other = port->guid != wanted->guid;
    if (is_other)
        return OTHER_ADAPTER;
    if (wanted->number != ANY_PORT && port->number != wanted->number)
        return OTHER_PORT;
    if (!port->fitness)
        return IS_ETHERNET;
    return !is_named && sysfs_is_management(sysfs_adapter(port->sysfs, port->name).s)
               ? IS_MANAGEMENT
               : FITS;
}

static bool explain_misfit(enum fit nearest, const struct adapter_port *wanted, const char *names,
                           struct text *error)
{
    if (wanted->guid)
        return fail_with(error, "the adapter %s has gone", adapter_label(wanted).s);
    if (!*names)
        return fail_with(error,
                         "no InfiniBand adapter found. If this host has one, load its driver "
                         "(modprobe mlx5_ib); to try ibfabtop without one, run ibfabtop --demo");
    if (nearest == OTHER_ADAPTER)
        return fail_with(error, "no adapter is called '%s'; this host has %s", wanted->name, names);
    const char *owner = wanted->name[0] ? wanted->name : "this host";
    if (nearest == OTHER_PORT)
        return fail_with(error, "%s has no port %d; ibstat lists the ports", owner, wanted->number);
    if (nearest == IS_MANAGEMENT)
        return fail_with(error, "this host's only InfiniBand ports manage its NVSwitches. To use "
                                "one anyway, name it with -C");
    bool is_chosen = wanted->name[0] || wanted->number != ANY_PORT;
    return fail_with(error,
                     "%s has only Ethernet (RoCE) ports%s, which cannot reach an InfiniBand "
                     "fabric. %s",
                     owner, wanted->number == ANY_PORT ? "" : " with that number",
                     is_chosen ? "Choose another with -C and -P"
                               : "To see a demo, run ibfabtop --demo");
}

bool adapter_list(const struct adapter_port *wanted, adapter_port_list *ports, struct text *error)
{
    struct inventory all = read_inventory(wanted->sysfs);
    enum fit nearest = OTHER_ADAPTER;
    *ports = (adapter_port_list){0};
    FOR_EACH (port, &all.ports) {
        enum fit fit = is_smi_device(&all, port) ? OTHER_ADAPTER : fit_of(port, wanted);
        nearest = MAX(nearest, fit);
        if (fit == FITS)
            VECTOR_ADD(ports, *port);
    }
    free(all.ports.items);
    return ports->count || explain_misfit(nearest, wanted, all.names.s, error);
}

static int by_fitness(const void *left, const void *right)
{
    const struct adapter_port *a = left, *b = right;
    return a->fitness != b->fitness ? b->fitness - a->fitness : by_name(a, b);
}

bool adapter_rank(const struct adapter_port *wanted, adapter_port_list *ports, struct text *error)
{
    if (!adapter_list(wanted, ports, error))
        return false;
    qsort(ports->items, ports->count, sizeof *ports->items, by_fitness);
    /* A port without a link would only hide why one with a link does not open. */
    while (ports->items[ports->count - 1].has_link != ports->items->has_link)
        ports->count--;
    return true;
}

bool adapter_is_present(const char *name)
{
    bool is_present = false;
    struct umad_device_node *devices = umad_get_ca_device_list();
    for (const struct umad_device_node *device = devices; device; device = device->next)
        is_present |= !strcmp(device->ca_name, name);
    umad_free_ca_device_list(devices);
    return is_present;
}

uint64_t adapter_states_digest(void)
{
    glob_t files = {0};
    uint64_t digest = 0;
    glob(SYS_INFINIBAND "/*/ports/*/phys_state", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *file = fopen(files.gl_pathv[i], "re");
        if (!file)
            continue;
        /* The state's number comes first, as in "5: LinkUp". */
        struct text state = text_of("%s %d", files.gl_pathv[i], fgetc(file));
        digest += digest_of(state.s, state.length);
        fclose(file);
    }
    globfree(&files);
    return digest;
}

struct text adapter_label(const struct adapter_port *port)
{
    return text_of("%s/%d", port->name, port->number);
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
    text_copy(local->label, sizeof local->label, adapter_label(port).s);
    local->has_planes = port->smi_name[0];
    local->pcie = sysfs_pcie(sysfs_adapter(port->sysfs, port->name).s);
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
    return MAX(limited, 0);
}
