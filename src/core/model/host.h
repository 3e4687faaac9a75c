/* Hosts. The fabric knows only adapters; their names say which belong together. */
#pragma once

#include "core/base/hostlist.h"
#include "core/model/fabric.h"

#define FOR_EACH_ADAPTER(each, host) \
    for (const struct node *each = (host)->adapters; each; (each) = (each)->next_of_host)

/*
 * The one rule for a host's name: the first word of its adapter's, as in "node071 mlx5_0". An
 * adapter that still bears its maker's description is a host of its own, under all of that.
 */
struct text node_host_name(const struct node *node);
/* The rest of its name, as "mlx5_0", which the adapters of one rail share. It may be empty. */
const char *node_rail(const struct node *node);

static inline struct text host_name(const struct host *host)
{
    return node_host_name(host->adapters);
}

/* The same for all the adapters of a host, in the fabric and in its reference. */
uint64_t node_host_key(const struct node *node);
/* The same for hosts whose names differ only in their numbers. */
uint64_t node_host_family(const struct node *node);
/* It still bears its maker's description. */
bool node_is_anonymous(const struct node *node);
/* People call a host by that name, with or without its domain, and before or after a name map. */
bool node_answers_to(const struct node *node, const char *name);
/* The index of the listed name that a host's adapter answers to, or -1. */
long hostlist_find_node(const hostlist *hosts, const struct node *node);
/* Whether it has the node's host, or the node's whole name, as for a switch. */
bool host_matcher_has_node(const struct host_matcher *matcher, const struct node *node);

/* The ports that have or had a link and a peer, in order of name. NULL comes before and after. */
const struct port *host_link_after(const struct host *host, const struct port *port);
#define FOR_EACH_HOST_LINK(each, host)                                \
    for (const struct port *each = host_link_after(host, NULL); each; \
         (each) = host_link_after(host, each))
/* These take the planes of a cable as one. */
const struct port *host_cable_after(const struct host *host, const struct port *port);
#define FOR_EACH_HOST_CABLE(each, host)                                \
    for (const struct port *each = host_cable_after(host, NULL); each; \
         (each) = host_cable_after(host, each))
size_t host_link_count(const struct host *host);
/* A file of counters names a host's ports, and tells neither their states nor their peers. */
bool host_has_known_links(const struct host *host);
/* Counts those that are up now, also where the host itself tells of them and knows no peer. */
unsigned host_cables_up(const struct fabric *fabric, const struct host *host);
/* Gives the end that lacks a link if this one is missing: the host, or the lower switch. */
const struct node *lower_node(const struct node *a, const struct node *b);
/* The host at either end of the port's link, or NULL. */
const struct host *link_host(const struct port *port);
/* The same host's record in another subnet, or NULL. */
const struct host *fabric_similar_host(const struct fabric *fabric, const struct host *host);

/* The jobs on a host: its adapters' JOBS attribute, as "8812:alice 8813:bob", the widest first. */
struct text host_jobs(const struct host *host);
/* Adds those of `more` that `jobs` lacks; both are in that form. */
void jobs_merge(struct text *jobs, const char *more);
/* "job 8812 (alice)", or "jobs 8812 (alice), 8813 (bob) and 4 more". */
struct text jobs_text(const char *jobs, size_t most);

enum { USER_SIZE = 33 };

struct job_name {
    uint64_t id;
    char user[USER_SIZE];
};

/* Reads the first of the jobs in that form, and returns the rest, or NULL if there is none. */
const char *jobs_next(const char *jobs, struct job_name *job);
/* "job 8812 (alice)", or "job 8812" if the user is empty. */
struct text job_text(uint64_t id, const char *user);
bool host_has_job(const struct host *host, uint64_t id);
/* Adds the names of the hosts that run it. */
void job_add_hosts(const struct fabric *fabric, uint64_t id, hostlist *hosts);
