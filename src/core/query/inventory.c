#include "core/query/inventory.h"

#include "core/model/planes.h"
#include "core/query/coverage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct versioned_node {
    const struct node *node;
    char psid[ATTRIBUTE_TEXT_SIZE], version[ATTRIBUTE_TEXT_SIZE];
};

static int by_board_and_version(const void *left, const void *right)
{
    const struct versioned_node *a = left, *b = right;
    int order = strcmp(a->psid, b->psid);
    if (!order)
        order = strverscmp(b->version, a->version);
    if (!order)
        order = strverscmp(a->node->name, b->node->name);
    return order ? order : (a->node->guid > b->node->guid) - (a->node->guid < b->node->guid);
}

static void add_to_group(struct inventory *inventory, const struct versioned_node *node)
{
    size_t groups = inventory->firmware.count;
    struct firmware_group *group = groups ? &inventory->firmware.items[groups - 1] : NULL;
    if (!group || strcmp(group->psid, node->psid) != 0 ||
        strcmp(group->version, node->version) != 0) {
        VECTOR_ADD(&inventory->firmware, (struct firmware_group){.count = 0});
        group = &inventory->firmware.items[groups];
        text_copy(group->psid, sizeof group->psid, node->psid);
        text_copy(group->version, sizeof group->version, node->version);
    }
    if (group->count < FIRMWARE_EXAMPLES)
        group->examples[group->count] = node->node;
    group->count++;
}

/* A switch whose chips run several versions is listed under each. */
static bool repeats_earlier_chip(const struct node *node)
{
    for (const struct node *chip = node_chassis(node); chip != node; chip = chip->next_chip)
        if (!strcmp(node_firmware(chip).s, node_firmware(node).s))
            return true;
    return false;
}

static void list_firmware(struct inventory *inventory, const struct fabric *fabric,
                          const struct selection *selection)
{
    VECTOR(struct versioned_node) nodes = {0};
    FOR_EACH (node, &fabric->nodes) {
        struct text version = node_firmware(*node);
        if (!version.length || !coverage_counts_node(selection, node_chassis(*node)) ||
            repeats_earlier_chip(*node))
            continue;
        struct versioned_node entry = {*node};
        text_copy(entry.psid, sizeof entry.psid, attributes_text(&(*node)->attributes, PSID).s);
        text_copy(entry.version, sizeof entry.version, version.s);
        VECTOR_ADD(&nodes, entry);
    }
    if (nodes.count)
        qsort(nodes.items, nodes.count, sizeof *nodes.items, by_board_and_version);
    FOR_EACH (node, &nodes)
        add_to_group(inventory, node);
    free(nodes.items);
}

static void count_rate(struct inventory *inventory, const struct port *port)
{
    struct rate_group rate = {cable_lanes(port), cable_speed(port), 1};
    if (!rate.lanes || !rate.speed)
        return;
    FOR_EACH (group, &inventory->rates) {
        if (group->lanes == rate.lanes && group->speed == rate.speed) {
            group->count++;
            return;
        }
    }
    VECTOR_ADD(&inventory->rates, rate);
}

static int commonest_first(const void *left, const void *right)
{
    const struct rate_group *a = left, *b = right;
    if (a->count != b->count)
        return a->count < b->count ? 1 : -1;
    if (a->speed != b->speed)
        return a->speed < b->speed ? 1 : -1;
    return b->lanes - a->lanes;
}

/* `sign` is 1 where a high value is bad, and -1 where a low one is. */
static void rank(struct worst_ports *worst, struct port_figure figure, int sign)
{
    size_t place = worst->count;
    while (place && sign * figure.value > sign * worst->figures[place - 1].value)
        place--;
    if (place == WORST_PORTS)
        return;
    worst->count = MIN(worst->count + 1, WORST_PORTS);
    for (size_t i = worst->count - 1; i > place; i--)
        worst->figures[i] = worst->figures[i - 1];
    worst->figures[place] = figure;
}

/* A quick check reads a port once, and then has only its totals since they were last cleared. */
static void rank_raw_ratio(struct worst_ports *worst, const struct port *port)
{
    struct phy_rates recent = port_phy(port);
    struct port_figure figure = {port, recent.ratio[BER_RAW], recent.seconds};
    if (isnan(figure.value)) {
        figure.value = port_attribute(port, PHY_RAW_ERRORS) / port_attribute(port, PHY_BITS);
        figure.seconds = port_attribute(port, PHY_MILLISECONDS) / 1000;
    }
    if (figure.value > 0 && figure.value < 1)
        rank(worst, figure, 1);
}

static void rank_light(struct worst_ports *worst, const struct port *port)
{
    struct port_figure dimmest = {port, INFINITY, .limit = port_attribute(port, RX_POWER_LOW)};
    for (int lane = 0; lane < port_module_lanes(port); lane++) {
        double power = port_attribute(port, RX_POWER_0 + lane);
        if (power < dimmest.value) {
            dimmest.value = power;
            dimmest.lane = lane + 1;
        }
    }
    if (dimmest.lane)
        rank(worst, dimmest, -1);
}

struct inventory inventory_of(const struct fabric *fabric, const struct selection *selection)
{
    struct inventory inventory = {0};
    list_firmware(&inventory, fabric, selection);
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        if (coverage_counts_cable(selection, port))
            count_rate(&inventory, port);
        if (!port_is_up(port) || !selection_has_link(selection, port))
            continue;
        rank_raw_ratio(&inventory.raw_ratios, port);
        rank_light(&inventory.light, port);
    }
    if (inventory.rates.count)
        qsort(inventory.rates.items, inventory.rates.count, sizeof *inventory.rates.items,
              commonest_first);
    return inventory;
}

void inventory_release(struct inventory *inventory)
{
    free(inventory->firmware.items);
    free(inventory->rates.items);
}
