/*
 * The demo fabric in place of libibumad's devices, for any program: LD_PRELOAD=libdemo_umad.so.
 * Its descriptors are real, as the kernel's are and ibsim's are not.
 *
 * DEMO_UMAD_SCENARIO names a scenario, as --demo does. DEMO_UMAD_HOST says what is wrong with, or
 * special about, this host: see `host_is`. While a file called "unplugged" is in the working
 * directory, the adapter is gone and only a spare one is there. Files such as "absent-demo3" and
 * "down-demo3" take that device away, or its link; "hidden-demo3" takes only its umad device. While
 * "stalled-qp0" or "stalled-qp1" is there, nothing leaves that send queue.
 *
 * DEMO_UMAD_STILL holds the scenario at its first moment, so that a slow tool sees what a quick
 * one does.
 */
#include "base/clock.h"
#include "core/base/u64_map.h"
#include "probe/demo/demo_transport.h"
#include "probe/demo/scenarios.h"

#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_HANDLES = 1024, CLASS_BYTE = 1, HEADER_BYTES = 24, DEFAULT_PKEY_INDEX = 2 };
enum { SM_DISABLED = 0x400, HOP_COUNT_BYTE = 7 };

#define DEVICE "demo0"
#define ETHERNET_DEVICE "aroce0" /* it sorts first */
#define SMI_DEVICE "smi0"
#define SPARE_DEVICE "demo1"
/* A B200 host has these too. Only the last of them is ever unplugged. */
#define MANAGEMENT_DEVICE "bridge0"
#define SECOND_RAIL "demo2"
#define STORAGE_DEVICE "demo3"
#define SECOND_RAIL_GUID 0x02DE300100000021U

static struct handle {
    struct transport *transport;
    bool takes_smps, takes_gmps, stays_plugged;
    struct model_port *down_port; /* its own, if that was down when it was opened, and still is */
    char device[UMAD_CA_NAME_LEN];
    VECTOR(struct unsent {
        struct packet packet;
        int timeout_ms;
    })
    unsent;
} handles[MOST_HANDLES];

static int pkey_index;

/* no-adapter, ethernet-only, no-module, denied, no-qp0, partitioned, limited, xdr, xdr-without-smi,
 * b200. */
static bool host_is(const char *kind)
{
    const char *host = getenv("DEMO_UMAD_HOST");
    return host && !strcmp(host, kind);
}

static bool is_unplugged(void)
{
    return access("unplugged", F_OK) == 0;
}

static bool is_marked(const char *state, const char *device)
{
    return access(text_of("%s-%s", state, device ? device : DEVICE).s, F_OK) == 0;
}

/* The file "moved-demo0" stands for an SM that has rewritten the P_Key table. */
static int default_pkey_index(void)
{
    return DEFAULT_PKEY_INDEX + is_marked("moved", DEVICE);
}

static int refuse(int result, int errnum)
{
    errno = errnum;
    return -result;
}

static bool is(const char *name, const char *device)
{
    return name && !strcmp(name, device);
}

static bool is_xdr(void)
{
    return host_is("xdr") || host_is("xdr-without-smi");
}

static void add_device(struct umad_device_node *list, const char *name)
{
    if (!is_marked("absent", name))
        list->next = duplicate(&(struct umad_device_node){list->next, name}, sizeof *list);
}

struct umad_device_node *umad_get_ca_device_list(void)
{
    struct umad_device_node *ethernet = host_is("no-adapter") ? NULL : NEW(struct umad_device_node);
    if (ethernet)
        ethernet->ca_name = ETHERNET_DEVICE;
    if (!ethernet || host_is("ethernet-only"))
        return ethernet;
    add_device(ethernet, is_unplugged() && !host_is("b200") ? SPARE_DEVICE : DEVICE);
    if (host_is("xdr"))
        add_device(ethernet, SMI_DEVICE);
    if (host_is("b200")) {
        add_device(ethernet, MANAGEMENT_DEVICE);
        add_device(ethernet, SECOND_RAIL);
        add_device(ethernet, STORAGE_DEVICE);
    }
    return ethernet;
}

int umad_init(void)
{
    return 0;
}

int umad_get_port(const char *name, int number, umad_port_t *port)
{
    uint16_t pkeys[DEFAULT_PKEY_INDEX + 2] = {0x8001, 0x7FFF};
    if (!host_is("limited"))
        pkeys[default_pkey_index()] = 0xFFFF;
    bool is_ethernet = name && !strcmp(name, ETHERNET_DEVICE);
    bool is_down = is_marked("down", name);
    *port = (umad_port_t){
        .portnum = 1,
        .base_lid = 1,
        .port_guid = is(name, SECOND_RAIL)
                         ? htobe64(SECOND_RAIL_GUID)
                         : digest_of(name && !is(name, SMI_DEVICE) ? name : DEVICE, strlen(DEVICE)),
        .capmask = is_xdr() && !is(name, SMI_DEVICE) ? htobe32(SM_DISABLED) : 0,
        .sm_lid = 1,
        .state = is_down ? STATE_DOWN : STATE_ACTIVE,
        .phys_state = is_down ? PHYSICAL_POLLING : PHYSICAL_LINK_UP,
        .pkeys_size = COUNT_OF(pkeys),
        .pkeys = duplicate(pkeys, sizeof pkeys)};
    text_copy(port->ca_name, sizeof port->ca_name, name ? name : DEVICE);
    text_copy(port->link_layer, sizeof port->link_layer, is_ethernet ? "Ethernet" : "InfiniBand");
    return 0;
}

int umad_get_ca(const char *name, umad_ca_t *adapter)
{
    *adapter = (umad_ca_t){.node_type = NODE_CA, .numports = 1, .ports = {NULL, NEW(umad_port_t)}};
    text_copy(adapter->ca_name, sizeof adapter->ca_name, name ? name : DEVICE);
    return umad_get_port(name, 1, adapter->ports[1]);
}

static int open_handle(const char *name, bool takes_smps, bool takes_gmps)
{
    const char *scenario = is(name, STORAGE_DEVICE) ? "storage" : getenv("DEMO_UMAD_SCENARIO");
    struct text error;
    if (host_is("no-module") || host_is("denied"))
        return host_is("denied") ? refuse(EIO, EACCES) : refuse(EOPNOTSUPP, ENOENT);
    if (is_marked("hidden", name))
        return refuse(EIO, ENOENT);
    struct model *model = scenario_build(scenario ? scenario : "cluster", clock_steady(), &error);
    if (!model) {
        fprintf(stderr, "%s\n", error.s);
        return refuse(ENODEV, ENODEV);
    }
    if (getenv("DEMO_UMAD_STILL"))
        model->step = NULL;

    struct model_port *down_port =
        is_marked("down", name) ? &model->nodes.items[0]->ports[1] : NULL;
    if (down_port)
        model_plug(down_port, false);
    struct transport *transport = demo_transport_new(model, NULL);
    handles[transport->descriptors[0]] = (struct handle){
        transport, takes_smps, takes_gmps, host_is("b200") && !is(name, STORAGE_DEVICE), down_port};
    text_copy(handles[transport->descriptors[0]].device, UMAD_CA_NAME_LEN, name ? name : DEVICE);
    return transport->descriptors[0];
}

int umad_open_port(const char *name, int number)
{
    if (is(name, SPARE_DEVICE) || is(name, MANAGEMENT_DEVICE))
        abort();                        /* it may lead to another fabric */
    FILE *log = fopen("opened", "r+e"); /* a test that wants this list makes the file */
    if (log) {
        fseek(log, 0, SEEK_END);
        fprintf(log, "%s\n", name ? name : DEVICE);
        fclose(log);
    }
    return open_handle(name, is(name, SMI_DEVICE) || (!host_is("no-qp0") && !is_xdr()),
                       !is(name, SMI_DEVICE));
}

#ifdef HAVE_SMI_GSI_PAIRS
int umad_open_smi_port(const char *name, int number)
{
    return umad_open_port(name, number);
}

int umad_get_smi_gsi_pair_by_ca_name(const char *name, uint8_t number, struct umad_ca_pair *pair,
                                     unsigned enforce_smi)
{
    *pair = (struct umad_ca_pair){DEVICE, 1, DEVICE, 1};
    return 0;
}
#endif

int umad_close_port(int handle)
{
    handles[handle].transport->close(handles[handle].transport);
    handles[handle].transport = NULL;
    free(handles[handle].unsent.items);
    return 0;
}

/* An agent's number is its class. */
int umad_register(int handle, int class, int version, uint8_t rmpp, long methods[16 / sizeof(long)])
{
    bool offered = (class & 0x7F) == 1 ? handles[handle].takes_smps : handles[handle].takes_gmps;
    return offered ? class : refuse(EPERM, EPROTONOSUPPORT);
}

int umad_unregister(int handle, int agent)
{
    return 0;
}

int umad_set_pkey(void *umad, int index)
{
    pkey_index = index;
    return 0;
}

/* An SMP for our own port passes no queue. */
static bool is_stalled(const struct packet *packet)
{
    if (packet->to.qp)
        return is_marked("stalled", "qp1");
    return packet->mad[HOP_COUNT_BYTE] && is_marked("stalled", "qp0");
}

static void send_unsent(struct handle *handle)
{
    size_t kept = 0;
    FOR_EACH (unsent, &handle->unsent) {
        if (is_stalled(&unsent->packet))
            handle->unsent.items[kept++] = *unsent;
        else
            handle->transport->send(handle->transport, &unsent->packet, unsent->timeout_ms);
    }
    handle->unsent.count = kept;
}

int umad_send(int handle, int agent, void *umad, int length, int timeout_ms, int retries)
{
    const ib_mad_addr_t *address = umad_get_mad_addr(umad);
    struct packet packet = {{be32toh(address->qpn), be32toh(address->qkey), be16toh(address->lid)}};
    if (is_unplugged() && !handles[handle].stays_plugged)
        return refuse(EIO, ENODEV);
    if (handles[handle].down_port && !is_marked("down", handles[handle].device)) {
        model_plug(handles[handle].down_port, true);
        handles[handle].down_port = NULL;
    }
    memcpy(packet.mad, umad_get_mad(umad), MIN(length, MAD_SIZE));
    if (packet.to.qp && host_is("partitioned") && pkey_index != default_pkey_index())
        packet.to.lid = 0;
    timeout_ms *= retries + 1;
    if (is_stalled(&packet))
        VECTOR_ADD(&handles[handle].unsent, (struct unsent){packet, timeout_ms});
    else
        handles[handle].transport->send(handles[handle].transport, &packet, timeout_ms);
    return 0;
}

int umad_poll(int handle, int timeout_ms)
{
    struct transport *transport = handles[handle].transport;
    /* A tool that asks one question at a time is timed at its best: without going to sleep. */
    if (timeout_ms && demo_transport_next_reply(transport) < clock_steady() + MILLISECOND)
        while (clock_steady() < demo_transport_next_reply(transport))
            continue;
    if (demo_transport_next_reply(transport) <= clock_steady())
        return 0;
    demo_transport_set_alarm(transport);
    return poll(&(struct pollfd){handle, POLLIN}, 1, timeout_ms) > 0 ? 0 : -ETIMEDOUT;
}

int umad_recv(int handle, void *umad, int *length, int timeout_ms)
{
    struct transport *transport = handles[handle].transport;
    struct packet packet;
    if (is_unplugged() && !handles[handle].stays_plugged)
        return refuse(EIO, EIO);
    send_unsent(&handles[handle]);
    if (timeout_ms && umad_poll(handle, timeout_ms) < 0)
        return refuse(ETIMEDOUT, ETIMEDOUT);
    if (transport->receive(transport, &packet) != DELIVERED)
        return refuse(EAGAIN, EAGAIN);
    *length = packet.expired ? HEADER_BYTES : MAD_SIZE;
    ((ib_user_mad_t *)umad)->status = packet.expired ? ETIMEDOUT : 0;
    memcpy(umad_get_mad(umad), packet.mad, *length);
    return packet.mad[CLASS_BYTE];
}
