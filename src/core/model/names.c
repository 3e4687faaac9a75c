#include "core/model/names.h"

#include "core/model/planes.h"
#include "core/model/update.h"

#include <stdlib.h>
#include <string.h>

/* Nodes that share a name are told apart by at least this much of their GUIDs. */
enum { LEAST_GUID_DIGITS = 4 };

struct text description_short_name(const char *description)
{
    const char *start = strchr(description, ';'), *colon = start ? strchr(start, ':') : NULL;
    if (strncasecmp(description, "MF", 2) != 0 || !colon || colon == start + 1 ||
        start - description > 4)
        return text_of("%s", description);
    struct text name = text_of("%.*s", (int)(colon - start - 1), start + 1);
    const char *slot = strchr(colon, '/');
    if (slot && strcasecmp(slot, "/U1") != 0)
        text_add(&name, ":%s", slot + 1);
    return name;
}

void node_rename(const struct fabric *fabric, struct node *node)
{
    const char *mapped = u64_map_get(&fabric->policy->names, node->guid);
    struct text name =
        mapped ? text_of("%s", mapped)
               : description_short_name(node->description + strspn(node->description, " "));
    while (name.length && name.s[name.length - 1] == ' ')
        name.s[--name.length] = '\0';
    text_clean(node->name, sizeof node->name, name.length ? name.s : text_guid(node->guid).s);
    measure_host_name(node);
    node->is_aggregation = strcasestr(node->description, "Aggregation Node");
}

static bool name_suffices(const struct port *port)
{
    if (node_is_switch(port->node))
        return port->number == 0;
    int port_count = port->node->info.port_count;
    if (port->plane && !port_count)
        return !port->node->chassis;
    return port_count == 1 || (port->plane && port_count <= __builtin_popcount(port->cable_planes));
}

struct text node_label(const struct node *node)
{
    if (!node->guid_digits)
        return text_of("%s", node->name);
    struct text guid = text_guid(node->guid);
    return text_of("%s #%s", node->name, guid.s + guid.length - node->guid_digits);
}

struct text chassis_label(const struct node *node)
{
    const struct node *first = node_chassis(node);
    struct text label = node_label(first);
    struct text unit = text_of(":U%u", first->plane);
    if (first->plane && label.length > unit.length &&
        !strcmp(label.s + label.length - unit.length, unit.s))
        return text_of("%.*s", (int)(label.length - unit.length), label.s);
    return label;
}

struct text port_label(const struct port *port)
{
    struct text label = port->plane ? chassis_label(port->node) : node_label(port->node);
    if (!name_suffices(port))
        text_add(&label, "/%u", cable_first(port)->number);
    return label;
}

static struct text with_plane(struct text label, const struct port *port)
{
    if (port->plane)
        text_add(&label, " (plane %u)", port->plane);
    return label;
}

struct text plane_label(const struct port *port)
{
    return with_plane(port_label(port), port);
}

int port_label_length(const struct port *port)
{
    if (port->plane)
        return (int)port_label(port).length;
    int digits = 1 + (port->number >= 10) + (port->number >= 100);
    return (int)strlen(port->node->name) +
           (port->node->guid_digits ? 2 + port->node->guid_digits : 0) +
           (name_suffices(port) ? 0 : 1 + digits);
}

struct text link_label(const struct port *port)
{
    return with_plane(cable_label(port), port);
}

struct text cable_label(const struct port *port)
{
    return ends_label(port, port->peer);
}

struct text ends_label(const struct port *port, const struct port *peer)
{
    struct text label = port_label(port);
    if (peer)
        text_add(&label, " <-> %s", port_label(peer).s);
    return label;
}

struct text rate_text(struct rate rate)
{
    const char *width_name = lanes_name(WIDTH, rate.width),
               *speed_name = lanes_name(SPEED, rate.speed);
    return text_of("%s %s", width_name ? width_name : "?", speed_name ? speed_name : "?");
}

struct text link_rate_text(const struct port *port)
{
    const struct port *up = port->plane ? cable_first_up(port) : NULL;
    if (!up && !link_active(port, SPEED) && cable_gbps(port) > 0)
        return text_of("%g Gb/s", cable_gbps(port));
    if (!up || !cable_lanes(up))
        return rate_text(link_rate(port));
    const char *speed = lanes_name(SPEED, cable_speed(up));
    return text_of("%dX %s", cable_lanes(up), speed ? speed : "?");
}

const char *node_location(const struct fabric *fabric, const struct node *node)
{
    const struct u64_map *locations = &fabric->policy->locations;
    const char *found = u64_map_get(locations, node->guid);
    FOR_EACH_PORT (port, node)
        found = found || !port->info.guid ? found : u64_map_get(locations, port->info.guid);
    /* A node matches by its whole name, its host's name, or that without a domain. */
    size_t lengths[] = {strlen(node->name), strcspn(node->name, " "), strcspn(node->name, " .")};
    for (size_t i = 0; !found && i < (node_is_switch(node) ? 1 : COUNT_OF(lengths)); i++)
        found = u64_map_get(locations, name_digest(text_of("%.*s", (int)lengths[i], node->name).s));
    found = found ? found : u64_map_get(locations, name_digest(node->description));
    if (!found && node->chassis)
        found = u64_map_get(locations, node->chassis->guid);
    if (!found && node->chassis)
        found = u64_map_get(locations, name_digest(chassis_label(node).s));
    return found;
}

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
