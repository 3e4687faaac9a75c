/* Finds out which node each end of a row is, from what the other rows say of it. */
#pragma once

#include "probe/import/import.h"
#include "probe/import/links/link_row.h"

/* Gives each end a GUID, and a name if any row has one. A GUID stays 0 where it would be a guess.
 */
void identify_link_ends(struct import *import, link_row_list *rows);
