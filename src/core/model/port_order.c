/* Puts the ports in order of name, which tables and reports then keep. */
#include "core/model/names.h"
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

static bool is_primary_end(const struct port *port)
{
    const struct port *peer = port->peer;
    if (peer && node_is_switch(port->node) != node_is_switch(peer->node))
        return node_is_switch(port->node);
    return !peer || port->rank < peer->rank;
}

static void list_ports(struct fabric *fabric, struct node *const *nodes)
{
    uint32_t rank = 0;
    fabric->linked_ports.count = 0;
    for (size_t i = 0; i < fabric->nodes.count; i++) {
        for (int number = 0; number < nodes[i]->port_slots; number++) {
            struct port *port = nodes[i]->ports[number];
            if (port)
                port->rank = rank++;
            if (port && number && port->was_up && !port->replaced)
                VECTOR_ADD(&fabric->linked_ports, port);
        }
    }
}

/* The last hex digits in which two GUIDs cannot be told apart. */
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

/* Nodes of one name all get as many digits as the two most alike of them need. It reorders them. */
static void disambiguate_names(struct node **nodes, size_t count)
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

void fabric_rank_ports(struct fabric *fabric)
{
    if (!fabric->order_is_stale || !fabric->nodes.count)
        return;
    struct node **nodes = duplicate(fabric->nodes.items, fabric->nodes.count * sizeof *nodes);
    qsort(nodes, fabric->nodes.count, sizeof *nodes, by_name);
    list_ports(fabric, nodes);
    gather_hosts(fabric, nodes);
    disambiguate_names(nodes, fabric->nodes.count);
    free(nodes);
    measure_tiers(fabric);

    fabric->layout++;
    fabric->longest_label = 0;
    fabric->host_ports.count = 0;
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        port->is_primary_end = is_primary_end(port);
        port->of_host = node_is_host(port->node);
        if (port->of_host)
            VECTOR_ADD(&fabric->host_ports, port);
        if (!port->node->is_aggregation)
            fabric->longest_label = MAX(fabric->longest_label, port_label_length(port));
    }
    fabric->order_is_stale = false;
}
