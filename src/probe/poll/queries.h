/* Which query yields each attribute of ATTRIBUTE_TABLE, and how it is read from the reply. */
#pragma once

#include "probe/discover/probe.h"

struct attribute_query {
    bool (*applies)(const struct probe *probe, const struct map_port *port);
    struct query query;
    /* Names the port in a copy of `query`, and may fill the zeros of `payload`. May be NULL. */
    void (*complete)(struct query *query, const struct map_port *port, uint8_t *payload);
    /* Where this other query applies too, it must be answered first. It needs none itself. */
    const struct attribute_query *needs;
    /* Which of those ports are worth asking while nobody watches them; NULL for all. */
    bool (*is_due)(const struct probe *probe, const struct map_port *port);
    bool is_local; /* it is about our own port, and this host knows the answer without a MAD */
};

/* What an attribute is decoded from. */
struct reply {
    const struct local_port *local;
    const struct answer *answer; /* NULL if the query is local */
    uint8_t *needed; /* the data of the query that it needs; NULL if that did not apply */
};

/* NULL for an attribute that only files give. */
const struct attribute_query *attribute_query_of(enum attribute id);
/* False if the reply does not hold it. */
bool attribute_decode(enum attribute id, const struct reply *reply, struct attribute_value *value);
