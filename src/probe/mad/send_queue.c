#include "probe/mad/send_queue.h"

#include <infiniband/umad_types.h>

/* The kernel's timers are coarse, and may ring an eighth of their time late. */
#define TIMER_SLACK (350 * MILLISECOND)
/* A shorter pause is waited out. */
#define LEAST_STALL (4500 * MILLISECOND)
#define PROBE_PERIOD SECOND

/* By the second probe, the first has had its time, however long we ourselves were suspended. */
enum { LEAST_PROBES = 2 };
enum { CLASS_BYTE = 1, METHOD_BYTE = 3, HOP_COUNT_BYTE = 7 };

/* The kernel hands an SMP with no hops straight to the driver. */
static bool passes_queue(const struct packet *packet)
{
    return packet->mad[CLASS_BYTE] != mad_classes[SMP_BY_PATH].code || packet->mad[HOP_COUNT_BYTE];
}

void send_queue_note_sent(struct send_queue *queue, const struct packet *packet, micros now,
                          micros timeout)
{
    if (!passes_queue(packet))
        return;
    if (!queue->first_due) {
        queue->first_sent = now;
        queue->first_due = NEVER;
    }
    queue->first_due = MIN(queue->first_due, now + timeout);
    if (!queue->has_get && packet->mad[METHOD_BYTE] == UMAD_METHOD_GET) {
        queue->first_get = *packet;
        queue->has_get = true;
    }
}

void send_queue_note_received(struct send_queue *queue, const struct packet *packet)
{
    if (!passes_queue(packet))
        return;
    queue->first_sent = queue->first_due = queue->next_probe = 0;
    queue->probes = 0;
    queue->has_get = false;
}

enum send_state send_queue_state(const struct send_queue *queue, micros now)
{
    /* Without a Get to send again, a MAD that was dropped would look like a stall for ever. */
    if (!queue->has_get || now < queue->first_due + TIMER_SLACK)
        return SENDS_FLOW;
    if (now < queue->first_sent + LEAST_STALL || queue->probes < LEAST_PROBES)
        return SENDS_OVERDUE;
    return SENDS_STALLED;
}

const struct packet *send_queue_next_probe(struct send_queue *queue, micros now)
{
    if (send_queue_state(queue, now) == SENDS_FLOW || now < queue->next_probe)
        return NULL;
    queue->next_probe = now + PROBE_PERIOD;
    queue->probes = MIN(queue->probes + 1, LEAST_PROBES);
    return &queue->first_get;
}
