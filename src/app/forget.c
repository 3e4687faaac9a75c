#include "app/forget.h"

#include "app/monitor/judgement.h"
#include "app/monitor/recorded_subnets.h"
#include "base/clock.h"
#include "core/model/host.h"
#include "core/model/names.h"
#include "core/model/restart.h"
#include "core/query/lookup.h"
#include "store/forget_requests.h"
#include "store/history/reader.h"
#include "store/request_file.h"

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

/* It has one end of each link that is to be forgotten, and that link's name. */
struct request {
    port_key_list ports;
    VECTOR(struct text) labels;
};

static void add_link(struct request *request, struct port_key end, struct text label)
{
    VECTOR_ADD(&request->ports, end);
    VECTOR_ADD(&request->labels, label);
}

/* Adds each link that can be forgotten, and returns whether `what` names any link. */
static bool choose_links(const struct fabric *fabric, const char *what, struct request *request)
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
        if (port->peer)
            choice.is_named[port->peer->index] = false;
        add_link(request, port_key(port), link_label(port));
    }
    free(choice.is_named);
    return names_any;
}

static bool is_end_named(const struct link_end *end, const char *what, const hostlist *names)
{
    uint64_t guid;
    return end->key.guid &&
           (!strcasecmp(what, "all") || (parse_unsigned(what, &guid) && guid == end->key.guid) ||
            !strcasecmp(what, end->name) || !strcasecmp(what, end->label) ||
            !strcasecmp(what, request_port_text(end->key).s) || link_end_find(names, end) >= 0);
}

static bool is_in_recording(const struct fabric *fabric, const struct link_records *link)
{
    const struct port *port = fabric ? fabric_port(fabric, link->ends[0].key) : NULL;
    return port && port->peer;
}

/* The history outlasts the recordings, and may be alone in knowing that a link is missing. */
static bool choose_remembered_links(const struct history_records *history,
                                    const struct fabric *fabric, const char *what,
                                    struct request *request)
{
    hostlist names = {0};
    bool names_any = false;
    hostlist_parse(&names, what, &(struct text){0});
    FOR_EACH (link, &history->links) {
        const struct link_end *ends = link->ends;
        if (link->retired ||
            !(is_end_named(&ends[0], what, &names) || is_end_named(&ends[1], what, &names)))
            continue;
        names_any = true;
        bool is_down =
            link->outages.count && link->outages.items[link->outages.count - 1].until == NEVER;
        if (is_down && !is_in_recording(fabric, link))
            add_link(request, ends[0].key,
                     ends[1].key.guid ? text_of("%s <-> %s", ends[0].label, ends[1].label)
                                      : text_of("%s", ends[0].label));
    }
    hostlist_release(&names);
    return names_any;
}

struct progress {
    bool has_recording, names_any, has_asked;
};

/* The fabric is NULL if the recordings are gone. */
static bool forget_in_fabric(const struct config *config, const char *folder,
                             const struct fabric *fabric, struct progress *progress,
                             struct text *error)
{
    struct history_records history = {0};
    struct request request = {0};
    /* A history that cannot be read is the recorder's to mend, and must not stop the rest. */
    bool has_history = history_exists(folder) && history_read(folder, clock_wall(), clock_wall(),
                                                              &history, &(struct text){0});
    progress->has_recording |= fabric || has_history;
    if (fabric)
        progress->names_any |= choose_links(fabric, config->forget, &request);
    if (has_history)
        progress->names_any |= choose_remembered_links(&history, fabric, config->forget, &request);
    progress->has_asked |= request.ports.count > 0;
    bool is_written = !request.ports.count || forget_requests_add(folder, &request.ports, error);
    FOR_EACH (label, &request.labels)
        if (is_written)
            printf("Forgetting %s\n", label->s);
    free(request.ports.items);
    free(request.labels.items);
    history_records_release(&history);
    return is_written;
}

static bool forget_in_subnet(const struct config *config, const char *folder,
                             struct progress *progress, struct text *error)
{
    struct judgement *judgement =
        judgement_new(&(struct judgement_request){config, &config->policy});
    struct fabric *fabric = judgement_read_last_state(judgement, folder);
    bool is_written = forget_in_fabric(config, folder, fabric, progress, error);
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
