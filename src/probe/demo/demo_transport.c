#include "probe/demo/demo_transport.h"

#include "base/clock.h"
#include "core/ib/ipoib.h"
#include "probe/demo/agents.h"

#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* Microseconds. docs/performance.md says where these come from. */
enum { SEND_TIME = 5, WIRE_TIME = 45, SWITCH_TIME = 175, ADAPTER_TIME = 100 };

struct arrival {
    micros due;
    struct packet *packet;
};

struct demo_transport {
    struct transport base;
    struct model *model;
    const micros *clock;
    micros sender_free, alarm;
    VECTOR(struct arrival) heap; /* the earliest first */
};

static struct demo_transport *self(struct transport *base)
{
    return CONTAINER_OF(base, struct demo_transport, base);
}

static micros now(struct transport *base)
{
    return self(base)->clock ? *self(base)->clock : clock_steady();
}

micros demo_transport_next_reply(struct transport *transport)
{
    return self(transport)->heap.count ? self(transport)->heap.items[0].due : NEVER;
}

void demo_transport_set_alarm(struct transport *transport)
{
    struct demo_transport *demo = self(transport);
    micros due = demo_transport_next_reply(transport);
    struct itimerspec alarm = {0};
    if (demo->clock || due == demo->alarm)
        return;
    demo->alarm = due;
    if (due != NEVER)
        alarm.it_value = (struct timespec){due / SECOND, due % SECOND * 1000};
    timerfd_settime(demo->base.descriptors[0], TFD_TIMER_ABSTIME, &alarm, NULL);
}

static void push(struct demo_transport *demo, struct arrival arrival)
{
    VECTOR_ADD(&demo->heap, arrival);
    struct arrival *heap = demo->heap.items;
    size_t at = demo->heap.count - 1;
    for (; at && heap[(at - 1) / 2].due > arrival.due; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = arrival;
    if (arrival.due < demo->alarm)
        demo_transport_set_alarm(&demo->base);
}

static struct packet *pop(struct demo_transport *demo)
{
    struct arrival *heap = demo->heap.items, last = heap[--demo->heap.count];
    struct packet *packet = heap[0].packet;
    size_t at = 0;
    for (size_t child = 1; child < demo->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < demo->heap.count && heap[child + 1].due < heap[child].due;
        if (last.due <= heap[child].due)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return packet;
}

/* The adapter sends one MAD at a time, and each node serves one at a time. */
static enum delivery send_packet(struct transport *base, const struct packet *request,
                                 int timeout_ms)
{
    struct demo_transport *demo = self(base);
    struct model *model = demo->model;
    struct packet *packet = duplicate(request, sizeof *request);
    micros time = now(base), leaves = MAX(time, demo->sender_free);
    demo->sender_free = leaves + SEND_TIME;
    model_advance(model, time);

    bool is_in_partition = !packet->to.qp || base->local.default_pkey.index == model->pkey_index;
    struct model_port *port = is_in_partition ? agents_address(model, packet) : NULL;
    packet->expired =
        !port || (port->node->index && model->loss > 0 && model_random(model) < model->loss);
    if (packet->expired) {
        push(demo, (struct arrival){leaves + timeout_ms * MILLISECOND, packet});
        return DELIVERED;
    }
    struct model_node *node = port->node;
    node->busy_until = MAX(leaves, node->busy_until) +
                       (node->identity.info.type == NODE_SWITCH ? SWITCH_TIME : ADAPTER_TIME) +
                       node->slowness;
    micros answered = node->busy_until + WIRE_TIME, expiry = leaves + timeout_ms * MILLISECOND;
    packet->expired = answered > expiry;
    if (!packet->expired)
        agents_answer(port, packet);
    push(demo, (struct arrival){MIN(answered, expiry), packet});
    return DELIVERED;
}

static enum delivery receive_packet(struct transport *base, struct packet *packet)
{
    struct demo_transport *demo = self(base);
    if (demo_transport_next_reply(base) > now(base)) {
        demo_transport_set_alarm(base);
        return UNDELIVERED;
    }
    struct packet *reply = pop(demo);
    *packet = *reply;
    free(reply);
    return DELIVERED;
}

static void refresh(struct transport *base)
{
    const struct model *model = self(base)->model;
    if (!model->nodes.count)
        return;
    const struct model_node *own = model->nodes.items[0];
    base->local.guid = model_port_guid(&own->ports[1]);
    base->local.default_pkey =
        (struct default_pkey){own->is_limited ? MEMBER_LIMITED : MEMBER_FULL, model->pkey_index};
}

static void close_transport(struct transport *base)
{
    struct demo_transport *demo = self(base);
    FOR_EACH (arrival, &demo->heap)
        free(arrival->packet);
    if (base->descriptor_count)
        close(base->descriptors[0]);
    model_free(demo->model);
    free(demo->heap.items);
    free(demo);
}

struct transport *demo_transport_new(struct model *model, const micros *clock)
{
    struct demo_transport *demo = NEW(struct demo_transport);
    *demo = (struct demo_transport){
        .base =
            {
                .send = send_packet,
                .receive = receive_packet,
                .now = now,
                .close = close_transport,
                .refresh = refresh,
                .local = {.pkey_count = 1, .pkeys = {DEFAULT_PKEY}, .pcie = model->pcie},
            },
        .model = model,
        .clock = clock,
        .alarm = NEVER,
    };
    text_copy(demo->base.local.label, sizeof demo->base.local.label, model->label);
    refresh(&demo->base);
    if (!clock)
        demo->base.descriptors[demo->base.descriptor_count++] =
            timerfd_create(CLOCK_BOOTTIME, TFD_NONBLOCK | TFD_CLOEXEC);
    return &demo->base;
}
