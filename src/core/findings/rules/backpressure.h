/*
 * Finds out what ports wait for. A port waits because the switch that it sends to cannot pass its
 * packets on, so its waiting is shared among that switch's exits, and so on downstream, until it
 * comes to a port that is full or that a host keeps waiting. That port is a root.
 */
#pragma once

#include "core/findings/evidence.h"
#include "core/model/rates.h"

enum { KEPT_ROOTS = 3 };

struct pressure {
    float load, stall; /* shares of the time, steadied over a few intervals */
    bool is_known, is_congested;
    bool is_dead;  /* it waits, and sends nothing at all */
    bool in_cycle; /* of such ports */
    uint8_t visit;
    uint8_t unknown_reason; /* enum unknown_reason: why it has no `cause_shares`, if it has none */
    /* The roots that account for most of its waiting, the largest share first. */
    struct cause_share {
        uint32_t port; /* by index */
        float share;
    } cause_shares[KEPT_ROOTS];
    const struct port *next; /* the exit that it waits for most */
    float total_weight;      /* of all the exits that it may wait for */
    float passed_on;         /* the waiting for it that is not its own doing */
    float impact;  /* of a root: the waiting due to it, where 1 is one port all the time */
    float blocked; /* of a root: bytes a second that the ports just before it could not send */
};

/* By port index; the caller frees it. NULL if no port is congested. */
struct pressure *trace_backpressure(const struct fabric *fabric, enum scope scope);
