/*
 * On a protected fabric even NodeInfo needs the M_Key, so it must be chosen before the peer has
 * said who it is. This guesses the peer, and keeps the queries that may bear a wrong key within a
 * budget.
 */
#pragma once

#include "probe/discover/key_budget.h"
#include "probe/discover/probe_context.h"

/* One node may be the peer of many ports, which then share an account. */
struct key_account {
    struct key_budget budget;
    uint64_t m_key; /* that the budget was spent on */
    bool has_answered;
    int in_flight;
};

struct peer_keys {
    struct probe_context *probe;
    struct u64_map accounts;
};

enum peer_permit {
    PEER_MAY_ASK,
    PEER_MUST_WAIT, /* the same node is being asked through another port */
    PEER_MUST_REST, /* it has not answered, and its budget is spent for now */
};

/* Gives the NodeInfo query its key and its tries. One that is permitted must be settled. */
enum peer_permit peer_keys_permit(struct peer_keys *keys, struct topo_port *facing,
                                  struct query *query);
/* `identity` is who answered, or NULL. */
void peer_keys_settle(struct peer_keys *keys, struct topo_port *facing, const struct answer *answer,
                      const struct identity *identity);
/* The link has changed, as it does when its peer reboots, so that is worth asking afresh. */
void peer_keys_renew(struct peer_keys *keys, const struct topo_port *facing);
/* Returns whether a key that we lack explains the peer's timeouts better than a fault does. */
bool peer_keys_are_lacking(const struct peer_keys *keys, const struct topo_port *facing);
void peer_keys_release(struct peer_keys *keys);
