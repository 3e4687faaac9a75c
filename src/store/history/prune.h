/* Deletes what a history has kept long enough. */
#pragma once

#include "store/history/database.h"

/* A record goes only if it is too old both by `now` and by how long we have watched since. */
void history_prune(struct database *database, micros now);
