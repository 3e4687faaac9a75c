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

static inline struct text host_name(const struct host *host)
{
    return node_host_name(host->adapters);
}

/* People call a host by that name, with or without its domain, and before or after a name map. */
bool node_answers_to(const struct node *node, const char *name);
/* The index of the listed name that a host's adapter answers to, or -1. */
long hostlist_find_node(const hostlist *hosts, const struct node *node);
