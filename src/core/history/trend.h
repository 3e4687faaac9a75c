/* Whether a link's faults have stopped, or come more often or heavier than they did. */
#pragma once

#include "core/history/faults.h"

/* A link or a host has to be clean for this long to be trusted again. */
#define CLEAN_TIME DAY

/* These judge only the cable that went in at `plugged`. `now` is when it was last watched. */
bool faults_are_quiet(const fault_list *faults, micros plugged, micros now);
bool faults_come_more_often(const fault_list *faults, micros plugged, micros now);
bool faults_grow_heavier(const struct link_records *link, const fault_list *faults, micros plugged,
                         micros now);
