/* The layout of every reading but counters. Each function both writes and reads. */
#pragma once

#include "store/recording/header.h"

/* The fields of a reading whose kind is known. False if this program has no such. */
bool reading_code(struct streams *streams, const struct header *header, struct reading *reading);
/* It comes before the fields. `last` is the key of the fact before, and becomes this one. */
void reading_code_key(struct streams *streams, const struct header *header, struct port_key *key,
                      struct port_key *last);
/* 0, and the streams are damaged, if no clock could have said so. */
micros reading_checked_time(struct streams *streams, uint64_t time);
