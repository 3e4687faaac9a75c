#include "app/forget.h"

#include "app/monitor/judgement.h"
#include "app/monitor/recorded_subnets.h"
#include "core/model/host.h"
#include "core/model/names.h"
#include "core/model/restart.h"
#include "core/query/lookup.h"
#include "store/forget_requests.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The links that the operator has named, by the index of either end. */
struct choice {
    const struct fabric *fabric;
    bool *is_named;
};

static void name_node(struct choice *choice, const struct node *node)
{
    FOR_EACH_PORT (port, node)
        choice->is_named[port->index] = true;
}

static void name_port(struct choice *choice, const struct port *port)
{
    if (port->number)
        choice->is_named[port->index] = true;
    else
        name_node(choice, port->node);
}

static void name_incidents(struct choice *choice, const char *id)
{
    FOR_EACH (finding, &choice->fabric->findings)
        if (finding->port && (!strcasecmp(finding_id(finding).s, id) ||
                              !strcasecmp(finding_id(finding_primary(finding)).s, id)))
            name_port(choice, finding->port);
}

static void name_nodes(struct choice *choice, const char *what)
{
    hostlist names = {0};
    uint64_t guid = 0;
    bool is_all = !strcasecmp(what, "all");
    bool has_guid = parse_unsigned(what, &guid);
    hostlist_parse(&names, what, &(struct text){0});
    FOR_EACH (each, &choice->fabric->nodes) {
        const struct node *node = *each;
        if (is_all || (has_guid && node->guid == guid) || !strcasecmp(node->name, what) ||
            !strcasecmp(node->description, what) || hostlist_find_node(&names, node) >= 0 ||
            hostlist_find(&names, node->name, strlen(node->name)) >= 0)
            name_node(choice, node);
    }
    hostlist_release(&names);
}

/* Adds one end of each link that can be forgotten, and returns whether `what` names any link. */
static bool choose_links(const struct fabric *fabric, const char *what, port_key_list *ports)
{
    struct choice choice = {fabric, allocate(fabric->ports.count, sizeof *choice.is_named)};
    bool names_any = false;
    const struct port *named = NULL;
    if (strchr(what, '/'))
        named = fabric_find_port(fabric, what, &(struct text){0});
    if (named)
        name_port(&choice, named);
    name_incidents(&choice, what);
    name_nodes(&choice, what);
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        if (!choice.is_named[port->index])
            continue;
        names_any = true;
        if (!port_can_be_forgotten(port))
            continue;
        choice.is_named[port->peer->index] = false;
        VECTOR_ADD(ports, port_key(port));
    }
    free(choice.is_named);
    return names_any;
}

struct progress {
    bool has_recording, names_any, has_asked;
};

static bool forget_in_fabric(const struct config *config, const char *folder,
                             const struct fabric *fabric, struct progress *progress,
                             struct text *error)
{
    port_key_list ports = {0};
    progress->has_recording = true;
    progress->names_any |= choose_links(fabric, config->forget, &ports);
    progress->has_asked |= ports.count > 0;
    bool is_written = !ports.count || forget_requests_add(folder, &ports, error);
    FOR_EACH (port, &ports)
        if (is_written)
            printf("Forgetting %s\n", link_label(fabric_port(fabric, *port)).s);
    free(ports.items);
    return is_written;
}

static bool forget_in_subnet(const struct config *config, const char *folder,
                             struct progress *progress, struct text *error)
{
    struct judgement *judgement =
        judgement_new(&(struct judgement_request){config, &config->policy});
    struct fabric *fabric = judgement_read_last_state(judgement, folder);
    bool is_written = !fabric || forget_in_fabric(config, folder, fabric, progress, error);
    fabric_free(fabric);
    judgement_free(judgement);
    return is_written;
}

bool forget_in_folder(const struct config *config, struct text *error)
{
    const char *folder = config->record.folder;
    struct progress progress = {0};
    bool ok = true;
    if (access(folder, R_OK | W_OK) != 0)
        return fail_with(error, "--forget: cannot write to %s: %s", folder, strerror(errno));
    recorded_subnet_list subnets = recorded_subnets_all(folder);
    FOR_EACH (subnet, &subnets)
        ok = ok && forget_in_subnet(config, subnet->path.s, &progress, error);
    free(subnets.items);
    if (!ok)
        return false;
    if (!progress.has_recording)
        return fail_with(error, "--forget: %s holds no recording", folder);
    if (!progress.names_any)
        return fail_with(error, "--forget: %s knows no host, switch, port or incident '%s'", folder,
                         config->forget);
    if (!progress.has_asked)
        return fail_with(error,
                         "--forget: no link of '%s' is missing or has been down; the ignore file "
                         "silences other incidents",
                         config->forget);
    puts("The recorder does this at its next sweep, or when it next starts.");
    return true;
}
