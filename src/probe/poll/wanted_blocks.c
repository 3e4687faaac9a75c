#include "probe/poll/wanted_blocks.h"

#include "probe/poll/tables.h"

#include <stdlib.h>

#define RETRY_PERIOD MINUTE

static void on_block(void *context, void *subject, const struct answer *answer)
{
    struct wanted_blocks *wanted = context;
    const struct endpoint *endpoint = subject;
    wanted->in_flight--;
    if (probe_is_closing(wanted->probe) || tables_emit_block(wanted->probe, endpoint, answer))
        return;
    uint64_t guid = endpoint->base_port->node->guid;
    micros *retry = u64_map_get(&wanted->retries, guid);
    if (!retry)
        u64_map_put(&wanted->retries, guid, retry = NEW(micros));
    *retry = probe_now(wanted->probe) + RETRY_PERIOD;
}

/* Gives NULL if the switch is not to be asked now. */
static struct endpoint *endpoint_to_ask(const struct wanted_blocks *wanted, uint64_t guid,
                                        micros now)
{
    const struct topo_port *port = topology_find(&wanted->probe->topology, (struct port_key){guid});
    const micros *retry = u64_map_get(&wanted->retries, guid);
    if (!port || !is_reachable(port->endpoint) || (retry && now < *retry))
        return NULL;
    return port->endpoint;
}

void wanted_blocks_set(struct wanted_blocks *wanted, const struct table_block *blocks, size_t count)
{
    micros now = probe_now(wanted->probe);
    wanted->blocks.count = wanted->next = 0;
    for (size_t i = 0; i < count; i++)
        if (endpoint_to_ask(wanted, blocks[i].guid, now))
            VECTOR_ADD(&wanted->blocks, blocks[i]);
    wanted->allowed = MIN(wanted->allowed, (int)wanted->blocks.count);
}

/* A sweep comes first, but one that never pauses must not keep the tables from being read. */
void wanted_blocks_step(struct wanted_blocks *wanted, micros now, bool is_sweeping)
{
    int window = is_sweeping ? 1 : MAX(wanted->probe->config.engine.smp_window / 2, 1);
    while (wanted->next < wanted->blocks.count && wanted->in_flight < window) {
        if (!wanted->allowed)
            wanted->allowed = portinfo_refresh_lend(
                wanted->refresh, (int)(wanted->blocks.count - wanted->next), now);
        if (!wanted->allowed)
            return;
        const struct table_block *block = &wanted->blocks.items[wanted->next++];
        struct endpoint *endpoint = endpoint_to_ask(wanted, block->guid, now);
        if (!endpoint)
            continue;
        wanted->allowed--;
        wanted->in_flight++;
        probe_ask(wanted->probe, endpoint,
                  &(struct query){SMP_BY_PATH, SMP_FORWARDING_TABLE, block->block}, on_block,
                  wanted, endpoint);
    }
}

micros wanted_blocks_next_deadline(const struct wanted_blocks *wanted)
{
    if (wanted->next == wanted->blocks.count || wanted->in_flight)
        return NEVER;
    return wanted->allowed ? 0 : wanted->refresh->next_loan;
}

void wanted_blocks_release(struct wanted_blocks *wanted)
{
    free(wanted->blocks.items);
    u64_map_free_with_values(&wanted->retries);
}
