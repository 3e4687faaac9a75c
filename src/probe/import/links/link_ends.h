/* Finds out which node each end of a row is, from what the other rows say of it. */
#pragma once

#include "probe/import/import.h"
#include "probe/import/links/link_row.h"

/* Gives each end a GUID, unless that would be a guess, and a name if any row has one. */
void identify_link_ends(struct import *import, link_row_list *rows);
