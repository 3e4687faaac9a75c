#include "core/findings/rules/own_ports.h"

#include "core/base/sort_list.h"
#include "core/model/host.h"

#include <stdlib.h>

enum { VALUE_BITS = 16 };

/* A storage card often has the chip of the compute cards, but two ports and another board. */
static uint64_t likeness_key(const struct port *port, enum likeness likeness)
{
    const struct node *node = port->node;
    struct attribute_value card = {0};
    attributes_get(&node->attributes, CARD_PORTS, &card);
    uint64_t model = DIGEST(node->info.device, card.whole,
                            name_digest(attributes_text(&node->attributes, PSID).s));
    if (likeness == ON_ITS_HOST)
        return DIGEST(model, node_host_key(node));
    return DIGEST(model, name_digest(node_rail(node)), port->number,
                  likeness == ON_LIKE_HOSTS ? node_host_family(node) : 0);
}

static const struct port *port_of(const struct sort_item *entry)
{
    return *(struct port *const *)entry->item;
}

/* The group is sorted by value. */
static uint32_t count_reaching(const struct sort_item *group, size_t count, size_t at)
{
    while (at && group[at - 1].key == group[at].key)
        at--;
    return count - at;
}

static void rank_group(const struct sort_item *group, size_t count, const port_list *ports,
                       struct standing *standings)
{
    struct standing standing = {port_of(&group[count / 4]), port_of(&group[count - 1]), count,
                                count_reaching(group, count, count / 4),
                                count_reaching(group, count, count - 1)};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && group[end].key == group[first].key)
            end++;
        standing.same = end - first;
        for (size_t i = first; i < end; i++) {
            standing.is_first = i == first;
            standings[(struct port *const *)group[i].item - ports->items] = standing;
        }
    }
}

struct standing *rank_among_like(const port_list *ports, enum likeness likeness,
                                 uint16_t (*value)(const struct port *port))
{
    struct standing *standings = allocate(ports->count, sizeof *standings);
    sort_list order = {0};
    FOR_EACH (port, ports)
        VECTOR_ADD(&order, (struct sort_item){
                               likeness_key(*port, likeness) << VALUE_BITS | value(*port), port});
    sort_list_sort(&order);
    for (size_t first = 0, end = 0; first < order.count; first = end) {
        while (end < order.count &&
               order.items[end].key >> VALUE_BITS == order.items[first].key >> VALUE_BITS)
            end++;
        rank_group(order.items + first, end - first, ports, standings);
    }
    free(order.items);
    return standings;
}

struct finding *add_folded(struct diagnosis *diagnosis, struct u64_map *firsts, uint64_t key,
                           enum finding_kind kind, const struct port *port)
{
    const size_t *at = u64_map_get(firsts, key);
    if (at)
        return &diagnosis->found.items[*at];
    u64_map_put(firsts, key, duplicate(&diagnosis->found.count, sizeof *at));
    return diagnosis_add(diagnosis, kind, SEVERITY_INFO, port);
}
