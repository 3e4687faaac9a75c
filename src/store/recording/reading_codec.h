/* The layout of every reading but counters. Each function both writes and reads. */
#pragma once

#include "store/recording/header.h"

/* Codes the fields of a reading. It returns false if the kind has no layout. */
bool reading_code(struct streams *streams, const struct header *header, struct reading *reading);
/* The key precedes the fields. `last` holds the previous record's key, and is set to this one. */
void reading_code_key(struct streams *streams, const struct header *header, struct port_key *key,
                      struct port_key *last);
/* Returns the time, or marks the streams as damaged and returns 0 if no clock could give it. */
micros reading_checked_time(struct streams *streams, uint64_t time);
