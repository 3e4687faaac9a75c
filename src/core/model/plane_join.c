/*
 * Works out which switches are the chips of one chassis, and which links are the planes of one
 * cable. It goes only by what every source has: descriptions, GUIDs, cabling and LIDs.
 */
#include "core/model/planes.h"
#include "core/model/update.h"

#include <stdlib.h>
#include <string.h>

enum { QUANTUM_3 = 0xD2F4, ALL_PLANES = (1 << MAX_PLANES) - 1 };
/* A cable of two planes takes the lower or the upper half of a port. */
enum { LOWER_PLANES = 0x3, UPPER_PLANES = 0xC };

struct chips {
    struct node *at[MAX_PLANES]; /* by plane, from 0 */
    int count;
    bool is_ambiguous; /* Two of them claim one plane. */
};

struct planes {
    struct port *at[MAX_PLANES]; /* by plane, from 0 */
};

/*
 * Gives 3 for "MF0;leaf01:Q3400_RA/U3", and 0 for other models. The two chips of a Q3200 are
 * described alike, but are switches of their own.
 */
static int described_plane(const struct node *node)
{
    const char *model = strstr(node->description, ":Q34");
    const char *unit = model ? strchr(model, '/') : NULL;
    if (!unit || unit[1] != 'U' || unit[2] < '1' || unit[2] > '0' + MAX_PLANES || unit[3])
        return 0;
    return unit[2] - '0';
}

static uint64_t described_chassis(const struct node *node)
{
    return digest_of(node->description, strlen(node->description) - 1);
}

static struct chips *ensure_chips(struct u64_map *groups, uint64_t key)
{
    struct chips *chips = u64_map_get(groups, key);
    if (!chips)
        u64_map_put(groups, key, chips = NEW(struct chips));
    return chips;
}

static void add_chip(struct chips *chips, struct node *node, int plane)
{
    chips->count++;
    chips->is_ambiguous |= plane > MAX_PLANES || chips->at[plane - 1];
    if (!chips->is_ambiguous)
        chips->at[plane - 1] = node;
}

/* A name map may have replaced a file's descriptions. The order of the GUIDs then gives planes. */
static void add_undescribed_chip(struct chips *chips, struct node *node)
{
    add_chip(chips, node, chips->count + 1);
    for (int i = chips->count - 1;
         !chips->is_ambiguous && i > 0 && chips->at[i - 1]->guid > node->guid; i--) {
        chips->at[i] = chips->at[i - 1];
        chips->at[i - 1] = node;
    }
}

static void join_chips(struct fabric *fabric, const struct chips *chips)
{
    struct node *last = NULL;
    for (int i = 0; i < MAX_PLANES && !chips->is_ambiguous; i++) {
        struct node *chip = chips->at[i];
        if (!chip || chip->chassis)
            continue;
        chip->plane = i + 1;
        chip->chassis = last ? last->chassis : chip;
        if (last)
            last->next_chip = chip;
        last = chip;
        fabric->planes |= PLANE_BIT(chip->plane);
    }
}

static void find_chassis(struct fabric *fabric)
{
    struct u64_map groups = {0};
    VECTOR(struct node *) described = {0}, others = {0};
    FOR_EACH (each, &fabric->nodes) {
        struct node *node = *each;
        /* Some lists of links do not say what type a node is. */
        if ((!node_is_switch(node) && node->info.type != NODE_UNKNOWN) || node->replaced)
            continue;
        int plane = described_plane(node);
        uint64_t name = plane ? described_chassis(node) : 0, system = node->info.system_guid;
        if (plane) {
            add_chip(ensure_chips(&groups, name), node, plane);
            add_chip(ensure_chips(&groups, DIGEST(name, system)), node, plane);
            VECTOR_ADD(&described, node);
        } else if (node->info.device == QUANTUM_3 && system) {
            add_undescribed_chip(ensure_chips(&groups, system), node);
            VECTOR_ADD(&others, node);
        }
    }
    /* Only the system image GUID tells apart two chassis that have the same name. */
    FOR_EACH (node, &described) {
        uint64_t name = described_chassis(*node);
        join_chips(fabric, u64_map_get(&groups, name));
        join_chips(fabric, u64_map_get(&groups, DIGEST(name, (*node)->info.system_guid)));
    }
    FOR_EACH (node, &others) {
        const struct chips *chips = u64_map_get(&groups, (*node)->info.system_guid);
        if (chips->count == MAX_PLANES)
            join_chips(fabric, chips);
    }
    free(described.items);
    free(others.items);
    u64_map_free_with_values(&groups);
}

/* `possible` has the planes that can be seen at all. */
static void join_ports(const struct planes *planes, unsigned possible)
{
    struct port *first = NULL, *last = NULL;
    unsigned present = 0;
    for (int i = 0; i < MAX_PLANES; i++)
        present |= planes->at[i] ? PLANE_BIT(i + 1) : 0;
    bool is_half = present == LOWER_PLANES || present == UPPER_PLANES;
    for (int i = 0; i < MAX_PLANES; i++) {
        struct port *port = planes->at[i];
        if (!port)
            continue;
        assert(!port->plane);
        port->plane = i + 1;
        port->cable_planes = is_half ? present : present | possible;
        port->is_later_plane = last != NULL;
        if (last)
            last->next_plane = port;
        else
            first = port;
        port->next_plane = first;
        last = port;
    }
}

/* A far end that is on chips is joined when its own chassis is. */
static void join_cable(const struct planes *near, unsigned possible)
{
    struct planes far = {0};
    join_ports(near, possible);
    for (int i = 0; i < MAX_PLANES; i++) {
        struct port *peer = near->at[i] ? near->at[i]->peer : NULL;
        if (peer && !peer->node->chassis && !peer->plane)
            far.at[i] = peer;
    }
    join_ports(&far, possible);
}

/* It leads to another chip, or to the aggregation node or the router that is within its own. */
static bool stays_in_chassis(const struct port *port)
{
    const struct node *own = port->node, *far = port->peer ? port->peer->node : NULL;
    if (!far || far == own)
        return false;
    if (far->info.type == NODE_ROUTER)
        return (own->info.system_guid && far->info.system_guid == own->info.system_guid) ||
               !strncmp(far->description, own->description, strlen(own->description));
    return far->chassis == own->chassis || far->is_aggregation;
}

static bool lead_to_one_place(const struct port *a, const struct port *b)
{
    if (!a->peer || !b->peer)
        return true;
    return node_chassis(a->peer->node) == node_chassis(b->peer->node) &&
           (!a->peer->node->chassis || a->peer->number == b->peer->number);
}

/* An older adapter, or a management port, has a whole link on one chip. */
static bool is_whole_link(const struct port *port)
{
    return port->info.lanes[WIDTH].active > WIDTH_1X ||
           (port->peer && port->peer->node->info.port_count == 1);
}

static struct port *unjoined_port(const struct node *chip, int number)
{
    struct port *port = node_port(chip, number);
    return port && port->was_up && !port->plane && !port->is_internal ? port : NULL;
}

static void join_across_chips(const struct fabric *fabric, const struct port *port)
{
    struct planes planes = {0};
    int count = 0;
    FOR_EACH_CHIP (chip, port->node) {
        struct port *other = unjoined_port(chip, port->number);
        if (!other || !lead_to_one_place(port, other))
            continue;
        planes.at[chip->plane - 1] = other;
        count++;
        if (!port->peer)
            port = other;
    }
    if (count > 1 || !is_whole_link(port))
        join_cable(&planes, fabric->planes);
}

static bool may_be_a_plane(const struct port *port)
{
    return !port->plane && port->was_up && port->info.lanes[WIDTH].active == WIDTH_1X &&
           port_lid(port) && (port->peer || port->info.lanes[SPEED].active == SPEED_XDR) &&
           !(port->peer && port->peer->node->chassis);
}

/* Where no chassis tells, the ports of an adapter that have one LID are the planes of a cable. */
static void join_by_lid(struct fabric *fabric, const struct port *port)
{
    struct planes planes = {0};
    int count = 0, before = (port->number - 1) / MAX_PLANES * MAX_PLANES;
    for (int i = 0; i < MAX_PLANES; i++) {
        struct port *other = node_port(port->node, before + i + 1);
        if (other && may_be_a_plane(other) && port_lid(other) == port_lid(port)) {
            planes.at[i] = other;
            count++;
        }
    }
    if (count < 2)
        return;
    join_cable(&planes, ALL_PLANES);
    fabric->planes = ALL_PLANES;
}

static void forget_planes(struct fabric *fabric)
{
    FOR_EACH (node, &fabric->nodes) {
        (*node)->chassis = (*node)->next_chip = NULL;
        (*node)->plane = 0;
    }
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        port->next_plane = NULL;
        port->plane = port->cable_planes = 0;
        port->is_later_plane = port->is_internal = false;
    }
    fabric->planes = 0;
}

static void mark_internal_links(const struct node *chip)
{
    FOR_EACH_PORT (port, chip)
        if (stays_in_chassis(port))
            port->is_internal = port->peer->is_internal = true;
}

void join_planes(struct fabric *fabric)
{
    if (fabric->planes)
        forget_planes(fabric);
    find_chassis(fabric);
    FOR_EACH (node, &fabric->nodes)
        if ((*node)->chassis)
            mark_internal_links(*node);
    FOR_EACH (node, &fabric->nodes) {
        if (!(*node)->chassis)
            continue;
        FOR_EACH_PORT (port, *node)
            if (unjoined_port(*node, port->number))
                join_across_chips(fabric, port);
    }
    FOR_EACH (node, &fabric->nodes) {
        if ((*node)->info.type != NODE_CA || (*node)->port_slots <= 2 || (*node)->replaced)
            continue;
        FOR_EACH_PORT (port, *node)
            if (may_be_a_plane(port))
                join_by_lid(fabric, port);
    }
}
