/* Puts the nodes in order of name, and tells apart those that share one. */
#include "core/model/update.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_GUID_DIGITS = 4 };

static int by_name(const void *left, const void *right)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    int order = strverscmp(a->name, b->name);
    return order ? order : (a->guid > b->guid) - (a->guid < b->guid);
}

struct node **nodes_by_name(const struct fabric *fabric)
{
    struct node **nodes = duplicate(fabric->nodes.items, fabric->nodes.count * sizeof *nodes);
    qsort(nodes, fabric->nodes.count, sizeof *nodes, by_name);
    return nodes;
}

/* Counts the last hex digits that two GUIDs have in common. */
static int common_digits(uint64_t a, uint64_t b)
{
    return __builtin_ctzll(a ^ b) / 4;
}

static int by_last_digits(const void *left, const void *right)
{
    uint64_t a = (*(struct node *const *)left)->guid, b = (*(struct node *const *)right)->guid;
    int shift = a == b ? 0 : 4 * common_digits(a, b);
    return (int)(a >> shift & 0xF) - (int)(b >> shift & 0xF);
}

/* Nodes of one name all get as many digits as the two most alike of them need. */
void disambiguate_names(struct node **nodes, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t present = 0;
        while (end < count && !strcmp(nodes[first]->name, nodes[end]->name))
            present += !nodes[end++]->replaced;
        int digits = present > 1 ? LEAST_GUID_DIGITS : 0;
        qsort(nodes + first, end - first, sizeof *nodes, by_last_digits);
        for (size_t i = first + 1; digits && i < end; i++)
            digits = MAX(digits, common_digits(nodes[i - 1]->guid, nodes[i]->guid) + 1);
        for (size_t i = first; i < end; i++)
            nodes[i]->guid_digits = digits;
    }
}
