/* Reads the state in which a folder's recording ends, for a recorder to go on from. */
#pragma once

#include "core/model/fabric.h"

/*
 * Returns a fabric that the caller frees, or NULL if no file holds a sweep that can be read. Where
 * the end is damaged, it is the last state before the damage. The reference may be NULL.
 */
struct fabric *last_state_read(const char *folder, const struct policy *policy,
                               const struct fabric *reference);
