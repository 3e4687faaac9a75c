/* The trunks that lie between some hosts. */
#pragma once

#include "core/model/fabric.h"

typedef VECTOR(const struct node *) switch_list;

/*
 * Sets `is_between`, by port index, for both ends of each trunk on a shortest path from one of
 * these switches to another. A trunk that is down counts, since traffic would have taken it.
 */
void trunks_mark_between(const struct fabric *fabric, const switch_list *leaves, bool *is_between);
