/* The histories of all the subnets that a recorder's folder holds. */
#pragma once

#include "core/history/records.h"
#include "core/model/policy.h"

typedef VECTOR(struct history_records) subnet_histories;

/*
 * It fails if there is no history, or if any cannot be read, since a report without it would look
 * complete. The policy's names and racks replace the recorder's. The caller releases the list.
 */
bool history_folder_read(const char *folder, const struct policy *policy, struct stretch period,
                         subnet_histories *subnets, struct text *error);
void subnet_histories_release(subnet_histories *subnets);
