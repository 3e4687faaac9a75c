/* Which query yields each attribute of ATTRIBUTE_TABLE, and how it is read from the reply. */
#pragma once

#include "probe/discover/probe_context.h"
#include "probe/poll/query.h"

/* Returns NULL for an attribute that only files give. */
const struct attribute_query *attribute_query_of(enum attribute id);
/* Returns false if the reply does not hold the attribute. */
bool attribute_decode(enum attribute id, const struct reply *reply, struct attribute_value *value);
