/* Which of the fabric's ports a cabling plan means by its names, numbers and labels. */
#pragma once

#include "core/model/fabric.h"

/* One of the names that a node goes by. */
struct alias {
    uint64_t key;
    const struct node *node;
    const struct alias *next; /* of another node that goes by it */
    uint32_t count;           /* of the nodes from here on */
};

/* It holds for as long as the fabric does not change. */
struct alias_index {
    struct alias *aliases; /* Those of one node follow each other. */
    size_t *starts;        /* by node index, and one more */
    size_t count;
    struct u64_map by_key;
};

/* An end of a planned cable, as far as the fabric has it. */
struct found_end {
    const struct alias *nodes; /* NULL if the fabric has none of that name */
    const struct node *owner;  /* one of those, or another adapter of its host; else NULL */
    const char *label;         /* NULL for any */
    uint8_t port;              /* 0 for any */
    uint8_t ordinal;           /* the plan's number for a host's adapter, from 1; else 0 */
    bool is_guid;
    bool is_vague; /* The plan names an adapter or a port in a way that the fabric does not. */
};

struct alias_index alias_index_of(const struct fabric *fabric);
void alias_index_release(struct alias_index *index);

struct found_end plan_end_find(const struct alias_index *index, const struct planned_end *end);
/* This is an end that stands for any port of that switch. */
struct found_end plan_end_of_switch(const struct alias_index *index, const struct node *node);
bool plan_end_has_port(const struct alias_index *index, const struct found_end *end,
                       const struct port *port);
/* Whether the port of a vague end is the one meant, as the host's only one or by its number. */
bool plan_end_surely_means(const struct found_end *end, const struct port *port);

static inline bool plan_end_has_place(const struct found_end *end)
{
    return end->port || end->label;
}

#define FOR_EACH_ALIAS(each, end) \
    for (const struct alias *each = (end)->nodes; each; (each) = (each)->next)
