/* The one record that we ask the subnet administrator for: an IPoIB broadcast group. */
#pragma once

#include "core/reading.h"

enum { SA_GROUP_RECORD = 0x38, COMPONENT_MGID = 1, STATUS_NO_RECORDS = 0x0300 };

/* Writes the group's record; a query needs only its P_Key. */
void group_encode(uint8_t *record, struct group group);
/* Returns false if the record is not that of a broadcast group. */
bool group_decode(uint8_t *record, struct group *group);
