/* Sets of moments, as lists of stretches that are in order and do not overlap. */
#pragma once

#include "core/history/records.h"

typedef VECTOR(struct stretch) stretch_list;

/* Stretches are added in order of their beginning. One that touches the last is joined to it. */
void stretches_add(stretch_list *list, micros since, micros until);
/* Gives the index of the first that ends at or after `time`, or `count`. */
size_t stretches_from(const struct stretch *stretches, size_t count, micros time);
bool stretches_touch(const stretch_list *list, micros since, micros until);
bool stretches_contain(const stretch_list *list, micros since, micros until);

/* How much of that time the recorder ran. */
micros watched_between(const struct history_records *records, micros since, micros until);
/* Gives the last moment up to `until` at which it ran, or 0. */
micros last_watched(const struct history_records *records, micros until);
