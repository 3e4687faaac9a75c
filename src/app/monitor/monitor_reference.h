/* How a monitor reads its reference. Only the monitor's own files include this. */
#pragma once

#include "app/monitor/monitor.h"

/* Reads the reference at once, or begins to read it and starts the watcher `reference_ready`. */
bool monitor_open_reference(struct monitor *monitor, struct text *error);
/* Stops that watcher, and gives the fabric what was read. */
void monitor_end_reference(struct monitor *monitor);
/* Gives the writer, if there is one, the settings and the reference that begin each file. */
void monitor_record_site(struct monitor *monitor);
