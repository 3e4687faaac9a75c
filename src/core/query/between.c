/* A breadth-first search runs from 64 leaves at once, with a bit for each. */
#include "core/query/between.h"

#include <stdlib.h>

enum { SOURCES_AT_ONCE = 64 };

/* Switches have numbers of their own here, since most nodes are adapters. */
struct hop {
    uint32_t from, to;
    const struct port *port;
};

struct search {
    VECTOR(struct hop) hops;
    size_t switches;
    uint32_t *numbers;          /* by node index */
    bool *is_leaf;              /* by number */
    VECTOR(uint64_t *) reached; /* by distance, and then by number: the sources just so far off */
};

static struct search search_new(const struct fabric *fabric, const switch_list *leaves)
{
    struct search search = {.numbers = allocate(fabric->nodes.count, sizeof *search.numbers)};
    FOR_EACH (node, &fabric->nodes)
        if (node_is_switch(*node))
            search.numbers[(*node)->index] = search.switches++;
    FOR_EACH_LINK_END_IN (port, &fabric->linked_ports)
        if (port_is_trunk(port) && !port->replaced && !port->peer->replaced)
            VECTOR_ADD(&search.hops, (struct hop){search.numbers[port->node->index],
                                                  search.numbers[port->peer->node->index], port});
    search.is_leaf = allocate(search.switches, sizeof *search.is_leaf);
    FOR_EACH (leaf, leaves)
        search.is_leaf[search.numbers[(*leaf)->index]] = true;
    return search;
}

/* It takes over `sources`, as what is reached at no distance. */
static void spread(struct search *search, uint64_t *sources)
{
    uint64_t *seen = duplicate(sources, search->switches * sizeof *seen);
    uint64_t *last = sources;
    for (uint64_t any = 1; any;) {
        uint64_t *next = allocate(search->switches, sizeof *next);
        VECTOR_ADD(&search->reached, last);
        FOR_EACH (hop, &search->hops)
            next[hop->to] |= last[hop->from] & ~seen[hop->to];
        any = 0;
        for (size_t i = 0; i < search->switches; i++) {
            seen[i] |= next[i];
            any |= next[i];
        }
        last = next;
    }
    free(last);
    free(seen);
}

/* From the farthest switches back, this keeps the sources whose way leads on to some leaf. */
static void trace_back(struct search *search, bool *is_between)
{
    uint64_t *beyond = allocate(search->switches, sizeof *beyond);
    while (search->reached.count) {
        uint64_t *reached = search->reached.items[--search->reached.count];
        uint64_t *kept = allocate(search->switches, sizeof *kept);
        for (size_t i = 0; i < search->switches; i++)
            kept[i] = search->is_leaf[i] ? reached[i] : 0;
        FOR_EACH (hop, &search->hops) {
            uint64_t sources = reached[hop->from] & beyond[hop->to];
            kept[hop->from] |= sources;
            if (sources)
                is_between[hop->port->index] = is_between[hop->port->peer->index] = true;
        }
        free(reached);
        free(beyond);
        beyond = kept;
    }
    free(beyond);
}

void trunks_mark_between(const struct fabric *fabric, const switch_list *leaves, bool *is_between)
{
    if (leaves->count < 2)
        return;
    struct search search = search_new(fabric, leaves);
    for (size_t first = 0; first < leaves->count; first += SOURCES_AT_ONCE) {
        uint64_t *sources = allocate(search.switches, sizeof *sources);
        for (size_t i = first; i < MIN(first + SOURCES_AT_ONCE, leaves->count); i++)
            sources[search.numbers[leaves->items[i]->index]] |= (uint64_t)1 << (i - first);
        spread(&search, sources);
        trace_back(&search, is_between);
    }
    free(search.hops.items);
    free(search.numbers);
    free(search.is_leaf);
    free(search.reached.items);
}
