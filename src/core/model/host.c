#include "core/model/host.h"

#include "core/model/planes.h"
#include "core/model/update.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SPELLING_COUNT = 4 };

struct spelling {
    const char *start;
    size_t length;
};

static bool is_anonymous(const char *name)
{
    return strcasestr(name, "Mellanox Technologies");
}

static size_t host_length(const char *name)
{
    return is_anonymous(name) ? strlen(name) : strcspn(name, " ");
}

void measure_host_name(struct node *node)
{
    node->host_length = host_length(node->name);
}

struct text node_host_name(const struct node *node)
{
    return text_of("%.*s", node->host_length, node->name);
}

const char *node_rail(const struct node *node)
{
    const char *rest = node->name + node->host_length;
    return rest + strspn(rest, " ");
}

static struct spelling spelling_of(const struct node *node, int which)
{
    const char *name = which < SPELLING_COUNT / 2 ? node->name : node->description;
    size_t length = host_length(name);
    return (struct spelling){name, which % 2 ? MIN(length, strcspn(name, ".")) : length};
}

bool node_answers_to(const struct node *node, const char *name)
{
    for (int which = 0; which < SPELLING_COUNT; which++) {
        struct spelling spelling = spelling_of(node, which);
        if (*name && strlen(name) == spelling.length &&
            !strncasecmp(name, spelling.start, spelling.length))
            return true;
    }
    return false;
}

long hostlist_find_node(const hostlist *hosts, const struct node *node)
{
    long found = -1;
    if (!hosts->count || !node_is_host(node) || node->replaced)
        return -1;
    for (int which = 0; which < SPELLING_COUNT && found < 0; which++) {
        struct spelling spelling = spelling_of(node, which);
        found = hostlist_find(hosts, spelling.start, spelling.length);
    }
    return found;
}

bool host_matcher_has_node(const struct host_matcher *matcher, const struct node *node)
{
    for (int which = 0; which < SPELLING_COUNT && node_is_host(node) && !node->replaced; which++) {
        struct spelling spelling = spelling_of(node, which);
        if (host_matcher_has(matcher, spelling.start, spelling.length))
            return true;
    }
    return host_matcher_has(matcher, node->name, strlen(node->name));
}

static bool share_a_host(const struct node *a, const struct node *b)
{
    return a->host_length == b->host_length && !strncmp(a->name, b->name, a->host_length) &&
           !is_anonymous(a->name);
}

void gather_hosts(struct fabric *fabric, struct node *const *nodes_by_name)
{
    struct node *last = NULL;
    fabric->hosts.count = 0;
    for (size_t i = 0; i < fabric->nodes.count; i++) {
        struct node *node = nodes_by_name[i];
        node->host = NULL;
        node->next_of_host = NULL;
        if (!node_is_host(node) || node->replaced)
            continue;
        if (last && share_a_host(last, node))
            last->next_of_host = node;
        else
            VECTOR_ADD(&fabric->hosts, (struct host){.adapters = node});
        last = node;
    }
    FOR_EACH (host, &fabric->hosts) {
        host->index = host - fabric->hosts.items;
        for (struct node *node = host->adapters; node; node = node->next_of_host)
            node->host = host;
    }
}

bool node_is_anonymous(const struct node *node)
{
    return is_anonymous(node->name) || !node->description[0];
}

uint64_t node_host_key(const struct node *node)
{
    return node_is_host(node) && !is_anonymous(node->name)
               ? digest_of(node->name, node->host_length)
               : node->guid;
}

uint64_t node_host_family(const struct node *node)
{
    char letters[NAME_SIZE];
    size_t kept = 0;
    for (size_t i = 0; i < node->host_length; i++)
        if (!strchr("#0123456789", node->name[i]))
            letters[kept++] = node->name[i];
    return digest_of(letters, kept);
}

const struct port *host_link_after(const struct host *host, const struct port *port)
{
    int number = port ? port->number : 0;
    for (const struct node *node = port ? port->node : host->adapters; node;
         node = node->next_of_host, number = 0)
        for (port = node_port_after(node, number); port; port = node_port_after(node, port->number))
            if (port->peer)
                return port;
    return NULL;
}

const struct port *host_cable_after(const struct host *host, const struct port *port)
{
    do
        port = host_link_after(host, port);
    while (port && port->is_later_plane);
    return port;
}

bool host_has_known_links(const struct host *host)
{
    FOR_EACH_ADAPTER (adapter, host)
        FOR_EACH_PORT (port, adapter)
            if (port->peer || port->info.state || port->info.physical)
                return true;
    return false;
}

size_t host_link_count(const struct host *host)
{
    size_t count = 0;
    FOR_EACH_HOST_CABLE (link, host)
        count++;
    return count;
}

unsigned host_cables_up(const struct fabric *fabric, const struct host *host)
{
    unsigned cables = 0;
    FOR_EACH_ADAPTER (adapter, host)
        FOR_EACH_PORT (port, adapter)
            cables += cable_first_up(port) == port && (port->peer || node_is_own(fabric, adapter));
    return cables;
}

const struct node *lower_node(const struct node *a, const struct node *b)
{
    if (node_is_switch(a) != node_is_switch(b))
        return node_is_switch(a) ? b : a;
    return b->tier < a->tier ? b : a;
}

const struct host *link_host(const struct port *port)
{
    if (port->node->host)
        return port->node->host;
    return port->peer ? port->peer->node->host : NULL;
}

const struct host *fabric_similar_host(const struct fabric *fabric, const struct host *host)
{
    /* Both fabrics list their hosts by name, so the host is mostly near the same place. */
    size_t count = fabric->hosts.count;
    for (size_t tried = 0; tried < count; tried++) {
        size_t offset = tried % 2 ? count - 1 - tried / 2 : tried / 2;
        const struct host *other = &fabric->hosts.items[(host->index + offset) % count];
        if (share_a_host(host->adapters, other->adapters))
            return other;
    }
    return NULL;
}

#define FOR_EACH_JOB(each, jobs) \
    for (const char *each = (jobs) + strspn(jobs, " "); *(each); (each) = job_after(each))

static const char *job_after(const char *job)
{
    job += strcspn(job, " ");
    return job + strspn(job, " ");
}

static bool has_job(const char *jobs, const char *id)
{
    size_t length = strcspn(id, ": ");
    FOR_EACH_JOB (job, jobs)
        if (strcspn(job, ": ") == length && !strncmp(job, id, length))
            return true;
    return false;
}

struct text host_jobs(const struct host *host)
{
    return attributes_text(&host->adapters->attributes, JOBS);
}

void jobs_merge(struct text *jobs, const char *more)
{
    FOR_EACH_JOB (job, more)
        if (jobs->length + ATTRIBUTE_TEXT_SIZE < sizeof jobs->s && !has_job(jobs->s, job))
            text_add(jobs, "%s%.*s", jobs->length ? " " : "", (int)strcspn(job, " "), job);
}

struct text jobs_text(const char *jobs, size_t most)
{
    struct text named = {0};
    size_t count = 0;
    FOR_EACH_JOB (job, jobs) {
        int id = (int)strcspn(job, ": "), user = (int)strcspn(job, " ") - id - 1;
        if (count++ < most)
            text_join(&named, ", ",
                      (user > 0 ? text_of("%.*s (%.*s)", id, job, user, job + id + 1)
                                : text_of("%.*s", id, job))
                          .s);
    }
    if (count > most)
        text_add(&named, " and %zu more", count - most);
    return count ? text_of("job%s %s", count > 1 ? "s" : "", named.s) : named;
}

const char *jobs_next(const char *jobs, struct job_name *job)
{
    jobs += strspn(jobs, " ");
    if (!*jobs)
        return NULL;
    const char *user = jobs + strcspn(jobs, ": ");
    user += *user == ':';
    job->id = strtoull(jobs, NULL, 10);
    text_copy(job->user, MIN(sizeof job->user, strcspn(user, " ") + 1), user);
    return job_after(jobs);
}

struct text job_text(uint64_t id, const char *user)
{
    struct text text = text_of("job %" PRIu64, id);
    if (*user)
        text_add(&text, " (%s)", user);
    return text;
}

bool host_has_job(const struct host *host, uint64_t id)
{
    struct text jobs = host_jobs(host);
    struct job_name job;
    for (const char *rest = jobs.s; (rest = jobs_next(rest, &job));)
        if (job.id == id)
            return true;
    return false;
}

void job_add_hosts(const struct fabric *fabric, uint64_t id, hostlist *hosts)
{
    FOR_EACH (host, &fabric->hosts)
        if (host_has_job(host, id))
            hostlist_add(hosts, host_name(host).s);
    hostlist_sort_unique(hosts);
}
