#include "probe/import/links/link_ends.h"

#include <inttypes.h>
#include <string.h>

/* Each map leads to a `struct link_end`. */
struct directory {
    struct u64_map far_by_lid, own_by_lid;
    struct u64_map by_clue;
    struct link_end ambiguous; /* It stands for a clue that fits several nodes. */
};

static void put_first(struct u64_map *map, uint64_t key, struct link_end *end)
{
    if (!u64_map_get(map, key))
        u64_map_put(map, key, end);
}

static uint64_t lid_clue(const struct link_end *end)
{
    return DIGEST(end->lid, name_digest(end->name));
}

/* With no subnet manager there are no LIDs, and a link is known by the names of both its ends. */
static uint64_t link_clue(const struct link_end *end, const struct link_end *other)
{
    return DIGEST(name_digest(end->name), end->port, name_digest(other->name), other->port);
}

static void note_clue(struct directory *directory, uint64_t clue, struct link_end *end)
{
    const struct link_end *known = u64_map_get(&directory->by_clue, clue);
    u64_map_put(&directory->by_clue, clue,
                known && known->guid != end->guid ? &directory->ambiguous : end);
}

/* A row that has lost its heading is named by the rows that lead to it. */
static void learn_own_end(struct directory *directory, struct link_row *row)
{
    struct link_end *own = &row->own;
    const struct link_end *mention = u64_map_get(&directory->far_by_lid, own->lid);
    if (!own->is_named && mention) {
        memcpy(own->name, mention->name, sizeof own->name);
        own->is_named = true;
    }
    if (!own->guid)
        return;
    note_clue(directory, lid_clue(own), own);
    if (own->lid)
        put_first(&directory->own_by_lid, own->lid, own);
    else
        note_clue(directory, link_clue(own, &row->far), own);
}

static uint64_t guid_by_lid(struct import *import, const struct directory *directory,
                            const struct link_end *end)
{
    const struct link_end *candidates[] = {
        u64_map_get(&directory->by_clue, lid_clue(end)),
        end,
        u64_map_get(&directory->own_by_lid, end->lid),
        u64_map_get(&directory->far_by_lid, end->lid),
    };
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i] && candidates[i]->guid)
            return candidates[i]->guid;
    return import_lid_guid(import, end->lid);
}

static uint64_t far_guid_by_name(struct import *import, const struct directory *directory,
                                 const struct link_row *row)
{
    const struct link_end *far = &row->far;
    const struct link_end *known = u64_map_get(&directory->by_clue, link_clue(far, &row->own));
    if (!known)
        known = u64_map_get(&directory->by_clue, lid_clue(far));
    if (known)
        return known->guid;
    if (!*far->name)
        return 0;
    if (node_type_by_name(far->name) == NODE_SWITCH)
        return import_synthetic_guid(import, far->name);
    return import_synthetic_guid(import,
                                 text_of("behind %" PRIx64 "/%u", row->own.guid, row->own.port).s);
}

/* The label of a split port has four parts, as in "1/4/2/1". */
static unsigned split_part(const struct link_end *end)
{
    size_t slashes = 0;
    for (const char *at = end->label; *at; at++)
        slashes += *at == '/';
    return slashes == 3 ? 1 + (strrchr(end->label, '/')[1] == '2') : 0;
}

/* Each port of a switch that has any split port takes two numbers. */
static void number_split_ports(link_row_list *rows)
{
    struct u64_map split = {0};
    FOR_EACH (row, rows) {
        if (split_part(&row->own))
            u64_map_put(&split, row->own.guid, row);
        if (split_part(&row->far))
            u64_map_put(&split, row->far.guid, row);
    }
    FOR_EACH (row, rows) {
        struct link_end *ends[] = {&row->own, &row->far};
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            struct link_end *end = ends[i];
            if (*end->label && end->port <= MAX_PORT_NUMBER / 2 && u64_map_get(&split, end->guid))
                end->port = 2 * (end->port - 1) + MAX(split_part(end), 1);
        }
    }
    u64_map_free(&split);
}

void identify_link_ends(struct import *import, link_row_list *rows)
{
    struct directory directory = {0};
    FOR_EACH (row, rows)
        if (row->far.lid)
            put_first(&directory.far_by_lid, row->far.lid, &row->far);
    FOR_EACH (row, rows)
        learn_own_end(&directory, row);
    FOR_EACH (row, rows) {
        if (!row->own.guid && row->own.lid)
            row->own.guid = guid_by_lid(import, &directory, &row->own);
        if (row->far.lid)
            row->far.guid = guid_by_lid(import, &directory, &row->far);
        else if (row->far.port && !row->far.guid)
            row->far.guid = far_guid_by_name(import, &directory, row);
    }
    number_split_ports(rows);
    u64_map_free(&directory.far_by_lid);
    u64_map_free(&directory.own_by_lid);
    u64_map_free(&directory.by_clue);
}
