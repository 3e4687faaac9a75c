#include "core/model/plan_ends.h"

#include "core/model/health.h"
#include "core/model/host.h"
#include "core/model/names.h"
#include "core/model/planes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum { MOST_ALIASES = 10, LEAST_GUID_DIGITS = 12, MOST_LABEL_PARTS = 4 };
/* A switch with more ports than this has split them, and no longer numbers them as its panel. */
enum { MOST_UNSPLIT_PORTS = 65 };
/* Past this many adapters, HCA-N may follow the order in which mlx5_10 comes before mlx5_2. */
enum { MOST_ORDERED_ADAPTERS = 10 };

enum domain { WITH_DOMAIN, WITHOUT_DOMAIN };

/* The key is the same in any letter case, and however many blanks part the words. */
static uint64_t key_of(const char *name, size_t length, enum domain domain)
{
    char plain[NAME_SIZE];
    size_t count = 0, first_word = strcspn(name, " ");
    size_t dot = domain == WITHOUT_DOMAIN ? strcspn(name, ". ") : first_word;
    for (size_t i = 0; i < length && count < sizeof plain; i++) {
        bool is_spare_blank = name[i] == ' ' && (!count || i + 1 == length || name[i + 1] == ' ');
        if (!is_spare_blank && (i < dot || i >= first_word))
            plain[count++] = (char)tolower((unsigned char)name[i]);
    }
    return digest_of(plain, count);
}

static void add_alias(struct alias_index *index, const struct node *node, uint64_t key)
{
    const struct alias *next = u64_map_get(&index->by_key, key);
    if (next && next->node == node)
        return;
    assert(index->count - index->starts[node->index] < MOST_ALIASES);
    struct alias *alias = &index->aliases[index->count++];
    *alias = (struct alias){key, node, next, next ? next->count + 1 : 1};
    u64_map_put(&index->by_key, key, alias);
}

static void add_name(struct alias_index *index, const struct node *node, const char *name,
                     size_t length)
{
    if (length)
        add_alias(index, node, key_of(name, length, WITH_DOMAIN));
}

/* Shortened names have keys of their own, so that "rack1.a" never matches "rack1.b". */
static void add_shortened(struct alias_index *index, const struct node *node, size_t length)
{
    if (memchr(node->name, '.', length))
        add_alias(index, node, DIGEST(key_of(node->name, length, WITHOUT_DOMAIN), WITHOUT_DOMAIN));
}

static void add_switch(struct alias_index *index, const struct node *node)
{
    struct text own = description_short_name(node->description), label = chassis_label(node);
    add_name(index, node, own.s, own.length);
    add_name(index, node, label.s, label.length);
    /* A director's name stands for all its chips. */
    if (strcmp(own.s, node->description) != 0)
        add_name(index, node, own.s, strcspn(own.s, ":"));
    add_alias(index, node, DIGEST(node_chassis(node)->guid));
}

static void add_adapter(struct alias_index *index, const struct node *node)
{
    for (int number = 1; number <= 2; number++)
        if (node_port(node, number) && node_port(node, number)->info.guid)
            add_alias(index, node, DIGEST(node_port(node, number)->info.guid));
    if (!node->host)
        return;
    add_name(index, node, node->name, node->host_length);
    add_shortened(index, node, node->host_length);
    if (!strstr(node->description, "Mellanox Technologies"))
        add_name(index, node, node->description, strcspn(node->description, " "));
}

struct alias_index alias_index_of(const struct fabric *fabric)
{
    struct alias_index index = {allocate(fabric->nodes.count * MOST_ALIASES, sizeof *index.aliases),
                                allocate(fabric->nodes.count + 1, sizeof *index.starts)};
    FOR_EACH (each, &fabric->nodes) {
        const struct node *node = *each;
        if (!node->replaced) {
            add_alias(&index, node, DIGEST(node->guid));
            add_name(&index, node, node->name, strlen(node->name));
            add_name(&index, node, node->description, strlen(node->description));
            add_shortened(&index, node, strlen(node->name));
            if (node_is_switch(node))
                add_switch(&index, node);
            else
                add_adapter(&index, node);
        }
        index.starts[node->index + 1] = index.count;
    }
    return index;
}

void alias_index_release(struct alias_index *index)
{
    free(index->aliases);
    free(index->starts);
    u64_map_free(&index->by_key);
}

/* Either side may leave out the domain. */
static const struct alias *find_name(const struct alias_index *index, const char *name,
                                     size_t length)
{
    uint64_t key = key_of(name, length, WITH_DOMAIN);
    const struct alias *found = u64_map_get(&index->by_key, key);
    if (!found)
        found = u64_map_get(&index->by_key, DIGEST(key, WITHOUT_DOMAIN));
    return found ? found : u64_map_get(&index->by_key, key_of(name, length, WITHOUT_DOMAIN));
}

static const struct alias *find_text(const struct alias_index *index, struct text name)
{
    return find_name(index, name.s, name.length);
}

/* A GUID is written "0x0002c90300001234", or as ibnetdiscover does, "S-0002c90300001234". */
static uint64_t guid_in(const char *name)
{
    uint64_t guid;
    if (!strncasecmp(name, "S-", 2) || !strncasecmp(name, "H-", 2))
        name += 2;
    return strlen(name) >= LEAST_GUID_DIGITS && parse_hex(name, &guid) ? guid : 0;
}

struct label {
    unsigned parts[MOST_LABEL_PARTS];
    int count;
};

/* Only the numbers count, so that "sw4p1" is "4/1". */
static struct label parse_label(const char *text)
{
    struct label label = {0};
    for (char *end; (text = strpbrk(text, DIGITS)) && label.count < MOST_LABEL_PARTS; text = end)
        label.parts[label.count++] = (unsigned)strtoul(text, &end, 10);
    return label;
}

/* A switch of one chip begins all its labels with "1/", which people leave out. */
static struct label without_slot(struct label label)
{
    if (label.count == 3 && label.parts[0] == 1)
        return (struct label){{label.parts[1], label.parts[2]}, 2};
    return label;
}

static bool has_label(const struct port *port, const char *text)
{
    struct label own = without_slot(parse_label(port_panel_label(port).s)),
                 wanted = without_slot(parse_label(text));
    return !memcmp(&own, &wanted, sizeof own);
}

static bool has_labels(const struct node *node)
{
    FOR_EACH_PORT (port, node)
        if (port->number && parse_label(port_panel_label(port).s).count > 1)
            return true;
    return false;
}

/* The switch's own console calls port 7 "1/7", unless its cages hold two ports each. */
static void place_label(struct found_end *found, const char *text)
{
    const struct node *node = found->nodes->node;
    struct label label = parse_label(text);
    if (label.count == 2 && label.parts[0] == 1 && label.parts[1] <= MAX_PORT_NUMBER &&
        node->info.port_count <= MOST_UNSPLIT_PORTS && !node->chassis)
        found->port = label.parts[1];
    else if (has_labels(node))
        found->label = text;
    else
        found->is_vague = true;
}

/* On a director, the label "6/2/1" is port 1 of the second chip of leaf 6. */
static bool find_director_port(const struct alias_index *index, const struct planned_end *end,
                               struct found_end *found)
{
    struct label label = parse_label(end->label);
    if (label.count != 3 || label.parts[2] > MAX_PORT_NUMBER || !strchr(found->owner->name, ':'))
        return false;
    const struct alias *chip =
        find_text(index, text_of("%s:L%02u/U%u", end->name, label.parts[0], label.parts[1]));
    if (chip)
        *found = (struct found_end){chip, chip->node, .port = label.parts[2]};
    return chip != NULL;
}

/* Both mlx5_0 and HCA-1 are a host's first adapter. Other names give 0. */
static uint8_t ordinal_of(const char *adapter)
{
    struct label numbers = parse_label(adapter);
    unsigned ordinal = 0;
    if (!strncasecmp(adapter, "mlx", 3) && numbers.count == 2)
        ordinal = numbers.parts[1] + 1;
    else if (!strncasecmp(adapter, "hca", 3) && numbers.count == 1)
        ordinal = numbers.parts[0];
    return ordinal <= UINT8_MAX ? ordinal : 0;
}

static bool differ_only_in_numbers(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, DIGITS);
        b += strspn(b, DIGITS);
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return !*a && !*b;
    }
}

/* The fabric has the host, but no adapter of that name: it is spelt otherwise, or is not there. */
static struct found_end find_adapter(const struct alias_index *index, const struct alias *host,
                                     const char *adapter)
{
    struct found_end found = {host, host->node, .ordinal = ordinal_of(adapter), .is_vague = true};
    const struct node *same = NULL;
    bool is_spelt_alike = false, is_ordered = true;
    FOR_EACH_ALIAS (each, &found) {
        uint8_t ordinal = ordinal_of(node_rail(each->node));
        if (ordinal && ordinal == found.ordinal)
            same = each->node;
        is_ordered &= ordinal <= MOST_ORDERED_ADAPTERS;
        is_spelt_alike |= differ_only_in_numbers(adapter, node_rail(each->node));
    }
    if (same && is_ordered)
        return (struct found_end){u64_map_get(&index->by_key, DIGEST(same->guid)), same};
    if (is_spelt_alike)
        return (struct found_end){.owner = host->node};
    /* IPoIB numbers its interfaces from ib0. */
    if (differ_only_in_numbers(adapter, "ib0"))
        found.ordinal = (uint8_t)(parse_label(adapter).parts[0] + 1);
    return found;
}

/* ibdiagnet calls a switch "leaf1/U1", and a director's chip "core/L06/U2". */
static const struct alias *find_chip(const struct alias_index *index, const char *name)
{
    int length = (int)strcspn(name, "/");
    if (!strcasecmp(name + length, "/U1"))
        return find_name(index, name, length);
    return find_text(index, text_of("%.*s:%s", length, name, name + length + 1));
}

static struct found_end find_nodes(const struct alias_index *index, const char *name)
{
    const struct alias *nodes = find_name(index, name, strlen(name));
    uint64_t guid = nodes ? 0 : guid_in(name);
    if (guid)
        nodes = u64_map_get(&index->by_key, DIGEST(guid));
    if (!nodes && strchr(name, ';'))
        nodes = find_text(index, description_short_name(name));
    if (!nodes && strchr(name, '/'))
        nodes = find_chip(index, name);
    if (nodes || guid)
        return (struct found_end){nodes, nodes ? nodes->node : NULL, .is_guid = guid != 0};
    size_t word = strcspn(name, " ");
    nodes = name[word] ? find_name(index, name, word) : NULL;
    if (!nodes)
        return (struct found_end){0};
    if (node_is_switch(nodes->node))
        return (struct found_end){nodes, nodes->node, .is_vague = true};
    return find_adapter(index, nodes, name + word + 1);
}

/* After a host's name alone, a number may count its adapters, or the ports of its only one. */
static void place_on_host(struct found_end *found, const struct planned_end *end)
{
    const struct node *node = found->owner;
    int ports = node->info.port_count;
    bool names_adapter = found->is_guid || strchr(end->name, ' ');
    if (end->label[0]) {
        found->is_vague = true;
    } else if (names_adapter) {
        found->port = ports == 1 ? 0 : end->port;
    } else if (found->nodes->count == 1 && ports == 2 && end->port <= ports) {
        found->port = end->port;
    } else if (end->port) {
        found->ordinal = end->port;
        found->is_vague = true;
    }
}

struct found_end plan_end_find(const struct alias_index *index, const struct planned_end *end)
{
    struct found_end found = find_nodes(index, end->name);
    if (!found.nodes || found.is_vague)
        return found;
    if (!node_is_switch(found.owner))
        place_on_host(&found, end);
    else if (!end->label[0])
        found.port = end->port;
    else if (!find_director_port(index, end, &found))
        place_label(&found, end->label);
    return found;
}

struct found_end plan_end_of_switch(const struct alias_index *index, const struct node *node)
{
    return (struct found_end){u64_map_get(&index->by_key, DIGEST(node_chassis(node)->guid)), node};
}

static bool goes_by(const struct alias_index *index, const struct node *node, uint64_t key)
{
    for (size_t i = index->starts[node->index]; i < index->starts[node->index + 1]; i++)
        if (index->aliases[i].key == key)
            return true;
    return false;
}

bool plan_end_has_port(const struct alias_index *index, const struct found_end *end,
                       const struct port *port)
{
    /* An adapter has a port for each plane of its cable, and the plan names the first. */
    int first_plane = port->plane && !port->node->chassis ? port->number - port->plane + 1 : 0;
    if (!end->nodes || (end->port && end->port != port->number && end->port != first_plane))
        return false;
    return goes_by(index, port->node, end->nodes->key) &&
           (!end->label || has_label(port, end->label));
}

bool plan_end_surely_means(const struct found_end *end, const struct port *port)
{
    const struct host *host = port->node->host;
    if (!end->is_vague || !host)
        return !end->is_vague;
    size_t count = 0, place = 0;
    FOR_EACH_HOST_CABLE (cable, host) {
        count++;
        if (share_a_cable_end(cable, port))
            place = count;
    }
    return count == 1 || (end->ordinal && (end->ordinal == place ||
                                           end->ordinal == ordinal_of(node_rail(port->node))));
}
