/*
 * Tells when one of our own send queues has stopped. The kernel gives a reply or a timeout for each
 * MAD, but begins to time it only once it has left. So dead nodes bring timeouts, and a queue from
 * which nothing leaves brings nothing at all.
 */
#pragma once

#include "probe/mad/transport.h"

/* It watches QP0 or QP1, and starts as all zeros. */
struct send_queue {
    /* These are of the MADs sent since the kernel last gave anything, and 0 if there is none. */
    micros first_sent, first_due;
    struct packet first_get; /* if `has_get` */
    bool has_get;
    int probes;
    micros next_probe;
};

void send_queue_note_sent(struct send_queue *queue, const struct packet *packet, micros now,
                          micros timeout);
/* The packet is a reply or a timeout. */
void send_queue_note_received(struct send_queue *queue, const struct packet *packet);
enum send_state send_queue_state(const struct send_queue *queue, micros now);
/*
 * The kernel tells just as little of a MAD that it has dropped for an error. This returns a Get to
 * send again, now and then, and otherwise NULL. The kernel refuses it while it has the first copy.
 */
const struct packet *send_queue_next_probe(struct send_queue *queue, micros now);
