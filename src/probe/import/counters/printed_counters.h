/* What the readers of printed counters share: the counters' names over the years, and sums. */
#pragma once

#include "probe/import/import.h"

/* These take a name in any letter case and with any punctuation, and give -1 for an unknown one. */
int printed_counter(const char *name);
/* The attribute that counts one cause of receive errors or of discards. */
int printed_cause(const char *name);

/* Stores a counter of which it is not known whether it has 64 bits or is PortCounters'. */
void put_listed_counter(struct counter_sample *sample, enum counter counter, uint64_t value);

/* If the sum has errors, this says that they are on some port of `node`, and how to tell which. */
void report_sum(struct import *import, const char *node, const struct counter_sample *sum,
                const char *advice);
