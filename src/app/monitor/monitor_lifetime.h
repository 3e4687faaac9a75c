/* These open the parts of a monitor, connect them and close them. */
#pragma once

#include "app/monitor/monitor.h"

/* Returns NULL on failure. On success `error` may tell of something that a file had passed over. */
struct monitor *monitor_open(const struct monitor_context *context, const struct subnet_plan *plan,
                             size_t index, struct text *error);
/* Opens the log again, and begins a new file of the recording. */
void monitor_reopen(struct monitor *monitor);
/* Ends its source and its recording. The fabric stays. */
void monitor_stop(struct monitor *monitor);
void monitor_close(struct monitor *monitor);
