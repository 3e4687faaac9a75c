#include "core/model/names.h"

#include "core/model/update.h"

#include <stdlib.h>
#include <string.h>

struct text description_short_name(const char *description)
{
    const char *start = strchr(description, ';'), *colon = start ? strchr(start, ':') : NULL;
    if (strncmp(description, "MF", 2) != 0 || !colon || colon == start + 1 ||
        start - description > 4)
        return text_of("%s", description);
    struct text name = text_of("%.*s", (int)(colon - start - 1), start + 1);
    const char *slot = strchr(colon, '/');
    if (slot && strcmp(slot, "/U1") != 0)
        text_add(&name, ":%s", slot + 1);
    return name;
}

void node_rename(struct fabric *fabric, struct node *node)
{
    const char *mapped = guid_map_get(&fabric->policy->names, node->guid);
    struct text name =
        mapped ? text_of("%s", mapped)
               : description_short_name(node->description + strspn(node->description, " "));
    while (name.length && name.s[name.length - 1] == ' ')
        name.s[--name.length] = '\0';
    text_clean(node->name, sizeof node->name, name.length ? name.s : text_guid(node->guid).s);
    node->is_aggregation = strstr(node->description, "Aggregation Node");
    fabric->order_is_stale = true;
}

static int by_name(const void *left, const void *right)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    int order = strverscmp(a->name, b->name);
    return order ? order : (a->guid > b->guid) - (a->guid < b->guid);
}

static bool name_suffices(const struct port *port)
{
    return node_is_switch(port->node) ? port->number == 0 : port->node->info.port_count == 1;
}

static int suffix_length(const struct port *port)
{
    return name_suffices(port) ? 0 : port->number >= 100 ? 4 : port->number >= 10 ? 3 : 2;
}

static bool leads_link(const struct port *port)
{
    const struct port *peer = port->peer;
    if (peer && node_is_switch(port->node) != node_is_switch(peer->node))
        return node_is_switch(port->node);
    return !peer || port->rank < peer->rank;
}

void fabric_rank_ports(struct fabric *fabric)
{
    if (!fabric->order_is_stale || !fabric->nodes.count)
        return;
    struct node **nodes = duplicate(fabric->nodes.items, fabric->nodes.count * sizeof *nodes);
    uint32_t rank = 0;
    qsort(nodes, fabric->nodes.count, sizeof *nodes, by_name);
    fabric->listed.count = 0;
    fabric->longest_label = 0;
    for (size_t i = 0; i < fabric->nodes.count; i++) {
        for (int number = 0; number < nodes[i]->port_slots; number++) {
            struct port *port = nodes[i]->ports[number];
            if (port)
                port->rank = rank++;
            if (port && number && port->was_up)
                VECTOR_ADD(&fabric->listed, port);
        }
    }
    FOR_EACH_PORT_IN (port, &fabric->listed) {
        port->leads_link = leads_link(port);
        port->of_host = node_is_host(port->node);
        if (!port->node->is_aggregation)
            fabric->longest_label =
                GREATER(fabric->longest_label, (int)strlen(port->node->name) + suffix_length(port));
    }
    free(nodes);
    fabric->order_is_stale = false;
}

struct text port_label(const struct port *port)
{
    const char *name = port->node->name;
    return name_suffices(port) ? text_of("%s", name) : text_of("%s/%u", name, port->number);
}

struct text link_label(const struct port *port)
{
    struct text label = port_label(port);
    if (port->peer)
        text_add(&label, " <-> %s", port_label(port->peer).s);
    return label;
}

struct text rate_text(unsigned width, unsigned speed)
{
    const char *width_name = lanes_name(WIDTH, width), *speed_name = lanes_name(SPEED, speed);
    return text_of("%s %s", width_name ? width_name : "?", speed_name ? speed_name : "?");
}

struct text link_rate_text(const struct port *port)
{
    return rate_text(link_active(port, WIDTH), link_active(port, SPEED));
}

const struct port *port_in_reference(const struct fabric *fabric, const struct port *port)
{
    const struct fabric *reference = fabric->reference;
    const struct port *former = reference ? fabric_port(reference, port_key(port)) : NULL;
    /* ibnetdiscover -p knows an adapter only by its port's GUID. */
    return former || !reference
               ? former
               : fabric_port(reference, (struct port_key){port->info.guid, port->number});
}

const struct port *port_expected_peer(const struct fabric *fabric, const struct port *port)
{
    const struct port *former = port_in_reference(fabric, port);
    const struct port *expected = former ? former->peer : NULL;
    /* A node that gave its GUID and then fell silent has no name of its own. */
    if (port->peer && (port->peer->node->description[0] || !expected ||
                       expected->node->guid != port->peer->node->guid))
        return port->peer;
    return expected;
}

size_t node_host_length(const struct node *node)
{
    return strcspn(node->name, " ");
}

enum closeness { NO_MATCH, BY_HOST, BY_LID, BY_NAME };

static enum closeness match(const struct port *port, const char *name)
{
    const struct node *node = port->node;
    uint64_t number;
    if (!strcasecmp(name, node->name) || !strcasecmp(name, node->description))
        return BY_NAME;
    if (parse_hex(name, &number) && number > UINT16_MAX &&
        (number == node->guid || number == port->info.guid))
        return BY_NAME;
    if (parse_unsigned(name, &number) && number && number == port_lid(port))
        return BY_LID;
    size_t length = node_host_length(node);
    return strlen(name) == length && !strncasecmp(name, node->name, length) ? BY_HOST : NO_MATCH;
}

/* The closest matches: how many there are, with the first two in `found`. A number of -1 is any. */
static size_t search(const struct fabric *fabric, const char *name, int number,
                     const struct port *found[2])
{
    enum closeness best = BY_HOST;
    size_t count = 0;
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        bool eligible = port->number && (number < 0 ? port->was_up : port->number == number);
        enum closeness closeness = eligible ? match(port, name) : NO_MATCH;
        if (closeness < best)
            continue;
        count = closeness > best ? 0 : count;
        best = closeness;
        if (count < 2)
            found[count] = port;
        count++;
    }
    return count;
}

const struct port *fabric_find_port(const struct fabric *fabric, const char *wanted,
                                    struct text *problem)
{
    const struct port *found[2] = {0};
    const char *slash = strrchr(wanted, '/');
    uint64_t number;
    size_t count = 0;
    if (slash && parse_unsigned(slash + 1, &number) && number <= MAX_PORT_NUMBER)
        count =
            search(fabric, text_of("%.*s", (int)(slash - wanted), wanted).s, (int)number, found);
    if (!count)
        count = search(fabric, wanted, -1, found);

    if (count == 1)
        return found[0];
    if (count == 0)
        fail_with(problem, "no port is called '%s'; give NAME/PORT, GUID/PORT or LID/PORT", wanted);
    else
        fail_with(problem,
                  "'%s' fits %zu ports, such as %s/%u (%s) and %s/%u (%s); give the whole name or "
                  "the GUID, and the port",
                  wanted, count, found[0]->node->name, found[0]->number,
                  text_guid(found[0]->node->guid).s, found[1]->node->name, found[1]->number,
                  text_guid(found[1]->node->guid).s);
    return NULL;
}
