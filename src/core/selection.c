#include "core/selection.h"

#include "core/names.h"

#include <stdlib.h>
#include <string.h>

enum { WHOLE_NODE = 1, ONE_PORT = 2, LISTED = 4, NAMES_TO_SHOW = 8 };

static bool mentions(const struct node *node, const char *text)
{
    if (strcasestr(node->name, text) || strcasestr(node->description, text))
        return true;
    /* A short number is more likely part of a name than of a GUID. */
    bool could_be_guid = strlen(text) >= 6 && !text[strspn(text, "0123456789abcdefABCDEFxX")];
    return could_be_guid && strcasestr(text_guid(node->guid).s, text);
}

/* "node7" is listed as itself, and "node7.example.org mlx5_0" as that too. */
static long find_host(const hostlist *hosts, const struct node *node)
{
    if (!hosts->count || !node_is_host(node))
        return -1;
    long found = hostlist_find(hosts, node->name, node_host_length(node));
    if (found < 0)
        found = hostlist_find(hosts, node->name, strcspn(node->name, " ."));
    return found < 0 ? hostlist_find(hosts, node->description, strcspn(node->description, " ."))
                     : found;
}

static bool selects_everything(const struct selection *selection)
{
    return !selection->filter[0] && !selection->hosts.count && !selection->link.guid;
}

void selection_refresh(struct selection *selection, const struct fabric *fabric)
{
    selection->unmatched.count = 0;
    if (selects_everything(selection))
        return;
    const char *filter = selection->filter, *slash = strrchr(filter, '/');
    uint64_t number = 0;
    bool names_port =
        slash && (!slash[1] || parse_unsigned(slash + 1, &number)) && number <= MAX_PORT_NUMBER;
    struct text node_part = text_of("%.*s", names_port ? (int)(slash - filter) : 0, filter);
    selection->port_wanted = (int)number;

    bool *matched = allocate(selection->hosts.count, sizeof *matched);
    selection->node_marks.count = 0;
    FOR_EACH (node, &fabric->nodes) {
        long host = find_host(&selection->hosts, *node);
        uint8_t marks = host >= 0 ? LISTED : 0;
        if (host >= 0)
            matched[host] = true;
        if (filter[0] && mentions(*node, filter))
            marks |= WHOLE_NODE;
        else if (names_port && mentions(*node, node_part.s))
            marks |= number ? ONE_PORT : WHOLE_NODE;
        VECTOR_ADD(&selection->node_marks, marks);
    }

    for (size_t i = 0; fabric->sweeps && i < selection->hosts.count; i++)
        if (!matched[i])
            VECTOR_ADD(&selection->unmatched, selection->hosts.items[i]);
    free(matched);

    selection->wanted_causes.count = fabric->ports.count;
    memset(VECTOR_RESERVE(&selection->wanted_causes, fabric->ports.count), 0, fabric->ports.count);
    FOR_EACH (finding, &fabric->findings)
        if (finding->cause && selection_has_link(selection, finding->port))
            selection->wanted_causes.items[finding->cause->index] = true;
}

void selection_release(struct selection *selection)
{
    hostlist_release(&selection->hosts);
    free(selection->node_marks.items);
    free(selection->unmatched.items);
    free(selection->wanted_causes.items);
}

static unsigned marks_of(const struct selection *selection, const struct node *node)
{
    return node->index < selection->node_marks.count ? selection->node_marks.items[node->index] : 0;
}

static unsigned end_marks(const struct selection *selection, const struct port *port)
{
    unsigned marks = port ? marks_of(selection, port->node) : 0;
    return marks & ONE_PORT && port->number == selection->port_wanted ? marks | WHOLE_NODE : marks;
}

bool selection_has_link(const struct selection *selection, const struct port *port)
{
    if (selects_everything(selection))
        return true;
    struct port_key link = selection->link;
    if (link.guid && !key_equal(link, port_key(port)) &&
        !(port->peer && key_equal(link, port_key(port->peer))))
        return false;
    unsigned marks = end_marks(selection, port) | end_marks(selection, port->peer);
    return (!selection->filter[0] || marks & WHOLE_NODE) &&
           (!selection->hosts.count || marks & LISTED);
}

bool selection_has_host(const struct selection *selection, const struct node *node)
{
    return selection->hosts.count ? marks_of(selection, node) & LISTED : node_is_host(node);
}

/* A link that only the reference knows has no marks. */
static bool has_former(const struct selection *selection, const struct port *former)
{
    const struct node *near = former->node, *far = former->peer->node;
    return !selection->link.guid &&
           (mentions(near, selection->filter) || mentions(far, selection->filter)) &&
           (!selection->hosts.count || find_host(&selection->hosts, near) >= 0 ||
            find_host(&selection->hosts, far) >= 0);
}

bool selection_has_finding(const struct selection *selection, const struct finding *finding)
{
    const struct port *port = finding->port;
    if (selects_everything(selection) || !finding_place(finding))
        return true;
    if (finding->former && has_former(selection, finding->former))
        return true;
    if (!port)
        return false;
    if (port->number == 0) {
        FOR_EACH_PORT (external, port->node)
            if (selection_has_link(selection, external))
                return true;
    }
    bool is_cause =
        finding->kind == FINDING_SLOW_RECEIVER || finding->kind == FINDING_OVERSUBSCRIBED;
    return selection_has_link(selection, port) ||
           (is_cause && selection->wanted_causes.items[port->index]);
}

struct text selection_unmatched_text(const struct selection *selection)
{
    struct text names = {0};
    size_t count = selection->unmatched.count;
    for (size_t i = 0; i < LESSER(count, NAMES_TO_SHOW); i++)
        text_join(&names, ", ", selection->unmatched.items[i]);
    if (count > NAMES_TO_SHOW)
        text_add(&names, " and %zu more", count - NAMES_TO_SHOW);
    return names;
}
