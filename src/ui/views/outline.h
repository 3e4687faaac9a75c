/*
 * The findings as rows that fold. Parts and victims hang beneath their incident, and many findings
 * of one kind fold into a line. A row's item is its finding, or the first of its group.
 */
#pragma once

#include "ui/table.h"

/* A row's `fold`. A group's `number` says how many it has. */
enum { IS_GROUP = 1, HAS_FOLD = 2, IS_OPEN = 4, IS_VICTIM = 8, IS_NOTES = 16 };

/* A terse outline starts with every fold closed, and with all the notes in one. */
void outline_collect(const struct view_state *view_state, struct table *table, bool is_terse);
uint64_t outline_identify(const struct row *row);
void outline_toggle(struct view_state *view_state, const struct row *row);
