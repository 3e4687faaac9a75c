#include "core/shares/needed_tables.h"

#include <stdlib.h>

/* Routes may change with no sign that we can see, as when somebody makes the manager reroute. */
#define REREAD_PERIOD (15 * MINUTE)
/* After a change they are read at once, and again when the manager should have finished. */
#define REROUTING_TIME (30 * SECOND)

static int compare_tables(const void *left, const void *right)
{
    const struct needed_table *a = left, *b = right;
    return (a->node > b->node) - (a->node < b->node);
}

static struct needed_table *find_table(const struct needed_tables *tables, const struct node *node)
{
    if (!tables->switches.count)
        return NULL;
    return bsearch(&(struct needed_table){.node = node->index}, tables->switches.items,
                   tables->switches.count, sizeof *tables->switches.items, compare_tables);
}

/* The old entries stay in use until the new ones come. */
static void outdate(struct needed_tables *tables)
{
    FOR_EACH (table, &tables->switches)
        table->fresh = (struct block_set){0};
}

void needed_tables_set(struct needed_tables *tables, const struct fabric *fabric,
                       const struct switch_groups *groups, const struct block_set *by_group)
{
    struct needed_tables renewed = {.wiring = groups->wiring, .reread_due = tables->reread_due};
    if (!tables->reread_due) {
        renewed.reread_due = fabric->now + REREAD_PERIOD;
    } else if (groups->wiring != tables->wiring) {
        outdate(tables);
        renewed.reread_due = fabric->now + REROUTING_TIME;
    }
    FOR_EACH (node, &fabric->nodes) {
        uint32_t group = group_of_node(groups, *node);
        if (group == NO_INDEX || (*node)->replaced)
            continue;
        const struct needed_table *old = find_table(tables, *node);
        VECTOR_ADD(&renewed.switches,
                   (struct needed_table){(*node)->index, by_group[group],
                                         old ? old->fresh : (struct block_set){{0}}});
    }
    free(tables->switches.items);
    *tables = renewed;
}

void needed_tables_age(struct needed_tables *tables, micros now)
{
    if (!tables->reread_due || now < tables->reread_due)
        return;
    outdate(tables);
    tables->reread_due = now + REREAD_PERIOD;
}

void needed_tables_note_read(struct needed_tables *tables, const struct node *node, unsigned block)
{
    struct needed_table *table = find_table(tables, node);
    if (table)
        block_set_add(&table->fresh, block);
}

bool needed_tables_are_read(const struct needed_tables *tables)
{
    FOR_EACH (table, &tables->switches)
        for (size_t word = 0; word < COUNT_OF(table->needed.bits); word++)
            if (table->needed.bits[word] & ~table->fresh.bits[word])
                return false;
    return true;
}

static size_t list_blocks(const struct needed_table *table, const struct node *node,
                          struct table_block *blocks, size_t count)
{
    for (unsigned word = 0; word < COUNT_OF(table->needed.bits); word++)
        for (uint64_t bits = table->needed.bits[word] & ~table->fresh.bits[word];
             bits && count < MAX_WANTED_BLOCKS; bits &= bits - 1)
            blocks[count++] = (struct table_block){node->guid, word * 64 + __builtin_ctzll(bits)};
    return count;
}

/* Each list begins at another switch, so that those which never answer cannot fill them all. */
size_t needed_tables_list(const struct needed_tables *tables, const struct fabric *fabric,
                          struct table_block blocks[MAX_WANTED_BLOCKS])
{
    size_t count = 0, start = DIGEST(fabric->sweeps) >> 32;
    for (size_t i = 0; i < tables->switches.count && count < MAX_WANTED_BLOCKS; i++) {
        const struct needed_table *table =
            &tables->switches.items[(start + i) % tables->switches.count];
        count = list_blocks(table, fabric->nodes.items[table->node], blocks, count);
    }
    return count;
}
