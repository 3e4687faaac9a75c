/* Which blocks of which forwarding tables the estimate needs, and which of them are up to date. */
#pragma once

#include "core/shares/switch_groups.h"
#include "core/source.h"

enum { BLOCKS_A_TABLE = (MAX_UNICAST_LID + 1) / LIDS_A_BLOCK };

struct block_set {
    uint64_t bits[BLOCKS_A_TABLE / 64];
};

static inline void block_set_add(struct block_set *set, unsigned block)
{
    if (block < BLOCKS_A_TABLE)
        set->bits[block / 64] |= (uint64_t)1 << block % 64;
}

struct needed_table {
    uint32_t node; /* by index, in rising order */
    struct block_set needed, fresh;
};

struct needed_tables {
    VECTOR(struct needed_table)
    switches;
    uint64_t wiring;
    micros reread_due;
};

/* `by_group` has the blocks that each group's switches are to be asked for. */
void needed_tables_set(struct needed_tables *tables, const struct fabric *fabric,
                       const struct switch_groups *groups, const struct block_set *by_group);
/* Call it at each sweep while some trunk is full. */
void needed_tables_age(struct needed_tables *tables, micros now);
void needed_tables_note_read(struct needed_tables *tables, const struct node *node, unsigned block);
bool needed_tables_are_read(const struct needed_tables *tables);
size_t needed_tables_list(const struct needed_tables *tables, const struct fabric *fabric,
                          struct table_block blocks[MAX_WANTED_BLOCKS]);
