/* Turns rows of links into nodes and links. Most rows know a node only by its LID and its name. */
#pragma once

#include "probe/import/import.h"
#include "probe/import/links/link_row.h"

/* Reads the current line, or notes it as skipped. The result lasts until the next is added. */
struct link_row *link_list_take(struct import *import, link_row_list *rows, char *line);
/* This fills in what each row lacks, and marks the snapshot if rows are missing. */
void link_list_add(struct import *import, struct snapshot *snapshot, link_row_list *rows);
