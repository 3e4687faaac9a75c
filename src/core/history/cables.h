/* Which cable a link had when, by the serials that were read at its ends. */
#pragma once

#include "core/history/records.h"

/* It is empty if none had been read by then. */
const char *serial_at(const struct link_records *link, int end, micros time);
/* Gives the time at which the link came back with its present cable, or 0 if it had no other. */
micros cable_replaced(const struct link_records *link);
/*
 * Gives the last stretch in which the link had that serial, and false if it never did. The stretch
 * begins at 0 for its first cable, and ends with NEVER for one that it still has.
 */
bool cable_tenure(const struct link_records *link, const char *serial, struct stretch *tenure);
