/* What a monitor does with each reading. */
#pragma once

#include "app/monitor/monitor.h"

/* This is the monitor's sink, and `context` is the monitor. */
void monitor_accept_reading(void *context, const struct reading *reading);
bool monitor_may_be_duplicate(const struct monitor *monitor);
/* Gives up the claim on the recorder's folder, and keeps `claim`, which may be -1, in its place. */
void monitor_replace_claim(struct monitor *monitor, int claim);

/* Adds a notice to the fabric's events, but not to the recording. */
void monitor_warn(struct monitor *monitor, const char *text);
/* Adds a notice between two readings, or after the stop. It reaches the log at once. */
void monitor_log_notice(struct monitor *monitor, const char *text);
/* Logs and presents what has changed between two sweeps. */
void monitor_publish(struct monitor *monitor);
/* Call it when the run's silences have changed. */
void monitor_apply_silences(struct monitor *monitor);

/*
 * The way of one reading: into the recording, into the fabric, and on to what follows from it.
 * `writer` may be NULL. What goes wrong with it is put to `warnings` as a notice.
 */
void pipeline_take(struct fabric *fabric, struct archive_writer *writer,
                   const struct reading *reading, struct sink warnings);
