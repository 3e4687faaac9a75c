/* The layout of every reading but counters. Each function both writes and reads. */
#pragma once

#include "probe/record/header.h"

/* The key and the fields of a reading whose kind is known. False if this program has no such. */
bool fact_code(struct streams *streams, const struct header *header, struct reading *reading);
/* 0, and the streams are damaged, if no clock could have said so. */
micros fact_checked_time(struct streams *streams, uint64_t time);
