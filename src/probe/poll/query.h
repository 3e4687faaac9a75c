/* A query that yields attributes: whom to ask, when, and how. */
#pragma once

#include "probe/poll/agents.h"

/* Urgent ports have a pass of their own, and so do not wait for a large fabric's. */
enum urgency { URGENCY_DUE, URGENCY_HIGH, URGENCY_NONE };

struct attribute_query {
    bool (*applies)(const struct probe_context *probe, const struct topo_port *port);
    struct query query;
    /* Names the port in a copy of `query`, and may fill the zeros of `payload`. May be NULL. */
    void (*complete)(const struct probe_context *probe, struct query *query,
                     const struct topo_port *port, uint8_t *payload);
    /* Where this other query applies too, it must be answered first. It needs none itself. */
    const struct attribute_query *needs;
    /* The remaining members are optional. This one ranks the ports that nobody watches. */
    enum urgency (*urgency)(const struct probe_context *probe, const struct topo_port *port);
    /* This hook sees every outcome of a request, before its attributes are decoded. */
    void (*answered)(struct probe_context *probe, struct topo_port *port,
                     const struct answer *answer);
    /* A query with this hook sends its own requests, and emits their results itself. */
    void (*run)(struct probe_context *probe, struct topo_port *port);
    /* While so many of those are open that this holds, its pass waits. */
    bool (*is_full)(const struct probe_context *probe);
    bool is_local; /* it is about our own port, and this host knows the answer without a MAD */
};

/* What an attribute is decoded from. */
struct reply {
    const struct local_port *local;
    const struct answer *answer; /* NULL if the query is local */
    uint8_t *needed; /* the data of the query that it needs; NULL if that did not apply */
    const struct topo_port *port;
};

/* The value comes with its id set. `field` is libibmad's, where that has one. */
typedef bool attribute_decoder(const struct reply *reply, int field, struct attribute_value *value);
