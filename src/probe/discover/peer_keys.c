#include "probe/discover/peer_keys.h"

/* Peers of which neither the GUID nor the key is known may all be one node. */
enum { UNKNOWN_PEERS = 1 };
/* An adapter has at most two cables, and the planes of one are taken to share its port GUID. */
enum { MOST_PORT_GUIDS = 2 };

static bool is_protected(const struct peer_keys *keys, const struct topo_port *facing)
{
    return facing->endpoint->is_protected || keys->probe->topology.local->is_protected;
}

/* Returns a port GUID, or 0. The SM would know if an unresponsive peer was replaced. */
static uint64_t expected_guid(const struct peer_keys *keys, const struct topo_port *facing)
{
    uint64_t listed =
        port_keys_neighbor(keys->probe->config.engine.port_keys, facing->info.guid, facing->number);
    if (facing->peer && !(listed && faces_unresponsive(facing)))
        return facing->peer->info.guid;
    return listed;
}

bool peer_keys_are_lacking(const struct peer_keys *keys, const struct topo_port *facing)
{
    const struct engine_config *config = &keys->probe->config.engine;
    if (!is_protected(keys, facing) || facing->peer)
        return false;
    if (keys->probe->topology.nodes.count == 1)
        return true;
    /* The SM gives a key only to a node that answers it, and then makes the link Active. */
    if (facing->info.state != STATE_ACTIVE ||
        port_keys_has_m_key(config->port_keys, expected_guid(keys, facing)))
        return false;
    bool has_own_key = engine_m_key(config, facing->info.guid) != engine_m_key(config, 0);
    return has_own_key || !facing->endpoint->via;
}

static struct key_account *account_at(struct peer_keys *keys, uint64_t index)
{
    struct key_account *account = u64_map_get(&keys->accounts, index);
    if (!account)
        u64_map_put(&keys->accounts, index, account = NEW(struct key_account));
    return account;
}

static struct key_account *account_of(struct peer_keys *keys, const struct topo_port *facing)
{
    uint64_t guid = expected_guid(keys, facing);
    if (guid)
        return account_at(keys, guid);
    if (peer_keys_are_lacking(keys, facing))
        return account_at(keys, UNKNOWN_PEERS);
    return account_at(keys, DIGEST(facing->node->guid, facing->number));
}

/* Each port of an adapter has an account, and a node that never answered may be such an adapter. */
static micros retry_time(const struct key_account *account, const struct topo_port *facing)
{
    const struct topo_node *known = facing->peer ? facing->peer->node : NULL;
    if (!account->budget.misses ||
        (known && (topo_is_switch(known) || known->info.port_count == 1)))
        return key_budget_due(&account->budget);
    return account->budget.last_miss + KEY_RETRY_PERIOD * MOST_PORT_GUIDS;
}

enum peer_permit peer_keys_permit(struct peer_keys *keys, struct topo_port *facing,
                                  struct query *query)
{
    const struct engine_config *config = &keys->probe->config.engine;
    query->beyond_guid = expected_guid(keys, facing);
    if (!is_protected(keys, facing))
        return PEER_MAY_ASK;

    struct key_account *account = account_of(keys, facing);
    uint64_t m_key = engine_m_key(config, query->beyond_guid);
    if (m_key != account->m_key)
        account->budget = (struct key_budget){0};
    account->m_key = m_key;

    /* A node that has taken its key is asked as on any fabric, until it stops answering. */
    bool is_retry = faces_unresponsive(facing);
    if (is_retry || !account->has_answered) {
        bool must_be_due = is_retry || key_budget_is_spent(&account->budget);
        if (must_be_due && probe_now(keys->probe) < retry_time(account, facing))
            return PEER_MUST_REST;
        if (account->in_flight)
            return PEER_MUST_WAIT;
        query->tries = is_retry ? 1 : key_budget_tries(&account->budget, config->tries);
    }
    account->in_flight++;
    facing->peer_query.account = account;
    return PEER_MAY_ASK;
}

void peer_keys_settle(struct peer_keys *keys, struct topo_port *facing, const struct answer *answer,
                      const struct identity *identity)
{
    struct key_account *account = facing->peer_query.account;
    if (!account)
        return;
    facing->peer_query.account = NULL;
    assert(account->in_flight > 0);
    account->in_flight--;
    int tries = answer->query->tries ? answer->query->tries : keys->probe->config.engine.tries;
    if (answer->outcome == TIMED_OUT)
        key_budget_spend(&account->budget, tries, probe_now(keys->probe));
    else
        account->budget = (struct key_budget){0};
    if (identity)
        account_at(keys, identity->port_guid)->has_answered = true;
}

void peer_keys_renew(struct peer_keys *keys, const struct topo_port *facing)
{
    if (is_protected(keys, facing) && !peer_keys_are_lacking(keys, facing))
        account_of(keys, facing)->budget = (struct key_budget){0};
}

void peer_keys_release(struct peer_keys *keys)
{
    u64_map_free_with_values(&keys->accounts);
}
