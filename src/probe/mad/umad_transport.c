#include "probe/mad/umad_transport.h"

#include "base/clock.h"
#include "core/ib/ipoib.h"
#include "probe/mad/deferred_close.h"
#include "probe/mad/send_queue.h"

#include <errno.h>
#include <fcntl.h>
#include <infiniband/mad.h>
#include <infiniband/umad.h>
#include <infiniband/umad_types.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_REPLY = 64 << 20, DRAIN_MS = 100, PROBE_TIMEOUT_MS = 100 };
/* With about twice this many MADs in its sockets, ibsim deadlocks with its library. */
enum { MOST_AWAITED_OF_IBSIM = 200 };

struct umad_transport {
    struct transport base;
    struct adapter_port smi, gsi; /* one and the same, but on XDR adapters */
    int smi_port, gsi_port;       /* libibumad's handles */
    int agents[MAD_CLASS_COUNT];
    pkey_table pkeys;
    void *buffer;
    int capacity;                /* of the buffer, in MAD bytes */
    long awaited;                /* sent, and neither answered nor expired */
    bool smi_next;               /* the two ports are read in turn */
    VECTOR(struct packet) early; /* replies that were taken before they were asked for */
    size_t early_given;
    struct send_queue smp_queue, gmp_queue;
};

static struct umad_transport *self(struct transport *base)
{
    return CONTAINER_OF(base, struct umad_transport, base);
}

static struct send_queue *queue_of(struct umad_transport *umad, const struct packet *packet)
{
    uint8_t code = packet->mad[offsetof(struct umad_hdr, mgmt_class)];
    if (code == mad_classes[SMP_BY_PATH].code || code == mad_classes[SMP_BY_LID].code)
        return &umad->smp_queue;
    return &umad->gmp_queue;
}

static enum delivery failure(struct umad_transport *umad, int errnum)
{
    if (errnum == EAGAIN || errnum == EINTR || errnum == EINVAL || errnum == ENOMEM ||
        errnum == ENOBUFS || errnum == ETIMEDOUT)
        return UNDELIVERED;
    fail_with(&umad->base.error, "the adapter %s has gone: %s", umad->base.local.label,
              strerror(errnum));
    return DEVICE_GONE;
}

static enum delivery receive_from(struct umad_transport *umad, int port, struct packet *packet)
{
    int length = umad->capacity;
    /* ibsim's descriptor is not real, and a read of it would block. */
    if (umad->base.is_ibsim && umad_poll(port, 0) < 0)
        return UNDELIVERED;
    int result = umad_recv(port, umad->buffer, &length, 0);
    if (result == -ENOSPC && length > umad->capacity && length <= LONGEST_REPLY) {
        /* A long reply blocks the queue until it is read, though only its start is of use. */
        umad->capacity = length;
        umad->buffer = reallocate(umad->buffer, 1, umad_size() + length);
        result = umad_recv(port, umad->buffer, &length, 0);
    }
    if (result < 0)
        return failure(umad, -result);

    size_t size = CLAMP(length, 0, MAD_SIZE);
    memcpy(packet->mad, umad_get_mad(umad->buffer), size);
    memset(packet->mad + size, 0, MAD_SIZE - size);
    packet->expired = umad_status(umad->buffer) != 0;
    umad->awaited--;
    send_queue_note_received(queue_of(umad, packet), packet);
    return DELIVERED;
}

static void make_room_in_ibsim(struct umad_transport *umad)
{
    for (struct packet reply; umad->awaited >= MOST_AWAITED_OF_IBSIM;) {
        if (umad_poll(umad->smi_port, DRAIN_MS) == 0 &&
            receive_from(umad, umad->smi_port, &reply) == DELIVERED)
            VECTOR_ADD(&umad->early, reply);
        else
            umad->awaited = 0; /* it has dropped them without a word */
    }
}

static enum delivery send_packet(struct transport *base, const struct packet *packet,
                                 int timeout_ms)
{
    struct umad_transport *umad = self(base);
    const struct destination *to = &packet->to;
    enum mad_class id = mad_class_of(packet->mad);

    if (base->is_ibsim)
        make_room_in_ibsim(umad);
    memset(umad->buffer, 0, umad_size());
    memcpy(umad_get_mad(umad->buffer), packet->mad, MAD_SIZE);
    umad_set_addr(umad->buffer, to->lid, (int)to->qp, to->sl, (int)to->qkey);
    if (!mad_classes[id].is_smp)
        umad_set_pkey(umad->buffer, to->pkey ? pkey_index(&umad->pkeys, to->pkey)
                                             : base->local.default_pkey.index);
    errno = 0;
    /* The kernel makes no retries, since only the engine can time the try that was answered. */
    int port = mad_classes[id].is_smp ? umad->smi_port : umad->gsi_port;
    if (umad_send(port, umad->agents[id], umad->buffer, MAD_SIZE, timeout_ms, 0) < 0)
        return failure(umad, errno ? errno : EIO);
    umad->awaited++;
    send_queue_note_sent(queue_of(umad, packet), packet, clock_steady(), timeout_ms * MILLISECOND);
    return DELIVERED;
}

static enum delivery receive_packet(struct transport *base, struct packet *packet)
{
    struct umad_transport *umad = self(base);
    if (umad->early_given < umad->early.count) {
        *packet = umad->early.items[umad->early_given++];
        return DELIVERED;
    }
    umad->early.count = umad->early_given = 0;
    if (umad->smi_port == umad->gsi_port)
        return receive_from(umad, umad->smi_port, packet);
    umad->smi_next = !umad->smi_next;
    int first = umad->smi_next ? umad->smi_port : umad->gsi_port;
    int second = umad->smi_next ? umad->gsi_port : umad->smi_port;
    enum delivery delivery = receive_from(umad, first, packet);
    if (delivery == UNDELIVERED)
        delivery = receive_from(umad, second, packet);
    return delivery;
}

static enum send_state worst_send_state(const struct umad_transport *umad, micros time)
{
    return MAX(send_queue_state(&umad->smp_queue, time), send_queue_state(&umad->gmp_queue, time));
}

/* Returns false if the device has gone. */
static bool take_arrivals(struct umad_transport *umad, int port)
{
    struct packet reply;
    enum delivery delivery;
    while ((delivery = receive_from(umad, port, &reply)) == DELIVERED)
        VECTOR_ADD(&umad->early, reply);
    return delivery != DEVICE_GONE;
}

static enum send_state check_sends(struct transport *base)
{
    struct umad_transport *umad = self(base);
    struct send_queue *queues[] = {&umad->smp_queue, &umad->gmp_queue};
    micros time = clock_steady();
    if (base->is_ibsim || worst_send_state(umad, time) == SENDS_FLOW)
        return SENDS_FLOW;
    /* The next `receive` tells that the device has gone. */
    if (!take_arrivals(umad, umad->smi_port) || !take_arrivals(umad, umad->gsi_port))
        return SENDS_FLOW;
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        const struct packet *probe = send_queue_next_probe(queues[i], time);
        if (probe)
            send_packet(base, probe, PROBE_TIMEOUT_MS);
    }
    return worst_send_state(umad, time);
}

static micros now(struct transport *base)
{
    return clock_steady();
}

static void wait_briefly(struct transport *base)
{
    umad_poll(self(base)->smi_port, 1);
}

/* A table that could not be read is no sign of a limited membership. */
static struct default_pkey default_pkey_in(const pkey_table *pkeys)
{
    struct default_pkey found = {MEMBER_NONE, pkey_index(pkeys, DEFAULT_PKEY)};
    if (!pkeys->count || pkeys->items[found.index] == (DEFAULT_PKEY | FULL_MEMBER))
        found.membership = MEMBER_FULL;
    else if (pkeys->items[found.index] == DEFAULT_PKEY)
        found.membership = MEMBER_LIMITED;
    return found;
}

static void refresh(struct transport *base)
{
    struct umad_transport *umad = self(base);
    adapter_describe(&umad->gsi, &base->local, &umad->pkeys);
    base->local.guid = umad->gsi.guid;
    base->local.default_pkey = default_pkey_in(&umad->pkeys);
}

static void close_transport(struct transport *base)
{
    struct umad_transport *umad = self(base);
    struct packet unwanted;
    /* ibsim's library crashes on a reply that comes after its port has closed. */
    while (base->is_ibsim && umad->awaited > 0 && umad_poll(umad->smi_port, DRAIN_MS) == 0)
        if (receive_packet(base, &unwanted) != DELIVERED)
            break;
    int deferred = -1;
    if (umad->awaited > 0 && !base->is_ibsim)
        deferred = deferred_close_begin(base->descriptors, base->descriptor_count);
    if (umad->gsi_port >= 0 && umad->gsi_port != umad->smi_port)
        umad_close_port(umad->gsi_port);
    if (umad->smi_port >= 0)
        umad_close_port(umad->smi_port);
    if (deferred >= 0)
        close(deferred);
    free(umad->pkeys.items);
    free(umad->early.items);
    free(umad->buffer);
    free(umad);
}

static int open_port(const struct adapter_port *port, struct text *error)
{
    errno = 0;
    int handle = umad_open_port(port->name, port->number);
    int errnum = handle == -EIO && errno ? errno : -handle;
    if (handle >= 0)
        return handle;
    if (errnum == EOPNOTSUPP)
        fail_with(error,
                  "cannot open %s/%d: the ib_umad kernel module is not loaded. Run: sudo modprobe "
                  "ib_umad",
                  port->name, port->number);
    else if (errnum == EACCES || errnum == EPERM)
        fail_with(error,
                  "cannot open %s/%d: %s. Run as root, or get read and write access to "
                  "/dev/infiniband/umad*. With --local, any user can see this host's own ports",
                  port->name, port->number, strerror(errnum));
    else if (errnum == EINVAL)
        fail_with(error,
                  "cannot open %s/%d: libibumad finds no umad device for it. Before rdma-core 64, "
                  "it sees only umad0 to umad63; see /sys/class/infiniband_mad",
                  port->name, port->number);
    else
        fail_with(error,
                  "cannot open %s/%d: %s. Check that ib_umad is loaded and that "
                  "/dev/infiniband/umad* is there (in a container, too)",
                  port->name, port->number, strerror(errnum));
    return -1;
}

static bool register_agents(struct umad_transport *umad, struct text *error)
{
    for (size_t i = 0; i < MAD_CLASS_COUNT; i++) {
        umad->agents[i] = umad_register(mad_classes[i].is_smp ? umad->smi_port : umad->gsi_port,
                                        mad_classes[i].code, mad_classes[i].version,
                                        mad_classes[i].uses_rmpp, NULL);
        if (umad->agents[i] >= 0)
            continue;
        if (errno == EPROTONOSUPPORT && mad_classes[i].is_smp)
            return fail_with(
                error,
                "%s/%d has no QP0, so it cannot discover the fabric. Use a physical function, not "
                "a "
                "virtual one, with -C. For an XDR adapter, run: sudo rdma dev add smi_%s type SMI "
                "parent %s",
                umad->smi.name, umad->smi.number, umad->gsi.name, umad->gsi.name);
        return fail_with(error, "cannot register for management class 0x%02x on %s/%d: %s",
                         mad_classes[i].code, umad->gsi.name, umad->gsi.number, strerror(errno));
    }
    return true;
}

static bool open_ports(struct umad_transport *umad, const struct adapter_port *port,
                       struct text *error)
{
    umad->gsi = *port;
    bool separate = port->smi_name[0];
    umad->smi = *port;
    if (separate) {
        memcpy(umad->smi.name, port->smi_name, sizeof umad->smi.name);
        umad->smi.number = port->smi_number;
    }
    umad->gsi_port = open_port(&umad->gsi, error);
    umad->smi_port =
        separate && umad->gsi_port >= 0 ? open_port(&umad->smi, error) : umad->gsi_port;
    if (umad->smi_port < 0 || !register_agents(umad, error))
        return false;

    struct transport *base = &umad->base;
    base->is_ibsim = fcntl(umad_get_fd(umad->smi_port), F_GETFD) < 0;
    base->descriptor_count = base->is_ibsim ? 0 : 1 + separate;
    base->descriptors[0] = umad_get_fd(umad->smi_port);
    base->descriptors[1] = umad_get_fd(umad->gsi_port);
    for (int i = 0; i < base->descriptor_count; i++)
        fcntl(base->descriptors[i], F_SETFD, FD_CLOEXEC);
    /* libibumad fixes the size of its header only once a port is open. */
    umad->buffer = allocate(1, umad_size() + umad->capacity);
    refresh(base);
    return true;
}

/* libibumad prints its own warnings, which would crowd our one message or tear the screen. */
static int discard_stderr(void)
{
    int saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0),
        nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (saved >= 0 && nowhere >= 0 && !getenv("LD_PRELOAD")) /* ibsim's library has things to say */
        dup2(nowhere, STDERR_FILENO);
    close(nowhere);
    return saved;
}

static struct transport *open_transport(const struct adapter_port *port, struct text *error)
{
    struct umad_transport *umad = NEW(struct umad_transport);
    *umad = (struct umad_transport){
        .base = {.send = send_packet,
                 .receive = receive_packet,
                 .now = now,
                 .close = close_transport,
                 .refresh = refresh,
                 .wait = wait_briefly,
                 .check_sends = check_sends},
        .smi_port = -1,
        .gsi_port = -1,
        .capacity = MAD_SIZE,
    };
    if (open_ports(umad, port, error))
        return &umad->base;
    close_transport(&umad->base);
    return NULL;
}

/* A container sees every adapter in sysfs, but may have the device of only one. */
static struct transport *open_best(struct adapter_port *wanted, struct text *error)
{
    adapter_port_list ports;
    struct transport *transport = NULL;
    struct text later_error;
    if (!adapter_rank(wanted, &ports, error))
        return NULL;
    for (size_t i = 0; i < ports.count && !transport; i++) {
        transport = open_transport(&ports.items[i], i ? &later_error : error);
        if (transport)
            *wanted = ports.items[i];
    }
    free(ports.items);
    return transport;
}

struct transport *umad_transport_open(struct adapter_port *port, struct text *error)
{
    /* ibsim's library starts a thread on first use, and no handler of ours may run on it. */
    sigset_t handled, before;
    sigfillset(&handled);
    sigdelset(&handled, SIGINT); /* it waits for ever if ibsim is not running */
    sigdelset(&handled, SIGTERM);
    sigprocmask(SIG_BLOCK, &handled, &before);
    int saved_stderr = discard_stderr();
    struct transport *transport = open_best(port, error);
    if (saved_stderr >= 0) {
        dup2(saved_stderr, STDERR_FILENO);
        close(saved_stderr);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return transport;
}
